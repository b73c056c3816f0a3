"""The smooth, dense shared variability above which clusters are sought. Every model takes it out in this one way."""

from typing import NamedTuple

import numpy as np

from cofire.core.background.dimensions import (
    Dimensions,
    shared_dimensions,
    true_sizes,
    with_clusters,
)
from cofire.core.background.edges import edge_evidence
from cofire.core.background.search import independent, nearest_sparse, sparse_directions
from cofire.core.background.spreads import followers
from cofire.core.models.factor.chains import quick_clusters

# The log odds of an edge below which a direction is left to the background, among few dimensions and among many.
# The more there are to turn, the more directions look like a group's by chance.
LEAST_EDGE, FEW_AND_MANY = (-1.5, 0.5), (8, 18)
CLEAR_GAIN = 3.0  # standard errors
# Dimensions that the search gets beyond those above chance. Where groups cover most neurons, only a faint dimension
# parts them from a gain.
DOUBTFUL = 2
WEAK = 4.0  # times the least size that can be seen. A weaker dimension may be part of a group, with the rest unseen
TOUCHED = 0.1  # the share of a cluster's weights in the dimensions, from which the background could take it


class Remainder(NamedTuple):
    """x = loadings factors + scale data."""

    data: np.ndarray  # neuron x column, float32, at unit mean square
    scale: np.ndarray  # per neuron
    loadings: np.ndarray  # neuron x factor
    factors: np.ndarray  # factor x column


class Background(NamedTuple):
    found: Dimensions
    turn: np.ndarray  # dimension x factor: the background's factors, as orthonormal mixtures of all the shared ones

    @property
    def loadings(self) -> np.ndarray:
        """Neuron x factor, the largest first."""
        return np.sqrt(self.found.noise)[:, None] * self.found.vectors * np.sqrt(self.found.values - 1) @ self.turn

    @property
    def true_loadings(self) -> np.ndarray:
        """The same without what chance adds to each factor's size, and signed to be positive on the whole."""
        values = self.found.values @ self.turn**2
        sizes = np.where(
            values > self.found.chance, true_sizes(values, len(self.loadings) / self.found.columns), values - 1
        )
        loadings = self.loadings * np.sqrt(sizes / (values - 1))
        return loadings * np.where(loadings.sum(axis=0) < 0, -1, 1)

    def remove(self, data: np.ndarray, rng: np.random.Generator) -> Remainder:
        """Take out one posterior draw of the factors. Their mean would leave the neurons negatively correlated."""
        vectors, values, _, noise, _ = self.found
        weights = (vectors * np.sqrt(values - 1) / values / np.sqrt(noise)[:, None]) @ self.turn
        spread = np.linalg.cholesky((self.turn.T / values) @ self.turn).astype(np.float32)
        factors = weights.T.astype(np.float32) @ data
        factors += spread @ rng.standard_normal(factors.shape, np.float32)
        left = data - self.loadings.astype(np.float32) @ factors
        scale = np.sqrt(np.einsum("nc,nc->n", left, left) / max(left.shape[1], 1) + 1e-30)
        return Remainder(left / scale[:, None], scale, self.loadings, factors)


def learn_background(data: np.ndarray, reach: np.ndarray, most: int, rng: np.random.Generator) -> Background:
    """What is shared and belongs to no group, in at most so many dimensions.

    Args:
        data: neuron x column, float32, at unit mean square.
        reach: per neuron, how large a gain of the whole population would look in it.
    """
    neurons, columns = data.shape
    if not most:
        return Background(
            Dimensions(np.zeros((neurons, 0)), np.zeros(0), np.zeros(0), np.ones(neurons), columns), np.zeros((0, 0))
        )
    found, groups = candidate_groups(data, reach, rng)
    return background_beside(found, with_edges(found, groups, reach), data, reach, most)


