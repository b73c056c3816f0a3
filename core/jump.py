"""Sugar and James's (2003) jump statistic, for variables: how many clusters the distortion asks for."""

from typing import NamedTuple

import numpy as np

MOST_TRIED = 20


class Jumps(NamedTuple):
    """For K = 1, 2, ..."""

    distortion: np.ndarray  # the share of a neuron's variance that its cluster's centre leaves
    jump: np.ndarray  # the rise in the transformed distortion, as a share of the largest

    @property
    def clusters(self) -> int:
        return int(self.jump.argmax()) + 1


def jump_statistic(correlation: np.ndarray, signed: bool = False) -> Jumps:
    """Distortions of K-means on the standardised neurons, raised to minus their effective dimension.

    The points are few and their dimension is high, so two things keep the largest K from always winning: a centre
    earns nothing for the one neuron's worth of variance that it would carry by chance, and the power is the
    participation ratio of the correlation matrix, not half the number of trials.

    Args:
        signed: False lets a neuron join a cluster upside down, as a negative loading does.
    """
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.linalg import qr

    neurons = len(correlation)
    likeness = correlation if signed else np.abs(correlation)
    tree = linkage(np.sqrt(np.maximum(1 - likeness[np.triu_indices(neurons, 1)], 0)), "ward")
    counts = np.arange(1, min(MOST_TRIED, neurons // 2) + 1)
    leading, explained = np.linalg.eigh(correlation)[1][:, ::-1], np.zeros(len(counts))
    for k in counts:  # from Ward's tree, and from the k neurons that best span the leading components
        seeds = qr(leading[:, :k].T, mode="r", pivoting=True)[1][:k]
        starts = fcluster(tree, k, "maxclust") - 1, np.unique(likeness[seeds].argmax(axis=0), return_inverse=True)[1]
        explained[k - 1] = max(_explained(correlation, labels, signed) for labels in starts)
    distortion = 1 - (explained - counts) / neurons
    dimension = neurons**2 / np.sum(correlation**2)
    jump = np.diff((distortion / distortion.min()) ** -dimension, prepend=0)
    return Jumps(distortion, jump / jump.max())


def _explained(correlation: np.ndarray, labels: np.ndarray, signed: bool) -> float:
    """The variance that the centres carry after Lloyd's iterations from these labels."""
    everyone = np.arange(len(labels))
    first = np.unique(labels, return_index=True)[1]
    signs = np.ones(len(labels)) if signed else np.where(correlation[everyone, first[labels]] < 0, -1.0, 1.0)
    for _ in range(10):
        members = (labels == np.unique(labels)[:, None]) * signs
        members /= np.abs(members).sum(axis=1, keepdims=True)
        overlap = members @ correlation
        gain = 2 * (overlap if signed else np.abs(overlap)) - (overlap * members).sum(axis=1, keepdims=True)
        labels = gain.argmax(axis=0)
        signs = signs if signed else np.where(overlap[labels, everyone] < 0, -1.0, 1.0)
    return float(gain.max(axis=0).sum())
