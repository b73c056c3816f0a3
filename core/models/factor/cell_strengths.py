"""How strong each reported cluster is in each cell: the linked sampler, run with every member held in its cluster."""

import numpy as np

from cofire.core.background import Remainder
from cofire.core.models.factor.linked import Layout, new_linked
from cofire.core.models.factor.linked_sweep import sweep_linked
from cofire.core.models.factor.neuron import ODDS, SIGN
from cofire.core.models.factor.overall import new_overall
from cofire.core.sampler.partition import new_partition, slot_count
from cofire.core.sampler.prior import mixture_prior
from cofire.core.sampler.sweeps import QUANTITIES

WARM_UP, DRAWS = 20, 120


def cell_strengths(
    left: Remainder, layout: Layout, cluster: np.ndarray, loading: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Draw x cluster x cell: the mean size of the correlation that a cluster gives two of its members.

    Args:
        loading: per neuron, about its correlation with its cluster's factor. The sampler starts there.
    """
    members, clusters = np.flatnonzero(cluster > 0), int(cluster.max(initial=0))
    found = np.zeros((WARM_UP + DRAWS, clusters, len(layout.bounds) - 1), np.float32)
    if not clusters:
        return found[WARM_UP:]
    data, labels, scale = left.data[members], cluster[members], left.scale[members, None]
    prior, share = mixture_prior(len(members), clusters), np.clip((loading[members] / scale[:, 0]) ** 2, 0.01, 0.95)
    start = new_overall(np.zeros((len(data), 0), np.float32), data.shape[1], slot_count(prior), 4.0, 20.0, True)
    start.own[:, ODDS], start.own[:, SIGN] = share / (1 - share), np.where(loading[members] < 0, -1, 1)
    partition, layout = new_partition(labels, prior), layout._replace(exposure=layout.exposure[members])
    model = new_linked(start, partition, data, layout, prior.components)
    belongs, sizes = (labels == np.arange(1, clusters + 1)[:, None]).astype(float), np.bincount(labels)[1:, None]
    for draw in found:
        sweep_linked(model, partition, False, np.zeros(len(QUANTITIES)), rng)
        odds = model.own[:, [ODDS]] * layout.exposure**2 * model.cells.strength.T[labels]
        loadings = scale * np.sqrt(odds / (1 + odds))
        draw[:] = ((belongs @ loadings) ** 2 - belongs @ loadings**2) / (sizes * (sizes - 1))
    return found[WARM_UP:]
