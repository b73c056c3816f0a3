"""Split-merge moves by sequential allocation (Dahl 2003).

The neurons that are alone count as a group, so the same move also founds a cluster among them and dissolves one.
"""

from typing import NamedTuple

import numpy as np

from cofire.core.jit import inline, step
from cofire.core.sampler.arithmetic import accept, exp, log
from cofire.core.sampler.contract import Likelihood, attach, detach, settle, weigh
from cofire.core.sampler.partition import ALONE, CLUSTERS, PADDING, Partition, drop, lift, log_prior


class Workspace(NamedTuple):
    """Scratch for moves of many neurons."""

    order: np.ndarray  # the neurons that a move touches
    labels: np.ndarray  # as they were before it
    own: np.ndarray
    pair: np.ndarray  # the two slots in play


def new_workspace(own: np.ndarray) -> Workspace:
    return Workspace(
        np.zeros(len(own), np.int64), np.zeros(len(own), np.int64), np.zeros_like(own), np.zeros(PADDING, np.int64)
    )


@inline
def copy_row(source: np.ndarray, target: np.ndarray, row: int) -> None:
    for column in range(source.shape[1]):
        target[row, column] = source[row, column]


@step
def split_or_merge(
    model: Likelihood, partition: Partition, work: Workspace, first: int, second: int, rng: np.random.Generator
) -> bool:
    """Propose to part two neurons that share a slot, or to move the second's cluster into the first's slot.

    The caller picks the two neurons without regard to the state. Returns whether the move was accepted.
    """
    labels, pair = partition.labels, work.pair
    splitting = labels[first] == labels[second]
    pair[0] = labels[first]
    pair[1] = partition.slots[partition.tally[CLUSTERS] + 1] if splitting else labels[second]
    if pair[1] == ALONE or (splitting and partition.tally[CLUSTERS] + 2 >= partition.by_count.shape[1]):
        return False
    count = _gather(labels, work, first, second, rng)
    log_ratio = -log_prior(partition)

    # Lifting in reverse order meets each neuron just as the opposite move would have placed it.
    for place in range(count - 1, -1, -1):
        neuron = work.order[place]
        work.labels[neuron] = labels[neuron]
        copy_row(model.own, work.own, neuron)
        log_ratio -= _shift(model, partition, work, place, True, not splitting, rng)
    for place in range(count):
        log_ratio += _shift(model, partition, work, place, False, splitting, rng)
    if accept(log_ratio + log_prior(partition), rng):
        return True

    for place in range(count):
        neuron = work.order[place]
        detach(model, neuron, lift(partition, neuron))
        copy_row(work.own, model.own, neuron)
        attach(model, neuron, work.labels[neuron])
        drop(partition, neuron, work.labels[neuron])
    return False


@step
def _gather(labels: np.ndarray, work: Workspace, first: int, second: int, rng: np.random.Generator) -> int:
    """List the two seeds, then the other neurons of both slots in random order."""
    work.order[0], work.order[1] = first, second
    count = 2
    for neuron in range(len(labels)):
        if (labels[neuron] == work.pair[0] or labels[neuron] == work.pair[1]) and neuron != first and neuron != second:
            place = 2 + int(rng.random() * (count - 1))
            work.order[count] = work.order[place]
            work.order[place] = neuron
            count += 1
    return count


@step
def _shift(
    model: Likelihood,
    partition: Partition,
    work: Workspace,
    place: int,
    lifting: bool,
    parted: bool,
    rng: np.random.Generator,
) -> float:
    """Lift or place one neuron; return its log predictive density less the log chance of proposing its side."""
    neuron, pair, log_weights = work.order[place], work.pair, partition.log_weights
    side = -1
    if lifting:
        side = int(partition.labels[neuron] == pair[1])
        detach(model, neuron, lift(partition, neuron))
    weigh(model, neuron, pair, 2, side, log_weights)

    log_chance = 0.0
    if parted and place >= 2:
        odds = log_weights[1] - log_weights[0] + log(partition.sizes[pair[1]] / partition.sizes[pair[0]])
        lesser = exp(-abs(odds))
        if not lifting:
            side = int((rng.random() * (1 + lesser) < 1) == (odds > 0))
        log_chance = -log(1 + lesser) - (0.0 if (side == 1) == (odds > 0) else abs(odds))
    elif not lifting:
        side = int(parted and place == 1)
    if not lifting:
        settle(model, neuron, side, rng)
        attach(model, neuron, pair[side])
        drop(partition, neuron, pair[side])
    return log_weights[side] - log_chance
