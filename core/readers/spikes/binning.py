"""From spike times and trials to a recording."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from cofire.core.readers import limits
from cofire.core.readers.conditions import reviewed
from cofire.core.readers.draft import Items
from cofire.core.readers.finish import assemble
from cofire.core.readers.mapping import NONE
from cofire.core.readers.names import counted, listed
from cofire.core.readers.selection import Trials, pick_neurons, pick_trials
from cofire.core.readers.source import Source
from cofire.core.readers.spikes import events as event_times
from cofire.core.readers.spikes.landmarks import register
from cofire.core.readers.spikes.trains import Trains, choose_rate, count, seconds_per, without_repeats
from cofire.core.recording import Recording

NEED_EVENTS = (
    "The file has spike times but no trials. Supply an events table (CSV, XLSX or Parquet) with a row per trial: "
    "a column of event times on the spikes' clock and, if trials differ, a column with the condition."
)


def bin_spikes(source: Source, trains: Trains, listed_trials: Items, in_seconds: Collection[str] = ()) -> Recording:
    """`in_seconds` names the trials' columns whose unit the format fixes."""
    trains, events = without_repeats(source, trains), event_times.event_columns(listed_trials)
    mended = {name: times for name, times in events.items() if np.isnan(times).any()}
    listed_trials = replace(listed_trials, columns=listed_trials.columns | mended)
    fixed = trains.unit if trains.unit and (trains.unit == "samples" or in_seconds) else None
    spike_unit = fixed or event_times.choose_spike_unit(source, trains, listed_trials.length)
    if spike_unit == "samples":
        choose_rate(source, trains.sample_rate)
    chosen = event_times.choose_events(source, trains, events)
    if warped := len(chosen) > 1:
        bins = source.choose("landmark_bins", "Into how many bins should each trial be cut?", suggestion=6)
    else:
        window = source.choose("window", "Which seconds around the event should be counted?", suggestion=[0, 1])
        width = source.choose("bin_seconds", "How many seconds wide is a bin?", suggestion=0.1)
    trials, neurons = pick_trials(source, listed_trials), pick_neurons(source, trains.neurons, trains.units)

    assert spike_unit
    names = [str(name) for name in chosen]
    tick = seconds_per(source, spike_unit, trains)
    events[NONE] = np.zeros(listed_trials.length)
    scales = {name: _scale(source, trains, name, events[name], spike_unit, in_seconds) for name in names}
    marks = np.column_stack([events[name] * scales[name] for name in names])
    trials = _with_events(source, trials, marks, names, sort=trains.trial_spacing is None)
    marks = marks[trials.kept]
    for name in event_times.on_clock({n: events[n] for n in trials.covariates if n in events}):
        # As a time from the trial's first event, a later event is a covariate such as reaction time.
        delay = trials.covariates[name] * scales.get(name, scales[names[0]]) - marks[:, 0]
        if name == names[0]:
            trials = trials.without(name)
        elif np.isfinite(delay).any() and np.nanstd(delay) < 0.1 * marks[:, 0].std():
            trials.covariates[name] = delay

    trials = replace(trials, used=trials.used | set(names))

    if warped:
        limits.check_shape(source.path, len(neurons.kept), len(marks), bins)
        warp = register(source, marks, trials.condition, bins)
        edges, times, width = warp.edges, warp.times, None
    else:
        offsets = _offsets(source, window, width, len(neurons.kept), len(marks))
        edges, times = marks + offsets, offsets[:-1]
    if trains.trial_spacing:
        unseen = _outside_trials(source, trains, edges, tick, trials)
    else:
        unseen = _check_clock(source, trains, edges, tick, names[0])
    edges = edges / tick + trials.kept[:, None] * (trains.trial_spacing or 0)

    counts = np.empty((len(neurons.kept), len(marks), len(times)))
    for done, neuron in enumerate(neurons.kept):
        if done % max(1, len(counts) // 20) == 0:
            source.progress(0.3 + 0.65 * done / len(counts), "Counting spikes")
        found = np.where(unseen, np.nan, count(trains, neuron, edges))
        counts[done] = warp.equalise(found, seed=neuron) if warped else found
    if not np.nansum(counts):
        raise source.error(f"no spike falls in any trial. Check the units of time, {names[0]} and the window.")
    if (empty := np.isnan(counts).all(axis=(0, 2))).any():
        source.note(f"No neuron was recorded during trial {listed(trials.names[empty])}: missing, not zero.")
    return assemble(source, counts, neurons, reviewed(source, counts, trials), times, width)


def _scale(
    source: Source, trains: Trains, name: str, times: np.ndarray, unit: str, in_seconds: Collection[str]
) -> float:
    if name == NONE or name in in_seconds:
        return 1
    return seconds_per(source, event_times.choose_event_unit(source, trains, name, times, unit), trains)


def _with_events(source: Source, trials: Trials, marks: np.ndarray, names: list[str], sort: bool) -> Trials:
    """The trials that have every event, in order; and in the order in which they were recorded."""
    marks = marks[trials.kept]
    sound = np.isfinite(marks).all(axis=1) & (np.diff(marks) > 0).all(axis=1)
    need = names[0] if len(names) == 1 else f"{', '.join(names)} in that order"
    if not sound.any() or (len(names) > 1 and sound.mean() < 0.5):
        raise source.error(f"only {sound.sum()} of {counted(len(sound), 'trial')} have {need}. Check the events.")
    source.leave_out("trial", trials.names[~sound], f"without {need}")
    places = np.flatnonzero(sound)
    if sort and (np.diff(marks[places, 0]) < 0).any():
        source.note(f"The trials were not listed in the order of {names[0]}; they are now.")
        places = places[np.argsort(marks[places, 0], kind="stable")]
    return trials.take(places)


def _offsets(source: Source, window: list[float], width: float, neurons: int, trials: int) -> np.ndarray:
    """The bins' edges in seconds from the event."""
    start, stop = window
    bins = int(min((stop - start) / width + 1e-9, 1e15)) if stop > start else 0
    if bins < 1:
        raise source.error(
            f"the window from {start:g} to {stop:g} s holds no bin of {width:g} s. Give both in seconds, start first."
        )
    limits.check_shape(source.path, neurons, trials, bins)
    if not np.isclose(start + bins * width, stop):
        source.note(f"The window ends at {start + bins * width:g} s, with the last whole bin.")
    return np.round(start + width * np.arange(bins + 1), 12)


def _outside_trials(source: Source, trains: Trains, edges: np.ndarray, tick: float, trials: Trials) -> np.ndarray:
    """trial x bin, where times start again in each trial: whether the bin lies before or after what was recorded."""
    assert trains.trial_spans is not None and trains.trial_spacing
    first, last = (tick * time for time in trains.span)
    if np.abs(edges).max() > tick * trains.trial_spacing / 2:
        raise source.error(
            f"the bins reach from {edges.min():g} to {edges.max():g} s, but a trial's spikes only from {first:g} "
            f"to {last:g} s. Check the window and the units of time."
        )
    spans = tick * trains.trial_spans
    per_spike = np.sum(np.maximum(spans[1] - spans[0], 0)) / trains.spikes  # seconds, with all neurons together
    starts, stops = edges[:, :-1], edges[:, 1:]

    def beyond(begin: np.ndarray | float, end: np.ndarray | float, silence: float) -> np.ndarray:
        early, late = starts[:, :1] < begin - silence, stops[:, -1:] > end + silence
        return (early & (stops <= begin + 1e-9)) | (late & (starts >= end - 1e-9))

    # A silence of all neurons in which 20 spikes were due is no chance, whether in all trials together or in one.
    unseen = beyond(first, last, 20 * per_spike / spans.shape[1])
    own = spans[:, np.minimum(trials.kept, spans.shape[1] - 1), None]
    unseen |= beyond(first, np.where(np.isfinite(own[1]), own[1], last), max(20 * per_spike, 0.25 * (last - first)))
    if unseen.any():
        source.note(
            f"A trial's spikes run from {first:g} to at most {last:g} s. In "
            f"{counted(int(unseen.any(axis=1).sum()), 'trial')}, bins outside the time that has spikes are missing."
        )
    if ((starts < last) & (stops > last + 0.2 * (stops - starts) + 20 * per_spike / spans.shape[1])).all(axis=0).any():
        source.note(f"No spike comes after {last:g} s, in the midst of a bin. If trials end there, end the window too.")
    return unseen


def _check_clock(source: Source, trains: Trains, edges: np.ndarray, tick: float, name: str) -> np.ndarray:
    """trial x bin: whether the bin lies outside the recording. Events on another clock are refused."""
    first, last = (tick * time for time in trains.span)
    # So long a silence of all neurons at once is no chance.
    silence = max(20 * (last - first) / trains.spikes, 2)
    unseen = (edges[:, 1:] < first - silence) | (edges[:, :-1] > last + silence)
    overlap = (edges[:-1, -1] - edges[1:, 0]) / np.ptp(edges[:-1], axis=1)
    if unseen.all(axis=1).mean() > 0.5 or (len(overlap) and np.median(overlap) > 0.9):
        raise source.error(
            f"{name} does not seem to be on the recording's clock: the trials would run from {edges.min():g} to "
            f"{edges.max():g} s, and the spikes run from {first:g} to {last:g} s. Choose another event, or check "
            "the units of time and the window, which is in seconds."
        )
    if unseen.any():
        source.note(f"Spikes run from {first:g} to {last:g} s. Bins well outside that time are missing.")
    if len(same := np.flatnonzero(np.diff(edges[:, 0]) == 0)):
        raise source.error(f"two trials have the same {name}, near {edges[same[0], 0]:g} s. List each trial once.")
    if (overlap > 1e-6).any():
        source.note(
            f"{counted(int((overlap > 1e-6).sum()), 'trial')} run into the next, so some spikes are counted twice. "
            "A shorter window avoids that."
        )
    return unseen
