"""Which columns of the trials are event times, and how they lie on the spikes' clock."""

import numpy as np

from cofire.core.readers.draft import Items
from cofire.core.readers.mapping import NONE
from cofire.core.readers.names import counted, only, role, time_unit
from cofire.core.readers.source import Source
from cofire.core.readers.spikes.trains import UNITS, Trains, known_scales


def event_columns(trials: Items) -> dict[str, np.ndarray]:
    """Every column of numbers that might be times."""
    return {
        name: _without_codes(column.astype(float))
        for name, column in trials.columns.items()
        if column.dtype.kind in "iuf" and role(name) not in ("trial", "condition") and np.isfinite(column).any()
    }


def _without_codes(times: np.ndarray) -> np.ndarray:
    """A rig writes 0, -1 or -999 for an event that did not happen. Among times that run on, that is plain."""
    coded, real = times <= 0, times[times > 0]
    if (
        not coded.any()
        or len(set(times[coded])) > 2
        or (times[coded] % 1).any()
        or len(set(real)) < max(4, len(real) / 2)
    ):
        return times
    if (np.diff(real) > 0).mean() > 0.9:
        coded[0] &= times[0] < 0 or coded[1:].any()  # the clock may start with the first trial
        return np.where(coded & (not (np.diff(times) > 0).all() or times[0] == -1), np.nan, times)
    return np.where(np.isin(times, (-1, -99, -999, -9999)), np.nan, times)


def on_clock(events: dict[str, np.ndarray]) -> list[str]:
    """The columns that run on from trial to trial, as a clock does."""

    def rises(times: np.ndarray) -> bool:
        steps = np.diff(times[np.isfinite(times)])
        numbering = len(events) > 1 and times[0] in (0, 1) and (steps == 1).all()
        return bool(len(times) == 1 or (len(steps) > 0 and (steps > 0).mean() > 0.9 and not numbering))

    return [name for name, times in events.items() if rises(times)]


def choose_events(source: Source, trains: Trains, events: dict[str, np.ndarray]) -> list[str | None]:
    """The event to align to, or two or more landmarks. None stands for an open question."""
    relative, clocked = trains.trial_spacing is not None, on_clock(events)
    options = {
        name: f"{np.nanmin(times):g} to {np.nanmax(times):g} in {counted(int(np.isfinite(times).sum()), 'trial')}"
        + ("" if relative or name in clocked else "; does not run on from trial to trial")
        for name, times in sorted(events.items(), key=lambda item: item[0] not in clocked)
    }
    if relative:
        options = {NONE: "time 0 of each trial's spike times"} | options
    if not options:
        raise source.error("the trials have no column of event times. Add one, such as onset, to the events table.")
    if len(options) > 1 and (landmarks := source.choose("landmarks", "Which events, in order?", options, [])):
        if len(set(landmarks)) < max(2, len(landmarks)):
            raise source.error("warping needs two or more different landmarks, in the order in which they happen.")
        return landmarks
    if source.mapping.landmarks:
        raise source.error(
            "warping needs two or more columns of event times, and there is only one. Clear the landmarks."
        )
    guess = NONE if relative else only(clocked) or only(options)
    return [source.choose("align", "Which event is time 0 in each trial?", options, guess, next(iter(options)))]


def choose_spike_unit(source: Source, trains: Trains, trials: int) -> str | None:
    """Asked unless the file says, or only one unit gives rates that neurons have: an error would be a thousandfold."""
    duration = max(trains.span[1] - trains.span[0], 1e-9) * (trials if trains.trial_spacing else 1)
    rates = {
        unit: trains.spikes / trains.neurons.length / (duration * scale)
        for unit, scale in known_scales(source, trains).items()
    }
    options = {
        unit: name + (f": neurons would average {float(f'{rates[unit]:.2g}'):,g} spikes/s" if unit in rates else "")
        for unit, name in UNITS.items()
    }
    likely = min(rates, key=lambda unit: abs(np.log(rates[unit] / 5)))
    question = "In what unit are the spike times?"
    if trains.unit:
        return source.stated("time_unit", trains.unit, question, options)
    some = next(iter(trains.pieces(0)), np.empty(0))[:100]
    plain = likely in ("s", "ms") and 1 < rates[likely] < 60 and trains.spikes > 1000 and (some % 1).any()
    return source.choose("time_unit", question, options, likely if plain else None, likely)


def choose_event_unit(source: Source, trains: Trains, name: str, times: np.ndarray, spike_unit: str) -> str:
    """Guessed if the column's name says, or if only one unit spreads the events over the time that has spikes."""
    scales = known_scales(source, trains)
    first, last = (scales[spike_unit] * time for time in trains.span)

    def fits(scale: float) -> bool:
        low, high = np.nanmin(times) * scale, np.nanmax(times) * scale
        if trains.trial_spacing:
            return 0.05 * max(-first, last) < max(-low, high) < 2 * max(-first, last)
        return min(high, last) - max(low, first) > max(0.1 * (last - first), 0.5 * (high - low))

    guess = only(unit for unit, scale in scales.items() if fits(scale))
    question = (
        f"{name} runs from {np.nanmin(times):g} to {np.nanmax(times):g}, and the spikes from {first:g} to {last:g} s. "
        "In what unit are the event times?"
    )
    if stated := time_unit(name):
        return source.stated("event_unit", stated, question, UNITS)
    unit = source.choose("event_unit", question, UNITS, guess, spike_unit)
    source.settle(but="condition")
    return unit
