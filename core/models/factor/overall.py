"""The factor model with one clustering for all columns, in Gram form: a label update does not depend on n."""

from typing import NamedTuple

import numpy as np

from cofire.core.jit import implements, inline, step
from cofire.core.models.factor import neuron as single
from cofire.core.models.factor.neuron import ALPHA, BETA, GAIN, NEGATIVE, ODDS, OFFSET, SIGN
from cofire.core.sampler import contract, lanes
from cofire.core.sampler.arithmetic import accept, log
from cofire.core.sampler.ladder import ladder_around, reflect
from cofire.core.sampler.lanes import WIDTH, Lanes, load, store, where
from cofire.core.sampler.partition import ALONE, CLUSTERS, MEMBERS, Partition

MOST_ANCHOR = 19.0  # odds
_OVERLAP, _ENERGY, _PRECISION, _ODDS, _PLUS = range(5)  # rows of `options`


class Overall(NamedTuple):
    own: np.ndarray
    shared: np.ndarray
    heat: np.ndarray
    learning: bool  # whether the prior of the loadings is learned
    columns: int  # n
    gram: np.ndarray  # neuron x neuron, float32
    overlap: np.ndarray  # slot x neuron: S . x, where S = P m is the slot's weighted sum of members
    energy: np.ndarray  # per slot: S . S
    precision: np.ndarray  # per slot: P
    options: np.ndarray  # scratch, one column per slot weighed


