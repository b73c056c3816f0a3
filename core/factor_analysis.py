"""Maximum-likelihood factor analysis of a correlation matrix, and the normal density that scores any such estimate."""

from typing import NamedTuple

import numpy as np

LEAST_NOISE = 0.02
SPARE = 5  # directions followed besides those of the factors


class Factors(NamedTuple):
    loadings: np.ndarray  # neuron x factor
    noise: np.ndarray

    @property
    def covariance(self) -> np.ndarray:
        return self.loadings @ self.loadings.T + np.diag(self.noise)

    def gain(self, scatter: np.ndarray) -> float:
        """`normal_gain` of the covariance, by Woodbury's identity."""
        weights = self.loadings / self.noise[:, None]
        inner = np.eye(weights.shape[1]) + self.loadings.T @ weights
        fit = np.diag(scatter) @ (1 / self.noise) - np.trace(np.linalg.solve(inner, weights.T @ scatter @ weights))
        return float(0.5 * (np.trace(scatter) - fit - np.log(self.noise).sum() - np.linalg.slogdet(inner)[1]))


def factor_analysis(correlation: np.ndarray, factors: int, rounds: int = 8) -> Factors:
    """Alternate the best loadings for the noise, which are eigenvectors, with the noise that they leave (Lawley)."""
    noise = np.full(len(correlation), 0.8)
    basis = correlation[:, np.linspace(0, len(noise) - 1, min(factors + SPARE, len(noise))).astype(int)]
    for _ in range(rounds):  # the eigenvectors are refined in step with the noise, by subspace iteration
        root = np.sqrt(noise)[:, None]
        basis = np.linalg.qr(correlation @ (correlation @ (basis / root) / root**2) / root)[0]
        values, vectors = np.linalg.eigh((basis / root).T @ correlation @ (basis / root))
        loadings = (root * (basis @ vectors) * np.sqrt(np.maximum(values - 1, 1e-4)))[:, : -factors - 1 : -1]
        noise = np.maximum(np.diag(correlation) - (loadings**2).sum(axis=1), LEAST_NOISE)
    return Factors(loadings, noise)


def identifiable(neurons: int) -> int:
    """The most factors that the correlations of so many neurons can pin down (Ledermann's bound), and at least 1."""
    return max(int((2 * neurons + 1 - np.sqrt(8 * neurons + 1)) / 2), 1)


def normal_gain(covariance: np.ndarray, scatter: np.ndarray) -> float:
    """Nats per column by which N(0, covariance) beats N(0, I), on data with this mean of x x'."""
    fit = np.trace(np.linalg.solve(covariance, scatter))
    return float(0.5 * (np.trace(scatter) - fit - np.linalg.slogdet(covariance)[1]))
