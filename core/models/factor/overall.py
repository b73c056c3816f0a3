"""The factor model with one clustering for all columns, in Gram form: a label update does not depend on n."""

import math
from typing import NamedTuple

import numpy as np

from cofire.core.jit import implements, inline, step
from cofire.core.models.factor import neuron as single
from cofire.core.models.factor.neuron import ALPHA, BETA, GAIN, NEGATIVE, ODDS, OFFSET, POPULATION, SIGN
from cofire.core.models.factor.population import (
    Population,
    add_multiple,
    explained,
    new_population,
    project,
    update_population,
)
from cofire.core.sampler import contract
from cofire.core.sampler.arithmetic import accept, exp, log, padded
from cofire.core.sampler.partition import ALONE, CLUSTERS, MEMBERS, Partition

LEARN_LOADINGS, FACTORS = range(2)  # places in `switches`: yes or no, and how many population factors are in use
_XM, _MM, _PRECISION, _ANCHOR, _PLUS = range(5)  # rows of `options`


class Overall(NamedTuple):
    own: np.ndarray
    shared: np.ndarray
    heat: np.ndarray
    switches: np.ndarray
    population: Population
    raw_gram: np.ndarray  # neuron x neuron, float32
    gram: np.ndarray  # the same after the population factor is taken out
    overlap: np.ndarray  # slot x neuron: S . x, where S = P m is the slot's weighted sum of members
    energy: np.ndarray  # per slot: S . S
    precision: np.ndarray  # per slot: P
    options: np.ndarray  # scratch, one column per slot weighed
    lowering: np.ndarray  # scratch, 2 x population factor x neuron


def new_overall(data: np.ndarray, gram: np.ndarray, slots: int, alpha: float, beta: float, factors: int = 1) -> Overall:
    """The model of `data` (neuron x column, float32) with rho^2 ~ Beta(alpha, beta), and every switch off.

    There is room for `factors` population factors.
    """
    neurons, columns = data.shape
    return Overall(
        own=np.tile([alpha / beta, 1.0, 1.0, 1.0] + [0.0] * factors, (neurons, 1)),
        shared=np.array([alpha, beta, 0.5] + [0.0, 0.01] * factors),
        heat=np.ones(1),
        switches=np.zeros(2, np.int64),
        population=new_population(data, np.array([0, columns]), np.ones((neurons, 1)), slots, factors),
        raw_gram=gram,
        gram=gram.copy(),
        overlap=np.zeros((slots, neurons)),
        energy=np.zeros(slots),
        precision=np.ones(slots),
        options=np.ones((5, slots)),
        lowering=np.zeros((2, factors, neurons), np.float32),
    )


@inline
def _shift(model: Overall, neuron: int, slot: int, direction: float) -> None:
    if slot != ALONE:
        odds, row, overlap = model.own[neuron, ODDS], model.gram[neuron], model.overlap[slot]
        b = direction * model.own[neuron, SIGN] * model.own[neuron, GAIN] * single.weight(odds)
        model.energy[slot] += b * (2 * overlap[neuron] + b * row[neuron])
        model.precision[slot] += direction * odds
        for other in range(len(row)):
            overlap[other] += b * row[other]


@implements(contract.attach, Overall, hot=True)
def _attach(model: Overall, neuron: int, slot: int) -> None:
    _shift(model, neuron, slot, 1.0)


@implements(contract.detach, Overall, hot=True)
def _detach(model: Overall, neuron: int, slot: int) -> None:
    _shift(model, neuron, slot, -1.0)


@implements(contract.rebuild, Overall)
def _rebuild(model: Overall, partition: Partition) -> None:
    project(model.population, model.switches[FACTORS])
    _recompute(model, partition)


