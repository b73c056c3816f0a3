"""Each cluster's running sums in each cell, and a neuron's likelihood against all of them.

Slots are the last axis throughout, and are worked on a block of `WIDTH` at a time.
"""

from typing import NamedTuple

import numpy as np

from cofire.core.jit import inline, step
from cofire.core.models.factor.cells import Cells
from cofire.core.models.factor.neuron import GAIN, ODDS, predictive
from cofire.core.models.factor.paths import MINUS, PLUS
from cofire.core.sampler import lanes
from cofire.core.sampler.arithmetic import log
from cofire.core.sampler.lanes import WIDTH, load, store, where

LEAST_RATIO = -40.0  # a place this many nats below a cell's best counts as no worse, so path sums cannot underflow


class CellSums(NamedTuple):
    total: np.ndarray  # block x column x slot in the block: S = P m
    energy: np.ndarray  # cell x slot: S . S
    precision: np.ndarray  # cell x slot: P
    n: np.ndarray  # columns per cell
    # About the neuron in hand:
    coupling: np.ndarray  # per cell, along its path: its odds there, over its usual odds
    shares: np.ndarray  # 2 x cell: what it adds to P, and the size of its weight in S
    overlap: np.ndarray  # cell x slot: x . S
    ratios: np.ndarray  # cell x sign x slot: its likelihood there, over the cell's best
    totals: np.ndarray  # sign x slot: its log likelihood if it never left, against being alone
    on_path: np.ndarray  # 3 x cell, along its path: x . m, m . m and 1 / P


