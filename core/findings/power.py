"""How weak a cluster a recording could reveal: clusters are planted in simulated data like it, and fitted."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cofire.core.errors import InputError
from cofire.core.findings.shared import cell_means, standard_residuals
from cofire.core.local import fit
from cofire.core.posterior.coclustering import CALLED
from cofire.core.prepare import exclusions
from cofire.core.recording import Recording

SIZE, MOST_NEURONS = 6, 96
MULTIPLES = (1, 2, 4)
# Planted correlations, in standard errors of one pair's sample correlation.
STRENGTHS = (1.0, 1.5, 2.1, 2.8, 3.8, 5.5)
CLUSTERS_TRIED = 8  # at each strength


class Curve(NamedTuple):
    trials: int
    correlation: list[float]  # mean within the planted clusters, as measured on the simulated counts
    found: list[float]  # share of the planted pairs that were called
    weakest: float | None  # the correlation at which that share reaches a half


def power_curves(
    recording: Recording,
    progress: Callable[[float, str], None] = lambda share, doing: None,
    threads: int | None = None,
    multiples: tuple[int, ...] = MULTIPLES,
) -> tuple[int, list[Curve]]:
    """The size of the planted clusters, and a curve for each multiple of the recording's trials."""
    rng = np.random.default_rng(0)
    usable = np.setdiff1d(np.arange(len(recording.neuron)), list(exclusions(recording)))
    if len(usable) < 2:
        raise InputError("Fewer than two neurons can be analysed, so no cluster can be found.")
    size, neurons = min(SIZE, max(len(usable) // 2, 2)), min(len(usable), MOST_NEURONS)
    clusters = max(neurons // (2 * size), 1)
    means = cell_means(recording)
    curves = []
    for step, multiple in enumerate(multiples):
        condition = np.tile(recording.condition_index, multiple)
        columns = max((len(condition) - means.shape[1]) * means.shape[2], 1)
        points = []
        for place, strength in enumerate(STRENGTHS):
            progress((step + place / len(STRENGTHS)) / len(multiples), f"Simulating {len(condition):,} trials")
            planted, trials = min(strength / np.sqrt(columns), 0.9), []
            for _ in range(-(-CLUSTERS_TRIED // clusters)):
                chosen = rng.permutation(usable)[:neurons]
                home = np.where(np.arange(neurons) < clusters * size, 1 + np.arange(neurons) // size, 0)
                seen = np.tile(np.isfinite(recording.counts[chosen]), (1, multiple, 1))
                values = _plant(np.nan_to_num(means[chosen])[:, condition], home, planted, recording.is_counts, rng)
                trials.append(_try(Recording(np.where(seen, values, np.nan), condition), home, threads))
            points.append(np.mean(trials, axis=0))
        correlation, found = np.array(sorted(map(tuple, points))).T
        curves.append(
            Curve(len(condition), correlation.round(4).tolist(), found.round(3).tolist(), _half_way(correlation, found))
        )
    return size, curves


def _plant(
    means: np.ndarray, home: np.ndarray, correlation: float, counts: bool, rng: np.random.Generator
) -> np.ndarray:
    """Counts share a gain, so a neuron that seldom fires shows less of it, as it would in a real cluster."""
    factors = rng.standard_normal((home.max() + 1, *means.shape[1:]))[home] * (home > 0)[:, None, None]
    odds = correlation / (1 - correlation)
    if not counts:
        return np.sqrt(odds) * factors + rng.standard_normal(means.shape)
    typical = np.sqrt(means[home > 0].mean(axis=(1, 2))).mean() ** 2
    spread = np.sqrt(np.log1p(odds / typical))
    return rng.poisson(means * np.exp(spread * factors - spread**2 / 2 * (home > 0)[:, None, None]))


def _try(simulated: Recording, home: np.ndarray, threads: int | None) -> tuple[float, float]:
    """The planted pairs' mean correlation, and the share of them that a fit calls."""
    pairs = np.triu((home[:, None] == home) & (home > 0), 1)
    rows = np.nan_to_num(standard_residuals(simulated)).reshape(len(home), -1)
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
    probability = fit(simulated, by="overall", chains=2, draws=150, threads=threads).coclustering
    return float((rows @ rows.T)[pairs].mean()), float(np.mean(probability[pairs] > CALLED))


def _half_way(correlation: np.ndarray, found: np.ndarray) -> float | None:
    rising = np.maximum.accumulate(found)
    if rising[-1] < 0.5:
        return None
    last = int(np.argmax(rising >= 0.5))
    near = slice(max(last - 1, 0), last + 1)
    return round(float(np.interp(0.5, rising[near], correlation[near])), 4)
