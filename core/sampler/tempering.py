"""Tempered transitions (Neal 1996): melt the partition down a ladder of heats, freeze it again, accept or refuse."""

import numpy as np

from cofire.core.jit import kernel
from cofire.core.sampler.arithmetic import accept
from cofire.core.sampler.contract import Likelihood, log_likelihood, rebuild
from cofire.core.sampler.gibbs import reassign
from cofire.core.sampler.partition import Partition, recount
from cofire.core.sampler.split_merge import Workspace, copy_row


@kernel
def tempered_transition(
    model: Likelihood, partition: Partition, work: Workspace, ladder: np.ndarray, updates: int, rng: np.random.Generator
) -> bool:
    """One transition over `ladder`, which falls from the model's heat, with `updates` random Gibbs updates a rung."""
    neurons, rungs = len(partition.labels), len(ladder) - 1
    for neuron in range(neurons):
        work.labels[neuron] = partition.labels[neuron]
        copy_row(model.own, work.own, neuron)
    log_ratio = 0.0
    for visit in range(1, 2 * rungs + 2):
        heat = ladder[min(visit, 2 * rungs + 1 - visit)]
        log_ratio += (heat - model.heat[0]) * log_likelihood(model, partition)
        model.heat[0] = heat
        for _ in range(updates if visit <= 2 * rungs else 0):
            reassign(model, partition, int(rng.random() * neurons), False, rng)
    if accept(log_ratio, rng):
        return True
    for neuron in range(neurons):
        partition.labels[neuron] = work.labels[neuron]
        copy_row(work.own, model.own, neuron)
    recount(partition)
    rebuild(model, partition)
    return False
