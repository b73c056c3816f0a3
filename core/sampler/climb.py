"""Greedy ascent over partitions, with all parameters held where they are."""

from cofire.core.jit import kernel
from cofire.core.sampler.contract import Likelihood, attach, detach, log_likelihood, rebuild, weigh
from cofire.core.sampler.partition import CLUSTERS, Partition, drop, lift, log_prior, log_prior_with, recount


@kernel
def climb(model: Likelihood, partition: Partition, passes: int) -> float:
    """Move each neuron to its most probable slot, so many times over; return the log posterior reached."""
    recount(partition)
    rebuild(model, partition)
    slots, log_weights, neurons = partition.slots, partition.log_weights, len(partition.labels)
    for visit in range(passes * neurons):
        neuron = visit % neurons
        detach(model, neuron, lift(partition, neuron))
        count, best = partition.tally[CLUSTERS] + 2, 0
        weigh(model, neuron, slots, count, -1, log_weights)
        for j in range(count):
            log_weights[j] += log_prior_with(partition, slots[j])
            best = j if log_weights[j] > log_weights[best] else best
        slot = slots[best]
        attach(model, neuron, slot)
        drop(partition, neuron, slot)
    return log_likelihood(model, partition) + log_prior(partition)


@kernel
def log_likelihood_of(model: Likelihood, partition: Partition) -> float:
    recount(partition)
    rebuild(model, partition)
    return log_likelihood(model, partition)
