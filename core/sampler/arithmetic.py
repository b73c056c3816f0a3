"""Exponentials, logarithms and categorical draws that the compiler can spread across SIMD lanes.

A call into libm stops a loop from vectorising; these polynomials do not. Both are good to about 1e-10.
"""

import math

import numpy as np

from cofire.core.jit import inline

LOG_2 = math.log(2)
_ROOT_HALF_BITS = 0x3FE6A09E667F3BCD


@inline
def exp(x: float) -> float:
    """e to the x for x below 700, and exactly 0 below -700."""
    bounded = x if x > -700.0 else -700.0
    power = np.int32(bounded / LOG_2 + 1023.5)
    r = bounded - (power - np.int32(1023)) * LOG_2
    high = 1 / 24 + r * (1 / 120 + r * (1 / 720 + r * (1 / 5040 + r / 40320)))
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * high)))
    return float(series * np.int64(np.int64(power) << 52).view(np.float64)) if x > -700.0 else 0.0


@inline
def log(x: float) -> float:
    """Natural logarithm of a positive, finite x."""
    bits = np.float64(x).view(np.int64)
    power = (bits - _ROOT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (power << 52)).view(np.float64)
    s = (mantissa - 1) / (mantissa + 1)
    z = s * s
    series = 2 + z * (2 / 3 + z * (2 / 5 + z * (2 / 7 + z * (2 / 9 + z * (2 / 11)))))
    return float(np.int32(power) * LOG_2 + s * series)


@inline
def padded(count: int) -> int:
    """`count` rounded up to whole SIMD registers: a loop of that length needs no scalar remainder."""
    return (count + 7) & ~7


@inline
def exponentiate(log_weights: np.ndarray, count: int, weights: np.ndarray) -> tuple[float, float]:
    """Fill `weights` with exp(log_weights - peak) and return the peak and their sum. Both arrays must be padded."""
    peak = log_weights[0]
    for j in range(1, count):
        peak = log_weights[j] if log_weights[j] > peak else peak
    total = 0.0
    for j in range(padded(count)):
        weight = exp(log_weights[j] - peak)
        weights[j] = weight if j < count else 0.0
        total += weights[j]
    return peak, total


@inline
def pick(weights: np.ndarray, count: int, target: float) -> int:
    """The index at which the running sum of `weights` passes `target`; never one of weight 0."""
    last = 0
    for j in range(count):
        if weights[j] > 0:
            last = j
            target -= weights[j]
            if target < 0:
                break
    return last


@inline
def accept(log_ratio: float, rng: np.random.Generator) -> bool:
    """The Metropolis-Hastings decision. NaN is refused."""
    return log_ratio > -rng.standard_exponential()
