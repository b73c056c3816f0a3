"""The linked model's data cell by cell, with where each neuron is and how strong each cluster is there."""

from typing import NamedTuple

import numpy as np

from cofire.core.sampler import lanes
from cofire.core.sampler.lanes import WIDTH

PRIOR_COLUMNS = 20  # the weight, in columns, of a variance of 1 in each condition and each bin


class Cells(NamedTuple):
    """In a cell, a neuron's odds are its own, times its exposure squared, times the strength of its slot."""

    data: np.ndarray  # neuron x column, float32; a cell's columns are adjacent
    bounds: np.ndarray  # cell c has columns bounds[c] to bounds[c + 1]
    squares: np.ndarray  # neuron x cell: x . x
    exposure: np.ndarray  # neuron x cell
    visits: np.ndarray  # neuron x cell: its slot there, negated where its loading is negative
    strength: np.ndarray  # cell x slot. Slot 0, of the neurons that are alone, has none


def new_cells(data: np.ndarray, bounds: np.ndarray, exposure: np.ndarray, slots: int) -> Cells:
    """With every neuron alone, and every cluster at its usual strength."""
    strength = lanes.zeros(len(bounds) - 1, -(-slots // WIDTH) * WIDTH)
    strength[:, 1:] = 1
    squares = _squares(data, bounds).astype(np.float32, order="C")
    return Cells(data, bounds, squares, np.ascontiguousarray(exposure), np.zeros(exposure.shape, np.int16), strength)


def _squares(data: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    return np.diff(np.c_[np.zeros(len(data)), np.cumsum(data**2, axis=1, dtype=float)][:, bounds])


def evened(data: np.ndarray, bounds: np.ndarray, bins: int) -> np.ndarray:
    """Each neuron at about one variance in every condition and bin, as the model takes it to be.

    Where a cluster shares nothing its members vary less, which would otherwise pass for a faint correlation.
    """
    columns, squares = np.diff(bounds).reshape(1, -1, bins), _squares(data, bounds).reshape(len(data), -1, bins)
    variance = np.ones_like(squares)
    for axis in (1, 2):
        sums, counts = (part.sum(axis=axis, keepdims=True) for part in (squares / variance, columns))
        variance *= (sums + PRIOR_COLUMNS) / (counts + PRIOR_COLUMNS)
    return data / np.repeat(np.sqrt(variance, dtype=np.float32).reshape(len(data), -1), columns.ravel(), axis=1)
