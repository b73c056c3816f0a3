"""Each cluster's running sums in each cell, and a neuron's likelihood against all of them.

Slots are the last axis throughout, so that the work on one neuron spreads across SIMD lanes.
"""

from typing import Any, NamedTuple

import numpy as np

from cofire.core.jit import inline, step
from cofire.core.models.factor.neuron import GAIN, ODDS, POPULATION, predictive, weight
from cofire.core.models.factor.paths import MINUS, PLUS
from cofire.core.models.factor.population import Population, add_multiple, dot
from cofire.core.sampler.arithmetic import exp, log, padded

LEAST_RATIO = -150.0  # a place this many nats below a cell's best counts as no worse, so path sums cannot underflow


class CellSums(NamedTuple):
    total: np.ndarray  # column x slot, float32: S = P m
    energy: np.ndarray  # cell x slot: S . S
    precision: np.ndarray  # cell x slot: P
    n: np.ndarray  # columns per cell
    # About the neuron in hand:
    x: np.ndarray  # per column, float32: its data less the population factor
    xx: np.ndarray  # per cell
    overlap: np.ndarray  # cell x slot, float32: x . S
    ratios: np.ndarray  # cell x sign x slot: its likelihood there, over the cell's best
    totals: np.ndarray  # sign x slot: its log likelihood if it never left, against being alone
    on_path: np.ndarray  # 3 x cell: x . m, m . m and P along its path


def new_cell_sums(bounds: np.ndarray, slots: int) -> CellSums:
    columns, cells = bounds[-1], len(bounds) - 1
    return CellSums(
        np.zeros((columns, slots), np.float32),
        np.zeros((cells, slots)),
        np.ones((cells, slots)),
        np.diff(bounds).astype(float),
        np.zeros(columns, np.float32),
        np.zeros(cells),
        np.zeros((cells, slots), np.float32),
        np.zeros((cells, 2, slots)),
        np.zeros((2, slots)),
        np.zeros((3, cells)),
    )


@inline
def _load(sums: CellSums, population: Population, own: np.ndarray, neuron: int) -> None:
    for cell in range(len(sums.n)):
        start, stop = population.bounds[cell], population.bounds[cell + 1]
        x, data = sums.x[start:stop], population.data[neuron, start:stop]
        for column in range(len(x)):
            x[column] = data[column]
        for which in range(len(population.factor)):
            loading = own[neuron, POPULATION + which] * population.exposure[neuron, cell]
            if loading != 0:
                add_multiple(x, -loading, population.factor[which, start:stop])
        sums.xx[cell] = dot(x, x)


@inline
def _share(population: Population, own: np.ndarray, neuron: int, cell: int) -> tuple[int, float, float]:
    """The neuron's slot in a cell, its odds there, and its signed weight in the slot's sum."""
    visit = population.visits[neuron, cell]
    odds = own[neuron, ODDS] * population.exposure[neuron, cell] ** 2
    return abs(visit), odds, weight(odds) * (own[neuron, GAIN] if visit > 0 else -own[neuron, GAIN])


@step
def _add(sums: CellSums, population: Population, own: np.ndarray, neuron: int, direction: float) -> None:
    for cell in range(len(sums.n)):
        slot, odds, b = _share(population, own, neuron, cell)
        if slot:
            start, stop = population.bounds[cell], population.bounds[cell + 1]
            x, total, amount = sums.x[start:stop], sums.total[start:stop, slot], np.float32(direction * b)
            energy = np.float32(0)
            for column in range(len(x)):
                total[column] += amount * x[column]
                energy += total[column] * total[column]
            sums.energy[cell, slot] = energy
            sums.precision[cell, slot] += direction * odds


@step
def rebuild(sums: CellSums, population: Population, own: np.ndarray, clusters: int) -> None:
    for column in range(len(sums.total)):
        for slot in range(padded(clusters + 1)):
            sums.total[column, slot] = 0
    for cell in range(len(sums.n)):
        for slot in range(padded(clusters + 1)):
            sums.energy[cell, slot], sums.precision[cell, slot] = 0.0, 1.0
    for neuron in range(len(own)):
        _load(sums, population, own, neuron)
        _add(sums, population, own, neuron, 1.0)


