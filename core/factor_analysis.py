"""Maximum-likelihood factor analysis of a correlation matrix, and the normal density that scores any such estimate."""

from typing import NamedTuple

import numpy as np

LEAST_NOISE = 0.02


class Factors(NamedTuple):
    loadings: np.ndarray  # neuron x factor
    noise: np.ndarray

    @property
    def covariance(self) -> np.ndarray:
        return self.loadings @ self.loadings.T + np.diag(self.noise)


def factor_analysis(correlation: np.ndarray, factors: int, rounds: int = 8) -> Factors:
    """Alternate the best loadings for the noise, which are eigenvectors, with the noise that they leave (Lawley)."""
    noise = np.full(len(correlation), 0.8)
    for _ in range(rounds):
        root = np.sqrt(noise)
        values, vectors = np.linalg.eigh(correlation / np.outer(root, root))
        loadings = (root[:, None] * vectors * np.sqrt(np.maximum(values - 1, 1e-4)))[:, : -factors - 1 : -1]
        noise = np.maximum(np.diag(correlation) - (loadings**2).sum(axis=1), LEAST_NOISE)
    return Factors(loadings, noise)


def identifiable(neurons: int) -> int:
    """The most factors that the correlations of so many neurons can pin down (Ledermann's bound), and at least 1."""
    return max(int((2 * neurons + 1 - np.sqrt(8 * neurons + 1)) / 2), 1)


def normal_gain(covariance: np.ndarray, scatter: np.ndarray) -> float:
    """Nats per column by which N(0, covariance) beats N(0, I), on data with this mean of x x'."""
    fit = np.trace(np.linalg.solve(covariance, scatter))
    return float(0.5 * (np.trace(scatter) - fit - np.linalg.slogdet(covariance)[1]))
