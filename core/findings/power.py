"""How weak a cluster a recording could reveal: clusters are planted in simulated data like it, and fitted."""

from itertools import product
from typing import NamedTuple

import numpy as np

from cofire.core.errors import InputError
from cofire.core.findings.shared import standard_residuals
from cofire.core.local import fit
from cofire.core.parallel import in_parallel
from cofire.core.posterior.coclustering import CALLED
from cofire.core.prepare import exclusions
from cofire.core.progress import Progress, silent
from cofire.core.recording import Recording

SIZE, MOST_NEURONS, MULTIPLES = 6, 96, (1, 2, 4)
CLUSTERS_TRIED = 8  # at each strength
# The planted correlation starts at so many standard errors of one pair's, and grows until the clusters are found.
FIRST, GROWTH, MOST_STEPS, STRONGEST, ENOUGH = 1.2, 1.4, 9, 0.9, 0.9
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
    progress: Progress = silent,
    threads: int | None = None,
    multiples: tuple[int, ...] = MULTIPLES,
) -> Power:
    """A curve for each multiple of the recording's trials."""
    means = np.nan_to_num(recording.cell_means())
    usable = np.setdiff1d(np.arange(len(recording.neuron)), list(exclusions(recording)))
    if len(usable) < 2:
        raise InputError("Fewer than two neurons can be analysed, so no cluster can be found.")
    size, neurons = min(SIZE, max(len(usable) // 2, 2)), min(len(usable), MOST_NEURONS)
    rates = means[usable].mean(axis=(1, 2))
    lively = usable[rates >= min(LEAST_RATE, np.sort(rates)[-size])] if recording.is_counts else usable
    clusters = max(min(neurons // 2, len(lively)) // size, 1)
    home = np.where(np.arange(neurons) < clusters * size, 1 + np.arange(neurons) // size, 0)

    def planted(multiple: int, step: int) -> float:
        error = 1 / np.sqrt(max((multiple * len(recording.condition) - means.shape[1]) * means.shape[2], 1))
        return min(FIRST * error * GROWTH**step, STRONGEST)

    def attempt(task: tuple[int, int, int]) -> tuple[float, float]:
        (multiple, step, _), rng = task, np.random.default_rng(task)
        members = rng.permutation(lively)[: clusters * size]
        chosen = np.r_[members, rng.permutation(np.setdiff1d(usable, members))][:neurons]
        condition = np.tile(recording.condition_index, multiple)
        values = _plant(means[chosen][:, condition], home, planted(multiple, step), recording.is_counts, rng)
        seen = np.tile(np.isfinite(recording.counts[chosen]), (1, multiple, 1))
        return _try(Recording(np.where(seen, values, np.nan), condition), home)

    # The curves grow side by side, the costliest first, so that all cores have work.
    points: dict[int, list[np.ndarray]] = {multiple: [] for multiple in multiples}
    growing, attempts = sorted(multiples, reverse=True), -(-CLUSTERS_TRIED // clusters)
    for step in range(MOST_STEPS):
        progress(1 - 0.7**step, f"Fitting simulated clusters of strength {step + 1}")
        outcomes = list(in_parallel(attempt, product(growing, [step], range(attempts)), threads))
        for multiple, point in zip(growing, np.reshape(outcomes, (-1, attempts, 2)).mean(axis=1), strict=True):
            points[multiple].append(point)
        growing = [m for m in growing if points[m][-1][1] < ENOUGH and planted(m, step) < STRONGEST]
        if not growing:
            break
    curves = [_curve(multiple * len(recording.condition), found) for multiple, found in points.items()]
    return Power(size, len(usable) - len(lively), curves)


def _curve(trials: int, points: list[np.ndarray]) -> Curve:
    correlation, found = np.array(sorted(map(tuple, points))).T
    return Curve(trials, correlation.round(4).tolist(), found.round(3).tolist(), _half_way(correlation, found))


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


def _try(simulated: Recording, home: np.ndarray) -> tuple[float, float]:
    """The planted pairs' mean correlation, and the share of them that a fit calls."""
    planted = home > 0
    pairs = np.triu(home[planted, None] == home[planted], 1)
    rows = np.nan_to_num(standard_residuals(simulated.select(neurons=planted))).reshape(planted.sum(), -1)
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
    probability = fit(simulated, by="overall", chains=2, refits=3, threads=1).coclustering[np.ix_(planted, planted)]
    return float((rows @ rows.T)[pairs].mean()), float(np.mean(probability[pairs] > CALLED))


def _half_way(correlation: np.ndarray, found: np.ndarray) -> float | None:
    rising = np.maximum.accumulate(found)
    if rising[-1] < 0.5:
        return None
    last = int(np.argmax(rising >= 0.5))
    near = slice(max(last - 1, 0), last + 1)
    return round(float(np.interp(0.5, rising[near], correlation[near])), 4)
