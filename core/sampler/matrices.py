"""Small symmetric matrices inside kernels, where LAPACK would allocate. Each works on a leading block, in place."""

import math

import numpy as np

from cofire.core.jit import step
from cofire.core.sampler.arithmetic import log


@step
def invert(matrix: np.ndarray, size: int) -> float:
    """Gauss-Jordan inversion. Returns the log determinant, or NaN if the matrix is not positive definite."""
    total, product = 0.0, 1.0
    for k in range(size):
        pivot = matrix[k, k]
        if not pivot > 1e-12:
            return np.nan
        product *= pivot
        if not 1e-100 < product < 1e100:
            total, product = total + log(product), 1.0
        matrix[k, k] = 1.0
        for j in range(size):
            matrix[k, j] /= pivot
        for i in range(size):
            if i != k:
                amount = matrix[i, k]
                matrix[i, k] = 0.0
                for j in range(size):
                    matrix[i, j] -= amount * matrix[k, j]
    return total + log(product)


@step
def cholesky(matrix: np.ndarray, size: int) -> None:
    """Leave the lower triangular factor, with zeros above it."""
    for i in range(size):
        for j in range(size):
            value = matrix[i, j] if j <= i else 0.0
            for k in range(j if j <= i else 0):
                value -= matrix[i, k] * matrix[j, k]
            matrix[i, j] = value / matrix[j, j] if j < i else math.sqrt(max(value, 1e-300) if j == i else 0.0)
