"""The stochastic search of Booth, Casella and Hobert: a biased random walk on partitions, with tempered transitions."""

import numpy as np

from cofire.core.jit import kernel, step
from cofire.core.sampler.arithmetic import accept
from cofire.core.sampler.contract import Likelihood, attach, detach, log_likelihood, rebuild, settle, weigh
from cofire.core.sampler.partition import CLUSTERS, Partition, drop, lift, log_prior, log_prior_with, recount
from cofire.core.sampler.split_merge import Workspace
from cofire.core.sampler.sweeps import count_clusters
from cofire.core.sampler.tempering import tempered_transition


@step
def walk(model: Likelihood, partition: Partition, work: Workspace, rng: np.random.Generator) -> None:
    """Propose to move a random neuron to another cluster or, unless it is by itself, to a new one.

    Without the neuron there are t clusters, and t places to go whichever way the move runs: it is symmetric.
    The prior must have no alone state.
    """
    neuron, pair, log_weights = int(rng.random() * len(partition.labels)), work.pair, partition.log_weights
    pair[0] = lift(partition, neuron)
    detach(model, neuron, pair[0])
    clusters = partition.tally[CLUSTERS]
    pair[1] = partition.slots[1 + int(rng.random() * clusters)]
    if pair[1] == pair[0]:
        pair[1] = partition.slots[clusters + 1]
    weigh(model, neuron, pair, 2, 0, log_weights)
    prior = log_prior_with(partition, pair[1]) - log_prior_with(partition, pair[0])
    side = int(accept(log_weights[1] - log_weights[0] + prior, rng))
    settle(model, neuron, side, rng)
    attach(model, neuron, pair[side])
    drop(partition, neuron, pair[side])


@kernel
def search(
    model: Likelihood,
    partition: Partition,
    work: Workspace,
    ladder: np.ndarray,
    updates: int,
    trace: np.ndarray,
    labels: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Per row of the outputs: as many steps of the walk as there are neurons, then one tempered transition."""
    recount(partition)
    rebuild(model, partition)
    for draw in range(len(trace)):
        for _ in range(len(partition.labels)):
            walk(model, partition, work, rng)
        tempered_transition(model, partition, work, ladder, updates, rng)
        trace[draw, 0] = log_likelihood(model, partition) + log_prior(partition)
        count_clusters(partition, trace[draw])
        for neuron in range(len(partition.labels)):
            labels[draw, neuron] = partition.labels[neuron]
