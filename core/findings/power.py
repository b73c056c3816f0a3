"""How weak a cluster a recording could reveal: clusters are planted on its own background, and fitted."""

from itertools import product
from typing import NamedTuple

import numpy as np

from cofire.core.errors import InputError
from cofire.core.findings.shared import standard_residuals
from cofire.core.local import fit
from cofire.core.no_groups import Template, copy_without_groups
from cofire.core.parallel import in_parallel
from cofire.core.posterior.coclustering import CALLED
from cofire.core.prepare import exclusions
from cofire.core.progress import Progress, silent
from cofire.core.readers.names import counted
from cofire.core.recording import Recording

SIZE, MOST_NEURONS, MULTIPLES = 6, 96, (1, 2, 4)
CLUSTERS_TRIED, MOST_FITS = 8, 5  # at each strength
# The planted correlation starts at so many standard errors of one pair's, and grows until the clusters are found.
FIRST, GROWTH, MOST_STEPS, STRONGEST, ENOUGH = 1.7, 1.4, 8, 0.9, 0.8
LEAST_RATE = 0.2  # spikes per bin; below it, even a doubling of the rate hardly shows as a correlation


class Curve(NamedTuple):
    trials: int
    correlation: list[float]  # what the planted clusters add to the background's, as measured on the simulated values
    found: list[float]  # share of the planted pairs that were called
    weakest: float | None  # the correlation at which that share reaches a half


class Power(NamedTuple):
    size: int  # of the planted clusters
    quiet: int  # neurons that a fit would analyse, but that fire too seldom for the curves to speak for them
    curves: list[Curve]
    neurons: int  # in the simulated recordings
    shared: float  # the share of their variance that the background takes
    dimensions: int  # of the background

    @property
    def summary(self) -> str:
        """About the first two curves, which are for the recording's trials and for more."""
        now, cluster = self.curves[0], f"cluster of {self.size} neurons"
        if now.weakest is None:
            sentences = [f"These data would miss a {cluster} even at a correlation of {now.correlation[-1]:.2g}."]
        else:
            sentences = [f"A {cluster} would be found if their correlation is about {now.weakest:.2g} or more."]
        sentences += [f"With {c.trials:,} trials, {c.weakest:.2g} would do." for c in self.curves[1:2] if c.weakest]
        if self.dimensions:
            sentences.append(
                f"That is on top of a smooth background with about as much shared variance as these data have among "
                f"{self.neurons} neurons: {self.shared:.1%}, in {counted(self.dimensions, 'dimension')}."
            )
        else:
            sentences.append(f"No shared background stands out among {self.neurons} neurons, so none was simulated.")
        if self.quiet:
            sentences.append(
                f"No cluster was planted on the {counted(self.quiet, 'neuron')} with the fewest spikes, "
                "for which wider bins are needed."
            )
        return " ".join(sentences)


def analyse_power(
    recording: Recording,
    progress: Progress = silent,
    threads: int | None = None,
    multiples: tuple[int, ...] = MULTIPLES,
) -> Power:
    """A curve for each multiple of the recording's trials."""
    usable = np.setdiff1d(np.arange(len(recording.neuron)), list(exclusions(recording)))
    if len(usable) < 2:
        raise InputError("Fewer than two neurons can be analysed, so no cluster can be found.")
    size, neurons = min(SIZE, max(len(usable) // 3, 2)), min(len(usable), MOST_NEURONS)
    rates = np.nanmean(recording.counts[usable], axis=(1, 2))
    lively = usable[rates >= min(LEAST_RATE, np.sort(rates)[-size])] if recording.is_counts else usable
    clusters, rng = max(min(neurons // 2, len(lively)) // size, 1), np.random.default_rng(0)
    hosts = rng.permutation(lively)[: clusters * size]
    chosen = np.r_[hosts, rng.permutation(np.setdiff1d(usable, hosts))][:neurons]
    progress(0, "Measuring the background")
    copy = copy_without_groups(recording.select(neurons=chosen))
    templates = {multiple: copy.template.repeated(multiple) for multiple in multiples}
    candidates, (_, trials, bins) = np.flatnonzero(np.isin(chosen, lively)), recording.counts.shape

    def planted(multiple: int, step: int) -> float:
        error = 1 / np.sqrt(max((multiple * trials - len(recording.conditions)) * bins, 1))
        return min(FIRST * error * GROWTH**step, STRONGEST)

    def attempt(task: tuple[int, int, int]) -> tuple[float, float]:
        (multiple, step, _), rng = task, np.random.default_rng(task)
        members = rng.permutation(candidates)[: clusters * size].reshape(clusters, size)
        return _try(templates[multiple], members, planted(multiple, step), rng)

    # The curves grow side by side, the costliest first, so that all cores have work.
    points: dict[int, list[np.ndarray]] = {multiple: [] for multiple in multiples}
    growing, attempts = sorted(multiples, reverse=True), min(-(-CLUSTERS_TRIED // clusters), MOST_FITS)
    for step in range(MOST_STEPS):
        progress(1 - 0.7**step, f"Fitting simulated clusters of strength {step + 1}")
        outcomes = list(in_parallel(attempt, product(growing, [step], range(attempts)), threads))
        for multiple, point in zip(growing, np.reshape(outcomes, (-1, attempts, 2)).mean(axis=1), strict=True):
            points[multiple].append(point)
        growing = [m for m in growing if points[m][-1][1] < ENOUGH and planted(m, step) < STRONGEST]
        if not growing:
            break
    curves = [_curve(multiple * trials, found) for multiple, found in points.items()]
    return Power(size, len(usable) - len(lively), curves, neurons, copy.achieved.share, copy.achieved.dimensions)


def _curve(trials: int, points: list[np.ndarray]) -> Curve:
    correlation, found = np.array(sorted(map(tuple, points))).T
    return Curve(trials, correlation.round(4).tolist(), found.round(3).tolist(), _half_way(correlation, found))


def _try(template: Template, members: np.ndarray, correlation: float, rng: np.random.Generator) -> tuple[float, float]:
    """Plant a cluster on each row of `members`: the correlation that it adds, and the share of its pairs called."""
    loadings = np.zeros((len(template.loadings), len(members)))
    np.put_along_axis(loadings, members.T, np.sqrt(correlation), axis=0)
    simulated, factors = template.with_factors(loadings).draw(rng)
    rows = np.nan_to_num(standard_residuals(simulated.select(neurons=members.ravel()))).reshape(members.size, -1)
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
    background = np.linalg.qr(factors.reshape(len(factors), -1)[: -len(members)].T)[0]
    rows = (rows - rows @ background @ background.T).reshape(*members.shape, -1)
    first, second = np.triu_indices(members.shape[1], 1)
    probability = fit(simulated, by="overall", chains=2, refits=3, threads=1).coclustering
    called = probability[members[:, first], members[:, second]] > CALLED
    return float((rows @ rows.mT)[:, first, second].mean()), float(called.mean())


def _half_way(correlation: np.ndarray, found: np.ndarray) -> float | None:
    rising = np.maximum.accumulate(found)
    if rising[-1] < 0.5:
        return None
    last = int(np.argmax(rising >= 0.5))
    near = slice(max(last - 1, 0), last + 1)
    return round(float(np.interp(0.5, rising[near], correlation[near])), 4)
