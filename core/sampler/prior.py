"""Priors on partitions, as tables.

Every prior here has the form  log p = by_count[m, t] + sum over clusters of by_size[size],
with m neurons in t clusters and the others alone.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import betaln, gammaln, logsumexp

from cofire.core.settings import MOST_CLUSTERS

GIANT_COST = 1.0  # nats per member beyond two thirds of the neurons


class Prior(NamedTuple):
    by_count: np.ndarray  # (N + 2) x (most clusters + 2), -inf where forbidden
    by_size: np.ndarray  # N + 2
    components: np.ndarray  # log p(K) for K = 0 .. most clusters, empty ones included


@lru_cache(maxsize=64)
def mixture_prior(
    neurons: int, clusters: int | None = None, alone: bool = True, giants: bool = True, poisson: bool = False
) -> Prior:
    """A mixture of finite mixtures with Dirichlet(1) weights (Miller and Harrison 2018).

    Args:
        clusters: the fixed number of components, or None to learn it.
        alone: whether a Beta(1, 1) share of the neurons stays out of every cluster.
        giants: False makes a cluster of most neurons costly, so that a population factor takes that part.
        poisson: a learned K has K - 1 ~ Poisson(1), instead of a geometric prior of mean 10.
    """
    k = np.arange(1, (clusters or min(neurons, MOST_CLUSTERS)) + 1)
    if clusters:
        log_k = np.where(k == clusters, 0.0, -np.inf)
    else:
        log_k = -gammaln(k) if poisson else k * np.log(0.9)
        log_k -= logsumexp(log_k)

    t = np.arange(len(k) + 2)
    by_count = np.full((neurons + 2, len(t)), -np.inf)
    falling = gammaln(k + 1) - gammaln(np.maximum(k - t[:-1, None] + 1, 0))
    by_count[neurons, :-1] = logsumexp(log_k + falling + gammaln(k) - gammaln(k + neurons), axis=1)
    for m in reversed(range(neurons)):  # one more neuron joins one of t clusters or opens another
        join = np.log(np.maximum(m + t[:-1], 1e-300))
        by_count[m, :-1] = np.logaddexp(join + by_count[m + 1, :-1], by_count[m + 1, 1:])
    members = np.arange(neurons + 1)
    if alone:
        by_count[:-1] += betaln(members + 1, neurons - members + 1)[:, None]
    else:
        by_count[:neurons] = -np.inf

    size = np.arange(neurons + 2)
    by_size = gammaln(size + 1) - (0 if giants else GIANT_COST * np.maximum(size - 2 * neurons / 3, 0))
    return Prior(by_count, by_size, np.r_[-np.inf, log_k])


def pair_probability(prior: Prior) -> float:
    """Prior probability that two given neurons share a cluster, before any cost on giants."""
    share_of_pairs = 1 / 3 if np.isfinite(prior.by_count[0, 0]) else 1.0
    return float(share_of_pairs * np.exp(prior.components) @ (2 / (np.arange(len(prior.components)) + 1)))
