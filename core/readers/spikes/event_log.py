"""A log with a row per event, as a table with a row per trial and a column per event."""

import numpy as np

from cofire.core.readers.draft import Items, is_blank
from cofire.core.readers.names import counted, named, only, plain
from cofire.core.readers.source import Source

_KINDS = {"event", "events", "eventname", "eventtype", "eventcode", "eventid", "eventlabel", "marker", "code"}


def from_log(source: Source, rows: Items) -> Items:
    """The trials of a log. A table that has a row per trial is returned as it is."""
    columns = rows.columns
    clocks = [name for name, column in columns.items() if _is_clock(column)]
    trial_name = only(named(columns, "trial"))
    time_name = only(name for name in clocks if name != trial_name)
    if not time_name or rows.length < 6:
        return rows
    order = np.argsort(columns[time_name], kind="stable")
    columns = {name: column[order] for name, column in columns.items()}
    kinds = [
        name
        for name, column in columns.items()
        if name not in (trial_name, time_name) and 1 < len(np.unique(column)) <= min(rows.length / 3, 50)
    ]
    kind = next((name for name in kinds if plain(name) in _KINDS and not source.mentions("condition", name)), None)
    if trial_name:
        trial = np.append(0, np.cumsum(columns[trial_name][1:] != columns[trial_name][:-1]))
        kind = kind or next(
            (name for name in kinds if len(set(zip(trial, columns[name], strict=True))) == rows.length), None
        )
        if not kind or trial[-1] > 0.75 * rows.length:
            return rows
    elif kind:
        events, times = np.unique(columns[kind].astype(str), return_counts=True)
        options = {str(name): counted(int(number), "time") for name, number in zip(events, times, strict=True)}
        question = f"{kind!r} names several kinds of event. Which is time 0 in each trial?"
        first = (source.given.get("landmarks") or [None])[0]
        first = first or source.need("align", question, options | {time_name: "every row is a trial"})
        if first not in options:
            return rows
        trial = np.cumsum(columns[kind].astype(str) == first) - 1
    else:
        return rows
    source.note(f"The events table is a log with a row per event. Each value of {kind!r} is read as an event.")
    return _by_trial(
        source, {name: column[trial >= 0] for name, column in columns.items()}, trial[trial >= 0], kind, time_name
    )


def _is_clock(column: np.ndarray) -> bool:
    """Whether it holds times: nearly all different, and no mere numbering of the rows."""
    if column.dtype.kind not in "iuf" or is_blank(column).any():
        return False
    return len(np.unique(column)) > 0.75 * len(column) and not (np.diff(column) == 1).all()


def _by_trial(source: Source, columns: dict[str, np.ndarray], trial: np.ndarray, kind: str, time_name: str) -> Items:
    """The first time of each event in each trial, and the first value of each other column."""
    length, events = int(trial[-1]) + 1, columns[kind].astype(str)

    def first(column: np.ndarray, rows: np.ndarray) -> np.ndarray:
        trials, places = np.unique(trial[rows], return_index=True)
        if len(trials) == length:
            return column[rows][places]
        found = np.full(length, "", column.dtype) if column.dtype.kind == "U" else np.full(length, np.nan)
        found[trials] = column[rows][places]
        return found

    found = {str(event): first(columns[time_name], events == event) for event in dict.fromkeys(events)}
    again = [event for event, times in found.items() if (events == event).sum() > np.isfinite(times).sum()]
    source.leave_out("event", again, "after their first time in a trial")
    others = {
        name: first(column, ~is_blank(column)) for name, column in columns.items() if name not in (kind, time_name)
    }
    return Items(length, None, others | found)
