"""The linked model's data cell by cell, with where each neuron is and how strong each cluster is there."""

from typing import NamedTuple

import numpy as np

from cofire.core.sampler import lanes
from cofire.core.sampler.lanes import WIDTH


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
    running = np.c_[np.zeros(len(data)), np.cumsum(data**2, axis=1, dtype=float)]
    strength = lanes.zeros(len(bounds) - 1, -(-slots // WIDTH) * WIDTH)
    strength[:, 1:] = 1
    squares = np.diff(running[:, bounds]).astype(np.float32, order="C")
    return Cells(data, bounds, squares, np.ascontiguousarray(exposure), np.zeros(exposure.shape, np.int16), strength)
