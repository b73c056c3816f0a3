"""Spike times as every spike format hands them over, and counting them between edges."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from cofire.core.readers.draft import Items
from cofire.core.readers.source import Source

_SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6}
UNITS = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "samples": "samples"}


@dataclass
class Trains:
    neurons: Items
    pieces: Callable[[int], Iterable[np.ndarray]]  # of one neuron's times, so that a long train need not fit in memory
    span: tuple[float, float]  # the first and last spike of any neuron
    spikes: int
    unit: str | None = None  # of the times, where the file says
    sample_rate: float | None = None
    units: str = "not-noise"  # which to take by default, if they have curation labels
    observed: Callable[[int], np.ndarray | None] = lambda neuron: None  # rows of start and stop, if known
    invalid: Callable[[int], np.ndarray] = lambda neuron: np.empty((0, 2))  # likewise
    # Where each trial's times start from its own zero, trials are laid end to end this far apart.
    trial_spacing: float | None = None
    trial_spans: np.ndarray | None = None  # then, per trial, the first and last spike of any neuron


def from_spikes(
    source: Source, neurons: Items, neuron: np.ndarray, times: np.ndarray, trial: np.ndarray | None = None
) -> Trains:
    """From each spike's neuron and time, and its trial if times start again in each."""
    if not len(times):
        raise source.error("there are no spikes in it. Export it again.")
    span, spacing, spans = (float(times.min()), float(times.max())), None, None
    if trial is not None:
        spacing = 2.0 ** np.ceil(np.log2(8 * max(abs(span[0]), abs(span[1]), 1)))
        spans = spans_by_trial(trial, times)
        times = times + trial * spacing
    order = np.argsort(neuron.astype(np.min_scalar_type(neurons.length)), kind="stable")  # narrow types sort by radix
    starts = np.concatenate([[0], np.bincount(neuron, minlength=neurons.length).cumsum()])
    trains = Trains(neurons, lambda i: [times[order[starts[i] : starts[i + 1]]]], span, len(times))
    trains.trial_spacing, trains.trial_spans = spacing, spans
    return trains


def spans_by_trial(trial: np.ndarray, times: np.ndarray) -> np.ndarray:
    """2 x trial: the first and the last time, infinite where there is none."""
    first, last = np.full(trial.max() + 1, np.inf), np.full(trial.max() + 1, -np.inf)
    np.minimum.at(first, trial, times)
    np.maximum.at(last, trial, times)
    return np.array([first, last])


def without_repeats(source: Source, trains: Trains) -> Trains:
    """One neuron does not fire twice at once. Rounded times may agree now and then; many that do are asked about."""
    for neuron in range(0, trains.neurons.length, max(1, trains.neurons.length // 4)):
        times = np.sort(next(iter(trains.pieces(neuron)), np.empty(0))[:2000])
        steps = np.diff(times)
        if len(steps) >= 50 and (steps == 0).mean() > 0.2:
            question = (
                f"{(steps == 0).mean():.0%} of the spikes of neuron {trains.neurons.names[neuron]} have the very time "
                "of another. Rows may be listed twice, or several neurons share an ID. What should be done?"
            )
            options = {"drop": "count each time once", "keep": "count them all: the times are only rounded"}
            if source.need("repeated_spikes", question, options) == "drop":
                return replace(trains, pieces=lambda i: map(np.unique, trains.pieces(i)))
            break
    return trains


def seconds_per(source: Source, unit: str, trains: Trains) -> float:
    if unit != "samples":
        return _SECONDS[unit]
    rate = choose_rate(source, trains.sample_rate)
    source.settle(but="condition")
    return 1 / float(rate or 1)


def choose_rate(source: Source, stated: float | None) -> float | None:
    return source.stated("sample_rate", stated, "How many samples were taken per second?", (), 30000)


def known_scales(source: Source, trains: Trains) -> dict[str, float]:
    rate = source.given.get("sample_rate") or trains.sample_rate
    return _SECONDS | ({"samples": 1 / rate} if rate else {})


def count(trains: Trains, neuron: int, edges: np.ndarray) -> np.ndarray:
    """trial x bin: spikes from each edge up to the next, NaN where the neuron was not observed throughout.

    `edges` are in the trains' own unit.
    """
    # An edge is a sum that has been rounded: a spike that lies on it must fall in the later bin all the same.
    slack = 16 * np.spacing(np.abs(edges).max())
    before, lowered = np.zeros(edges.shape), edges - slack
    for times in trains.pieces(neuron):
        times = np.asarray(times, float)
        before += np.searchsorted(times if (times[1:] >= times[:-1]).all() else np.sort(times), lowered)
    counts = np.diff(before)
    starts, stops = edges[:, :-1] + slack, edges[:, 1:] - slack
    if (observed := trains.observed(neuron)) is not None:
        begin, end = _union(observed, slack)
        counts[np.append(-np.inf, end)[np.searchsorted(begin, starts, "right")] < stops] = np.nan
    if len(invalid := trains.invalid(neuron)):
        begin, end = _union(invalid, slack)
        counts[np.append(-np.inf, end)[np.searchsorted(begin, stops)] > starts] = np.nan
    return counts


def _union(intervals: np.ndarray, slack: float) -> tuple[np.ndarray, np.ndarray]:
    """Starts and stops, in order, with intervals that touch made one."""
    intervals = intervals[~np.isnan(intervals).any(axis=1)]
    if not len(intervals):
        return np.empty(0), np.empty(0)
    begin, end = intervals[np.argsort(intervals[:, 0])].T
    end = np.maximum.accumulate(end)
    gap = begin[1:] > end[:-1] + slack
    return begin[np.append(True, gap)], end[np.append(gap, True)]
