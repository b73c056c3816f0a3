"""Wang's Model 1 as printed: x_i = w_i gamma_k + e, with e ~ N(0, sigma_k^2) and w_i = sigma_k a_i.

a^2 ~ Gamma(shape, rate), with either sign: shape 1/2 is the conjugate normal prior, and a larger one vanishes at 0.
The factor and the variance are integrated out. For s members of n contrasts, with P = 1 + a . a, S = sum a x and
R = RATE + (sum x . x - S . S / P) / 2, the density is

    constant[s]  R^-(SHAPE + n s / 2)  P^(-n / 2)

A neuron that is alone is N(0, I). Powers of 2 pi, which no partition changes, are left out.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from cofire.core.jit import implements, inline
from cofire.core.models.gram_sums import GramSums, clear, new_gram_sums, shift
from cofire.core.sampler import contract, lanes
from cofire.core.sampler.arithmetic import accept, log
from cofire.core.sampler.lanes import WIDTH, Lanes, load, store
from cofire.core.sampler.partition import ALONE, CLUSTERS, Partition
from cofire.core.sampler.scales import learn_rate

SHAPE, RATE = 1.0, 0.5  # 1 / sigma^2 ~ Gamma: vague, for standardised data
LOADING, PRECISION, OFFSET = range(3)  # columns of `own`: a, a draw of 1 / sigma^2, and scratch
MEAN_RANGE = (0.04, 4.0)  # of a^2, where it is learned
_OVERLAP, _ENERGY, _PRECISION, _REST, _SIZE, _GROWTH, _LOADING = range(7)  # rows of `options`


class ClusterNoise(NamedTuple):
    own: np.ndarray
    shared: np.ndarray  # the rate of the loadings' prior
    heat: np.ndarray
    sums: GramSums
    n: float
    shape: float
    learning: bool  # the rate
    constants: np.ndarray
    growth: np.ndarray  # by size: from one constant to the next, less n / 2 log(the next power), to keep it small
    options: np.ndarray  # scratch, one column per slot weighed


def new_cluster_noise(data: np.ndarray, slots: int, shape: float, rate: float, learning: bool) -> ClusterNoise:
    neurons, n = data.shape
    own = np.tile([math.sqrt(shape / rate), 1.0, 1.0], (neurons, 1))
    sums = new_gram_sums(data, slots)
    powers = SHAPE + n * np.arange(neurons + 2) / 2
    constants = SHAPE * np.log(RATE) - gammaln(SHAPE) + gammaln(powers)
    growth, options = np.diff(constants) - n / 2 * np.log(powers[1:]), np.ones((7, slots), np.float32)
    return ClusterNoise(own, np.array([rate]), np.ones(1), sums, float(n), shape, learning, constants, growth, options)


@inline
def rest(squares: float, energy: float, precision: float) -> float:
    """R."""
    return RATE + 0.5 * (squares - energy / precision)


@implements(contract.attach, ClusterNoise, hot=True)
def _attach(model: ClusterNoise, neuron: int, slot: int) -> None:
    shift(model.sums, neuron, slot, model.own[neuron, LOADING], 1)


@implements(contract.detach, ClusterNoise, hot=True)
def _detach(model: ClusterNoise, neuron: int, slot: int) -> None:
    shift(model.sums, neuron, slot, model.own[neuron, LOADING], -1)


@implements(contract.rebuild, ClusterNoise)
def _rebuild(model: ClusterNoise, partition: Partition) -> None:
    clear(model.sums)
    for neuron in range(len(model.own)):
        shift(model.sums, neuron, partition.labels[neuron], model.own[neuron, LOADING], 1)


@inline
def _anchor(model: ClusterNoise, overlap: Lanes, energy: Lanes, precision: Lanes, left: Lanes, size: Lanes) -> Lanes:
    """About the neuron's most probable loading in slots with these sums, where `left` is R."""
    weight = (SHAPE + 0.5 * model.n * size) / (left * precision)
    slope, curvature = overlap * weight, energy * weight / precision + 2 * model.shared[0]
    best = (abs(slope) + lanes.sqrt(slope * slope + 8 * model.shape * curvature)) / (2 * curvature)
    return lanes.where(slope > -1e-9, best, 0 - best)  # an emptied slot's overlap is 0 only up to rounding


