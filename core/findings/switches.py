"""Where a neuron of the linked model is surely not at home.

The most probable clustering of each cell will not do: a neuron whose place is uncertain flickers in and out of it.
Nor has a neuron left a cluster that shares nothing there: the others must go on without it.
"""

from typing import NamedTuple

import numpy as np

from cofire.core.posterior.coclustering import APART, CALLED
from cofire.core.result import EXCLUDED, Result

FEWEST_CELLS = 2


class Switch(NamedTuple):
    neuron: int
    to: int  # the cluster that it joins most often; 0 if it mostly just leaves its own
    partner: int  # a steady member of the cluster that it joins, or else of its own
    where: np.ndarray  # condition x bin: its cluster (or 0) where it is surely away, and -1 elsewhere


def sure_switches(result: Result) -> list[Switch]:
    """The neuron that is away most often comes first."""
    moved = (result.cell_cluster != result.cluster) & (result.cell_cluster != EXCLUDED)
    fewest, restless = min(FEWEST_CELLS, max(moved[..., 0].size // 2, 1)), moved.sum(axis=(0, 1))
    steady = np.lexsort((-np.nan_to_num(result.probability), restless))
    found = []
    for neuron in np.flatnonzero(restless >= fewest).tolist() if result.draws.shape[1] == 1 else ():
        home, places = int(result.cluster[neuron]), result.cell_cluster[..., neuron]
        where, partners = np.full(result.grid, -1), {}
        for cluster in dict.fromkeys([home, *np.unique(places).tolist()]):
            members = steady[(result.cluster[steady] == cluster) & (steady != neuron)]
            if cluster < 1 or not len(members):
                continue
            partners[cluster * (cluster != home)] = partner = int(members[0])
            usually, cells = result.coclustering[neuron, partner], result.together([neuron, partner])
            left = (cells < APART) & (result.together(members[:2].tolist()) > CALLED) & (len(members) > 1)
            if cluster == home and (cells > CALLED).any():
                where[moved[..., neuron] & left] = 0
            elif cluster != home and (usually < APART or left.any()):
                where[(places == cluster) & (cells > CALLED)] = cluster
        if np.sum(where >= 0) >= fewest:
            to = int(np.bincount(where[where >= 0]).argmax())
            found.append(Switch(neuron, to, partners[to], where))
    return sorted(found, key=lambda switch: -np.count_nonzero(switch.where >= 0))
