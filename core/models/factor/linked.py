"""The linked model: each neuron has a home cluster, and a restless few leave it in some cells.

A slot means one cluster in every cell, while its factor is integrated out cell by cell. K is explicit, empty clusters
included, because it enters the prior of every visit.
"""

from typing import NamedTuple

import numpy as np

from cofire.core.models.factor.cell_sums import (
    CellSums,
    new_cell_sums,
)
from cofire.core.models.factor.neuron import SIGN
from cofire.core.models.factor.overall import Overall
from cofire.core.models.factor.population import Population, new_population
from cofire.core.sampler import lanes
from cofire.core.sampler.partition import Partition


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
    population.reach[:] = start.population.reach
    population.visits[:] = (partition.labels * start.own[:, SIGN])[:, None]
    sums = new_cell_sums(bounds, slots)
    return Linked(
        start.own,
        start.shared,
        start.switches,
        population,
        np.zeros(neurons, bool),
        np.zeros(neurons, np.int64),
        components,
        bins,
        sums,
        lanes.zeros(2, *sums.ratios.shape),
        np.zeros((2, cells)),
        np.zeros((3, 2 * slots)),
    )
