"""The grouped-variables model and its moves.

Each correlation is r_ij ~ N(mu_kl, sigma^2) around the mean of its two neurons' clusters, with mu ~ N(0, tau^2), and
the data are normal with correlation R. The whole prior is cut to positive definite R, rather than that of R given the
rest, so their shadow prior for its normalising constant is not needed. The means are integrated out of label moves.
"""

import math
from typing import NamedTuple

import numpy as np

from cofire.core.jit import implements, inline, step
from cofire.core.sampler import contract
from cofire.core.sampler.arithmetic import accept, log
from cofire.core.sampler.matrices import invert
from cofire.core.sampler.partition import CLUSTERS, LIFTED, Partition

MEAN_VARIANCE = 0.25  # tau^2
SHAPE, SCALE = 2.0, 0.02  # sigma^2 ~ inverse gamma


class Grouped(NamedTuple):
    own: np.ndarray  # R
    shared: np.ndarray  # sigma^2
    heat: np.ndarray
    scatter: np.ndarray  # of the standardised data
    n: int
    labels: np.ndarray
    blocks: np.ndarray  # 3 x slot x slot: the pairs in each block, the sum of their r, and a draw of mu
    inverse: np.ndarray  # of R
    rows: np.ndarray  # scratch, 4 x slot


def new_grouped(data: np.ndarray, slots: int) -> Grouped:
    scatter, (neurons, n) = data.astype(float) @ data.T, data.shape
    start = 0.9 * scatter / n + 0.1 * np.eye(neurons)
    np.fill_diagonal(start, 1)
    labels, blocks, rows = np.zeros(neurons, np.int64), np.zeros((3, slots, slots)), np.zeros((4, slots + neurons))
    return Grouped(start, np.full(1, SCALE), np.ones(1), scatter, n, labels, blocks, np.zeros_like(start), rows)


@inline
def _evidence(pairs: float, total: float, variance: float) -> float:
    """What a block's mean, integrated out, adds to the log density of its correlations."""
    spread = variance + pairs * MEAN_VARIANCE
    return 0.5 * (total * total * MEAN_VARIANCE / (variance * spread) - log(spread / variance))


@step
def _shift(model: Grouped, neuron: int, slot: int, direction: float) -> None:
    model.labels[neuron] = LIFTED
    for other in range(len(model.own)):
        there = model.labels[other]
        if there != LIFTED:
            model.blocks[0, min(slot, there), max(slot, there)] += direction
            model.blocks[1, min(slot, there), max(slot, there)] += direction * model.own[neuron, other]
    model.labels[neuron] = slot if direction > 0 else LIFTED


implements(contract.attach, Grouped)(lambda model, neuron, slot: _shift(model, neuron, slot, 1.0))
implements(contract.detach, Grouped)(lambda model, neuron, slot: _shift(model, neuron, slot, -1.0))


@implements(contract.rebuild, Grouped)
def _rebuild(model: Grouped, partition: Partition) -> None:
    for k in range(model.blocks.shape[1]):
        for there in range(k + 1):
            model.blocks[0, there, k] = model.blocks[1, there, k] = 0.0
    for neuron in range(len(model.own)):
        model.labels[neuron] = LIFTED
    for neuron in range(len(model.own)):
        _shift(model, neuron, partition.labels[neuron], 1.0)


@implements(contract.weigh, Grouped)
def _weigh(model: Grouped, neuron: int, slots: np.ndarray, count: int, origin: int, out: np.ndarray) -> None:
    pairs, totals, variance = model.rows[0], model.rows[1], model.shared[0]
    for there in range(model.blocks.shape[1]):
        pairs[there] = totals[there] = 0.0
    for other in range(len(model.own)):
        if model.labels[other] != LIFTED:
            pairs[model.labels[other]] += 1
            totals[model.labels[other]] += model.own[neuron, other]
    for j in range(count):
        out[j] = 0.0
        for there in range(model.blocks.shape[1]):
            if pairs[there]:
                block = model.blocks[:, min(slots[j], there), max(slots[j], there)]
                out[j] += _evidence(block[0] + pairs[there], block[1] + totals[there], variance)
                out[j] -= _evidence(block[0], block[1], variance)


