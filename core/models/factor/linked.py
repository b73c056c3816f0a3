"""The linked model: each neuron has a home cluster, and a restless few leave it in some cells.

A slot means one cluster in every cell, while its factor is integrated out cell by cell. K is explicit, empty clusters
included, because it enters the prior of every visit.
"""

import math
from typing import NamedTuple

import numpy as np

from cofire.core.jit import inline, kernel, step
from cofire.core.models.factor import neuron as single
from cofire.core.models.factor.cell_sums import (
    CellSums,
    enter,
    fill_ratios,
    gather,
    leave,
    log_shared,
    new_cell_sums,
    rebuild,
)
from cofire.core.models.factor.neuron import ALPHA, BETA, GAIN, NEGATIVE, ODDS, SIGN
from cofire.core.models.factor.overall import FACTORS, LEARN_LOADINGS, Overall
from cofire.core.models.factor.paths import backward, forward
from cofire.core.models.factor.population import Population, new_population, project, update_population
from cofire.core.sampler.arithmetic import accept, exponentiate, log, pick
from cofire.core.sampler.partition import ALONE, MEMBERS, Partition, drop, lift, log_prior, recount
from cofire.core.sampler.sweeps import count_clusters

RESTLESS_PRIOR = (1.0, 6.0)  # Beta prior on the share of neurons that ever leave home


class Linked(NamedTuple):
    own: np.ndarray
    shared: np.ndarray
    switches: np.ndarray
    population: Population  # its `visits` are the paths
    restless: np.ndarray  # per neuron
    trips: np.ndarray  # per neuron: the visits to clusters that its path starts
    components: np.ndarray  # log p(K)
    bins: int
    sums: CellSums
    away: np.ndarray  # scratch: the forward pass for two candidate homes
    at_home: np.ndarray
    homes: np.ndarray  # scratch, 3 x (2 slots): the homes' log weights, proposal chances and log priors


def new_linked(
    start: Overall, partition: Partition, bounds: np.ndarray, exposure: np.ndarray, bins: int, components: np.ndarray
) -> Linked:
    """The linked model at the state of an overall one: every neuron at home."""
    neurons, slots, cells = len(start.own), len(start.energy), len(bounds) - 1
    population = new_population(start.population.data, bounds, exposure, slots, len(start.population.factor))
    population.factor[:], population.volume[:] = start.population.factor, start.population.volume
    population.visits[:] = (partition.labels * start.own[:, SIGN])[:, None]
    return Linked(
        start.own,
        start.shared,
        start.switches,
        population,
        np.zeros(neurons, bool),
        np.zeros(neurons, np.int64),
        components,
        bins,
        new_cell_sums(bounds, slots),
        np.zeros((2, cells, 2, slots)),
        np.zeros((2, cells)),
        np.zeros((3, 2 * slots)),
    )


