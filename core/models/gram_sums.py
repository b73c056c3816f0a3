"""Each slot's weighted sum of members, S = sum a x, known only through the Gram matrix."""

from typing import NamedTuple

import numpy as np

from cofire.core.jit import inline, step
from cofire.core.sampler.partition import ALONE


class GramSums(NamedTuple):
    gram: np.ndarray  # neuron x neuron
    overlap: np.ndarray  # slot x neuron: S . x
    energy: np.ndarray  # per slot: S . S
    squares: np.ndarray  # per slot: sum of x . x
    mass: np.ndarray  # per slot: sum of a^2
    size: np.ndarray


def new_gram_sums(data: np.ndarray, slots: int) -> GramSums:
    exact = data.astype(float)
    energy, squares, mass = np.zeros((3, slots))
    return GramSums(exact @ exact.T, np.zeros((slots, len(data))), energy, squares, mass, np.zeros(slots, np.int64))


@inline
def shift(sums: GramSums, neuron: int, slot: int, weight: float, direction: int) -> None:
    """Add a neuron to a slot (direction 1) or take it out (-1)."""
    if slot != ALONE:
        row, overlap, amount = sums.gram[neuron], sums.overlap[slot], direction * weight
        sums.energy[slot] += amount * (2 * overlap[neuron] + amount * row[neuron])
        sums.squares[slot] += direction * row[neuron]
        sums.mass[slot] += amount * weight
        sums.size[slot] += direction
        for other in range(len(row)):
            overlap[other] += amount * row[other]


@step
def clear(sums: GramSums) -> None:
    for slot in range(len(sums.size)):
        sums.energy[slot] = sums.squares[slot] = sums.mass[slot] = sums.size[slot] = 0
        for neuron in range(len(sums.gram)):
            sums.overlap[slot, neuron] = 0.0
