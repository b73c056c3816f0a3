"""Draws of where the neurons of a linked model are: the number of clusters, and one neuron's home and path."""

import math

import numpy as np

from cofire.core.jit import inline, step
from cofire.core.models.factor.cell_sums import (
    exponentiate_ratios,
)
from cofire.core.models.factor.linked import Linked
from cofire.core.models.factor.neuron import NEGATIVE, SIGN, learn_loadings
from cofire.core.models.factor.paths import backward, forward
from cofire.core.sampler.arithmetic import exponentiate, log, pick
from cofire.core.sampler.partition import ALONE, MEMBERS, Partition, recount


@step
def draw_components(model: Linked, partition: Partition, rng: np.random.Generator) -> int:
    """Renumber the slots in use from 1, then draw K given how many there are."""
    visits, labels, numbers = model.cells.visits, partition.labels, partition.sizes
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
def draw_place(
    model: Linked, partition: Partition, neuron: int, home: int, clusters: int, rng: np.random.Generator
) -> int:
    """Draw a lifted neuron's home, sign and path from the logs in `sums.ratios`; return the signed home."""
    sums, own, path = model.sums, model.own, model.cells.visits[neuron]
    floor = exponentiate_ratios(sums, clusters)
    # The other homes' path sums would cost K times more, so one rival is proposed from how each does without leaving.
    log_odds = model.log_odds if len(path) > 1 else -np.inf  # with one cell there is nowhere to roam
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


@step
def learn_from_places(model: Linked, partition: Partition, rng: np.random.Generator) -> None:
    """Update the loadings' prior. A loading is in use unless its neuron is alone and never leaves."""
    for neuron in range(len(model.own)):
        model.used[neuron] = model.restless[neuron] or partition.labels[neuron] != ALONE
    learn_loadings(model.own, model.shared, model.used, rng)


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
