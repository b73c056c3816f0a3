"""The slides' mixture of regressions, y_i ~ N(X beta_k, sigma_k^2 I), by EM, with BIC for the number of clusters."""

from typing import NamedTuple

import numpy as np

MOST_STEPS, TOLERANCE, PATIENCE = 200, 1e-4, 3


class Mixture(NamedTuple):
    bic: float
    responsibility: np.ndarray  # profile x (K + 1); column 0 is the noise component, if there is one


def fit_mixture(profiles: np.ndarray, design: np.ndarray, start: np.ndarray, noise: bool) -> Mixture:
    """EM from the labels `start` (1..K).

    Args:
        noise: add a component of white noise without a mean (Fraley and Raftery 2002). It is for standardised
            profiles, which have two degrees of freedom less.
    """
    span = np.linalg.qr(design)[0]
    inside, squares = profiles @ span, (profiles**2).sum(axis=1)
    freedom, least = profiles.shape[1] - 2 * noise, 1e-6 * np.mean(profiles**2)
    weights = np.c_[np.full(len(start), 0.1 * noise), start[:, None] == np.arange(1, start.max() + 1)]
    fit = -np.inf
    for _ in range(MOST_STEPS):
        counts = weights.sum(axis=0) + 1e-300
        means = weights.T @ inside / counts[:, None]
        means[0] = 0
        distances = squares[:, None] - 2 * inside @ means.T + (means**2).sum(axis=1)
        variances = np.maximum((weights * distances).sum(axis=0) / (counts * freedom), least)
        logs = np.log(counts / counts.sum()) - 0.5 * (freedom * np.log(variances) + distances / variances)
        logs[:, 0] -= 0 if noise else np.inf
        peak = logs.max(axis=1, keepdims=True)
        weights = np.exp(logs - peak)
        total = weights.sum(axis=1, keepdims=True)
        weights /= total
        fit, previous = float(np.sum(peak + np.log(total))), fit
        if fit - previous < TOLERANCE * len(profiles):
            break
    free = start.max() * (span.shape[1] - noise + 2) - 1 + noise
    return Mixture(2 * fit - free * np.log(len(profiles)), weights)


def best_mixture(profiles: np.ndarray, design: np.ndarray, starts: list[np.ndarray], noise: bool) -> Mixture:
    """The greatest BIC over starts of growing K, given up once several in a row have not raised it."""
    fits: list[Mixture] = []
    for start in starts:
        fits.append(fit_mixture(profiles, design, start, noise))
        if len(fits) - np.argmax([fit.bic for fit in fits]) > PATIENCE:
            break
    return max(fits, key=lambda fit: fit.bic)
