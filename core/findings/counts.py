"""The number of clusters: in the draws, and under the prior."""

from functools import lru_cache

import numpy as np

from cofire.core.models import MODELS
from cofire.core.settings import MOST_CLUSTERS, Settings

PRIOR_DRAWS = 20_000


def cluster_counts(labels: np.ndarray, analysed: np.ndarray | slice = slice(None)) -> np.ndarray:
    """From draw x neuron labels: per draw, the clusters of two or more and the neurons in none of them."""
    labels = labels[:, analysed]
    width = int(labels.max(initial=0)) + 1
    sizes = np.bincount((labels + width * np.arange(len(labels))[:, None]).ravel(), minlength=width * len(labels))
    sizes = sizes.reshape(-1, width)[:, 1:]
    return np.c_[(sizes > 1).sum(axis=1), labels.shape[1] - (sizes * (sizes > 1)).sum(axis=1)]


@lru_cache(16)
def prior_clusters(settings: Settings, neurons: int) -> np.ndarray | None:
    """The prior probability of 0, 1, ... clusters of two or more, by simulating the mixture of finite mixtures.

    It leaves out the cost that a background puts on a cluster of most neurons. None for a baseline, and
    where the paper preset has another prior or takes K from the jump statistic.
    """
    from cofire.core.sampler.prior import mixture_prior

    paper = settings.preset == "paper"
    block = paper and settings.model == "block"
    other = settings.model in ("equal", "profile") or (settings.clusters == "auto" and not block)
    if MODELS[settings.model].baseline or (paper and other):
        return None
    rng = np.random.default_rng(0)
    fixed = None if settings.clusters == "auto" else settings.clusters
    weights = np.exp(mixture_prior(min(neurons, MOST_CLUSTERS), fixed, poisson=block).components)
    found = []
    for components, count in enumerate(rng.multinomial(PRIOR_DRAWS, weights / weights.sum())):
        if count:
            members = np.full(count, neurons) if paper else rng.integers(neurons + 1, size=count)
            found.append((rng.multinomial(members, rng.dirichlet(np.ones(components), count)) > 1).sum(axis=1))
    return np.bincount(np.concatenate(found)) / PRIOR_DRAWS
