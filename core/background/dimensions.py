"""Factor analysis that learns its number of dimensions: those whose eigenvalues pass the largest that chance gives."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import null_space

MARGIN = 2.0  # Tracy-Widom units above the Marchenko-Pastur edge; chance passes it about once in a hundred
LEAST_NOISE = 0.05  # or two copies of one neuron would have none
ROUNDS, SPARE = 10, 8  # of subspace iteration, and the directions followed besides those that have passed
DAMPED = 0.7  # of the chance eigenvalue. With all of it, those just above would hardly outgrow the rest
NEURONS_PER_DOUBTFUL = 25  # among fewer, a further dimension lets any direction look sparse
LEAST_SEEN = 1.3  # the size of a dimension at the margin, over the least that an eigenvector can show
LEAST_OUTSIDE = 0.04  # the share of a cluster's weights that must lie outside the dimensions for it to need its own
LEAST_SIZE = 3.0  # of what the cluster shares there, in standard errors of one correlation


class Dimensions(NamedTuple):
    """The leading eigenvectors of the correlation matrix, with each neuron in units of its own noise."""

    vectors: np.ndarray  # neuron x dimension, orthonormal
    values: np.ndarray  # per dimension
    errors: np.ndarray  # per dimension: the standard error of an entry of its vector
    noise: np.ndarray  # per neuron: the variance that it does not share
    columns: int  # of the data

    @property
    def chance(self) -> float:
        return chance_eigenvalue(len(self.noise), self.columns)

    def z_scores(self, directions: np.ndarray) -> np.ndarray:
        """Neuron x direction: the loadings along dimension x direction unit vectors, over their standard error."""
        return self.vectors @ directions / np.sqrt(self.errors**2 @ directions**2)

    def factor_mixtures(self, directions: np.ndarray) -> np.ndarray:
        """The unit mixtures of the dimensions' factors whose loadings lie along these directions."""
        mixtures = directions / np.sqrt(self.values - 1)[:, None]
        return mixtures / np.sqrt((mixtures**2).sum(axis=0))

    def beside(self, directions: np.ndarray) -> np.ndarray:
        """Dimension x factor: the mixtures above chance that are uncorrelated with these directions', largest first."""
        free = null_space(self.factor_mixtures(directions).T) if directions.size else np.eye(len(self.values))
        turn = free @ np.linalg.eigh((free.T * self.values) @ free)[1][:, ::-1]
        # By the harmonic mean, or a faint dimension would pass on what it borrows from a strong one.
        return turn[:, 1 / (1 / self.values @ turn**2) > self.chance]


def true_sizes(values: np.ndarray, ratio: float) -> np.ndarray:
    """The shared variances behind eigenvalues that chance inflates, with so many neurons per column (Paul 2007)."""
    half = (values - 1 - ratio) / 2
    return half + np.sqrt(np.maximum(half**2 - ratio, 0))


def chance_eigenvalue(neurons: int, columns: int) -> float:
    """What the largest eigenvalue of independent neurons seldom passes (Johnstone 2001)."""
    root = 1 + np.sqrt(neurons / columns)
    return float(root**2 + MARGIN * root * (columns**-0.5 + neurons**-0.5) ** (1 / 3) / np.sqrt(columns))


def shared_dimensions(correlation: np.ndarray, columns: int, doubtful: int = 0) -> Dimensions:
    """Alternate the eigenvectors for the noise with the noise that they leave.

    Args:
        doubtful: how many of the next dimensions to add, although chance could have made them.
    """
    neurons, rng = len(correlation), np.random.default_rng(0)
    chance, noise = chance_eigenvalue(neurons, columns), np.ones(neurons)
    basis, count = np.zeros((neurons, 0)), SPARE // 2
    for _ in range(ROUNDS):
        width = min(2 * count + SPARE, neurons) if basis.shape[1] < count + SPARE else basis.shape[1]
        basis = np.c_[basis, rng.standard_normal((neurons, width - basis.shape[1]))]
        values, basis = _refine(correlation, 1 / np.sqrt(noise)[:, None], basis, DAMPED * chance)
        count = min(int(np.sum(values > chance)), neurons // 2)
        used = noise
        noise = np.maximum(np.diag(correlation) - noise * (basis[:, :count] ** 2 @ (values[:count] - 1)), LEAST_NOISE)
    count = min(
        count + min(doubtful, neurons // NEURONS_PER_DOUBTFUL) * (count > 0), int(np.sum(values > 1)), neurons - 1
    )
    sizes = np.maximum(true_sizes(values[:count], neurons / columns), LEAST_SEEN * np.sqrt(neurons / columns))
    errors = np.sqrt((1 + sizes) / (sizes * (sizes + neurons / columns)) / columns)
    return Dimensions(basis[:, :count], values[:count], errors, used, columns)


def with_clusters(found: Dimensions, correlation: np.ndarray, weights: np.ndarray) -> Dimensions:
    """Add a dimension for each cluster that is too weak to lie wholly in those found: everyone's loading on it.

    Args:
        weights: neuron x cluster, unit vectors over the members.
    """
    vectors, values, errors, root = found.vectors, found.values, found.errors, np.sqrt(found.noise)

    def times(vector: np.ndarray) -> np.ndarray:
        return correlation @ (vector / root).astype(correlation.dtype) / root

    for weight in weights.T:
        outside = weight - vectors @ (vectors.T @ weight)
        if outside @ outside < LEAST_OUTSIDE or len(values) + 1 >= len(vectors):
            continue
        outside /= np.linalg.norm(outside)
        loading = times(outside) - outside
        loading -= vectors @ (vectors.T @ loading)
        size = np.linalg.norm(loading)
        value = loading @ times(loading) / size**2 if size else 0.0
        if min(loading @ outside, value - 1) > LEAST_SIZE / np.sqrt(found.columns):
            vectors, values = np.c_[vectors, loading / size], np.r_[values, value]
            errors = np.r_[errors, np.sqrt((1 + loading @ outside) / found.columns) / size]
    return found._replace(vectors=vectors, values=values, errors=errors)


def _refine(matrix: np.ndarray, scale: np.ndarray, basis: np.ndarray, top: float) -> tuple[np.ndarray, np.ndarray]:
    """One step of subspace iteration, by the Chebyshev polynomial of degree 2 that is small from 0 to `top`."""

    def times(vectors: np.ndarray) -> np.ndarray:
        return scale * (matrix @ (scale * vectors).astype(matrix.dtype))

    once = times(basis) / top
    basis = np.linalg.qr(8 * (times(once) / top - once) + basis)[0]
    values, turn = np.linalg.eigh(basis.T @ times(basis))
    return values[::-1], basis @ turn[:, ::-1]
