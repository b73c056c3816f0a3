"""Two accounts of the neurons' loadings along one direction: members and outsiders, or a smooth spread."""

import numpy as np
from scipy.special import gammaln

from cofire.core.background.dimensions import Dimensions

CLEAR = 2.8  # a z-score
BROAD, FEW = 0.15, 4  # a broad cluster has over this share of the neurons, and over so many
MOST_MEMBERS = 2 / 3  # what more of the neurons share is background
# A member's loading over the typical one's is log-normal: mostly of this spread, and now and then of a wider one.
MEMBER_SPREAD, WIDE_SPREAD, WIDE_SHARE = 0.35, 0.9, 0.1
SIZES = np.exp(0.3 * np.arange(-5, 5))
PRIOR_DIMENSIONS = 6  # what a neuron's rate says of how much it shares is worth so many of its other loadings


def _size_weights(spread: float) -> np.ndarray:
    weights = np.exp(-0.5 * (np.log(SIZES) / spread) ** 2)
    return weights / weights.sum()


_WEIGHTS = (1 - WIDE_SHARE) * _size_weights(MEMBER_SPREAD) + WIDE_SHARE * _size_weights(WIDE_SPREAD)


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


def log_group(scores: np.ndarray) -> np.ndarray:
    """Per direction, the log density of its z-scores if they are those of members and of outsiders."""
    size, member = np.abs(scores), followers(scores)
    members = member.sum(axis=0)
    typical = np.exp((np.log(size + 1e-9) * member).sum(axis=0) / members)
    positive = ((member & (scores > 0)).sum(axis=0) + 0.5) / (members + 1)
    share = np.minimum(members / len(scores), MOST_MEMBERS)
    centres = SIZES[:, None, None] * typical
    inside = np.tensordot(_WEIGHTS, normal(size - centres, 1 + (0.15 * centres) ** 2), 1)
    inside *= np.where(scores > 0, positive, 1 - positive)
    outside = normal(scores, 1 + (0.03 * typical) ** 2)
    return np.log(share * inside + (1 - share) * outside + 1e-300).sum(axis=0)


def normal(deviation: np.ndarray, variance: np.ndarray | float) -> np.ndarray:
    return np.exp(-0.5 * np.minimum(deviation**2 / variance, 200)) / np.sqrt(2 * np.pi * variance)


def log_smooth(
    found: Dimensions, accepted: np.ndarray, scores: np.ndarray, reach: np.ndarray, pay: bool = True
) -> np.ndarray:
    """The same if they are spread smoothly, given the accepted directions, plus what a group pays for its direction.

    The spread is around a multiple of the reach, as a gain's is. Its width is the same for all neurons, or follows the
    reach, and either may also follow how much the neuron shares in the other dimensions.
    """
    neurons, others = len(scores), len(accepted) - accepted.shape[1] - 1
    if others < 0:
        return np.full(scores.shape[1], np.inf)
    basis = np.linalg.qr(accepted)[0]
    without = np.eye(len(accepted)) - basis @ basis.T
    rows, taken = found.vectors @ without, found.vectors @ basis
    new, gain = (part - taken @ (taken.T @ part) for part in (scores, reach[:, None]))
    energy = (new**2).sum(axis=0) + 1e-300
    elsewhere = neurons * np.maximum((rows**2).sum(axis=1, keepdims=True) - new**2 / energy, 0)
    plain = np.stack([np.ones(neurons), reach**2 + 0.01])[..., None]
    learned = (PRIOR_DIMENSIONS * plain + elsewhere) / (PRIOR_DIMENSIONS + others)
    best = np.maximum(_log_student(new, gain, plain, 100), _log_student(new, gain, learned, PRIOR_DIMENSIONS + others))
    whole = (scores**2).sum(axis=0)
    return np.where(energy > 0.05 * whole, best + pay * 0.5 * others * np.log1p(whole / (others + 1)), np.inf)


def _log_student(values: np.ndarray, gain: np.ndarray, widths: np.ndarray, freedom: float) -> np.ndarray:
    """The best over `widths` (option x neuron x direction), each scaled to fit and added to the error of 1."""
    slope = (values * gain / widths).sum(axis=1, keepdims=True) / ((gain**2 / widths).sum(axis=1, keepdims=True) + 1e-9)
    squares = (values - slope * gain) ** 2
    variance = 1 + widths * np.maximum(squares.mean(axis=1, keepdims=True) - 1, 0.1)
    for _ in range(2):
        ratio = ((freedom + 1) * squares / (freedom * variance + squares)).mean(axis=1, keepdims=True)
        variance = variance * ratio
    constant = gammaln((freedom + 1) / 2) - gammaln(freedom / 2) - 0.5 * np.log(freedom * np.pi)
    logs = constant - 0.5 * np.log(variance) - (freedom + 1) / 2 * np.log1p(squares / (freedom * variance))
    return logs.sum(axis=1).max(axis=0)
