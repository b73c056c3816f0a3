"""The profiles of a run: a table's rows, or a recording's trial averages."""

from functools import cached_property

import numpy as np

from cofire.core.errors import InputError
from cofire.core.models.base import Model
from cofire.core.models.splines import second_moments
from cofire.core.panels import Panel
from cofire.core.recording import Recording
from cofire.core.sampler.prior import mixture_prior, pair_probability
from cofire.core.settings import Settings
from cofire.core.subsets import draw_trials

FEWEST_TIMES, MOST_TIMES = 4, 1000


class TableModel(Model):
    """A model of one profile per neuron.

    Attributes:
        times: as the user knows them; `axis` is the scale on which shapes are fitted.
        observed: the analysed neurons' profiles, NaN where missing; each standardised, unless under the paper preset.
    """

    def __init__(self, recording: Recording, settings: Settings) -> None:
        super().__init__(recording, settings)
        self.paper = settings.preset == "paper"
        self.clusters = None if settings.clusters == "auto" else settings.clusters
        bins = recording.counts.shape[2]
        self.tuning = settings.averages == "tuning" or (not settings.averages and bins < FEWEST_TIMES)
        self.times = _condition_axis(recording) if self.tuning else recording.times
        if not FEWEST_TIMES <= len(np.unique(self.times)) <= MOST_TIMES:
            raise InputError(
                f"A profile needs {FEWEST_TIMES} to {MOST_TIMES} distinct points, and this recording has "
                f"{len(np.unique(recording.times))} bins and {len(recording.conditions)} conditions. "
                "Change the bins, or the axis that the averages setting names."
            )
        ranks = np.unique(self.times, return_inverse=True)[1]
        self.axis = ranks - ranks.max() / 2 if settings.time_scale == "rank" else self.times
        table = self._averages(np.arange(recording.counts.shape[1]))
        self.excluded = _exclusions(table)
        self.neurons = np.setdiff1d(np.arange(len(table)), list(self.excluded)).astype(int)
        self.observed = self._scaled(table[self.neurons])
        self.panels = [Panel(self.neurons, np.arange(len(recording.conditions)), np.arange(bins))]
        self.pair_prior = pair_probability(mixture_prior(max(len(self.neurons), 2), self.clusters, not self.paper))
        if not recording.is_profiles:
            over = "conditions, averaged over bins" if self.tuning else "bins, averaged over conditions"
            self.notes = (f"Profiles are trial averages over {over}: clusters share a shape, not variability.",)

    def _averages(self, trials: np.ndarray) -> np.ndarray:
        counts, condition = self.recording.counts[:, trials], self.recording.condition_index[trials]
        groups = (np.arange(len(self.recording.conditions))[:, None] == condition).astype(float)
        sums, seen = groups @ np.nan_to_num(counts), groups @ np.isfinite(counts)
        axis = 2 if self.tuning else 1
        cells = (seen > 0).sum(axis=axis)
        return (sums / np.maximum(seen, 1)).sum(axis=axis) / np.where(cells > 0, cells, np.nan)

    def _scaled(self, table: np.ndarray) -> np.ndarray:
        return table if self.paper else standardised(table)

    def profiles(self, share: float, rng: np.random.Generator) -> np.ndarray:
        """Complete profiles, from a random `share` of each condition's trials where there are trials."""
        table = self.observed
        if share < 1 and not self.recording.is_profiles:
            part = self._averages(draw_trials(self.recording, share, rng))[self.neurons]
            usable = ~np.isin(np.arange(len(part)), list(_exclusions(part)))
            table = table.copy()
            table[usable] = self._scaled(part[usable])
        return self._scaled(_completed(table, None if self.paper else rng))

    @cached_property
    def complete(self) -> np.ndarray:
        """The profiles with each gap at its expected value."""
        return self._scaled(_completed(self.observed, None))

    def placed(self, rows: np.ndarray, fill: float = np.nan) -> np.ndarray:
        """Rows of the analysed neurons, among those of all neurons."""
        whole = np.full((len(self.recording.neuron), *rows.shape[1:]), fill, rows.dtype)
        whole[self.neurons] = rows
        return whole

    def correlation(self) -> np.ndarray:
        return self.placed(self.placed(np.corrcoef(standardised(self.complete)).astype(np.float32)).T)

    def picture(self, means: np.ndarray) -> dict[str, np.ndarray]:
        """What draws each cluster's mean profile over its members."""
        return {
            "profiles": self.placed(self.observed),
            "profile_times": self.times,
            "profile_axis": np.array("condition" if self.tuning else "time"),
            "mean_profiles": means.reshape(-1, len(self.times)),
        }


def standardised(table: np.ndarray) -> np.ndarray:
    """Each row with mean 0 and variance 1."""
    if not table.size:
        return table
    centred = table - np.nanmean(table, axis=1, keepdims=True)
    centred /= np.nanmax(np.abs(centred), axis=1, keepdims=True)
    return centred / np.nanstd(centred, axis=1, ddof=1, keepdims=True)


def _condition_axis(recording: Recording) -> np.ndarray:
    """The conditions' own numbers, such as degrees, or else their order."""
    try:
        return recording.conditions.astype(float)
    except ValueError:
        return np.arange(len(recording.conditions), dtype=float)


def _exclusions(table: np.ndarray) -> dict[int, str]:
    seen, fewest = np.isfinite(table), max(FEWEST_TIMES, table.shape[1] // 4)
    highest, lowest = np.where(seen, table, -np.inf).max(axis=1), np.where(seen, table, np.inf).min(axis=1)
    flat = np.flatnonzero(highest - lowest <= 1e-12 * np.maximum(np.abs(highest), np.abs(lowest)))
    counts = seen.sum(axis=1)
    sparse = {int(i): f"has only {counts[i]} points; {fewest} are needed" for i in np.flatnonzero(counts < fewest)}
    return dict.fromkeys(flat.tolist(), "flat") | sparse


def _completed(table: np.ndarray, rng: np.random.Generator | None) -> np.ndarray:
    """Gaps filled from the normal distribution of all profiles' shapes, given the times that a profile has.

    With `rng` they are draws, so that profiles which lack the same times do not look alike.
    """
    seen = np.isfinite(table)
    if seen.all():
        return table
    shapes, times = standardised(table), table.shape[1]
    variances, axes = np.linalg.eigh(second_moments(shapes))
    shrinkage = times / (times + len(table))
    # The added 1 frees each profile's level, which the times that it has set only roughly.
    covariance = (axes * ((1 - shrinkage) * np.maximum(variances, 0.01) + shrinkage)) @ axes.T + 1
    partial = np.flatnonzero(~seen.all(axis=1))
    patterns, which = np.unique(seen[partial], axis=0, return_inverse=True)
    for number, known in enumerate(patterns):
        rows, across = partial[which == number], covariance[np.ix_(known, ~known)]
        weights = np.linalg.solve(covariance[np.ix_(known, known)], across)
        gaps = shapes[np.ix_(rows, known)] @ weights
        if rng:
            root = np.linalg.cholesky(covariance[np.ix_(~known, ~known)] - across.T @ weights)
            gaps += rng.standard_normal(gaps.shape) @ root.T
        shapes[np.ix_(rows, ~known)] = gaps
    level, size = np.nanmean(table, axis=1, keepdims=True), np.nanstd(table, axis=1, ddof=1, keepdims=True)
    return np.where(seen, table, level + size * shapes)
