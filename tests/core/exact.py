"""Exact posteriors over all partitions of a few neurons, to hold samplers against."""

from collections import Counter
from math import factorial

import numpy as np
from scipy.special import beta, logsumexp


def partitions(neurons, alone=True):
    """Every labelling with clusters numbered by first member; 0 is alone. Five neurons have 52, or 203 with alone."""
    found = [()]
    for _ in range(neurons):
        found = [(*labels, k) for labels in found for k in range(0 if alone else 1, max(labels, default=0) + 2)]
    return found


def canonical(labels):
    names = {0: 0}
    return tuple(names.setdefault(label, len(names)) for label in labels)


def clusters_of(labels):
    return [tuple(i for i, label in enumerate(labels) if label == k) for k in range(1, max(labels) + 1)]


def mixture_probability(labels, components, alone=True):
    """The prior of a partition, summed term by term. `components` maps K to its probability."""
    sizes = [len(cluster) for cluster in clusters_of(labels)]
    members, t = sum(sizes), len(sizes)
    total = sum(
        p * factorial(k) / factorial(k - t) * factorial(k - 1) / factorial(k + members - 1)
        for k, p in components.items()
        if k >= t
    )
    total *= np.prod([factorial(size) for size in sizes])
    return total * (beta(members + 1, len(labels) - members + 1) if alone else members == len(labels))


def geometric(most):
    weights = 0.9 ** np.arange(1, most + 1)
    return dict(enumerate(weights / weights.sum(), start=1))


def normalised(log_weights):
    total = logsumexp(list(log_weights.values()))
    return {labels: np.exp(value - total) for labels, value in log_weights.items()}


def distance(draws, exact):
    """Total variation between the frequencies of draw x neuron labels and an exact distribution."""
    rows, counts = np.unique(draws, axis=0, return_counts=True)
    seen = Counter()
    for row, count in zip(rows.tolist(), counts, strict=True):
        seen[canonical(row)] += count / len(draws)
    return 0.5 * sum(abs(seen[labels] - exact.get(labels, 0)) for labels in {*seen, *exact})


def z_scores(chain, independent, batches=40):
    """Geweke's comparison: per column, the gap between the means of a chain and of independent draws."""
    means = np.array([batch.mean(axis=0) for batch in np.array_split(chain, batches)])
    variance = means.var(axis=0, ddof=1) / batches + independent.var(axis=0) / len(independent)
    return (chain.mean(axis=0) - independent.mean(axis=0)) / np.sqrt(variance + 1e-300)
