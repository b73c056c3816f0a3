"""What every check returns."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cofire.core.outputs import to_csv


class Finding(NamedTuple):
    summary: str
    tables: dict[str, dict[str, list[Any]]]  # by name, columns of plain Python values; None where there is none

    def write(self, folder: Path) -> None:
        """A CSV file for each table."""
        folder.mkdir(parents=True, exist_ok=True)
        for name, columns in self.tables.items():
            (folder / f"{name}.csv").write_text(to_csv(columns), "utf-8", newline="")


def table(**columns: Sequence[Any] | np.ndarray) -> dict[str, list[Any]]:
    """Columns as JSON can hold them, with numbers cut to five digits."""

    def plain(value: Any) -> Any:
        return (float(f"{value:.5g}") if np.isfinite(value) else None) if isinstance(value, float) else value

    return {name: [plain(value) for value in np.asarray(values).tolist()] for name, values in columns.items()}


def holm(p: np.ndarray) -> np.ndarray:
    """P-values adjusted so that the chance of any false rejection is held."""
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)), 1)
    return adjusted
