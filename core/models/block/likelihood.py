"""The marginal likelihood of a block covariance matrix, in Archakov and Hansen's canonical form.

The K block means (times the root of their size n_k) have covariance A ~ IW(K + excess, A0); the n_k - 1 contrasts
within block k have variance lambda_k ~ IG(shape, rate). With J columns, B the block sums of the Gram matrix,
d_k = n_k A0_kk, M = B + diag(d) and nu = K + excess, the part for A is

    constant[K] + nu / 2 sum log d_k + J / 2 sum log n_k - (nu + J) / 2 log |M|

A move changes one row and column of M, so its inverse is kept by updates of rank two. An empty slot, and the slot
of those alone, hold a row of the identity.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from cofire.core.jit import implements, inline, step
from cofire.core.models.gram_sums import GramSums, clear, new_gram_sums, shift
from cofire.core.sampler import contract
from cofire.core.sampler.arithmetic import LOG_2, accept, exp, log
from cofire.core.sampler.matrices import invert
from cofire.core.sampler.partition import ALONE, Partition

# Places in `shared`, where A0_kk = mass (1 + (n_k - 1) within) and `rate` is that of 1 / lambda.
WITHIN, EXCESS, MASS, RATE = range(4)
RANGES = ((0.04, 0.9), (0.7, 40.0))  # of the first two, which are log-uniform where they are learned
_LOG_DET, _LOG_SCALES, _BLOCKS = range(3)  # places in `totals`
_ROW, _SOLVED, _COLUMN = range(3)  # rows of `vectors`


class BlockPrior(NamedTuple):
    within: float
    excess: float
    mass: float
    rate: float
    shape: float
    learning: bool  # `within` and `excess`, with mass = excess and rate = shape (1 - within)


POSTER = BlockPrior(within=1.0, excess=0.0, mass=1.0, rate=10.0, shape=20.0, learning=False)
# Around unit variances. The greater the excess, the nearer to 0 it expects correlations between blocks.
LEARNED = BlockPrior(within=0.2, excess=6.0, mass=6.0, rate=1.2, shape=1.5, learning=True)


class Block(NamedTuple):
    own: np.ndarray
    shared: np.ndarray
    heat: np.ndarray
    sums: GramSums
    n: float  # J
    prior: BlockPrior
    by_blocks: np.ndarray  # constant[K]
    by_size: np.ndarray  # the terms that depend on a block's size alone
    inverse: np.ndarray  # of M, slot x slot
    totals: np.ndarray  # log |M|, sum log d, K
    top: np.ndarray  # length 1: the slots from this one on are empty
    vectors: np.ndarray  # scratch


def new_block(data: np.ndarray, slots: int, prior: BlockPrior) -> Block:
    neurons, n = data.shape
    size = np.arange(1, neurons + 2)
    by_size = n / 2 * np.log(size) + gammaln(prior.shape + n * (size - 1) / 2) - gammaln(prior.shape)
    return Block(
        own=np.zeros((neurons, 0)),
        shared=np.array(prior[:4]),
        heat=np.ones(1),
        sums=new_gram_sums(data, slots),
        n=float(n),
        prior=prior,
        by_blocks=np.zeros(slots),
        by_size=np.r_[0, by_size],
        inverse=np.eye(slots),
        totals=np.zeros(3),
        top=np.ones(1, np.int64),
        vectors=np.zeros((3, slots)),
    )


@inline
def _scale(model: Block, size: int) -> float:
    """d."""
    return size * model.shared[MASS] * (1 + (size - 1) * model.shared[WITHIN]) if size else 1.0


@step
def _between(model: Block, log_det: float, log_scales: float, blocks: float) -> float:
    nu = blocks + model.shared[EXCESS]
    return model.by_blocks[int(blocks)] + 0.5 * (nu * log_scales - (nu + model.n) * log_det)


@step
def _within(model: Block, size: int, squares: float, energy: float) -> float:
    shape, rate = model.prior.shape, model.shared[RATE]
    if size < 2:
        return 0.0
    rest = rate + 0.5 * (squares - energy / size)
    return model.by_size[size] + shape * log(rate) - (shape + 0.5 * model.n * (size - 1)) * log(rest)


@step
def _solve(model: Block, neuron: int) -> float:
    """With o the detached neuron's overlap with each block, leave M^-1 o in `vectors` and return o' M^-1 o."""
    row, solved, top, total = model.vectors[_ROW], model.vectors[_SOLVED], model.top[0], 0.0
    for k in range(top):
        row[k] = model.sums.overlap[k, neuron]
    for k in range(top):
        value = 0.0
        for j in range(top):
            value += model.inverse[k, j] * row[j]
        solved[k] = value
        total += value * row[k]
    return total


@step
def _move(model: Block, neuron: int, slot: int, direction: int) -> None:
    """M changes by direction (e u' + u e'), where e marks the slot and u = o + c e / 2."""
    if slot == ALONE:
        return
    sums, inverse, solved, column = model.sums, model.inverse, model.vectors[_SOLVED], model.vectors[_COLUMN]
    top = model.top[0] = max(model.top[0], slot + 1)
    if direction < 0:
        shift(sums, neuron, slot, 1.0, direction)
    size = sums.size[slot]
    half = 0.5 * (sums.gram[neuron, neuron] + _scale(model, size + 1) - _scale(model, size))
    p = inverse[slot, slot]
    r = _solve(model, neuron) + half * (2 * solved[slot] + half * p)
    for k in range(top):
        column[k] = inverse[slot, k]
        solved[k] += half * column[k]
    q = direction + solved[slot]
    ratio = q * q - p * r
    for k in range(top):
        first, second = (r * column[k] - q * solved[k]) / ratio, (p * solved[k] - q * column[k]) / ratio
        for j in range(top):
            inverse[k, j] += first * column[j] + second * solved[j]
    model.totals[_LOG_DET] += log(ratio)
    model.totals[_LOG_SCALES] += direction * log(_scale(model, size + 1) / _scale(model, size))
    model.totals[_BLOCKS] += direction * (size == 0)
    if direction > 0:
        shift(sums, neuron, slot, 1.0, direction)
    elif size == 0:
        for k in range(top):
            inverse[slot, k] = inverse[k, slot] = 1.0 if k == slot else 0.0


@step
def _factorise(model: Block, labels: np.ndarray) -> None:
    """M's inverse and the totals afresh, which also sheds the rounding of the updates."""
    sums, matrix, top = model.sums, model.inverse, 1
    for label in labels:
        top = max(top, label + 1)
    model.totals[_LOG_SCALES] = model.totals[_BLOCKS] = 0.0
    for k in range(max(top, model.top[0])):
        for j in range(max(top, model.top[0])):
            matrix[k, j] = 0.0
        matrix[k, k] = _scale(model, sums.size[k])
        model.totals[_LOG_SCALES] += log(matrix[k, k])
        model.totals[_BLOCKS] += sums.size[k] > 0
    for neuron in range(len(labels)):
        for k in range(top if labels[neuron] != ALONE else 0):
            matrix[labels[neuron], k] += sums.overlap[k, neuron] if sums.size[k] else 0.0
    for blocks in range(1, len(model.by_blocks)):
        half = 0.5 * (model.shared[EXCESS] + blocks)
        growth = math.lgamma(half + 0.5 * model.n) - math.lgamma(half) + 0.5 * model.n * LOG_2
        model.by_blocks[blocks] = model.by_blocks[blocks - 1] + growth
    model.top[0] = top
    model.totals[_LOG_DET] = invert(matrix, top)