@step
def _move_row(model: Grouped, i: int, rng: np.random.Generator) -> None:
    """Random-walk steps on r_ij for j < i, through the regression of neuron i on the others."""
    r, inverse, size, variance = model.own[i], model.inverse, len(model.own), model.shared[0]
    slope, pull, lean = model.rows[0, :size], model.rows[1, :size], model.rows[2, :size]
    noise, left = 1 / inverse[i, i], 0.0
    for a in range(size):
        slope[a] = -inverse[i, a] * noise  # -1 for neuron i itself, so that slope . x is minus its residual
    _add_outer(inverse, slope, -1 / noise)  # now the inverse without neuron i
    _multiply(model.scatter, slope, pull)
    for a in range(size):
        left += slope[a] * pull[a]
    for j in range(i):
        _multiply(model.scatter, inverse[j], lean)
        linear, square = 0.0, 0.0
        for a in range(size):
            linear += lean[a] * slope[a]
            square += lean[a] * inverse[j, a]
        change = 3 * rng.standard_normal() * rng.random() / math.sqrt(model.n + 1 / variance)
        new_noise = noise - change * (2 * slope[j] + change * inverse[j, j])
        new_left = left + change * (2 * linear + change * square)
        mean = model.blocks[2, min(model.labels[i], model.labels[j]), max(model.labels[i], model.labels[j])]
        ratio = -change * (r[j] + change / 2 - mean) / variance + 0.5 * (left / noise - new_left / new_noise)
        if new_noise > 1e-6 and accept(ratio - 0.5 * model.n * log(new_noise / noise), rng):
            model.own[j, i] = r[j] = r[j] + change
            noise, left = new_noise, new_left
            for a in range(size):
                slope[a] += change * inverse[j, a]
    _add_outer(inverse, slope, 1 / noise)


@step
def _multiply(matrix: np.ndarray, vector: np.ndarray, out: np.ndarray) -> None:
    for a in range(len(out)):
        total = 0.0
        for b in range(len(out)):
            total += matrix[a, b] * vector[b]
        out[a] = total


@step
def _add_outer(matrix: np.ndarray, vector: np.ndarray, amount: float) -> None:
    for a in range(len(vector)):
        for b in range(len(vector)):
            matrix[a, b] += amount * vector[a] * vector[b]


@step
def _invert(model: Grouped) -> float:
    for i in range(len(model.own)):
        for j in range(len(model.own)):
            model.inverse[i, j] = model.own[i, j]
    return invert(model.inverse, len(model.own))


@implements(contract.refresh, Grouped)
def _refresh(model: Grouped, partition: Partition, rng: np.random.Generator) -> None:
    blocks, labels, size, squares = model.blocks, model.labels, len(model.own), 0.0
    for k in partition.slots[1 : partition.tally[CLUSTERS] + 1]:
        for there in partition.slots[1 : partition.tally[CLUSTERS] + 1]:
            precision = 1 / MEAN_VARIANCE + blocks[0, k, there] / model.shared[0]
            blocks[2, k, there] = blocks[1, k, there] / model.shared[0] / precision
            blocks[2, k, there] += rng.standard_normal() / math.sqrt(precision)
    _invert(model)
    for i in range(size):
        _move_row(model, i, rng)
        for j in range(i):
            squares += (model.own[i, j] - blocks[2, min(labels[i], labels[j]), max(labels[i], labels[j])]) ** 2
    model.shared[0] = (SCALE + squares / 2) / rng.standard_gamma(SHAPE + size * (size - 1) / 4)
    contract.rebuild(model, partition)


@implements(contract.log_likelihood, Grouped)
def _log_likelihood(model: Grouped, partition: Partition) -> float:
    deviance = model.n * _invert(model)
    for i in range(len(model.own)):
        for j in range(len(model.own)):
            deviance += (model.inverse[i, j] - (i == j)) * model.scatter[i, j]
    return -0.5 * deviance


contract.omit(Grouped, contract.settle, contract.adapt, contract.log_volume)
