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
    """Distortions of K-means on the standardised neurons, raised to minus half their effective dimension.

    The points are few and their dimension is high, so two things keep the largest K from always winning: the
    distortion is per degree of freedom, and the dimension is the participation ratio of the correlation matrix.

    Args:
        signed: False lets a neuron join a cluster upside down, as a negative loading does.
    """
    from scipy.cluster.hierarchy import fcluster, linkage

    neurons = len(correlation)
    likeness = correlation if signed else np.abs(correlation)
    tree = linkage(np.sqrt(np.maximum(1 - likeness[np.triu_indices(neurons, 1)], 0)), "ward")
    counts = np.arange(1, min(MOST_TRIED, neurons // 2) + 1)
    explained = np.array([_explained(correlation, fcluster(tree, k, "maxclust") - 1, signed) for k in counts])
    distortion = np.maximum((neurons - explained) / (neurons - counts), 1e-9)
    dimension = neurons**2 / np.sum(correlation**2)
    jump = np.diff((distortion / distortion.min()) ** (-dimension / 2), prepend=0)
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