@inline
def enter(sums: CellSums, population: Population, own: np.ndarray, neuron: int) -> None:
    """Add the neuron in hand to the sums along its path."""
    _add(sums, population, own, neuron, 1.0)


@step
def leave(sums: CellSums, population: Population, own: np.ndarray, neuron: int, clusters: int) -> None:
    """Take a neuron in hand: remove it from the sums and find its overlap with each."""
    _load(sums, population, own, neuron)
    _add(sums, population, own, neuron, -1.0)
    width = padded(clusters + 1)
    for cell in range(len(sums.n)):
        start, stop = population.bounds[cell], population.bounds[cell + 1]
        x, total, overlap = sums.x[start:stop], sums.total[start:stop], sums.overlap[cell]
        for slot in range(width):
            overlap[slot] = 0
        for block in range(len(x) // 4):  # four columns a pass: the loop over slots is too short to run for one
            a, b, c, d = 4 * block, 4 * block + 1, 4 * block + 2, 4 * block + 3
            xa, xb, xc, xd = x[a], x[b], x[c], x[d]
            for slot in range(width):
                overlap[slot] += xa * total[a, slot] + xb * total[b, slot] + xc * total[c, slot] + xd * total[d, slot]
        for column in range(len(x) & ~3, len(x)):
            xa = x[column]
            for slot in range(width):
                overlap[slot] += xa * total[column, slot]


@step
def fill_ratios(sums: CellSums, population: Population, own: np.ndarray, neuron: int, clusters: int) -> float:
    """Fill `ratios` and `totals` for the neuron in hand; return the sum of the cells' best log likelihoods."""
    width, gain, floor = padded(clusters + 1), own[neuron, GAIN], 0.0
    for slot in range(width):
        sums.totals[PLUS, slot] = sums.totals[MINUS, slot] = 0.0
    for cell in range(len(sums.n)):
        odds, n, xx = own[neuron, ODDS] * population.exposure[neuron, cell] ** 2, sums.n[cell], sums.xx[cell]
        plus, minus = sums.ratios[cell, PLUS], sums.ratios[cell, MINUS]
        overlap, energy, precision = sums.overlap[cell], sums.energy[cell], sums.precision[cell]
        for slot in range(width):
            inverse = 1 / precision[slot]
            xm, mm = gain * overlap[slot] * inverse, energy[slot] * inverse * inverse
            even, odd = predictive(odds, precision[slot], n, gain * gain * xx, xm, mm)
            plus[slot], minus[slot] = even + odd, even - odd
        best: Any = 0
        for slot in range(width):
            sums.totals[PLUS, slot] += plus[slot]
            sums.totals[MINUS, slot] += minus[slot]
            best = max(best, np.int32(max(plus[slot], minus[slot])))
        for side in (plus, minus):
            for slot in range(width):
                side[slot] = exp(max(side[slot] - best, LEAST_RATIO)) if slot <= clusters else 0.0
        floor += best
    return floor


@step
def log_shared(sums: CellSums, clusters: int) -> float:
    """What the clusters' factors, integrated out, add to the log likelihood."""
    total = 0.0
    for cell in range(len(sums.n)):
        for slot in range(1, clusters + 1):
            precision = sums.precision[cell, slot]
            total += sums.energy[cell, slot] / precision - sums.n[cell] * log(precision)
    return 0.5 * total


@inline
def gather(sums: CellSums, population: Population, neuron: int) -> None:
    """Fill `on_path` for the neuron in hand."""
    for cell in range(len(sums.n)):
        visit = population.visits[neuron, cell]
        precision = sums.precision[cell, abs(visit)]
        sums.on_path[0, cell] = sums.overlap[cell, abs(visit)] / (precision if visit > 0 else -precision)
        sums.on_path[1, cell] = sums.energy[cell, abs(visit)] / precision**2
        sums.on_path[2, cell] = precision
