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

SIZE, MOST_NEURONS, MULTIPLES = 6, 96, (1, 2, 4)
CLUSTERS_TRIED = 8  # at each strength
# The planted correlation starts at so many standard errors of one pair's, and grows until the clusters are found.
FIRST, GROWTH, MOST_STEPS, ENOUGH = 1.2, 1.4, 9, 0.9
LEAST_RATE = 0.2  # spikes per bin; below it, even a doubling of the rate hardly shows as a correlation


class Curve(NamedTuple):
    trials: int
    correlation: list[float]  # mean within the planted clusters, as measured on the simulated counts
    found: list[float]  # share of the planted pairs that were called
    weakest: float | None  # the correlation at which that share reaches a half


class Power(NamedTuple):
    size: int  # of the planted clusters
    quiet: int  # neurons that a fit would analyse, but that fire too seldom for the curves to speak for them
    curves: list[Curve]


def analyse_power(
    recording: Recording,
    progress: Callable[[float, str], None] = lambda share, doing: None,
    threads: int | None = None,
    multiples: tuple[int, ...] = MULTIPLES,
) -> Power:
    """A curve for each multiple of the recording's trials."""
    rng, means = np.random.default_rng(0), np.nan_to_num(cell_means(recording))
    usable = np.setdiff1d(np.arange(len(recording.neuron)), list(exclusions(recording)))
    if len(usable) < 2:
        raise InputError("Fewer than two neurons can be analysed, so no cluster can be found.")
    size, neurons = min(SIZE, max(len(usable) // 2, 2)), min(len(usable), MOST_NEURONS)
    rates = means[usable].mean(axis=(1, 2))
    lively = usable[rates >= min(LEAST_RATE, np.sort(rates)[-size])] if recording.is_counts else usable
    clusters = max(min(neurons // 2, len(lively)) // size, 1)
    home = np.where(np.arange(neurons) < clusters * size, 1 + np.arange(neurons) // size, 0)

    def attempt(planted: float, multiple: int) -> tuple[float, float]:
        members = rng.permutation(lively)[: clusters * size]
        chosen = np.r_[members, rng.permutation(np.setdiff1d(usable, members))][:neurons]
        condition = np.tile(recording.condition_index, multiple)
        values = _plant(means[chosen][:, condition], home, planted, recording.is_counts, rng)
        seen = np.tile(np.isfinite(recording.counts[chosen]), (1, multiple, 1))
        return _try(Recording(np.where(seen, values, np.nan), condition), home, threads)

    curves = []
    for place, multiple in enumerate(multiples):
        trials, points = multiple * len(recording.condition), list[np.ndarray]()
        error = 1 / np.sqrt(max((trials - means.shape[1]) * means.shape[2], 1))
        for step, planted in enumerate(np.unique(np.minimum(FIRST * error * GROWTH ** np.arange(MOST_STEPS), 0.9))):
            progress((place + step / MOST_STEPS) / len(multiples), f"Simulating {trials:,} trials")
            points.append(np.mean([attempt(planted, multiple) for _ in range(-(-CLUSTERS_TRIED // clusters))], axis=0))
            if points[-1][1] >= ENOUGH:
                break
        correlation, found = np.array(sorted(map(tuple, points))).T
        curves.append(
            Curve(trials, correlation.round(4).tolist(), found.round(3).tolist(), _half_way(correlation, found))
        )
    return Power(size, len(usable) - len(lively), curves)


def _plant(
    means: np.ndarray, home: np.ndarray, correlation: float, counts: bool, rng: np.random.Generator
) -> np.ndarray:
    """Members of a cluster share a gain, each as much as it takes at its rate to reach the correlation."""
    member = (home > 0)[:, None, None]
    factors, odds = rng.standard_normal((home.max() + 1, *means.shape[1:]))[home], correlation / (1 - correlation)
    if not counts:
        return np.sqrt(odds) * member * factors + rng.standard_normal(means.shape)
    spread = member * np.sqrt(np.log1p(odds / np.maximum(means.mean(axis=(1, 2), keepdims=True), LEAST_RATE / 10)))
    return rng.poisson(means * np.exp(spread * factors - spread**2 / 2))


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
