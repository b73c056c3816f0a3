"""The test for an edge: is a direction a distinct group's, or a stretch of a gradient?

Along a gradient, neurons that are alike in all else load alike, and loadings fade by degrees. At a group's edge they
drop to nothing. Five measures of this are weighed by a logistic regression that `benchmarks/edges.py` fits to
simulated recordings.
"""

import numpy as np
from scipy.linalg import null_space

from cofire.core.background.dimensions import Dimensions
from cofire.core.background.spreads import followers, is_broad, log_group, log_smooth

WEIGHTS = np.array(
    [-1.7, 0.41, 0.99, -3.29, -5.18, -1.04]
)  # the intercept, then one for each column of `edge_measures`
NEIGHBOURS = 3
NOISE = 2.0  # a z-score
MOST_CONTRAST = 8.0  # nats per member. Beyond it the costly third measure is left at 0
MOST_VOID = 30.0


def edge_evidence(found: Dimensions, directions: np.ndarray, protected: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """Per direction, the log odds of an edge. All but the `protected` directions count as background."""
    return WEIGHTS[0] + edge_measures(found, directions, protected, reach) @ WEIGHTS[1:]


def verdicts(found: Dimensions, directions: np.ndarray, protected: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """`edge_evidence`, but no more for a broad cluster than the evidence that it is no slice of a smooth spread."""
    scores = found.z_scores(directions)
    broad = is_broad(followers(scores).sum(axis=0), len(scores))
    sparse = log_group(scores, reach) - log_smooth(found, protected[:, :0], scores, reach)
    return np.minimum(edge_evidence(found, directions, protected, reach), np.where(broad, sparse, np.inf))


def edge_measures(found: Dimensions, directions: np.ndarray, protected: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """Direction x 5.

    1. Contrast: per member, the nats by which members and outsiders beat a smooth spread of loadings.
    2. Void: about how many neurons a gradient would have put in the widest gap between the loadings.
    3. How well the neurons most alike in all other dimensions predict a neuron's loading, as a correlation.
    4. The same in the background alone. Where every neuron has a group, the other groups predict by elimination.
    5. The logarithm of the share of the neurons that load on it. A stretch is seldom narrow.
    """
    scores, rate = found.z_scores(directions), np.sqrt(reach**2 + 0.01)[:, None]
    place = (found.vectors * np.sqrt(found.values - 1) / rate).astype(np.float32)
    axes = found.factor_mixtures(directions)
    background = place @ null_space(found.factor_mixtures(protected).T).astype(np.float32)
    near_in_background, distances = _nearest(_distances(background)), _distances(place)
    contrast = log_group(scores, reach) - log_smooth(found, protected[:, :0], scores, reach, pay=False)
    members, measures = followers(scores).sum(axis=0), np.zeros((directions.shape[1], 5))
    measures[:, 0], measures[:, 1] = np.minimum(contrast / members, MOST_CONTRAST), _void(scores)
    measures[:, 4] = np.log(members / len(scores))
    for row, sizes, axis in zip(measures, (scores / rate).T, axes.T, strict=True):
        if len(axis) > 1 and row[0] < MOST_CONTRAST:
            along = place @ axis.astype(np.float32)
            row[2] = _correlation(sizes, sizes[_nearest(distances - (along[:, None] - along) ** 2)].mean(axis=0))
        if background.shape[1]:
            row[3] = _correlation(sizes, sizes[near_in_background].mean(axis=0))
    return measures


def _void(scores: np.ndarray) -> np.ndarray:
    """The widest empty stretch of the loadings' logarithms above the noise, times the neurons that lie above it."""
    logs = np.log(np.maximum(-np.sort(-np.abs(scores), axis=0), NOISE))
    return np.minimum((np.arange(1, len(logs))[:, None] * (logs[:-1] - logs[1:])).max(axis=0), MOST_VOID)


def _distances(places: np.ndarray) -> np.ndarray:
    """Squared, and infinite from a neuron to itself."""
    squares = (places**2).sum(axis=1)
    distances = squares[:, None] + squares - 2 * places @ places.T
    np.fill_diagonal(distances, np.inf)
    return distances


def _nearest(distances: np.ndarray) -> np.ndarray:
    """Neighbour x neuron. The distances are overwritten."""
    nearest = np.zeros((NEIGHBOURS, len(distances)), int)
    for row in nearest:
        row[:] = distances.argmin(axis=1)
        distances[np.arange(len(row)), row] = np.inf
    return nearest


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    first, second = first - first.mean(), second - second.mean()
    return float(first @ second / np.sqrt((first @ first) * (second @ second) + 1e-300))
