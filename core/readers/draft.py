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
    replicates: bool = False  # whether the trials are replicates of profiles
    vetted: bool = False  # whether cofire saved it, so that its values need no second look


def is_blank(column: np.ndarray) -> np.ndarray:
    if column.dtype.kind == "f":
        return np.isnan(column)
    return column == "" if column.dtype.kind == "U" else np.zeros(len(column), bool)


def whole(column: np.ndarray) -> np.ndarray:
    """Floats that are all whole, as integers, so that condition 45 is not shown as 45.0."""
    exact = column.dtype.kind == "f" and (np.abs(column) < 2**53).all() and not (column % 1).any()
    return column.astype(np.int64) if exact or column.dtype.kind == "b" else column


def joined(parts: list[np.ndarray], between: str) -> np.ndarray:
    """One label of several columns, empty only where all of them are."""
    if len(parts) == 1:
        return parts[0]
    rows = zip(*map(as_text, parts), strict=True)
    return np.array([between.join(part or "none" for part in row) if any(row) else "" for row in rows], str)


def as_columns(name: str, matrix: np.ndarray) -> dict[str, np.ndarray]:
    """Rows of a few values, such as a target's x and y: one label if the rows repeat, else a column each."""
    if 2 * len(np.unique(matrix, axis=0)) <= len(matrix):
        rounded = matrix.round(6) + 0 if matrix.dtype.kind == "f" else matrix
        return {name: joined(list(rounded.T), "/")}
    return {f"{name}_{place}": column for place, column in enumerate(matrix.T, 1)}


def heads_blocks(column: np.ndarray) -> bool:
    """Whether each label is written once at the top of its block, so that an empty cell means the one above."""
    starts = np.flatnonzero(~is_blank(column))
    lengths, distinct = np.diff(starts, append=len(column)), len(set(column[starts]))
    if distinct < 2 or starts[0] or lengths.min() < 2:
        return False
    return distinct == len(starts) or (lengths.min() > 2 and not np.ptp(lengths))


def filled_down(column: np.ndarray) -> np.ndarray:
    return column[np.maximum.accumulate(np.where(is_blank(column), 0, np.arange(len(column))))]


def as_text(column: np.ndarray) -> np.ndarray:
    """Labels as text, empty where missing."""
    if column.dtype.kind == "f":
        return np.array(["" if np.isnan(value) else str(value).removesuffix(".0") for value in column], str)
    return np.strings.decode(column, "utf-8") if column.dtype.kind == "S" else column.astype(str)
