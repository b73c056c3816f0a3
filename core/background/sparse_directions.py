"""The directions of shared variability that belong to groups: those on which most neurons do not load at all.

Any turn of the shared dimensions fits equally well, so only the loadings tell a group from the background. A direction
is a group's if "some neurons load clearly and the others not at all" explains them better than a smooth spread does.
"""

import numpy as np
from scipy.linalg import qr

from cofire.core.background.dimensions import Dimensions
from cofire.core.background.edges import edge_evidence
from cofire.core.background.spreads import kurtosis, log_group, log_smooth

STARTS = 24  # from the neurons that share most, and as many from all the others
STEPS = 20
# The log odds of an edge below which a direction is left to the background. Above it the clusters get their own verdict.
LEAST_EDGE = -1.0


def group_directions(found: Dimensions, reach: np.ndarray, hints: np.ndarray) -> np.ndarray:
    """Dimension x group: unit vectors, which need not be orthogonal, since groups may overlap or be correlated.

    Args:
        hints: dimension x hint, further directions to start from.
    """
    groups = sparse_directions(found, reach, hints)
    # A gradient's stretches are sparse too. Each one that goes back makes the background predict the others better.
    while groups.shape[1] and (edge := edge_evidence(found, groups, groups, reach)).min() < LEAST_EDGE:
        groups = groups[:, edge >= LEAST_EDGE]
    return groups


def sparse_directions(found: Dimensions, reach: np.ndarray, hints: np.ndarray) -> np.ndarray:
    count = len(found.values)
    accepted = np.zeros((count, 0))
    while (before := accepted.shape[1]) < count:
        starts = _starts(found.vectors @ _without(accepted))
        candidates = _distinct(sharpen(found, starts if before else np.c_[hints, starts]))
        scores = found.z_scores(candidates)
        as_group = log_group(scores)
        hopeful = np.flatnonzero(as_group > log_smooth(found, accepted, scores, reach))
        for place in hopeful[np.argsort(-kurtosis(scores[:, hopeful]))]:
            if as_group[place] > log_smooth(found, accepted, scores[:, [place]], reach)[0]:
                accepted = np.c_[accepted, candidates[:, place]]
        if accepted.shape[1] == before:
            break
    return accepted


def sharpen(found: Dimensions, directions: np.ndarray) -> np.ndarray:
    """Turn each direction to the sparse one nearest to it, by dropping its small loadings again and again."""
    vectors, variances = found.vectors.astype(np.float32), (found.errors**2).astype(np.float32)
    directions = directions.astype(np.float32)
    for step in range(STEPS):
        loadings = vectors @ _unit(directions)
        squares = loadings * loadings
        fourths = squares * squares
        # The cut starts high, which parts groups that the start mixes, and ends below a group's weakest members.
        cut = np.maximum(
            (0.6 if step < STEPS // 3 else 0.25) ** 2 * fourths.sum(axis=0), 6 * variances @ _unit(directions) ** 2
        )
        cut = np.minimum(cut, 0.5 * squares.max(axis=0))
        directions = vectors.T @ (loadings * fourths / (fourths + cut * cut + 1e-30))
    return _unit(directions.astype(float))


def _unit(directions: np.ndarray) -> np.ndarray:
    return directions / np.sqrt((directions * directions).sum(axis=0) + 1e-30)


def _without(accepted: np.ndarray) -> np.ndarray:
    """The projection that takes these directions out."""
    basis = np.linalg.qr(accepted)[0]
    return np.eye(len(accepted)) - basis @ basis.T


def _starts(rows: np.ndarray) -> np.ndarray:
    """Some neurons' own directions. Pivoting gives each dimension a neuron, however many groups there are."""
    order = np.argsort(-(rows**2).sum(axis=1))
    pivots = qr(rows.T, mode="r", pivoting=True)[1][: rows.shape[1]]
    return rows[np.unique(np.r_[pivots, order[:STARTS], order[:: len(order) // STARTS + 1]])].T


def _distinct(directions: np.ndarray) -> np.ndarray:
    return directions[:, ~np.triu(np.abs(directions.T @ directions) > 0.99, 1).any(axis=0)]
