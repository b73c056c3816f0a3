"""A cluster's strength in each cell: a multiple of all its members' odds, which may be zero.

A strength changes by bin, by condition or by cell. Each such block draws its level from one distribution, with a share
of zeros and a spread of the other levels' logarithms. All these lie on grids, so one exact draw updates them together.
"""

from typing import NamedTuple

import numpy as np

from cofire.core.jit import inline, step
from cofire.core.models.factor.cells import Cells
from cofire.core.models.factor.neuron import GAIN, ODDS
from cofire.core.sampler import lanes
from cofire.core.sampler.arithmetic import exponentiate, log, pick
from cofire.core.sampler.lanes import WIDTH, load, store

STEP = 2 ** (1 / 3)  # from one level to the next
LEVELS = np.r_[0, STEP ** np.arange(-22.0, 9)].astype(np.float32)  # two blocks of lanes
BY_BIN, BY_CONDITION, BY_CELL = range(3)
# Each with its prior probability. Most clusters never vanish, and the widest spread lets a very tight pair go loose.
ZERO_SHARES = {0.0: 0.85, 0.1: 0.05, 0.4: 0.06, 0.75: 0.04}
SPREADS = {0.01: 0.45, 0.2: 0.2, 0.4: 0.17, 0.8: 0.12, 1.6: 0.06}


def _level_prior(zero_share: float, spread: float) -> np.ndarray:
    weights = np.exp(-0.5 * (np.log(LEVELS[1:]) / spread) ** 2)
    return np.r_[zero_share, (1 - zero_share) * weights / weights.sum()]


_PRIORS = np.array([_level_prior(share, spread) for share in ZERO_SHARES for spread in SPREADS], np.float32)
_PRIORS[_PRIORS < 1e-20] = 0  # arithmetic on denormal numbers is slow
_LOG_WEIGHTS = np.log(np.outer(list(ZERO_SHARES.values()), list(SPREADS.values()))).ravel()
_LEAST_RATIO = -35.0  # nats below a block's best level; with the bound above, products stay normal numbers


class StrengthScratch(NamedTuple):
    total: np.ndarray  # column x level: S
    precision: np.ndarray  # cell x level: P
    table: np.ndarray  # cell x level: the log likelihood
    blocks: np.ndarray  # layout x block x level: the likelihood over that of the block's best level
    weights: np.ndarray  # 2 x option


def new_strength_scratch(cells: Cells) -> StrengthScratch:
    count, levels = len(cells.bounds) - 1, len(LEVELS)
    return StrengthScratch(
        lanes.zeros(cells.data.shape[1], levels),
        lanes.zeros(count, levels),
        lanes.zeros(count, levels),
        lanes.zeros(3, count, levels),
        np.zeros((2, 3 * len(_PRIORS) + WIDTH)),
    )


@step
def tabulate(scratch: StrengthScratch, cells: Cells, own: np.ndarray, slot: int) -> None:
    """Fill `table` for one slot, with the slot's factor integrated out."""
    count, zero = len(scratch.table), lanes.filled(0)
    for level in range(0, len(LEVELS), WIDTH):
        for column in range(len(scratch.total)):
            store(scratch.total[column], level, zero)
        for cell in range(count):
            store(scratch.precision[cell], level, zero + 1)
            store(scratch.table[cell], level, zero)
    for neuron in range(len(own)):
        for cell in range(count):
            if abs(cells.visits[neuron, cell]) == slot:
                _add_member(scratch, cells, own, neuron, cell)
    for level in range(0, len(LEVELS), WIDTH):
        for cell in range(count):
            energy, precision = zero, load(scratch.precision[cell], level)
            for column in range(cells.bounds[cell], cells.bounds[cell + 1]):
                total = load(scratch.total[column], level)
                energy += total * total
            shared = energy / precision - (cells.bounds[cell + 1] - cells.bounds[cell]) * lanes.log(precision)
            store(scratch.table[cell], level, 0.5 * (load(scratch.table[cell], level) + shared))


@inline
def _add_member(scratch: StrengthScratch, cells: Cells, own: np.ndarray, neuron: int, cell: int) -> None:
    start, stop, gain = cells.bounds[cell], cells.bounds[cell + 1], own[neuron, GAIN]
    for level in range(0, len(LEVELS), WIDTH):
        odds = own[neuron, ODDS] * cells.exposure[neuron, cell] ** 2 * load(LEVELS, level)
        weight = (gain if cells.visits[neuron, cell] > 0 else -gain) * lanes.sqrt(odds * (1 + odds))
        private = (stop - start) * lanes.log1p(odds) - gain * gain * cells.squares[neuron, cell] * odds
        store(scratch.precision[cell], level, load(scratch.precision[cell], level) + odds)
        store(scratch.table[cell], level, load(scratch.table[cell], level) + private)
        for column in range(start, stop):
            total = scratch.total[column]
            store(total, level, load(total, level) + weight * cells.data[neuron, column])


@inline
def _block(layout: int, cell: int, bins: int) -> int:
    return cell % bins if layout == BY_BIN else cell // bins if layout == BY_CONDITION else cell


@step
def draw_strengths(scratch: StrengthScratch, cells: Cells, slot: int, bins: int, rng: np.random.Generator) -> None:
    """Draw the slot's layout, its distribution of levels and every block's level, from what `tabulate` left."""
    count, priors, log_weights, weights = len(scratch.table), len(_PRIORS), scratch.weights[0], scratch.weights[1]
    for layout in range(3):
        blocks = scratch.blocks[layout][: _block(layout, count - 1, bins) + 1]
        best = _pool(scratch.table, layout, bins, blocks)
        for prior in range(priors):
            # One block for all cells is no change: it would only rescale the loadings, or hide the cluster.
            log_weights[layout * priors + prior] = _LOG_WEIGHTS[prior] + best if len(blocks) > 1 else -np.inf
            for block in range(len(blocks)):
                log_weights[layout * priors + prior] += log(lanes.dot(blocks[block], _PRIORS[prior]))
    option = pick(weights, 3 * priors, exponentiate(log_weights, 3 * priors, weights)[1] * rng.random())
    layout, prior = option // priors, _PRIORS[option % priors]
    blocks = scratch.blocks[layout][: _block(layout, count - 1, bins) + 1]
    for block in range(len(blocks)):
        for level in range(len(LEVELS)):
            weights[level] = blocks[block, level] * prior[level]
        blocks[block, 0] = LEVELS[pick(weights, len(LEVELS), lanes.dot(blocks[block], prior) * rng.random())]
    for cell in range(count):
        cells.strength[cell, slot] = blocks[_block(layout, cell, bins), 0]


@step
def _pool(table: np.ndarray, layout: int, bins: int, blocks: np.ndarray) -> float:
    """Sum the cells' logs into their blocks, and make them ratios; return the sum of the blocks' best."""
    for block in range(len(blocks)):
        for level in range(0, len(LEVELS), WIDTH):
            store(blocks[block], level, lanes.filled(0))
    for cell in range(len(table)):
        lanes.add_multiple(blocks[_block(layout, cell, bins)], 1.0, table[cell])
    total = 0.0
    for block in range(len(blocks)):
        best = lanes.largest(lanes.larger(load(blocks[block], 0), load(blocks[block], WIDTH)))
        for level in range(0, len(LEVELS), WIDTH):
            store(blocks[block], level, lanes.exp(lanes.larger(load(blocks[block], level) - best, _LEAST_RATIO)))
        total += best
    return total
