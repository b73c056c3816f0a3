"""The loop that every model runs: sweeps of the moves, recorded as they go."""

from typing import NamedTuple

import numpy as np

from cofire.core.jit import kernel, step
from cofire.core.sampler.contract import Likelihood, log_likelihood, log_volume, rebuild, refresh
from cofire.core.sampler.gibbs import add_luck, reassign
from cofire.core.sampler.partition import CLUSTERS, Partition, log_prior, recount
from cofire.core.sampler.split_merge import Workspace, new_workspace, split_or_merge

QUANTITIES = ("log posterior", "clusters", "alone")  # the columns of a trace; none depends on the labels
RESTING_SURPRISE = (0.01, 0.002, 0.0004)  # nats, below which a neuron is updated every 2, 4 and 8 sweeps


class Sweeps(NamedTuple):
    """What a run of sweeps leaves, one row per sweep."""

    trace: np.ndarray  # sweep x quantity
    labels: np.ndarray  # sweep x neuron
    own: np.ndarray  # every `thin`-th sweep x neuron x p
    shared: np.ndarray  # every `thin`-th sweep x q
    surprise: np.ndarray  # sweep x neuron, in nats: of each label draw, which estimates its entropy
    luck: np.ndarray  # neuron x neuron, summed over the sweeps (`gibbs.add_luck`); empty unless asked for


def run_sweeps(
    model: Likelihood,
    partition: Partition,
    heats: np.ndarray,
    rng: np.random.Generator,
    partners: np.ndarray,
    split_merges: float = 0.0,
    thin: int = 1,
    adapt_every: int = 1,
    luck: bool = False,
    periods: np.ndarray | None = None,
) -> Sweeps:
    """One sweep per entry of `heats`.

    Args:
        partners: neuron x m, the neurons with which each may seed a split or a merge (`likely_partners`).
        split_merges: proposals per sweep, on average.
        thin: parameters are kept from sweeps 0, thin, 2 thin, ...
        adapt_every: neurons update their own parameters in sweeps 0, adapt_every, ...; with few trials, label
            updates are the better use of the time.
        periods: each neuron is updated once in so many sweeps, a power of 2 (`rest_periods`); by default in all.
    """
    count, kept = len(heats), -(-len(heats) // thin)
    out = Sweeps(
        np.zeros((count, len(QUANTITIES))),
        np.zeros((count, len(partition.labels)), np.uint8),
        np.zeros((kept, *model.own.shape), np.float32),
        np.zeros((kept, len(model.shared)), np.float32),
        np.zeros((count, len(partition.labels)), np.float32),
        np.zeros((len(partition.labels) * luck,) * 2),
    )
    periods = np.ones(len(partition.labels), np.int64) if periods is None else periods
    work = new_workspace(model.own)
    _sweep(model, partition, work, heats, partners, float(split_merges), thin, adapt_every, periods, out, rng)
    return out


def rest_periods(surprise: np.ndarray) -> np.ndarray:
    """From some sweeps' surprise, how seldom each neuron needs an update. One whose label is sure adds little error.

    The periods are fixed before any draw is kept, so the posterior is the same.
    """
    return 2 ** np.digitize(surprise.mean(axis=0), RESTING_SURPRISE)


def likely_partners(similarity: np.ndarray, count: int = 12) -> np.ndarray:
    """Per neuron, the others most like it. Seeds picked at random would seldom lie in clusters worth merging."""
    others = np.where(np.eye(len(similarity), dtype=bool), -np.inf, similarity)
    count = min(count, len(others) - 1)
    return np.sort(np.argpartition(-others, count - 1, axis=1)[:, :count], axis=1)


@step
def count_clusters(partition: Partition, row: np.ndarray) -> None:
    """Fill in a trace row's counts. A cluster of one is shown as alone."""
    row[1], row[2] = 0, len(partition.labels)
    for place in range(1, partition.tally[CLUSTERS] + 1):
        size = partition.sizes[partition.slots[place]]
        if size > 1:
            row[1] += 1
            row[2] -= size


@kernel
def _sweep(
    model: Likelihood,
    partition: Partition,
    work: Workspace,
    heats: np.ndarray,
    partners: np.ndarray,
    split_merges: float,
    thin: int,
    adapt_every: int,
    periods: np.ndarray,
    out: Sweeps,
    rng: np.random.Generator,
) -> None:
    neurons = len(partition.labels)
    recount(partition)
    rebuild(model, partition)
    for sweep in range(len(heats)):
        model.heat[0] = heats[sweep]
        for _ in range(int(split_merges + rng.random())):
            first = int(rng.random() * neurons)
            split_or_merge(model, partition, work, first, partners[first, int(rng.random() * partners.shape[1])], rng)
        adapting = sweep % adapt_every == 0
        for neuron in range(neurons):
            if (sweep + neuron) & (periods[neuron] - 1) == 0:
                out.surprise[sweep, neuron] = reassign(model, partition, neuron, adapting or periods[neuron] > 1, rng)
                if len(out.luck):
                    add_luck(partition, neuron, periods[neuron], out.luck[neuron])
        refresh(model, partition, rng)

        out.trace[sweep, 0] = log_likelihood(model, partition) + log_volume(model, partition) + log_prior(partition)
        count_clusters(partition, out.trace[sweep])
        for neuron in range(neurons):
            out.labels[sweep, neuron] = partition.labels[neuron]
        if sweep % thin == 0:
            for neuron in range(neurons):
                for column in range(model.own.shape[1]):
                    out.own[sweep // thin, neuron, column] = model.own[neuron, column]
            for place in range(len(model.shared)):
                out.shared[sweep // thin, place] = model.shared[place]
