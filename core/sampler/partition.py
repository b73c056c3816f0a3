"""A partition of the neurons, with the bookkeeping that moves need.

A cluster lives in a numbered slot. Slot 0 holds the neurons that are alone; they share nothing.
"""

from typing import NamedTuple

import numpy as np

from cofire.core.jit import inline, step
from cofire.core.sampler.prior import Prior

ALONE = 0
LIFTED = -1  # the label of a neuron that is being moved
MEMBERS, CLUSTERS = 0, 1  # places in `Partition.tally`
PADDING = 16  # room for loops that run over whole SIMD registers


class Partition(NamedTuple):
    labels: np.ndarray  # neuron -> slot
    sizes: np.ndarray  # slot -> neurons in it
    slots: np.ndarray  # slot 0, then the occupied slots, then the empty ones; the last one emptied comes first
    tally: np.ndarray  # neurons in clusters, and clusters
    by_count: np.ndarray  # the prior's tables
    by_size: np.ndarray
    log_weights: np.ndarray  # scratch, one per option
    weights: np.ndarray


def slot_count(prior: Prior) -> int:
    """The length that a model's per-slot arrays need."""
    return len(prior.components) + PADDING


def new_partition(labels: np.ndarray, prior: Prior) -> Partition:
    """A partition with these labels. Chains call `recount` before they use it."""
    slots = slot_count(prior)
    sizes, order, tally = (np.zeros(length, np.int64) for length in (slots, slots, 2))
    return Partition(
        labels.astype(np.int64), sizes, order, tally, prior.by_count, prior.by_size, np.zeros(slots), np.zeros(slots)
    )


@step
def recount(partition: Partition) -> None:
    """Derive the bookkeeping from the labels."""
    sizes = partition.sizes
    for slot in range(len(sizes)):
        sizes[slot] = 0
    for label in partition.labels:
        sizes[label] += 1
    place = 0
    for occupied in (True, False):
        for slot in range(1, len(sizes)):
            if (sizes[slot] > 0) == occupied:
                place += 1
                partition.slots[place] = slot
        if occupied:
            partition.tally[CLUSTERS] = place
    partition.tally[MEMBERS] = len(partition.labels) - sizes[ALONE]


@inline
def lift(partition: Partition, neuron: int) -> int:
    """Take a neuron out of its slot, and return the slot."""
    slot = partition.labels[neuron]
    partition.labels[neuron] = LIFTED
    partition.sizes[slot] -= 1
    if slot != ALONE:
        partition.tally[MEMBERS] -= 1
        if partition.sizes[slot] == 0:
            _move_slot(partition.slots, slot, partition.tally[CLUSTERS])
            partition.tally[CLUSTERS] -= 1
    return slot


@inline
def drop(partition: Partition, neuron: int, slot: int) -> None:
    """Put a lifted neuron into a slot."""
    partition.labels[neuron] = slot
    partition.sizes[slot] += 1
    if slot != ALONE:
        partition.tally[MEMBERS] += 1
        if partition.sizes[slot] == 1:
            partition.tally[CLUSTERS] += 1
            _move_slot(partition.slots, slot, partition.tally[CLUSTERS])


@step
def _move_slot(slots: np.ndarray, slot: int, place: int) -> None:
    now = 1
    while slots[now] != slot:
        now += 1
    slots[now], slots[place] = slots[place], slot


@step
def log_prior(partition: Partition) -> float:
    total = partition.by_count[partition.tally[MEMBERS], partition.tally[CLUSTERS]]
    for place in range(1, partition.tally[CLUSTERS] + 1):
        total += partition.by_size[partition.sizes[partition.slots[place]]]
    return total


@inline
def log_prior_with(partition: Partition, slot: int) -> float:
    """The log prior, up to a constant, if the one lifted neuron were dropped into `slot`."""
    members, clusters, size = partition.tally[MEMBERS], partition.tally[CLUSTERS], partition.sizes[slot]
    if slot == ALONE:
        return partition.by_count[members, clusters]
    growth = partition.by_size[size + 1] - partition.by_size[size]
    return partition.by_count[members + 1, clusters + (size == 0)] + growth