def new_overall(gram: np.ndarray, columns: int, slots: int, alpha: float, beta: float, learning: bool) -> Overall:
    """The model of data with this Gram matrix, and rho^2 ~ Beta(alpha, beta)."""
    return Overall(
        own=np.tile([alpha / beta, 1.0, 1.0, 1.0], (len(gram), 1)),
        shared=np.array([alpha, beta, 0.5]),
        heat=np.ones(1),
        learning=learning,
        columns=columns,
        gram=gram,
        overlap=np.zeros((slots, len(gram))),
        energy=np.zeros(slots),
        precision=np.ones(slots),
        options=np.ones((5, slots), np.float32),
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
    neurons = len(model.own)
    for slot in range(len(model.energy)):
        if model.energy[slot] != 0 or model.precision[slot] != 1:
            model.energy[slot], model.precision[slot] = 0.0, 1.0
            for j in range(neurons):
                model.overlap[slot, j] = 0.0
    for i in range(neurons):
        _shift(model, i, partition.labels[i], 1.0)


@inline
def _meet(model: Overall, neuron: int, overlap: Lanes, energy: Lanes, precision: Lanes) -> tuple[Lanes, ...]:
    """From slots' sums: 1 / P, the heated x . m and m . m, and about the neuron's most probable odds there."""
    doubt, heat, alpha, beta = 1 / precision, model.heat[0], model.shared[ALPHA], model.shared[BETA]
    xm, mm = heat * model.own[neuron, GAIN] * overlap * doubt, heat * energy * doubt * doubt
    curvature = mm + 2 * (alpha + beta)
    rise = abs(xm) + lanes.sqrt(xm * xm + 8 * alpha * curvature)  # rho is this over twice the curvature
    return doubt, xm, mm, rise * rise / lanes.larger(4 * curvature * curvature - rise * rise, rise * rise / MOST_ANCHOR)


@inline
def _meet_slot(model: Overall, neuron: int, slot: int) -> tuple[Lanes, ...]:
    overlap, energy, precision = model.overlap[slot, neuron], model.energy[slot], model.precision[slot]
    return _meet(model, neuron, lanes.filled(overlap), lanes.filled(energy), lanes.filled(precision))


@implements(contract.weigh, Overall, hot=True)
def _weigh(model: Overall, neuron: int, slots: np.ndarray, count: int, origin: int, out: np.ndarray) -> None:
    """Sum over the sign. The odds move with the label, keeping their ratio to the slot's anchor.

    With many trials the loading that suits one cluster is far too wrong for any other; held fixed, it would pin the
    label. The map is a shift of log odds, so it needs no Jacobian.
    """
    own, heat, negative = model.own[neuron], model.heat[0], model.shared[NEGATIVE]
    overlap, energy, precision = model.options[_OVERLAP], model.options[_ENERGY], model.options[_PRECISION]
    n, xx = heat * model.columns, heat * own[GAIN] ** 2 * model.gram[neuron, neuron]
    for j in range(count):
        slot = slots[j]
        overlap[j], energy[j], precision[j] = model.overlap[slot, neuron], model.energy[slot], model.precision[slot]
    if origin >= 0:
        own[OFFSET] = own[ODDS] / lanes.first(_meet_slot(model, neuron, slots[origin])[3])
    for j in range(0, count, WIDTH):
        doubt, xm, mm, anchor = _meet(model, neuron, load(overlap, j), load(energy, j), load(precision, j))
        odds = own[OFFSET] * anchor
        even, odd = single.predictive(odds, doubt, n, xx, xm, mm)
        lesser = lanes.exp(-2 * abs(odd))
        positive = (1 - negative) * where(odd > 0, 1.0, lesser)
        either = positive + negative * where(odd > 0, lesser, 1.0)
        prior = single.log_prior_odds(odds, model.shared[ALPHA], model.shared[BETA])
        store(model.options[_ODDS], j, odds)
        store(model.options[_PLUS], j, positive / either)
        store(out, j, even + abs(odd) + prior + lanes.log(either))


@implements(contract.settle, Overall, hot=True)
def _settle(model: Overall, neuron: int, option: int, rng: np.random.Generator) -> None:
    model.own[neuron, ODDS] = model.options[_ODDS, option]
    model.own[neuron, SIGN] = 1.0 if rng.random() < model.options[_PLUS, option] else -1.0


@implements(contract.adapt, Overall, hot=True)
def _adapt(model: Overall, neuron: int, slot: int, rng: np.random.Generator) -> None:
    own, heat, alpha, beta = model.own[neuron], model.heat[0], model.shared[ALPHA], model.shared[BETA]
    gain, doubt = own[GAIN], 1 / model.precision[slot]
    n, xx = heat * model.columns, heat * model.gram[neuron, neuron]
    xm, mm = heat * own[SIGN] * model.overlap[slot, neuron] * doubt, heat * model.energy[slot] * doubt**2
    ladder, rung = ladder_around(own[ODDS], single.odds_spread(alpha, xm * xm / (mm + 1)), rng)
    ladder = lanes.smaller(ladder, single.MOST_ODDS)  # which the prior forbids
    even, odd = single.predictive(ladder, doubt, n, gain * gain * xx, gain * xm, mm)
    rung = reflect(even + odd + single.log_prior_odds(ladder, alpha, beta), rung, model.options[_PLUS], rng)
    store(model.options[_ODDS], 0, ladder)
    own[ODDS] = odds = model.options[_ODDS, rung]
    shrink = 1 / (1 + odds * doubt)
    own[GAIN] = single.draw_gain(gain, n, xx * (1 + odds) * shrink, single.weight(odds) * xm * shrink, rng)


@implements(contract.refresh, Overall)
def _refresh(model: Overall, partition: Partition, rng: np.random.Generator) -> None:
    if model.learning:
        for place in range(1, partition.tally[CLUSTERS] + 1):
            _flip(model, partition.labels, partition.slots[place], rng)
        single.learn_loadings(model.own, model.shared, partition.labels, rng)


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
    n, total = model.columns, 0.0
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
    n, total = model.columns, 0.0
    for neuron in range(len(model.own)):
        odds = model.own[neuron, ODDS]
        if partition.labels[neuron] != ALONE:
            known = 1 - 1 / max(model.precision[partition.labels[neuron]] - odds, 1.0)
            total += single.log_loading_volume(model.own, model.shared, neuron, n * odds * known)
    return total - partition.tally[MEMBERS] * single.log_beta(model.shared[ALPHA], model.shared[BETA])
