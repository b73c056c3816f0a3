"""Single-neuron Gibbs updates of the labels (Neal 2000, algorithm 3)."""

import numpy as np

from cofire.core.jit import inline
from cofire.core.sampler.arithmetic import exponentiate, log, pick
from cofire.core.sampler.contract import Likelihood, adapt, attach, detach, settle, weigh
from cofire.core.sampler.partition import ALONE, CLUSTERS, Partition, drop, lift, log_prior_with


@inline
def reassign(model: Likelihood, partition: Partition, neuron: int, adapting: bool, rng: np.random.Generator) -> float:
    """Draw one neuron's slot given all others, and return the surprise of the draw in nats.

    The update is reversible unless `adapting` also updates the neuron's own parameters.
    """
    slots, log_weights, weights = partition.slots, partition.log_weights, partition.weights
    old = lift(partition, neuron)
    detach(model, neuron, old)
    count = partition.tally[CLUSTERS] + 2  # alone, each cluster, a new cluster
    origin = 0
    while slots[origin] != old:
        origin += 1
    weigh(model, neuron, slots, count, origin, log_weights)
    for j in range(count):
        log_weights[j] += log_prior_with(partition, slots[j])
    peak, total = exponentiate(log_weights, count, weights)
    option = pick(weights, count, total * rng.random())
    new = slots[option]
    settle(model, neuron, option, rng)
    if adapting:
        adapt(model, neuron, new, rng)
    attach(model, neuron, new)
    drop(partition, neuron, new)
    return peak + log(total) - log_weights[option]


@inline
def add_luck(partition: Partition, neuron: int, sweeps: int, luck: np.ndarray) -> None:
    """After `reassign`, add to luck[j] whether the neuron joined j, less the chance that it would, for so many sweeps.

    Luck has mean 0, and is most of the Monte Carlo error of a pair's count: taking it off is Rao-Blackwellisation.
    """
    labels, slots, weights, by_slot = partition.labels, partition.slots, partition.weights, partition.log_weights
    opened = labels[neuron] != ALONE and partition.sizes[labels[neuron]] == 1
    count, total, most = partition.tally[CLUSTERS] + 2 - opened, 0.0, 0.0
    for j in range(count):
        total, most = total + weights[j], max(most, weights[j])
    if most < 0.9999 * total:
        for j in range(count):
            by_slot[slots[j]] = sweeps * ((slots[j] == labels[neuron]) - weights[j] / total)
        by_slot[ALONE] = 0.0
        for other in range(len(labels)):
            luck[other] += by_slot[np.uint32(labels[other])]
