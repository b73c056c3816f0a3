"""Further questions about a recording or a fit. Each answer is a few sentences and the tables behind them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

FEWEST_NEURONS, MOST_NEURONS = 3, 10  # in a test of interactions

Progress = Callable[[float, str], None]


class Finding(NamedTuple):
    summary: str
    tables: dict[str, dict[str, list[Any]]]  # by name, columns of plain Python values; None where there is none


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
