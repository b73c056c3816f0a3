"""One clustering to stand for the posterior, and how sure each neuron's place in it is."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import linear_sum_assignment

from cofire.core.jit import kernel

STARTS = 8
JOINING_TURNS = 10  # later a neuron may only leave a cluster, so the turns must end
SURE = 0.5  # a neuron has a place only if it is there more often than not


def point_estimate(coclustering: np.ndarray) -> np.ndarray:
    """The labels of least expected Binder loss, by greedy sweeps from several orders (after Dahl's SALSO).

    Clusters are 1..K by size; a neuron that does better in none is 0.
    """
    gain = np.nan_to_num(coclustering.astype(float)) - 0.5
    np.fill_diagonal(gain, 0)
    sociable = np.flatnonzero((gain > 0).any(axis=1))
    gain = np.ascontiguousarray(gain[np.ix_(sociable, sociable)])
    rng, best, labels = np.random.default_rng(0), -1.0, np.zeros(len(coclustering), int)
    for _ in range(STARTS):
        found = np.zeros(len(gain), np.int64)
        score = _improve(gain, rng.permutation(len(gain)), found, np.zeros(len(gain) + 1))
        if score > best + 1e-9:
            best, labels[sociable] = score, found
    return number_by_size(labels)


def agreed_estimate(cluster: np.ndarray, chances: Callable[[np.ndarray], np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """A clustering near this one whose members are just those probably in their cluster, and its `membership` table.

    `chances` gives that table for a clustering. The table depends on the clustering, so the two are refined in turn.
    """
    for turn in range(len(cluster) + JOINING_TURNS):
        table = chances(cluster)
        sure = np.nan_to_num(table[:, 1:-1]) > SURE
        agreed = sure @ np.arange(1, sure.shape[1] + 1)
        agreed = number_by_size(agreed if turn < JOINING_TURNS else agreed * (agreed == cluster))
        if np.array_equal(agreed, cluster):
            break
        cluster = agreed
    return cluster, table


def number_by_size(labels: np.ndarray) -> np.ndarray:
    """Clusters renumbered from 1, largest first and ties by first member. A cluster of one becomes 0."""
    names, first, inverse, sizes = np.unique(labels, return_index=True, return_inverse=True, return_counts=True)
    sizes = np.where((names > 0) & (sizes > 1), sizes, 0)
    return np.where(sizes > 0, np.argsort(np.lexsort((first, -sizes))) + 1, 0)[inverse]


def overlaps(labels: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """The table of how many neurons have each label (rows) and each reference label (columns), both from 0."""
    shape = (int(labels.max()) + 1, int(reference.max()) + 1)
    return np.bincount(labels.astype(int) * shape[1] + reference, minlength=shape[0] * shape[1]).reshape(shape)


def membership(draws: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Neuron x (K + 2) probabilities of being alone, in each reference cluster, or in some other cluster.

    Each draw's clusters are matched to the reference by linear assignment (Wang's appendix A and equation 6).
    """
    clusters = int(reference.max())
    table = np.zeros((len(reference), clusters + 2))
    for labels in draws:
        shared = overlaps(labels, reference)
        names = np.where(shared.sum(axis=1) > 1, clusters + 1, 0)
        names[0] = 0
        shared[names == 0] = 0
        rows, columns = linear_sum_assignment(shared[:, 1:], maximize=True)
        matched = shared[rows, columns + 1] > 0
        names[rows[matched]] = columns[matched] + 1
        table[np.arange(len(labels)), names[labels]] += 1
    return table / len(draws)


def align(partitions: np.ndarray, reference: np.ndarray, remember: bool) -> np.ndarray:
    """Renumber each partition (rows) so that a cluster takes the number of the reference cluster it most resembles.

    The others get numbers past the reference's; with `remember`, these too mean one cluster in all partitions.
    """
    known = reference == np.arange(1, reference.max() + 1)[:, None]
    aligned = np.zeros_like(partitions)
    for row, labels in enumerate(partitions):
        found = labels == np.arange(1, labels.max() + 1)[:, None]
        shared = found.astype(float) @ known.T
        likeness = shared * (2 * shared >= np.minimum.outer(found.sum(axis=1), known.sum(axis=1)))
        rows, columns = linear_sum_assignment(likeness, maximize=True)
        names = np.zeros(len(found), int)
        names[rows] = np.where(likeness[rows, columns] > 0, columns + 1, 0)
        new = names == 0
        names[new] = len(known) + 1 + np.arange(new.sum())
        aligned[row] = np.r_[0, names][labels]
        known = np.concatenate([known, found[new]]) if remember else known
    return aligned


@kernel
def _improve(gain: np.ndarray, order: np.ndarray, labels: np.ndarray, sums: np.ndarray) -> float:
    """Move each neuron to its best cluster until none moves; return the total gain. Label 0 is not yet placed."""
    total, moved = 0.0, True
    while moved:
        total, moved = 0.0, False
        for neuron in order:
            for label in range(len(sums)):
                sums[label] = 0.0
            for other in range(len(labels)):
                sums[labels[other]] += gain[neuron, other]
            best = labels[neuron]
            for label in range(1, len(sums)):
                if best == 0 or sums[label] > sums[best] + 1e-9:
                    best = label
            moved |= best != labels[neuron]
            labels[neuron] = best
            total += sums[best]
    return total