@implements(contract.weigh, ClusterNoise, hot=True)
def _weigh(model: ClusterNoise, neuron: int, slots: np.ndarray, count: int, origin: int, out: np.ndarray) -> None:
    """The loading moves with the label, keeping its ratio to about the best one for each slot.

    The map is a shift of log |a| and perhaps a change of sign, so it needs no Jacobian.
    """
    sums, options, own, n = model.sums, model.options, model.own[neuron], model.n
    xx, heat = sums.gram[neuron, neuron], model.heat[0]
    for j in range(count):
        slot = slots[j]
        options[_OVERLAP, j], options[_ENERGY, j] = sums.overlap[slot, neuron], sums.energy[slot]
        options[_PRECISION, j], options[_SIZE, j] = 1 + sums.mass[slot], sums.size[slot]
        options[_REST, j] = rest(sums.squares[slot], sums.energy[slot], 1 + sums.mass[slot])
        options[_GROWTH, j] = model.growth[sums.size[slot]]
    if origin >= 0:
        there, precision = options[:, origin], lanes.filled(options[_PRECISION, origin])
        anchor = _anchor(model, there[_OVERLAP], there[_ENERGY], precision, there[_REST], there[_SIZE])
        own[OFFSET] = own[LOADING] / lanes.first(anchor)
    for j in range(0, count, WIDTH):
        overlap, energy, precision = load(options[_OVERLAP], j), load(options[_ENERGY], j), load(options[_PRECISION], j)
        left, size = load(options[_REST], j), load(options[_SIZE], j)
        a = own[OFFSET] * _anchor(model, overlap, energy, precision, left, size)
        grown, power = precision + a * a, SHAPE + 0.5 * n * size
        rise = 0.5 * lanes.larger(xx - a * (2 * overlap + a * (xx - energy / precision)) / grown, 0.0)  # of R
        change = power * lanes.log1p(rise / left)
        change += 0.5 * n * lanes.log((left + rise) * grown / (precision * (power + 0.5 * n)))
        alone = lanes.places() + j < (slots[0] == ALONE) * 1.0
        density = lanes.where(alone, -0.5 * xx, load(options[_GROWTH], j) - change)
        store(options[_LOADING], j, a)
        store(out, j, heat * density + model.shape * lanes.log(a * a) - model.shared[0] * a * a)


@implements(contract.settle, ClusterNoise, hot=True)
def _settle(model: ClusterNoise, neuron: int, option: int, rng: np.random.Generator) -> None:
    model.own[neuron, LOADING] = model.options[_LOADING, option]


@inline
def _rest_with(sums: GramSums, neuron: int, slot: int, a: float) -> float:
    xx = sums.gram[neuron, neuron]
    energy = sums.energy[slot] + a * (2 * sums.overlap[slot, neuron] + a * xx)
    return rest(sums.squares[slot] + xx, energy, 1 + sums.mass[slot] + a * a)


@implements(contract.adapt, ClusterNoise, hot=True)
def _adapt(model: ClusterNoise, neuron: int, slot: int, rng: np.random.Generator) -> None:
    if slot != ALONE:
        sums, a, rate = model.sums, model.own[neuron, LOADING], model.shared[0]
        precision = 1 + sums.mass[slot]
        new = a + (2 * rng.random() - 1) * 3 / math.sqrt(2 * rate + model.n * (1 - 1 / precision))
        power = SHAPE + 0.5 * model.n * (sums.size[slot] + 1)
        change = power * log(_rest_with(sums, neuron, slot, a) / _rest_with(sums, neuron, slot, new))
        change += 0.5 * model.n * log((precision + a * a) / (precision + new * new))
        prior = (2 * model.shape - 1) * log(abs(new / a)) if model.shape != 0.5 else 0.0
        if accept(model.heat[0] * change + prior - rate * (new * new - a * a), rng):
            model.own[neuron, LOADING] = new


@implements(contract.refresh, ClusterNoise)
def _refresh(model: ClusterNoise, partition: Partition, rng: np.random.Generator) -> None:
    sums, own, labels, drawn = model.sums, model.own, partition.labels, partition.weights
    drawn[ALONE], members, total = 1.0, 0, 0.0
    for slot in partition.slots[1 : partition.tally[CLUSTERS] + 1]:
        rate = rest(sums.squares[slot], sums.energy[slot], 1 + sums.mass[slot])
        drawn[slot] = rng.standard_gamma(SHAPE + 0.5 * model.n * sums.size[slot]) / rate
        members, total = members + sums.size[slot], total + sums.mass[slot]
    if model.learning:
        bounds = (model.shape / MEAN_RANGE[1], model.shape / MEAN_RANGE[0])
        model.shared[0] = learn_rate(model.shared[0], model.shape * members, total, bounds, rng)
    for neuron in range(len(own)):
        own[neuron, PRECISION] = drawn[labels[neuron]]
        if labels[neuron] == ALONE:
            size = math.sqrt(rng.standard_gamma(model.shape) / model.shared[0])
            own[neuron, LOADING] = size if rng.random() < 0.5 else -size


@implements(contract.log_likelihood, ClusterNoise)
def _log_likelihood(model: ClusterNoise, partition: Partition) -> float:
    sums, total = model.sums, 0.0
    for neuron in range(len(model.own)):
        total -= 0.5 * sums.gram[neuron, neuron] if partition.labels[neuron] == ALONE else 0.0
    for slot in partition.slots[1 : partition.tally[CLUSTERS] + 1]:
        size, precision = sums.size[slot], 1 + sums.mass[slot]
        total += model.constants[size] - 0.5 * model.n * log(precision)
        total -= (SHAPE + 0.5 * model.n * size) * log(rest(sums.squares[slot], sums.energy[slot], precision))
    return total


contract.omit(ClusterNoise, contract.log_volume)
