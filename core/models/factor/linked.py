"""The linked model: each neuron has a home cluster, and a restless few leave it in some cells.

A slot means one cluster in every cell, while its factor is integrated out cell by cell. K is explicit, empty clusters
included, because it enters the prior of every visit.
"""

from typing import NamedTuple

import numpy as np

from cofire.core.models.factor.cell_sums import CellSums, new_cell_sums
from cofire.core.models.factor.cells import Cells, evened, new_cells
from cofire.core.models.factor.neuron import SIGN
from cofire.core.models.factor.overall import Overall
from cofire.core.models.factor.strengths import StrengthScratch, new_strength_scratch
from cofire.core.sampler import lanes
from cofire.core.sampler.partition import Partition

# The prior probability that a neuron ever leaves home. Were it learned, real recordings would raise it until visits
# fitted the noise of every cell.
RESTLESS = 0.005


class Layout(NamedTuple):
    bounds: np.ndarray  # cell c has columns bounds[c] to bounds[c + 1]
    exposure: np.ndarray  # neuron x cell
    bins: int  # per condition


class Linked(NamedTuple):
    own: np.ndarray
    shared: np.ndarray
    cells: Cells  # its `visits` are the paths
    restless: np.ndarray  # per neuron
    used: np.ndarray  # scratch, per neuron
    trips: np.ndarray  # per neuron: the visits to clusters that its path starts
    components: np.ndarray  # log p(K)
    log_odds: float  # the prior's, that a neuron is restless
    bins: int
    sums: CellSums
    strengths: StrengthScratch
    away: np.ndarray  # scratch: the forward pass for two candidate homes
    at_home: np.ndarray
    homes: np.ndarray  # scratch, 3 x (2 slots): the homes' log weights, proposal chances and log priors


def new_linked(
    start: Overall, partition: Partition, data: np.ndarray, layout: Layout, components: np.ndarray
) -> Linked:
    """The linked model at the state of an overall one: every neuron at home."""
    neurons, slots = len(start.own), len(start.energy)
    cells, sums = (
        new_cells(evened(data, layout.bounds, layout.bins), layout.bounds, layout.exposure, slots),
        new_cell_sums(layout.bounds, slots),
    )
    cells.visits[:] = (partition.labels * start.own[:, SIGN])[:, None]
    return Linked(
        start.own,
        start.shared,
        cells,
        np.zeros(neurons, bool),
        np.zeros(neurons, bool),
        np.zeros(neurons, np.int64),
        components,
        np.log(RESTLESS / (1 - RESTLESS)),
        layout.bins,
        sums,
        new_strength_scratch(cells),
        lanes.zeros(2, *sums.ratios.shape),
        np.zeros((2, len(sums.n))),
        np.zeros((3, 2 * slots)),
    )
