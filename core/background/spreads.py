"""Two accounts of the neurons' loadings along one direction: members and outsiders, or a smooth spread."""

import numpy as np
from scipy.special import gammaln

from cofire.core.background.dimensions import Dimensions, chance_eigenvalue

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
    # A group's direction is one of all the turns of the dimensions, which the outsiders' zeros must pin down.
    whole, turns = (
        (scores**2).sum(axis=0),
        max(others - np.sum(found.values < chance_eigenvalue(neurons, found.columns)), 0),
    )
    return np.where(energy > 0.05 * whole, best + pay * 0.5 * turns * np.log1p(whole / (turns + 1)), np.inf)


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