@step
def _recompute(model: Overall, partition: Partition) -> None:
    """The Gram matrix of x - lambda g is the raw one less lambda h' + h lambda', with h as below."""
    own, population, factors, neurons = model.own, model.population, model.switches[FACTORS], len(model.own)
    loadings, halves = model.lowering[0], model.lowering[1]
    for which in range(factors):
        for i in range(neurons):
            loadings[which, i] = own[i, POPULATION + which]
            halves[which, i] = population.overlap[which, i, 0] - 0.5 * explained(population, own, factors, which, i, 0)
    for i in range(neurons):
        raw, row = model.raw_gram[i], model.gram[i]
        for j in range(neurons):
            row[j] = raw[j]
        for which in range(factors):
            add_multiple(row, -loadings[which, i], halves[which])
            add_multiple(row, -halves[which, i], loadings[which])
    for slot in range(len(model.energy)):
        if model.energy[slot] != 0 or model.precision[slot] != 1:
            model.energy[slot], model.precision[slot] = 0.0, 1.0
            for j in range(neurons):
                model.overlap[slot, j] = 0.0
    for i in range(neurons):
        _shift(model, i, partition.labels[i], 1.0)


@inline
def _anchor(xm: float, mm: float, alpha: float, beta: float) -> float:
    """About the most probable odds of a neuron in a slot."""
    curvature = mm + 2 * (alpha + beta)
    rho2 = ((abs(xm) + math.sqrt(xm * xm + 8 * alpha * curvature)) / (2 * curvature)) ** 2
    rho2 = rho2 if rho2 < 0.95 else 0.95
    return rho2 / (1 - rho2)


@implements(contract.weigh, Overall, hot=True)
def _weigh(model: Overall, neuron: int, slots: np.ndarray, count: int, origin: int, out: np.ndarray) -> None:
    """Sum over the sign. The odds move with the label, keeping their ratio to the slot's anchor.

    With many trials the loading that suits one cluster is far too wrong for any other; held fixed, it would pin the
    label. The map is a shift of log odds, so it needs no Jacobian.
    """
    own, heat, n = model.own, model.heat[0], model.population.data.shape[1]
    alpha, beta, negative = model.shared[ALPHA], model.shared[BETA], model.shared[NEGATIVE]
    xm, mm, precision = model.options[_XM], model.options[_MM], model.options[_PRECISION]
    anchor, plus = model.options[_ANCHOR], model.options[_PLUS]
    gain = own[neuron, GAIN]
    xx = heat * gain * gain * model.gram[neuron, neuron]
    for j in range(count):
        slot = slots[j]
        xm[j], mm[j], precision[j] = model.overlap[slot, neuron], model.energy[slot], model.precision[slot]
    for j in range(padded(count)):
        xm[j] *= heat * gain / precision[j] if j < count else 0.0
        mm[j] *= heat / precision[j] ** 2 if j < count else 0.0
        anchor[j] = _anchor(xm[j], mm[j], alpha, beta)
    if origin >= 0:
        own[neuron, OFFSET] = own[neuron, ODDS] / anchor[origin]
    offset = own[neuron, OFFSET]
    for j in range(padded(count)):
        odds = offset * anchor[j]
        even, odd = single.predictive(odds, precision[j], heat * n, xx, xm[j], mm[j])
        lesser = exp(-2 * abs(odd))
        positive = (1 - negative) * (1.0 if odd > 0 else lesser)
        either = positive + negative * (lesser if odd > 0 else 1.0)
        plus[j] = positive / either
        out[j] = even + abs(odd) + log(either) + single.log_prior_odds(odds, alpha, beta)


@implements(contract.settle, Overall, hot=True)
def _settle(model: Overall, neuron: int, option: int, rng: np.random.Generator) -> None:
    model.own[neuron, ODDS] = model.own[neuron, OFFSET] * model.options[_ANCHOR, option]
    model.own[neuron, SIGN] = 1.0 if rng.random() < model.options[_PLUS, option] else -1.0


