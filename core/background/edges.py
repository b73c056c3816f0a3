"""The test for an edge: is a direction a distinct group's, or a stretch of a gradient?

Along a gradient, neurons that are alike in all else load alike, and loadings fade by degrees. At a group's edge they
drop to nothing. Five measures of this are weighed by a logistic regression that `benchmarks/edges.py` fits to
simulated recordings.
"""

import numpy as np

from cofire.core.background.dimensions import Dimensions
from cofire.core.background.spreads import followers, is_broad, log_group, log_smooth

# The intercept, then one for each column of `edge_measures`.
WEIGHTS = np.array([-5.23, -0.05, 0.39, -5.31, -6.29, -3.09])
REPORTED = np.log(2)  # in favour of a cluster that is reported: most stretches have gone to the background before
NEIGHBOURS = 3
FEW_NEURONS = (12, 40)  # between which the neighbours come to count: among very few, any cluster is easy to predict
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
    sparse = log_group(scores, reach) - sum(log_smooth(found, protected[:, :0], directions, reach))
    return np.minimum(edge_evidence(found, directions, protected, reach) + REPORTED, np.where(broad, sparse, np.inf))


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
    near_in_background = _nearest(place @ found.beside(protected).astype(np.float32))
    contrast = log_group(scores, reach) - log_smooth(found, protected[:, :0], directions, reach)[0]
    members, measures = followers(scores).sum(axis=0), np.zeros((directions.shape[1], 5))
    measures[:, 0], measures[:, 1] = np.minimum(contrast / members, MOST_CONTRAST), _void(scores)
    measures[:, 4] = np.log(members / len(scores))
    for row, sizes, direction in zip(measures, (scores / rate).T, directions.T, strict=True):
        if row[0] < MOST_CONTRAST:
            row[2] = _predicted(sizes, _nearest(place @ found.beside(direction[:, None]).astype(np.float32)))
        row[3] = _predicted(sizes, near_in_background)
    measures[:, 2:4] *= np.interp(len(scores), FEW_NEURONS, (0, 1))
    return measures


def _void(scores: np.ndarray) -> np.ndarray:
    """The widest empty stretch of the loadings' logarithms above the noise, times the neurons that lie above it."""
    logs = np.log(np.maximum(-np.sort(-np.abs(scores), axis=0), NOISE))
    return np.minimum((np.arange(1, len(logs))[:, None] * (logs[:-1] - logs[1:])).max(axis=0), MOST_VOID)


def _nearest(places: np.ndarray) -> np.ndarray:
    """Neighbour x neuron. Without a dimension to be near in, there are no neighbours."""
    nearest, everyone = np.zeros((NEIGHBOURS if places.size else 0, len(places)), int), np.arange(len(places))
    distances = (places**2).sum(axis=1) - 2 * places @ places.T  # squared, less what a whole row has in common
    distances[everyone, everyone] = np.inf
    for row in nearest:
        row[:] = distances.argmin(axis=1)
        distances[everyone, row] = np.inf
    return nearest


def _predicted(sizes: np.ndarray, nearest: np.ndarray) -> float:
    """The correlation of the neurons' loadings with their neighbours'."""
    own, theirs = sizes - sizes.mean(), sizes[nearest].sum(axis=0)
    theirs -= theirs.mean()
    return float(own @ theirs / np.sqrt((own @ own) * (theirs @ theirs) + 1e-300))
