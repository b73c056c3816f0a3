"""Sixteen single-precision numbers that a kernel works on at once, in the processor's SIMD registers.

The compiler does this by itself for long, plain loops, but not for loops over a few clusters or one cell's trials.
Lanes take + - * /, `abs`, < and >, with each other or with a number. They exist only inside kernels.
"""

from math import prod
from typing import Any

import numpy as np

from cofire.core.jit import inline
from cofire.core.sampler.simd import (  # noqa: F401 (this module is the one that models use)
    WIDTH,
    bits,
    exponent,
    filled,
    first,
    larger,
    largest,
    load,
    places,
    rounded,
    scaled,
    smaller,
    sqrt,
    store,
    total,
    where,
)

Lanes = Any


def zeros(*shape: int) -> np.ndarray:
    """A single-precision array that starts on a cache line, so that a load touches one line and not two."""
    room = np.zeros(prod(shape) + WIDTH, np.float32)
    return room[-room.ctypes.data // room.itemsize % WIDTH :][: prod(shape)].reshape(shape)


@inline
def only(count: int, lanes: Lanes) -> Lanes:
    """The first `count` lanes, and 0 in the others."""
    return where(places() < count, lanes, 0.0)


@inline
def dot(left: np.ndarray, right: np.ndarray) -> float:
    sums = filled(0)
    for start in range(0, len(left), WIDTH):
        sums += load(left, start) * load(right, start)
    return total(sums)


@inline
def add_multiple(target: np.ndarray, amount: float, source: np.ndarray) -> None:
    for start in range(0, len(target), WIDTH):
        store(target, start, load(target, start) + amount * load(source, start))


@inline
def exp(x: Lanes) -> Lanes:
    """e to the x, to about 7 digits, with x held within -80 and 80."""
    twos = smaller(larger(x, -80.0), 80.0) * 1.44269504
    power = rounded(twos)
    r = twos - power
    low, high = 1 + 0.6931472 * r, (0.24022234 + 0.055503299 * r) + r * r * (0.0096719145 + 0.0013399666 * r)
    return scaled(bits(low + r * r * high), power)


@inline
def _log_near_one(f: Lanes) -> Lanes:
    """log(1 + f) for f from -0.3 to 0.42."""
    square = f * f
    low = (0.33334607 * f - 0.50000316) + square * (0.19910009 * f - 0.24971508)
    return f + square * (low + square * square * ((0.16158202 * f - 0.17243158) - 0.10056107 * square))


@inline
def log(x: Lanes) -> Lanes:
    """Natural logarithm of a positive, finite x, to about 7 digits."""
    power = exponent(bits(x))
    return 0.69314718 * power + _log_near_one(scaled(bits(x), 0 - power) - 1)


@inline
def log1p(x: Lanes) -> Lanes:
    """log(1 + x), which keeps its digits where x is small."""
    power = exponent(bits(1 + x))
    return 0.69314718 * power + _log_near_one(where(abs(power) < 1, x, scaled(bits(1 + x), 0 - power) - 1))
