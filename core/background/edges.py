"""The test for an edge: is a direction a distinct group's, or a stretch of a gradient?

Along a gradient, neurons that are alike in all else load alike, and loadings fade by degrees. At a group's edge they
drop to nothing. Five measures of this are weighed by a logistic regression that `benchmarks/edges.py` fits to
simulated recordings.
"""

import numpy as np
from scipy.linalg import null_space

from cofire.core.background.dimensions import Dimensions
from cofire.core.background.spreads import CLEAR, followers, is_broad, log_group, log_smooth, normal

WEIGHTS = np.array(
    [-1.7, 0.41, 0.99, -3.29, -5.18, -1.04]
)  # the intercept, then one for each column of `edge_measures`
NEIGHBOURS = 3
MOST_CONTRAST = 8.0  # nats per member. Beyond it the two costly measures are left at 0
_SIZES = np.geomspace(0.05, 2, 20)  # of a loading, over the typical member's
_SHARES = np.geomspace(0.002, 0.95, 12)  # of the neurons that load at all


def _columns(weights: list[np.ndarray]) -> np.ndarray:
    return np.transpose([column / column.sum() for column in weights])


# Size x variant: loadings that gather around a typical size, and loadings that come in all sizes up to a largest.
_GATHERED = _columns([normal(np.log(_SIZES / mid), sd**2) * sd + 0.002 for mid in (0.6, 0.8, 1) for sd in (0.2, 0.35)])
_GRADED = _columns([(most > _SIZES) * _SIZES**0.3 + 1e-4 for most in (1.1, 1.4, 1.8)])


def edge_evidence(found: Dimensions, directions: np.ndarray, protected: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """Per direction, the log odds of an edge. All but the `protected` directions count as background."""
    return WEIGHTS[0] + edge_measures(found, directions, protected, reach) @ WEIGHTS[1:]


def verdicts(found: Dimensions, directions: np.ndarray, protected: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """`edge_evidence`, but no more for a broad cluster than the evidence that it is no slice of a smooth spread."""
    scores = found.z_scores(directions)
    broad = is_broad(followers(scores).sum(axis=0), len(scores))
    sparse = log_group(scores) - log_smooth(found, protected[:, :0], scores, reach)
    return np.minimum(edge_evidence(found, directions, protected, reach), np.where(broad, sparse, np.inf))


def edge_measures(found: Dimensions, directions: np.ndarray, protected: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """Direction x 5.

    1. Contrast: per member, the nats by which members and outsiders beat a smooth spread of loadings.
    2. Gap: the evidence that loadings gather away from zero instead of fading to it, on an arcsinh scale.
    3. How well the neurons most alike in all other dimensions predict a neuron's loading, as a correlation.
    4. The same in the background alone. Where every neuron has a group, the other groups predict by elimination.
    5. The logarithm of the share of the neurons that load on it. A stretch is seldom narrow.
    """
    scores, rate = found.z_scores(directions), np.sqrt(reach**2 + 0.01)[:, None]
    place = (found.vectors * np.sqrt(found.values - 1) / rate).astype(np.float32)
    axes = found.factor_mixtures(directions)
    background = place @ null_space(found.factor_mixtures(protected).T).astype(np.float32)
    near_in_background, distances = _nearest(_distances(background)), _distances(place)
    contrast = log_group(scores) - log_smooth(found, protected[:, :0], scores, reach, pay=False)
    members, measures = followers(scores).sum(axis=0), np.zeros((directions.shape[1], 5))
    measures[:, 0], measures[:, 4] = np.minimum(contrast / members, MOST_CONTRAST), np.log(members / len(scores))
    for row, z, axis in zip(measures, scores.T, axes.T, strict=True):
        sizes = z / rate[:, 0]
        if background.shape[1]:
            row[3] = _correlation(sizes, sizes[near_in_background].mean(axis=0))
        if row[0] < MOST_CONTRAST:
            along, row[1] = place @ axis.astype(np.float32), np.arcsinh(_gap(z, rate[:, 0]) / 2)
            near = _nearest(distances - (along[:, None] - along) ** 2)
            row[2] = _correlation(sizes, sizes[near].mean(axis=0)) if len(axis) > 1 else 0.0
    return measures


def _typical(sizes: np.ndarray, z: np.ndarray) -> float:
    """About the size of a member's loading: the root mean square of the clear ones, each weighed by its square."""
    squares = sizes[np.abs(z) >= min(CLEAR, 0.7 * np.abs(z).max())] ** 2
    return float(np.sqrt(squares @ squares / squares.sum()))


def _gap(z: np.ndarray, rate: np.ndarray) -> float:
    """The log Bayes factor of gathered against graded loadings, whose size may or may not follow the rate."""
    scales = rate ** np.array([[0], [0.5], [1]])
    centres = (np.array([[_typical(z / scale, z)] for scale in scales]) * scales)[..., None] * _SIZES
    variance, z = 1 + (0.08 * centres) ** 2, z[:, None]
    loaded = (normal(z - centres, variance) + normal(z + centres, variance)) / 2 / (normal(z, 1.0))

    def evidence(variants: np.ndarray) -> float:
        logs = np.log(1 - _SHARES + _SHARES * (loaded @ variants)[..., None]).sum(axis=1)
        return float(np.logaddexp.reduce(logs, axis=None) - np.log(logs.size))

    return evidence(_GATHERED) - evidence(_GRADED)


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
