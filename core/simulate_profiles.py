"""Simulated tables of profiles whose clusters are known, the profile demo among them."""

from typing import NamedTuple

import numpy as np

from cofire.core.recording import Recording

DEMO_TIMES = (0, 20, 40, 60, 80, 100, 125, 150, 175, 200, 250, 300, 350, 400, 500, 600)


class SimulatedProfiles(NamedTuple):
    recording: Recording
    cluster: np.ndarray  # per profile: 1..K, or 0 if it is only noise


def profile_demo() -> SimulatedProfiles:
    """Simulated responses to a stimulus, at uneven times in milliseconds: six shapes, some noise and a few gaps."""
    return simulate_profiles((34, 28, 22, 16, 12, 8), 20, np.array(DEMO_TIMES, float), seed=2004, missing=0.02)


def simulate_profiles(
    sizes: tuple[int, ...], alone: int, times: np.ndarray, seed: int, noise: float = 0.3, missing: float = 0.0
) -> SimulatedProfiles:
    """Each cluster peaks or dips at its own time. A member adds a level, a gain, a smooth deviation and white noise.

    Args:
        noise: its standard deviation, where a cluster's shape has 1.
    """
    rng, place = np.random.default_rng(seed), np.linspace(0, 1, len(times))
    cluster = rng.permutation(np.repeat(np.arange(len(sizes) + 1), (alone, *sizes)))
    peaks, signs = np.linspace(0.1, 0.9, len(sizes))[:, None], np.where(np.arange(len(sizes)) % 3 == 2, -1, 1)[:, None]
    shapes = signs * np.exp(-0.5 * ((place - peaks) / rng.uniform(0.1, 0.18, peaks.shape)) ** 2)
    shapes = np.r_[np.zeros((1, len(times))), shapes / shapes.std(axis=1, keepdims=True)]
    waves = np.cos(np.pi * np.arange(1, 4)[:, None] * place)
    deviation = 0.5 * noise * rng.standard_normal((len(cluster), 3)) @ waves * (cluster > 0)[:, None]
    values = shapes[cluster] + deviation + noise * rng.standard_normal(deviation.shape)
    values = rng.lognormal(0.7, 0.3, (len(cluster), 1)) * values + rng.uniform(12, 25, (len(cluster), 1))
    values[rng.random(values.shape) < missing] = np.nan
    return SimulatedProfiles(Recording(values[:, None], times=times, simulated=True), cluster)
