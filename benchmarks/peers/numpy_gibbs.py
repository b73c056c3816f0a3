"""Blocked Gibbs in NumPy: given the factors, all neurons are updated at once.

Pair probabilities average the conditional label probabilities, which is more precise than counting labels.
"""

from collections.abc import Callable

import numpy as np

WARM_UP, DRAWS = 500, 4000


def prepare(data: np.ndarray, clusters: int) -> Callable[[int], np.ndarray]:
    neurons, n = data.shape
    rows, squares = np.arange(neurons), (data**2).sum(axis=1)

    def log_density(rho: np.ndarray, gain: np.ndarray, overlap: np.ndarray, energy: np.ndarray) -> np.ndarray:
        noise = 1 - rho**2
        misfit = gain**2 * squares - 2 * rho * gain * overlap + rho**2 * energy
        return np.log(rho) - 0.5 * (n * np.log(noise) + misfit / noise)

    def run(seed: int) -> np.ndarray:
        rng = np.random.default_rng(seed)
        labels, sign = rng.integers(clusters, size=neurons), np.ones(neurons)
        rho, gain = np.full(neurons, 0.5), np.ones(neurons)
        kept = np.empty((neurons, DRAWS, clusters), np.float32)
        for sweep in range(-WARM_UP, DRAWS):
            noise = 1 - rho**2
            members = np.zeros((clusters, neurons))
            members[labels, rows] = sign * gain * rho / noise
            precision = 1 + np.bincount(labels, rho**2 / noise, clusters)[:, None]
            factors = members @ data / precision + rng.standard_normal((clusters, n)) / np.sqrt(precision)
            weights = rng.standard_gamma(1 + np.bincount(labels, minlength=clusters))

            overlap, energy = factors @ data.T, (factors**2).sum(axis=1)
            odd = overlap * (gain * rho / noise)
            even = np.log(weights)[:, None] - 0.5 * energy[:, None] * (rho**2 / noise)
            both = np.concatenate([even + odd, even - odd])
            chances = np.exp(both - both.max(axis=0))
            running = chances.cumsum(axis=0)
            choice = (running < running[-1] * rng.random(neurons)).sum(axis=0)
            labels, sign = choice % clusters, 1.0 - 2 * (choice // clusters)
            if sweep >= 0:
                kept[:, sweep] = ((chances[:clusters] + chances[clusters:]) / running[-1]).T

            mine, size = sign * overlap[labels, rows], energy[labels]
            steps, thresholds = rng.standard_normal((2, neurons)), -rng.standard_exponential((2, neurons))
            proposal = rho + 1.5 / np.sqrt(n + 10) * steps[0]
            proposal = np.where((proposal > 0) & (proposal < 0.9995), proposal, rho)
            change = log_density(proposal, gain, mine, size) - log_density(rho, gain, mine, size)
            rho = np.where(change > thresholds[0], proposal, rho)

            curvature, slope = squares / (1 - rho**2) + 1, rho * mine / (1 - rho**2)
            mode = (slope + np.sqrt(slope**2 + 4 * curvature * (n + 1))) / (2 * curvature)
            proposal = mode + steps[1] / np.sqrt(curvature)
            proposal = np.where(proposal > 0, proposal, gain)
            change = (n + 1) * (np.log(proposal / gain) - (proposal - gain) / mode)
            gain = np.where(change > thresholds[1], proposal, gain)
        flat = kept.reshape(neurons, -1)
        return flat @ flat.T / DRAWS

    return run