def background_beside(
    found: Dimensions, groups: np.ndarray, data: np.ndarray, reach: np.ndarray, most: int
) -> Background:
    """Without any other dimension it may be a plain gain, which shows long before its eigenvalue passes chance."""
    turn = found.beside(groups)
    gain = reach - found.vectors @ groups @ np.linalg.lstsq(found.vectors @ groups, reach)[0]
    if turn.size or gain @ gain < 0.5 * reach @ reach:
        return Background(found, turn[:, :most])
    gain /= np.linalg.norm(gain)
    value = np.mean(((gain / np.sqrt(found.noise)).astype(np.float32) @ data) ** 2)
    if not most or value < 1 + CLEAR_GAIN * np.sqrt(2 / found.columns):
        return Background(found, turn)
    return Background(found._replace(vectors=gain[:, None], values=np.array([value]), errors=np.zeros(1)), np.eye(1))


def with_edges(found: Dimensions, directions: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """A gradient's stretches are sparse too. Each that goes back makes the background predict the others better."""
    least = np.interp(np.sum(found.values > found.chance), FEW_AND_MANY, LEAST_EDGE)
    kept = np.ones(directions.shape[1], bool)
    while kept.any():
        edge = edge_evidence(found, directions[:, kept], directions[:, kept], reach)
        if edge.min() >= least:
            break
        kept[kept] = edge > max(edge.min(), least - 1.5)
    # Beside stretches that were still kept a true group can look like one, so each gets a second hearing.
    for place in np.flatnonzero(~kept):
        one = directions[:, [place]]
        kept[place] = edge_evidence(found, one, np.c_[directions[:, kept], one], reach)[0] >= least
    return directions[:, kept]


def candidate_groups(data: np.ndarray, reach: np.ndarray, rng: np.random.Generator) -> tuple[Dimensions, np.ndarray]:
    """The shared dimensions, with room for weak clusters, and the sparse directions among them."""
    correlation = data @ data.T / data.shape[1]
    found = dimensions_to_search(correlation, data.shape[1], reach)
    weights = _weak_clusters(found, correlation, rng)
    wider = with_clusters(found, correlation, weights)
    groups = sparse_directions(wider, reach, weights)
    if not groups.size:
        return found, np.zeros((len(found.values), 0))
    # Only the groups get further dimensions: their own, or one too weak to be found that blurs them.
    cores = wider.vectors @ groups * followers(wider.z_scores(groups))
    found = with_clusters(found, correlation, cores / np.linalg.norm(cores, axis=0))
    return found, independent(nearest_sparse(found, found.vectors.T @ cores))


def dimensions_to_search(correlation: np.ndarray, columns: int, reach: np.ndarray) -> Dimensions:
    """Those above chance and, if there are any, the faint ones that may part a group from a gain."""
    found = shared_dimensions(correlation, columns, DOUBTFUL)
    return with_clusters(found, correlation, reach[:, None] / np.linalg.norm(reach)) if len(found.values) else found


def _weak_clusters(found: Dimensions, correlation: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The `member_weights` of the clusters that reach into the weak dimensions. A sampler sees them sooner."""
    ratio = len(correlation) / found.columns
    strong = true_sizes(found.values, ratio) > WEAK * np.sqrt(ratio)
    if strong.all():
        return np.zeros((len(correlation), 0))
    loadings = (np.sqrt(found.noise)[:, None] * found.vectors * np.sqrt(found.values - 1))[:, strong].astype(np.float32)
    left = correlation - loadings @ loadings.T
    scale = np.sqrt(np.maximum(np.diag(left), 1e-3))
    left /= np.outer(scale, scale)
    weights = member_weights(left, quick_clusters(left, found.columns, rng))
    return weights[:, ((found.vectors.T @ weights) ** 2).sum(axis=0) > TOUCHED]


def member_weights(correlation: np.ndarray, cluster: np.ndarray) -> np.ndarray:
    """Neuron x cluster: the leading eigenvector of each cluster's correlation."""
    weights = np.zeros((len(cluster), cluster.max(initial=0)))
    for number, column in enumerate(weights.T, start=1):
        inside = cluster == number
        column[inside] = np.linalg.eigh(correlation[np.ix_(inside, inside)])[1][:, -1]
    return weights