@implements(contract.attach, Block)
def _attach(model: Block, neuron: int, slot: int) -> None:
    _move(model, neuron, slot, 1)


@implements(contract.detach, Block)
def _detach(model: Block, neuron: int, slot: int) -> None:
    _move(model, neuron, slot, -1)


@implements(contract.rebuild, Block)
def _rebuild(model: Block, partition: Partition) -> None:
    clear(model.sums)
    for neuron in range(len(model.own)):
        shift(model.sums, neuron, partition.labels[neuron], 1.0, 1)
    _factorise(model, partition.labels)


@implements(contract.weigh, Block)
def _weigh(model: Block, neuron: int, slots: np.ndarray, count: int, origin: int, out: np.ndarray) -> None:
    sums, xx, reach = model.sums, model.sums.gram[neuron, neuron], _solve(model, neuron)
    log_det, log_scales, blocks = model.totals[_LOG_DET], model.totals[_LOG_SCALES], model.totals[_BLOCKS]
    before = _between(model, log_det, log_scales, blocks)
    for j in range(count):
        slot, gain = slots[j], -0.5 * xx
        if slot != ALONE:
            size, squares, energy = sums.size[slot], sums.squares[slot], sums.energy[slot]
            old, new = _scale(model, size), _scale(model, size + 1)
            pull = model.vectors[_SOLVED, slot] if size else 0.0
            ratio = (1 + pull) ** 2 + model.inverse[slot, slot] * (xx + new - old - reach)
            gain = _between(model, log_det + log(ratio), log_scales + log(new / old), blocks + (size == 0)) - before
            gain += _within(model, size + 1, squares + xx, energy + 2 * sums.overlap[slot, neuron] + xx)
            gain -= _within(model, size, squares, energy)
        out[j] = model.heat[0] * gain


@implements(contract.log_likelihood, Block)
def _log_likelihood(model: Block, partition: Partition) -> float:
    sums = model.sums
    total = _between(model, model.totals[_LOG_DET], model.totals[_LOG_SCALES], model.totals[_BLOCKS])
    for slot in range(model.top[0]):
        total += _within(model, sums.size[slot], sums.squares[slot], sums.energy[slot])
    for neuron in range(len(model.own)):
        total -= 0.5 * sums.gram[neuron, neuron] if partition.labels[neuron] == ALONE else 0.0
    return total


@step
def _set(model: Block, labels: np.ndarray, place: int, value: float) -> None:
    shared = model.shared
    shared[place] = value
    if model.prior.learning:
        shared[MASS], shared[RATE] = shared[EXCESS], model.prior.shape * (1 - shared[WITHIN])
    _factorise(model, labels)


@implements(contract.refresh, Block)
def _refresh(model: Block, partition: Partition, rng: np.random.Generator) -> None:
    place = int(2 * rng.random())
    value, proposal = model.shared[place], model.shared[place] * exp(0.6 * rng.standard_normal())
    if model.prior.learning and RANGES[place][0] < proposal < RANGES[place][1]:
        before = contract.log_likelihood(model, partition)
        _set(model, partition.labels, place, proposal)
        if accept(model.heat[0] * (contract.log_likelihood(model, partition) - before), rng):
            value = proposal
    _set(model, partition.labels, place, value)


contract.omit(Block, contract.settle, contract.adapt, contract.log_volume)
