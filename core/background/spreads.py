"""Two accounts of the neurons' loadings along one direction: members and outsiders, or a smooth spread."""

import numpy as np
from scipy.special import gammaln

from cofire.core.background.dimensions import Dimensions

LEAST_NEW = 0.25  # the share of a direction's squared length that earlier ones must leave
CLEAR = 2.8  # a z-score
BROAD, FEW = 0.15, 4  # a broad cluster has over this share of the neurons, and over so many
MOST_MEMBERS = 2 / 3  # what more of the neurons share is background
# A member's loading over the typical one's is log-normal: mostly of one of these spreads, and now and then wider.
MEMBER_SPREADS, WIDE_SPREAD, WIDE_SHARE = (0.14, 0.35), 0.9, 0.1
SIZES = np.exp(0.3 * np.arange(-5, 5))
PRIOR_DIMENSIONS = 6  # what a neuron's rate says of how much it shares is worth so many of its other loadings


def _size_weights(spread: float) -> np.ndarray:
    weights = np.exp(-0.5 * (np.log(SIZES) / spread) ** 2)
    return weights / weights.sum()


_WEIGHTS = np.array([(1 - WIDE_SHARE) * _size_weights(spread) for spread in MEMBER_SPREADS])
_WEIGHTS += WIDE_SHARE * _size_weights(WIDE_SPREAD)


def kurtosis(scores: np.ndarray) -> np.ndarray:
    squares = scores * scores
    return (squares * squares).sum(axis=0) / (squares.sum(axis=0) ** 2 + 1e-300)


def followers(scores: np.ndarray) -> np.ndarray:
    """Neuron x direction: whose z-score is above the noise, and above a quarter of a typical member's."""
    size = np.abs(scores)
    typical = np.sqrt(kurtosis(scores) * (scores**2).sum(axis=0))
    return size >= np.minimum(np.maximum(0.25 * typical, CLEAR), 0.7 * size.max(axis=0))


def is_broad(members: np.ndarray, neurons: int) -> np.ndarray:
    """Whether clusters of these sizes could be slices of a spread over all the neurons."""
    return members > max(FEW, BROAD * neurons)


def log_group(scores: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """Per direction, the log density of its z-scores if they are those of members and of outsiders.

    The members' loadings are alike, or follow their reach, and closely or loosely: whichever fits best.
    """
    size, member = np.abs(scores), followers(scores)
    members = member.sum(axis=0)
    scales = np.stack([np.ones(len(reach)), np.sqrt(reach**2 + 0.01)])[..., None]
    typical = np.exp((np.log(size / scales + 1e-9) * member).sum(axis=1, keepdims=True) / members)
    positive = ((member & (scores > 0)).sum(axis=0) + 0.5) / (members + 1)
    share = np.minimum(members / len(scores), MOST_MEMBERS)
    centres = (SIZES[:, None, None, None] * typical * scales).astype(np.float32)
    inside = np.tensordot(_WEIGHTS, normal(size.astype(np.float32) - centres, 1 + (0.13 * centres) ** 2), 1)
    inside *= np.where(scores > 0, positive, 1 - positive)
    outside = normal(scores, 1 + (0.03 * typical[0]) ** 2)
    return np.log(share * inside + (1 - share) * outside + 1e-300).sum(axis=2).max(axis=(0, 1))


def normal(deviation: np.ndarray, variance: np.ndarray | float) -> np.ndarray:
    return np.exp(-0.5 * np.minimum(deviation**2 / variance, 150)) / np.sqrt(2 * np.pi * variance)


def log_smooth(
    found: Dimensions, accepted: np.ndarray, directions: np.ndarray, reach: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The same if they are spread smoothly, given the accepted directions; and what a group pays for its direction.

    The spread is around a multiple of the reach, as a gain's is. Its width is the same for all neurons, or follows the
    reach, and either may also follow how much the neuron shares in the other dimensions.
    """
    neurons, others = len(reach), max(len(accepted) - accepted.shape[1] - 1, 0)
    without, root = projection_without(accepted), np.sqrt(found.values - 1)[:, None]
    # As background, the direction would lack the accepted ones in its factor or, if that fits better, its loadings.
    sheared = root * (projection_without(found.factor_mixtures(accepted)) @ (directions / root))
    new, rows = found.vectors @ (without @ directions), found.vectors @ without
    share = (new**2).sum(axis=0) + 1e-300
    elsewhere = neurons * np.maximum((rows**2).sum(axis=1, keepdims=True) - new**2 / share, 0)
    gain, plain = reach[:, None], np.stack([np.ones(neurons), reach**2 + 0.01])[..., None]
    learned, freedom = (PRIOR_DIMENSIONS * plain + elsewhere) / (PRIOR_DIMENSIONS + others), PRIOR_DIMENSIONS + others
    scores = np.stack([found.vectors @ sheared, new])[:, None] / np.sqrt(found.errors**2 @ directions**2)
    best = np.maximum(_log_student(scores, gain, plain, 100), _log_student(scores, gain, learned, freedom))
    # A group's direction is one of all the turns of the dimensions, which the outsiders' zeros must pin down.
    turns = max(others - int(np.sum(found.values < found.chance)), 0)
    price = 0.5 * turns * np.log1p((found.z_scores(directions) ** 2).sum(axis=0) / (turns + 1))
    return np.where(share > LEAST_NEW, best, np.inf), price


def projection_without(directions: np.ndarray) -> np.ndarray:
    basis = np.linalg.qr(directions)[0]
    return np.eye(len(directions)) - basis @ basis.T


def _log_student(values: np.ndarray, gain: np.ndarray, widths: np.ndarray, freedom: float) -> np.ndarray:
    """The best over both kinds of `values` and of `widths`, which are scaled to fit and added to the error of 1."""
    slope = (values * gain / widths).sum(axis=-2, keepdims=True) / (
        (gain**2 / widths).sum(axis=-2, keepdims=True) + 1e-9
    )
    squares = (values - slope * gain) ** 2
    variance = 1 + widths * np.maximum(squares.mean(axis=-2, keepdims=True) - 1, 0.1)
    for _ in range(2):
        ratio = ((freedom + 1) * squares / (freedom * variance + squares)).mean(axis=-2, keepdims=True)
        variance = variance * np.maximum(ratio, 0.01)
    constant = gammaln((freedom + 1) / 2) - gammaln(freedom / 2) - 0.5 * np.log(freedom * np.pi)
    logs = constant - 0.5 * np.log(variance) - (freedom + 1) / 2 * np.log1p(squares / (freedom * variance))
    return logs.sum(axis=-2).max(axis=(0, 1))