@kernel
def sweep_linked(
    model: Linked,
    partition: Partition,
    trace: np.ndarray,
    homes: np.ndarray,
    visits: np.ndarray,
    own: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """One sweep per row of the outputs: the trace, home labels, cell x neuron labels and the neurons' parameters."""
    neurons = len(model.own)
    project(model.population, model.switches[FACTORS])
    for sweep in range(len(trace)):
        clusters = draw_components(model, partition, rng)
        rebuild(model.sums, model.population, model.own, clusters)
        for neuron in range(neurons):
            trace[sweep, 0] += _update(model, partition, neuron, clusters, rng)
        trace[sweep, 0] += log_shared(model.sums, clusters) + log_prior(partition)
        if model.switches[LEARN_LOADINGS]:
            single.learn_loadings(model.own, model.shared, rng)
        if model.switches[FACTORS]:
            trace[sweep, 0] += model.population.volume[0]
            update_population(model.population, model.own, model.shared, model.switches[FACTORS], rng)
        count_clusters(partition, trace[sweep])
        for neuron in range(neurons):
            homes[sweep, neuron] = partition.labels[neuron]
            for cell in range(visits.shape[1]):
                visits[sweep, cell, neuron] = abs(model.population.visits[neuron, cell])
            for column in range(own.shape[2]):
                own[sweep, neuron, column] = model.own[neuron, column]


@step
def draw_components(model: Linked, partition: Partition, rng: np.random.Generator) -> int:
    """Renumber the slots in use from 1, then draw K given how many there are."""
    visits, labels, numbers = model.population.visits, partition.labels, partition.sizes
    for slot in range(len(numbers)):
        numbers[slot] = 0
    trips = 0
    for neuron in range(len(labels)):
        numbers[labels[neuron]] = 1
        trips += model.trips[neuron]
        for cell in range(visits.shape[1] if model.restless[neuron] else 0):
            numbers[abs(visits[neuron, cell])] = 1
    numbers[ALONE] = 0
    used = 0
    for slot in range(1, len(numbers)):
        used += numbers[slot]
        numbers[slot] = used
    for neuron in range(len(labels)):
        labels[neuron] = numbers[labels[neuron]]
        for cell in range(visits.shape[1]):
            visit = visits[neuron, cell]
            visits[neuron, cell] = numbers[visit] if visit >= 0 else -numbers[-visit]
    recount(partition)

    log_weights, members, most = partition.log_weights, partition.tally[MEMBERS], len(model.components)
    for k in range(most):
        log_weights[k] = -np.inf
        if k >= max(used, 1) and model.components[k] > -np.inf:
            namings = math.lgamma(k + 1) - math.lgamma(k - used + 1)
            log_weights[k] = model.components[k] + namings + math.lgamma(k) - math.lgamma(k + members) - trips * log(k)
    total = exponentiate(log_weights, most, partition.weights)[1]
    return pick(partition.weights, most, total * rng.random())


@step
def _update(model: Linked, partition: Partition, neuron: int, clusters: int, rng: np.random.Generator) -> float:
    """Update one neuron's home, path and parameters; return its part of the log posterior."""
    sums, own = model.sums, model.own
    home = lift(partition, neuron) * int(own[neuron, SIGN])
    leave(sums, model.population, own, neuron, clusters)
    floor = fill_ratios(sums, model.population, own, neuron, clusters)

    home = draw_place(model, partition, neuron, home, clusters, floor, rng)
    density = _adapt(model, neuron, rng)
    enter(sums, model.population, own, neuron)
    drop(partition, neuron, abs(home))
    return density


@step
def draw_place(
    model: Linked, partition: Partition, neuron: int, home: int, clusters: int, floor: float, rng: np.random.Generator
) -> int:
    """Draw a lifted neuron's home, sign and path from the ratios in `model.sums`; return the signed home."""
    sums, own, path = model.sums, model.own, model.population.visits[neuron]
    # The other homes' path sums would cost K times more, so one rival is proposed from how each does without leaving.
    others = -int(model.restless[neuron])
    for flag in model.restless:
        others += flag
    odds = (RESTLESS_PRIOR[0] + others) / (RESTLESS_PRIOR[1] + len(own) - 1 - others)
    log_odds = log(odds) if len(path) > 1 else -np.inf  # with one cell there is nowhere to roam
    rival = _propose_home(model, partition, clusters, rng)
    candidates = (home, rival)
    log_weights, weights = partition.log_weights, partition.weights
    count = 2 if rival == home else 4
    for which in range(count // 2):
        option = _option(candidates[which])
        settled, chance, prior = model.homes[0, option], model.homes[1, option], model.homes[2, option]
        roaming = forward(sums.ratios, model.away[which], model.at_home[which], candidates[which], clusters, model.bins)
        log_weights[2 * which] = settled - log(chance)
        log_weights[2 * which + 1] = prior + log_odds + floor + roaming - log(chance)
    choice = pick(weights, count, exponentiate(log_weights, count, weights)[1] * rng.random())

    which, home = choice // 2, candidates[choice // 2]
    model.restless[neuron], model.trips[neuron] = choice % 2 == 1, 0
    for cell in range(len(path)):
        path[cell] = home
    if model.restless[neuron]:
        model.trips[neuron] = backward(model.away[which], model.at_home[which], home, clusters, model.bins, path, rng)
    negative = home < 0 if home else rng.random() < model.shared[NEGATIVE]
    own[neuron, SIGN] = -1.0 if negative else 1.0
    return home


@inline
def _option(home: int) -> int:
    """Signed slots 0, +1, -1, +2, ... as 0, 1, 2, 3, ..."""
    return 2 * abs(home) - (home > 0)


@step
def _propose_home(model: Linked, partition: Partition, clusters: int, rng: np.random.Generator) -> int:
    settled, chances, priors = model.homes[0], model.homes[1], model.homes[2]
    members, count, negative = partition.tally[MEMBERS], 2 * clusters + 1, model.shared[NEGATIVE]
    priors[0] = settled[0] = log(len(model.own) - members)
    if partition.by_count[0, 0] == -np.inf:
        priors[0] = settled[0] = -np.inf
    for slot in range(1, clusters + 1):
        size = partition.sizes[slot]
        prior = log((members + 1) / (members + clusters)) + partition.by_size[size + 1] - partition.by_size[size]
        for side in range(2):
            priors[2 * slot - 1 + side] = prior + log(negative if side else 1 - negative)
            settled[2 * slot - 1 + side] = priors[2 * slot - 1 + side] + model.sums.totals[side, slot]
    peak, total = exponentiate(settled, count, chances)
    for option in range(count):  # a heavy tail lets a neuron that is mostly elsewhere find its other home
        tail = 0.2 / (1 + 0.1 * (peak - settled[option])) ** 2 + 1e-12
        chances[option] += tail
        total += tail
    option = pick(chances, count, total * rng.random())
    return (option + 1) // 2 * (1 if option % 2 else -1)


@step
def _adapt(model: Linked, neuron: int, rng: np.random.Generator) -> float:
    """Update the odds and the gain given the path; return the neuron's private part of the log likelihood."""
    own, alpha, beta = model.own, model.shared[ALPHA], model.shared[BETA]
    gather(model.sums, model.population, neuron)
    n, xx, xm, mm, precision = (
        model.sums.n,
        model.sums.xx,
        model.sums.on_path[0],
        model.sums.on_path[1],
        model.sums.on_path[2],
    )
    exposure, odds, gain = model.population.exposure[neuron], own[neuron, ODDS], own[neuron, GAIN]
    path, pull, mass = model.population.visits[neuron], 0.0, 1.0
    for cell in range(len(n)):
        pull += exposure[cell] * xm[cell]
        mass += exposure[cell] ** 2 * mm[cell]
    proposal = single.propose_odds(odds, alpha, pull * pull / mass, rng)
    change = single.log_prior_odds(proposal, alpha, beta) - single.log_prior_odds(odds, alpha, beta)
    for cell in range(len(n)):
        square, x2, x1 = exposure[cell] ** 2, gain * gain * xx[cell], gain * xm[cell]
        even, odd = single.predictive(odds * square, precision[cell], n[cell], x2, x1, mm[cell])
        new_even, new_odd = single.predictive(proposal * square, precision[cell], n[cell], x2, x1, mm[cell])
        change += new_even + new_odd - even - odd
    if accept(change, rng):
        odds = proposal

    columns, curvature, slope, log_noise, noise = 0.0, 0.0, 0.0, 0.0, 0.0
    for cell in range(len(n)):
        rho2 = 1 - 1 / (1 + odds * exposure[cell] ** 2)
        variance = 1 - rho2 * (1 - 1 / precision[cell])
        columns += n[cell]
        curvature += xx[cell] / variance
        slope += math.sqrt(rho2) * xm[cell] / variance
        private = 1 - rho2 if path[cell] else 1.0
        log_noise += n[cell] * log(private)
        noise += xx[cell] / private
    gain = single.draw_gain(gain, columns, curvature, slope, rng)
    own[neuron, ODDS], own[neuron, GAIN] = odds, gain
    volume = single.log_loading_volume(own, model.shared, neuron, pull * pull / mass) - single.log_beta(alpha, beta)
    return 0.5 * (columns * (1 + 2 * log(gain)) - log_noise - gain * gain * noise) + (volume if mass > 1 else 0.0)