def new_cell_sums(bounds: np.ndarray, slots: int) -> CellSums:
    columns, cells, blocks = bounds[-1], len(bounds) - 1, -(-slots // WIDTH)
    slots = blocks * WIDTH
    return CellSums(
        lanes.zeros(blocks, columns, WIDTH),
        lanes.zeros(cells, slots),
        lanes.zeros(cells, slots),
        np.diff(bounds).astype(np.float32),
        lanes.zeros(cells),
        lanes.zeros(2, cells),
        lanes.zeros(cells, slots),
        lanes.zeros(cells, 2, slots),
        lanes.zeros(2, slots),
        lanes.zeros(3, cells),
    )


@inline
def _follow(sums: CellSums, cells: Cells, neuron: int) -> None:
    for cell in range(len(sums.n)):
        sums.coupling[cell] = cells.exposure[neuron, cell] ** 2 * cells.strength[cell, abs(cells.visits[neuron, cell])]


@step
def _add(sums: CellSums, cells: Cells, own: np.ndarray, neuron: int, direction: float) -> None:
    x = cells.data[neuron]
    _follow(sums, cells, neuron)
    for cell in range(0, len(sums.n), WIDTH):
        odds = direction * own[neuron, ODDS] * load(sums.coupling, cell)
        store(sums.shares[0], cell, odds)
        store(sums.shares[1], cell, direction * own[neuron, GAIN] * lanes.sqrt(abs(odds) * (1 + abs(odds))))
    for cell in range(len(sums.n)):
        visit = cells.visits[neuron, cell]
        if sums.coupling[cell] > 0:
            block, mine = abs(visit) // WIDTH, abs(lanes.places() - abs(visit) % WIDTH) < 0.5
            amount, energy = where(mine, sums.shares[1, cell] * (1 if visit > 0 else -1), 0.0), lanes.filled(0)
            for column in range(cells.bounds[cell], cells.bounds[cell + 1]):
                total = sums.total[block, column]
                added = load(total, 0) + amount * x[column]
                store(total, 0, added)
                energy += added * added
            precision = load(sums.precision[cell], block * WIDTH) + where(mine, sums.shares[0, cell], 0.0)
            store(sums.energy[cell], block * WIDTH, energy)
            store(sums.precision[cell], block * WIDTH, lanes.larger(precision, 1.0))


@step
def rebuild(sums: CellSums, cells: Cells, own: np.ndarray, clusters: int) -> None:
    for slot in range(0, clusters + 1, WIDTH):
        for column in range(cells.data.shape[1]):
            store(sums.total[slot // WIDTH, column], 0, lanes.filled(0))
        for cell in range(len(sums.n)):
            store(sums.energy[cell], slot, lanes.filled(0))
            store(sums.precision[cell], slot, lanes.filled(1))
    for neuron in range(len(own)):
        _add(sums, cells, own, neuron, 1.0)


@inline
def enter(sums: CellSums, cells: Cells, own: np.ndarray, neuron: int) -> None:
    """Add the neuron in hand to the sums along its path."""
    _add(sums, cells, own, neuron, 1.0)


@step
def leave(sums: CellSums, cells: Cells, own: np.ndarray, neuron: int, clusters: int) -> None:
    """Take a neuron in hand: remove it from the sums and find its overlap with each."""
    _add(sums, cells, own, neuron, -1.0)
    for slot in range(0, clusters + 1, WIDTH):
        for cell in range(len(sums.n)):
            overlap = lanes.filled(0)
            for column in range(cells.bounds[cell], cells.bounds[cell + 1]):
                overlap += cells.data[neuron, column] * load(sums.total[slot // WIDTH, column], 0)
            store(sums.overlap[cell], slot, overlap)


@step
def fill_ratios(sums: CellSums, cells: Cells, own: np.ndarray, neuron: int, clusters: int) -> None:
    """Write to `ratios` the log likelihoods of the neuron in hand, against being alone."""
    gain = own[neuron, GAIN]
    for slot in range(0, clusters + 1, WIDTH):
        for cell in range(len(sums.n)):
            odds = own[neuron, ODDS] * cells.exposure[neuron, cell] ** 2 * load(cells.strength[cell], slot)
            doubt = 1 / load(sums.precision[cell], slot)
            xm, mm = gain * load(sums.overlap[cell], slot) * doubt, load(sums.energy[cell], slot) * doubt * doubt
            even, odd = predictive(odds, doubt, sums.n[cell], gain * gain * cells.squares[neuron, cell], xm, mm)
            store(sums.ratios[cell, PLUS], slot, even + odd)
            store(sums.ratios[cell, MINUS], slot, even - odd)


@step
def exponentiate_ratios(sums: CellSums, clusters: int) -> float:
    """Sum the logs in `ratios` into `totals`, and make them ratios; return the sum of the cells' best."""
    floor, bests = 0.0, sums.on_path[0]
    for slot in range(0, clusters + 1, WIDTH):
        pluses = minuses = lanes.filled(0)
        for cell in range(len(bests)):
            plus, minus = load(sums.ratios[cell, PLUS], slot), load(sums.ratios[cell, MINUS], slot)
            best = lanes.largest(lanes.only(clusters + 1 - slot, lanes.larger(plus, minus)))
            pluses, minuses, bests[cell] = pluses + plus, minuses + minus, max(best, bests[cell]) if slot else best
        store(sums.totals[PLUS], slot, pluses)
        store(sums.totals[MINUS], slot, minuses)
    for slot in range(0, clusters + 1, WIDTH):
        for cell in range(len(bests)):
            for side in range(2):
                logs = lanes.larger(load(sums.ratios[cell, side], slot) - bests[cell], LEAST_RATIO)
                store(sums.ratios[cell, side], slot, lanes.only(clusters + 1 - slot, lanes.exp(logs)))
    for best in bests:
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
def gather(sums: CellSums, cells: Cells, neuron: int) -> None:
    """Fill `coupling` and `on_path` for the neuron in hand."""
    _follow(sums, cells, neuron)
    for cell in range(len(sums.n)):
        visit = cells.visits[neuron, cell]
        doubt = np.float32(1) / sums.precision[cell, abs(visit)]
        sums.on_path[0, cell] = sums.overlap[cell, abs(visit)] * (doubt if visit > 0 else -doubt)
        sums.on_path[1, cell] = sums.energy[cell, abs(visit)] * doubt * doubt
        sums.on_path[2, cell] = doubt
