"""How near a result is to a reference: Wang's error rate, the adjusted Rand index, and Stein's loss."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from cofire.core.posterior.estimate import overlaps


def error_rate(membership: np.ndarray, reference: np.ndarray) -> float:
    """Wang's equation 7: the chance that a neuron is outside its reference cluster, averaged over those clusters.

    `membership` is neuron x cluster, from 0. Clusters are matched so as to make the rate least.
    Label 0, alone, is matched with itself and counts as one more.
    """
    names = np.unique(reference[reference > 0])
    found = np.reshape(
        [membership[reference == name, 1:].mean(axis=0) for name in names], (len(names), membership.shape[1] - 1)
    )
    right = found[linear_sum_assignment(found, maximize=True)].sum()
    lone = reference == 0
    return float(1 - (right + (membership[lone, 0].mean() if lone.any() else 0)) / (len(names) + lone.any()))


def adjusted_rand(first: np.ndarray, second: np.ndarray) -> float:
    """Hubert and Arabie's index. Neurons with label 0 are each by themselves."""
    table = overlaps(first, second)
    sizes = table[1:, 1:], table[1:].sum(axis=1), table[:, 1:].sum(axis=0), np.array(len(first))
    both, in_first, in_second, pairs = (float(np.sum(size * (size - 1) / 2)) for size in sizes)
    expected = in_first * in_second / max(pairs, 1)
    room = (in_first + in_second) / 2 - expected
    return (both - expected) / room if room else 1.0


def counterparts(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each label of `first`, from 0, the label of `second` that it corresponds to, or -1 if there is none."""
    table = overlaps(first, second)[1:, 1:]
    rows, columns = linear_sum_assignment(table, maximize=True)
    names = np.r_[0, np.full(len(table), -1)]
    names[rows + 1] = np.where(table[rows, columns] > 0, columns + 1, -1)
    return names


def stein_loss(truth: np.ndarray, estimate: np.ndarray) -> float:
    """tr(E T^-1) - log |E T^-1| - p, for a true matrix T and its estimate E."""
    ratio = np.linalg.solve(truth, estimate)
    return float(np.trace(ratio) - np.linalg.slogdet(ratio)[1] - len(truth))


def stein_correlation(precision: np.ndarray) -> np.ndarray:
    """The correlation matrix of least expected Stein loss, given the posterior mean of the inverse correlation.

    It is the inverse of that mean plus the diagonal that makes its variances 1, found by damped Newton steps. Rescaling
    the plain inverse instead does much worse where correlations are near 1.
    """
    extra = np.zeros(len(precision))
    for _ in range(30):
        estimate = np.linalg.inv(precision + np.diag(extra))
        gap = np.diag(estimate) - 1
        if np.abs(gap).max() < 0.005:
            break
        step = np.linalg.solve(estimate**2, gap)
        extra += step / (1 + np.sqrt(step @ gap))
    scale = np.sqrt(np.diag(estimate))
    return estimate / np.outer(scale, scale)
