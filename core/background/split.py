"""How all the trials' shared variability divides, once the clusters are known: background, groups and stretches."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from cofire.core.background import Background, background_beside, dimensions_to_search, member_weights
from cofire.core.background.dimensions import Dimensions, shared_dimensions, true_sizes, with_clusters
from cofire.core.background.edges import verdicts
from cofire.core.background.search import MOSTLY, independent, nearest_sparse, sparse_directions
from cofire.core.posterior.covariance import with_background
from cofire.core.posterior.description import Description

CLEAR = 3.5  # the z-score from which an outsider's loading on a cluster counts as shared variance


class Parts(NamedTuple):
    """Over the neurons that were analysed."""

    background: Background
    background_loading: np.ndarray
    cluster_loading: np.ndarray
    edge: np.ndarray
    variance: np.ndarray
    correlation: np.ndarray


def split_variability(data: np.ndarray, reach: np.ndarray, most: int, cluster: np.ndarray, fitted: np.ndarray) -> Parts:
    """Args:
    data: neuron x column, float32, at unit mean square.
    most: the dimensions that the background may have.
    fitted: the correlation that the model found in what the background leaves.
    """
    sample, fitted = data @ data.T / data.shape[1], np.nan_to_num(fitted).astype(float)
    np.fill_diagonal(fitted, 1)
    members, weights = cluster[:, None] == np.arange(1, cluster.max(initial=0) + 1), member_weights(fitted, cluster)
    found = with_clusters(dimensions_to_search(sample, data.shape[1], reach), sample, weights)
    directions = nearest_sparse(found, found.vectors.T @ weights)
    protected = _protected(found, reach, members, directions)
    background = background_beside(found, protected, data, reach, most)
    smooth = background.true_loadings

    scores, edge = np.zeros(members.shape), np.zeros(members.shape[1])
    if directions.size:
        scores = found.z_scores(directions)
        edge = verdicts(found, directions, protected, reach)
    loading = _loadings(scores * np.sqrt(found.noise)[:, None], weights, fitted, np.sqrt(1 - (smooth**2).sum(axis=1)))

    shared = np.where(members | (np.abs(scores) > CLEAR), loading**2, 0)
    variance = np.c_[shared @ (edge > 0), shared @ (edge <= 0), (smooth**2).sum(axis=1)]
    variance /= np.maximum(variance.sum(axis=1, keepdims=True), 1)
    correlation = with_background(fitted, smooth)
    correlation = _with_kinship(correlation, sample, data.shape[1], weights)
    if most > background.turn.shape[1]:
        correlation = _with_the_rest(correlation, sample, data.shape[1])
    return Parts(background, smooth, loading, edge, np.c_[variance, 1 - variance.sum(axis=1)], correlation)


def _protected(found: Dimensions, reach: np.ndarray, members: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """The clusters' own directions, and any further ones that lie on one cluster's members."""
    further = sparse_directions(found, reach, members[:, :0]) if members.size else directions
    on_one = (members.T @ (found.vectors @ further) ** 2 > MOSTLY).any(axis=0)
    return independent(np.c_[directions, further[:, on_one]])


def _loadings(shape: np.ndarray, weights: np.ndarray, fitted: np.ndarray, left: np.ndarray) -> np.ndarray:
    """Each column of `shape`, scaled to give its members the correlation that was fitted, and most of them positive.

    Args:
        left: per neuron, the spread of what the background leaves.
    """
    weighted = weights * shape / left[:, None]
    among = (weights * (fitted @ weights)).sum(axis=0) - (weights**2).sum(axis=0)
    size = np.sqrt(np.maximum(among, 0) / np.maximum(weighted.sum(axis=0) ** 2 - (weighted**2).sum(axis=0), 1e-9))
    sign = np.where((np.sign(shape) * (weights != 0)).sum(axis=0) < 0, -1, 1)
    return np.clip(shape * size * sign, -left[:, None], left[:, None])


def _with_kinship(correlation: np.ndarray, sample: np.ndarray, columns: int, weights: np.ndarray) -> np.ndarray:
    """Give two clusters' summed activity the correlation that the sample has, where that clearly differs."""
    pulls = correlation @ weights
    fitted = weights.T @ pulls
    excess = weights.T @ sample @ weights - fitted
    clear = np.abs(excess) > CLEAR * np.sqrt(np.outer(np.diag(fitted), np.diag(fitted)) / columns)
    np.fill_diagonal(clear, False)
    if not clear.any():
        return correlation
    values, vectors = np.linalg.eigh(fitted + excess * clear)
    slopes = pulls @ np.linalg.inv(fitted)
    return _unit_diagonal(correlation + slopes @ ((vectors * np.maximum(values, 0.1)) @ vectors.T - fitted) @ slopes.T)


def _unit_diagonal(covariance: np.ndarray) -> np.ndarray:
    return covariance / np.sqrt(np.outer(np.diag(covariance), np.diag(covariance)))


def _with_the_rest(correlation: np.ndarray, sample: np.ndarray, columns: int) -> np.ndarray:
    """Add what the sample still clearly shares, as where clusters overlap."""
    root = np.linalg.cholesky(correlation + 1e-4 * np.eye(len(sample))).astype(np.float32)
    white = solve_triangular(root, solve_triangular(root, sample, lower=True).T, lower=True)
    rest = shared_dimensions(white, columns)
    loading = root @ (
        np.sqrt(rest.noise)[:, None] * rest.vectors * np.sqrt(true_sizes(rest.values, len(sample) / columns))
    )
    return _unit_diagonal(correlation + loading @ loading.T)


def description(parts: Parts, strengths: np.ndarray, analysed: np.ndarray, neurons: int) -> Description:
    """Args:
    strengths: draw x cluster x condition x bin.
    analysed: the positions of the neurons that `parts` is about.
    """

    def padded(values: np.ndarray) -> np.ndarray:
        whole = np.full((neurons, values.shape[1]), np.nan, np.float32)
        whole[analysed] = values
        return whole

    low, middle, high = np.quantile(strengths, [0.025, 0.5, 0.975], axis=0).astype(np.float32)
    return Description(
        parts.edge > 0,
        parts.edge,
        padded(parts.cluster_loading),
        padded(parts.background_loading),
        padded(parts.variance),
        middle,
        np.stack([low, high], axis=-1),
        padded(padded(parts.correlation).T),
    )
