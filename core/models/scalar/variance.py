"""A cluster of s neurons with n contrasts each and covariance sigma^2 (I + a a'), with sigma^2 integrated out.

With P = 1 + a . a, S = sum a x and R = RATE + (sum x . x - S . S / P) / 2, its density is

    constant[s]  R^-(SHAPE + n s / 2)  P^(-n / 2)

A neuron that is alone is N(0, I). Powers of 2 pi, which no partition changes, are left out.
"""

import numpy as np
from scipy.special import gammaln

from cofire.core.jit import inline
from cofire.core.sampler.arithmetic import log

SHAPE, RATE = 1.0, 0.5  # 1 / sigma^2 ~ Gamma: vague, for standardised data
LOADING, PRECISION, OFFSET = range(3)  # columns of `own`: a, a draw of 1 / sigma^2, and scratch


def log_constants(neurons: int, n: int) -> np.ndarray:
    return SHAPE * np.log(RATE) - gammaln(SHAPE) + gammaln(SHAPE + n * np.arange(neurons + 2) / 2)


@inline
def rest(squares: float, energy: float, precision: float) -> float:
    """R."""
    return RATE + 0.5 * (squares - energy / precision)


@inline
def log_density(n: float, size: float, squares: float, energy: float, precision: float) -> float:
    """Without the constant."""
    return -(SHAPE + 0.5 * n * size) * log(rest(squares, energy, precision)) - 0.5 * n * log(precision)
