"""Wang's Model 3: every pair in a cluster has one correlation, r = w / (1 + w), where w = kappa^2 / sigma^2.

On standardised data kappa^2 + sigma^2 = 1. With s members of n contrasts, their sum S and P = 1 + s w,

    log density = n s / 2 log(1 + w) - n / 2 log P - (1 + w) (sum x . x - w S . S / P) / 2

and w is integrated out by quadrature. Its prior is w = floor + u / (1 - u) with u ~ Beta(alpha, beta); the floor keeps
a cluster from sharing nothing.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import betaln

from cofire.core.jit import implements, inline, step
from cofire.core.models.gram_sums import GramSums, clear, new_gram_sums, shift
from cofire.core.models.scalar.cluster_noise import LOADING, PRECISION
from cofire.core.sampler import contract, lanes
from cofire.core.sampler.arithmetic import log, pick
from cofire.core.sampler.partition import ALONE, CLUSTERS, Partition

# The trapezoid rule after a sinh map: fine near the guessed mode, and wide enough to forgive a poor guess.
_STEPS, _STEP = np.linspace(-2.6, 2.6, lanes.WIDTH, retstep=True)
NODES, LOG_WIDTHS = 1.5 * np.sinh(_STEPS), np.log(1.5 * _STEP * np.cosh(_STEPS))
_ODDS, _WEIGHTS = range(2)  # rows of `nodes`


class Equal(NamedTuple):
    own: np.ndarray  # draws for the record; no move depends on them
    shared: np.ndarray
    heat: np.ndarray
    sums: GramSums
    n: float
    prior: tuple[float, float, float]  # alpha, beta, floor
    log_beta: float
    scores: np.ndarray  # per slot: its log marginal likelihood
    nodes: np.ndarray  # scratch: the last quadrature


def new_equal(data: np.ndarray, slots: int, alpha: float, beta: float, floor: float) -> Equal:
    neurons, n = data.shape
    own, sums, nodes = np.ones((neurons, 2)), new_gram_sums(data, slots), np.zeros((2, len(NODES)))
    return Equal(
        own, np.zeros(0), np.ones(1), sums, float(n), (alpha, beta, floor), betaln(alpha, beta), np.zeros(slots), nodes
    )


@step
def _integrate(model: Equal, size: int, squares: float, energy: float) -> float:
    """The log marginal likelihood of a cluster."""
    n, (alpha, beta, floor) = model.n, model.prior
    # The moment estimate of w and its variance, joined with the prior, place the nodes.
    r = min(max((energy / squares - 1) / max(size - 1.0, 1e-4), -0.5), 0.999) if size > 1 else 0.0
    guess, information = r / (1 - r), n * size * max(size - 1.0, 1e-4) * (1 + (size - 1) * max(r, 0.0) ** 2)
    variance = 2 * (1 + size * max(guess, 0.0)) ** 2 / information
    half = 0.5 * (guess - floor - variance * (alpha + beta) / (1 + alpha / beta + max(guess, 0.0)))
    mode = alpha * variance / (math.sqrt(half * half + alpha * variance) - half)
    spread = 1 / math.sqrt(alpha * beta / (alpha + beta) + mode * mode / variance)
    # The integrand at the mode, in full precision, and at each node against that, which is small enough for lanes.
    w, steps = floor + mode, spread * lanes.load(NODES, 0)
    precision, d = 1 + size * w, mode * (lanes.exp(steps) - 1)
    middle = alpha * log(mode) - (alpha + beta) * log(1 + mode)
    middle += 0.5 * (n * (size * log(1 + w) - log(precision)) - (1 + w) * (squares - w * energy / precision))
    odds = w + d
    logs = lanes.load(LOG_WIDTHS, 0) + alpha * steps - (alpha + beta) * lanes.log1p(d / (1 + mode))
    logs += 0.5 * n * (size * lanes.log1p(d / (1 + w)) - lanes.log1p(d * (size / precision)))
    logs -= 0.5 * d * (squares - energy / precision * (1 + w + odds * precision) / (1 + size * odds))
    peak = lanes.largest(logs)
    weights = lanes.exp(logs - peak)
    lanes.store(model.nodes[_ODDS], 0, odds)
    lanes.store(model.nodes[_WEIGHTS], 0, weights)
    return middle + peak + log(lanes.total(weights) * spread) - model.log_beta


@inline
def _move(model: Equal, neuron: int, slot: int, direction: int) -> None:
    sums = model.sums
    shift(sums, neuron, slot, 1.0, direction)
    size = sums.size[slot]
    model.scores[slot] = _integrate(model, size, sums.squares[slot], sums.energy[slot]) if size else 0.0


@implements(contract.attach, Equal)
def _attach(model: Equal, neuron: int, slot: int) -> None:
    _move(model, neuron, slot, 1)


@implements(contract.detach, Equal)
def _detach(model: Equal, neuron: int, slot: int) -> None:
    _move(model, neuron, slot, -1)


@implements(contract.rebuild, Equal)
def _rebuild(model: Equal, partition: Partition) -> None:
    clear(model.sums)
    for slot in range(len(model.scores)):
        model.scores[slot] = 0.0
    for neuron in range(len(model.own)):
        contract.attach(model, neuron, partition.labels[neuron])


@implements(contract.weigh, Equal)
def _weigh(model: Equal, neuron: int, slots: np.ndarray, count: int, origin: int, out: np.ndarray) -> None:
    sums, xx = model.sums, model.sums.gram[neuron, neuron]
    for j in range(count):
        slot, gain = slots[j], -0.5 * xx
        if slot != ALONE:
            energy = sums.energy[slot] + 2 * sums.overlap[slot, neuron] + xx
            gain = _integrate(model, sums.size[slot] + 1, sums.squares[slot] + xx, energy) - model.scores[slot]
        out[j] = model.heat[0] * gain


@implements(contract.refresh, Equal)
def _refresh(model: Equal, partition: Partition, rng: np.random.Generator) -> None:
    sums, weights, loadings, precisions = model.sums, model.nodes[_WEIGHTS], partition.log_weights, partition.weights
    loadings[ALONE], precisions[ALONE] = 0.0, 1.0
    for slot in partition.slots[1 : partition.tally[CLUSTERS] + 1]:
        size, squares, energy, total = sums.size[slot], sums.squares[slot], sums.energy[slot], 0.0
        _integrate(model, size, squares, energy)
        for weight in weights:
            total += weight
        odds = model.nodes[_ODDS, pick(weights, len(weights), total * rng.random())]
        loadings[slot] = math.sqrt(odds)
        precisions[slot] = 1 + odds
    for neuron in range(len(model.own)):
        model.own[neuron, LOADING] = loadings[partition.labels[neuron]]
        model.own[neuron, PRECISION] = precisions[partition.labels[neuron]]


@implements(contract.log_likelihood, Equal)
def _log_likelihood(model: Equal, partition: Partition) -> float:
    total = 0.0
    for neuron in range(len(model.own)):
        total -= 0.5 * model.sums.gram[neuron, neuron] if partition.labels[neuron] == ALONE else 0.0
    for slot in partition.slots[1 : partition.tally[CLUSTERS] + 1]:
        total += model.scores[slot]
    return total


contract.omit(Equal, contract.settle, contract.adapt, contract.log_volume)
