"""What a file holds, before second tables are joined, the condition is chosen and a part is selected."""

from dataclasses import dataclass, field

import numpy as np


@dataclass
class Items:
    """The neurons or the trials, and what is known of each."""

    length: int
    ids: np.ndarray | None = None  # None where the file gives only their order
    columns: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def names(self) -> np.ndarray:
        return as_text(np.arange(1, self.length + 1) if self.ids is None else self.ids)


@dataclass
class Draft:
    counts: np.ndarray  # neuron x trial x bin, in the file's own number type
    neurons: Items
    trials: Items
    times: np.ndarray | None = None
    bin_seconds: float | None = None
    simulated: bool = False


def is_blank(column: np.ndarray) -> np.ndarray:
    if column.dtype.kind == "f":
        return np.isnan(column)
    return column == "" if column.dtype.kind == "U" else np.zeros(len(column), bool)


def whole(column: np.ndarray) -> np.ndarray:
    """Floats that are all whole, as integers, so that condition 45 is not shown as 45.0."""
    exact = column.dtype.kind == "f" and (np.abs(column) < 2**53).all() and not (column % 1).any()
    return column.astype(np.int64) if exact or column.dtype.kind == "b" else column


def as_text(column: np.ndarray) -> np.ndarray:
    """Labels as text, empty where missing."""
    if column.dtype.kind == "f":
        return np.array(["" if np.isnan(value) else str(value).removesuffix(".0") for value in column], str)
    return np.strings.decode(column, "utf-8", "replace") if column.dtype.kind == "S" else column.astype(str)
