"""The directions of shared variability that belong to groups: those on which most neurons do not load at all.

Any turn of the shared dimensions fits equally well, so only the loadings tell a group from the background. A direction
is a group's if "some neurons load clearly and the others not at all" explains them better than a smooth spread does.
"""

import numpy as np
from scipy.linalg import qr

from cofire.core.background.dimensions import Dimensions
from cofire.core.background.spreads import LEAST_NEW, followers, is_broad, log_group, log_smooth, projection_without

STARTS = 24  # from the neurons that share most, and as many from all the others
STEPS = 24
KNOWN = 10.0  # nats in favour of a narrow cluster that a sampler found: its direction was not tuned to look sparse
MOSTLY = 0.5  # of a direction's squared length
LOW_CUT, HIGH_CUT = 0.25, 0.6  # of a typical member's loading


def sparse_directions(found: Dimensions, reach: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Dimension x group: unit vectors, which need not be orthogonal, since groups may overlap or be correlated.

    Args:
        known: neuron x cluster weights of clusters found otherwise. A narrow one needs less evidence here.
    """
    count, hints = len(found.values), found.vectors.T @ known
    accepted = np.zeros((count, 0))
    if not count:
        return accepted
    narrow = nearest_sparse(found, hints)
    narrow = narrow[:, ~is_broad(followers(found.z_scores(narrow)).sum(axis=0), len(known))]
    while (before := accepted.shape[1]) < count:
        starts = np.c_[hints, projection_without(accepted), _starts(found.vectors @ projection_without(accepted))]
        # A high first cut parts groups that a start mixes; a low one keeps a large group whole.
        cuts = np.repeat([HIGH_CUT, LOW_CUT], starts.shape[1])
        candidates, hints = np.c_[narrow, _distinct(sharpen(found, np.c_[starts, starts], cuts))], hints[:, :0]
        scores = found.z_scores(candidates)
        as_group = log_group(scores, reach) + KNOWN * (np.arange(scores.shape[1]) < narrow.shape[1])
        margin = as_group - sum(log_smooth(found, accepted, candidates, reach))
        for place in np.argsort(-margin)[: np.sum(margin > 0)]:
            if as_group[place] > np.sum(log_smooth(found, accepted, candidates[:, [place]], reach)):
                accepted = np.c_[accepted, candidates[:, place]]
        if accepted.shape[1] == before:
            break
    return accepted


def nearest_sparse(found: Dimensions, directions: np.ndarray) -> np.ndarray:
    """Each direction sharpened, which takes in a cluster's guests, unless that makes it another direction."""
    plain = _unit(directions)
    sharp = sharpen(found, plain, np.full(plain.shape[1], LOW_CUT))
    return np.where((sharp * plain).sum(axis=0) ** 2 > MOSTLY, sharp, plain)


def independent(directions: np.ndarray) -> np.ndarray:
    """Those that do not lie mostly along the ones before them."""
    basis, kept = np.zeros((len(directions), 0)), []
    for place, direction in enumerate(directions.T):
        new = direction - basis @ (basis.T @ direction)
        if new @ new > LEAST_NEW:
            basis = np.c_[basis, new / np.linalg.norm(new)]
            kept.append(place)
    return directions[:, kept]


def sharpen(found: Dimensions, directions: np.ndarray, first_cuts: np.ndarray) -> np.ndarray:
    """Turn each direction to the sparse one nearest to it, by dropping its small loadings again and again."""
    vectors, variances = found.vectors.astype(np.float32), (found.errors**2).astype(np.float32)
    directions = directions.astype(np.float32)
    for step in range(STEPS):
        directions = _unit(directions)
        loadings = vectors @ directions
        squares = loadings * loadings
        fourths = squares * squares
        # Squared, the cut is relative to the typical member, but above the noise and below the largest loading.
        cut = (first_cuts.astype(np.float32) if step < STEPS // 3 else LOW_CUT) ** 2 * fourths.sum(axis=0)
        cut = np.minimum(np.maximum(cut, 6 * variances @ directions**2), 0.5 * squares.max(axis=0))
        directions = vectors.T @ (loadings * fourths / (fourths + cut * cut + 1e-30))
    return _unit(directions.astype(float))


def _unit(directions: np.ndarray) -> np.ndarray:
    return directions / np.sqrt((directions * directions).sum(axis=0) + 1e-30)


def _starts(rows: np.ndarray) -> np.ndarray:
    """Some neurons' own directions. Pivoting gives each dimension a neuron, however many groups there are."""
    order = np.argsort(-(rows**2).sum(axis=1))
    pivots = qr(rows.T, mode="r", pivoting=True)[1][: rows.shape[1]]
    return rows[np.unique(np.r_[pivots, order[:STARTS], order[:: len(order) // STARTS + 1]])].T


def _distinct(directions: np.ndarray) -> np.ndarray:
    return directions[:, ~np.triu(np.abs(directions.T @ directions) > 0.99, 1).any(axis=0)]
