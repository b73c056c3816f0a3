"""From spike times and trials to a recording."""

from collections.abc import Collection

import numpy as np

from cofire.core.readers import limits
from cofire.core.readers.draft import Items
from cofire.core.readers.finish import assemble
from cofire.core.readers.mapping import NONE
from cofire.core.readers.names import counted, listed
from cofire.core.readers.selection import Trials, pick_neurons, pick_trials
from cofire.core.readers.source import Source
from cofire.core.readers.spikes import events as event_times
from cofire.core.readers.spikes.landmarks import register
from cofire.core.readers.spikes.trains import Trains, count, seconds_per
from cofire.core.recording import Recording

NEED_EVENTS = (
    "The file has spike times but no trials. Supply an events table (CSV, XLSX or Parquet) with a row per trial: "
    "a column of event times on the spikes' clock and, if trials differ, a column with the condition."
)


def bin_spikes(source: Source, trains: Trains, listed_trials: Items, in_seconds: Collection[str] = ()) -> Recording:
    """`in_seconds` names the trials' columns whose unit the format fixes."""
    events = event_times.event_columns(listed_trials)
    fixed = trains.unit if trains.unit and (trains.unit == "samples" or in_seconds) else None
    spike_unit = fixed or event_times.choose_spike_unit(source, trains, listed_trials.length)
    if spike_unit == "samples":
        source.choose("sample_rate", "How many samples were taken per second?", (), trains.sample_rate, 30000)
    chosen = event_times.choose_events(source, trains, events)
    if warped := len(chosen) > 1:
        bins = source.choose("landmark_bins", "Into how many bins should each trial be cut?", suggestion=6)
    else:
        window = source.choose("window", "Which seconds around the event should be counted?", suggestion=[0, 1])
        width = source.choose("bin_seconds", "How many seconds wide is a bin?", suggestion=0.1)
    trials, neurons = pick_trials(source, listed_trials), pick_neurons(source, trains.neurons, trains.usable)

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
            del trials.covariates[name]
        elif np.isfinite(delay).any() and np.nanstd(delay) < 0.1 * marks[:, 0].std():
            trials.covariates[name] = delay

    if warped:
        limits.check_shape(source.path, len(neurons.kept), len(marks), bins)
        warp = register(source, marks, trials.condition, bins)
        edges, times, width = warp.edges, warp.times, None
    else:
        offsets = _offsets(source, window, width, len(neurons.kept), len(marks))
        edges, times = marks + offsets, offsets[:-1]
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
        source.note(f"No neuron was recorded during trial {listed(trials.kept[empty] + 1)}: missing, not zero.")
    return assemble(source, counts, neurons, trials, times, width)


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
    if not sound.all():
        source.note(f"Left out for want of {need}: trial {listed(trials.kept[~sound] + 1)}.")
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


def _check_clock(source: Source, trains: Trains, edges: np.ndarray, tick: float, name: str) -> np.ndarray:
    """trial x bin: whether the bin lies outside the recording. Events on another clock are refused."""
    first, last = (tick * time for time in trains.span)
    if trains.trial_spacing:
        if np.abs(edges).max() > tick * trains.trial_spacing / 2:
            raise source.error(
                f"the bins reach from {edges.min():g} to {edges.max():g} s, but a trial's spikes only from {first:g} "
                f"to {last:g} s. Check the window and the units of time."
            )
        return np.zeros(1, bool)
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