@implements(contract.adapt, Overall, hot=True)
def _adapt(model: Overall, neuron: int, slot: int, rng: np.random.Generator) -> None:
    own, heat, alpha, beta = model.own, model.heat[0], model.shared[ALPHA], model.shared[BETA]
    odds, gain, precision = own[neuron, ODDS], own[neuron, GAIN], model.precision[slot]
    n, xx = heat * model.population.data.shape[1], heat * model.gram[neuron, neuron]
    xm = heat * own[neuron, SIGN] * model.overlap[slot, neuron] / precision
    mm = heat * model.energy[slot] / precision**2

    proposal = single.propose_odds(odds, alpha, xm * xm / (mm + 1), rng)
    even, odd = single.predictive(odds, precision, n, gain * gain * xx, gain * xm, mm)
    new_even, new_odd = single.predictive(proposal, precision, n, gain * gain * xx, gain * xm, mm)
    prior = single.log_prior_odds(proposal, alpha, beta) - single.log_prior_odds(odds, alpha, beta)
    if accept(new_even + new_odd - even - odd + prior, rng):
        odds, odd = proposal, new_odd
    own[neuron, ODDS] = odds
    variance = 1 - odds / (1 + odds) * (1 - 1 / precision)
    own[neuron, GAIN] = single.draw_gain(gain, n, xx / variance, odd / gain, rng)


@implements(contract.refresh, Overall)
def _refresh(model: Overall, partition: Partition, rng: np.random.Generator) -> None:
    if model.switches[LEARN_LOADINGS]:
        for place in range(1, partition.tally[CLUSTERS] + 1):
            _flip(model, partition.labels, partition.slots[place], rng)
        single.learn_loadings(model.own, model.shared, rng)
    if model.switches[FACTORS]:
        for neuron in range(len(model.own)):
            model.population.visits[neuron, 0] = partition.labels[neuron] * int(model.own[neuron, SIGN])
        update_population(model.population, model.own, model.shared, model.switches[FACTORS], rng)
        _recompute(model, partition)


@step
def _flip(model: Overall, labels: np.ndarray, slot: int, rng: np.random.Generator) -> None:
    """Turn a whole cluster's signs over. The likelihood cannot tell; the prior on signs can."""
    balance = 0.0
    for neuron in range(len(labels)):
        balance += model.own[neuron, SIGN] if labels[neuron] == slot else 0.0
    if accept(balance * log(model.shared[NEGATIVE] / (1 - model.shared[NEGATIVE])), rng):
        for neuron in range(len(labels)):
            model.own[neuron, SIGN] *= -1.0 if labels[neuron] == slot else 1.0
            model.overlap[slot, neuron] *= -1.0


@implements(contract.log_likelihood, Overall)
def _log_likelihood(model: Overall, partition: Partition) -> float:
    """Against that of independent, standardised neurons."""
    n, total = model.population.data.shape[1], 0.0
    for neuron in range(len(model.own)):
        odds = model.own[neuron, ODDS] if partition.labels[neuron] != ALONE else 0.0
        noise_precision = model.own[neuron, GAIN] ** 2 * (1 + odds)
        total += n * (1 + log(noise_precision)) - noise_precision * model.gram[neuron, neuron]
    for place in range(1, partition.tally[CLUSTERS] + 1):
        slot = partition.slots[place]
        total += model.energy[slot] / model.precision[slot] - n * log(model.precision[slot])
    return 0.5 * total


@implements(contract.log_volume, Overall)
def _log_volume(model: Overall, partition: Partition) -> float:
    n, total = model.population.data.shape[1], model.population.volume[0] * (model.switches[FACTORS] > 0)
    for neuron in range(len(model.own)):
        odds = model.own[neuron, ODDS]
        if partition.labels[neuron] != ALONE:
            known = 1 - 1 / max(model.precision[partition.labels[neuron]] - odds, 1.0)
            total += single.log_loading_volume(model.own, model.shared, neuron, n * odds * known)
    return total - partition.tally[MEMBERS] * single.log_beta(model.shared[ALPHA], model.shared[BETA])
