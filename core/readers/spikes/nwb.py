"""NWB 2. Its tables are read straight from the HDF5, a unit at a time, so that raw traces are never touched."""

from collections.abc import Iterator
from typing import Any

import h5py
import numpy as np

from cofire.core.readers import limits
from cofire.core.readers.arrays.datasets import child, contents
from cofire.core.readers.draft import Items
from cofire.core.readers.mapping import NONE
from cofire.core.readers.names import counted, named
from cofire.core.readers.source import Source, unpacking
from cofire.core.readers.spikes.binning import NEED_EVENTS, bin_spikes
from cofire.core.readers.spikes.trains import Trains
from cofire.core.recording import Recording

_PIECE = 4_000_000  # spike times read at once


def read_nwb(source: Source, file: h5py.File) -> Recording:
    source.report.format = "NWB file"
    with unpacking(source.path):
        trains = _trains(source, file)
        trials = _trials(source, file)
    in_seconds = set(trials.columns) if trials else set()
    if trials is None or source.events:
        from cofire.core.readers.join import join, trials_from  # loads pyarrow

        events = source.need_events(NEED_EVENTS)
        own = trials.columns if trials else {}
        trials = join(source, events, trials, "trial") if trials else trials_from(source, events)
        in_seconds = {name for name, column in trials.columns.items() if own.get(name) is column}
    return bin_spikes(source, trains, trials, in_seconds)


def _at(file: h5py.File, path: str) -> Any:
    item = file
    for name in path.split("/"):
        item = child(item, name) if isinstance(item, h5py.Group) else None
    return item


def _trains(source: Source, file: h5py.File) -> Trains:
    times, index = _at(file, "units/spike_times"), _at(file, "units/spike_times_index")
    if times is None or index is None or not len(times):
        raise source.error(
            "there is no units table with spike times, as NWB 2 keeps sorted spikes. Sort the recording first; "
            "for other signals, export an array of neuron x trial x bin."
        )
    units = file["units"]
    limits.check_count(source.path, "neurons", len(index), limits.AXES["neuron"])
    starts = np.append(0, contents(index).astype(np.int64))
    neurons = _table(units)
    neurons.columns = _electrodes(file, units, neurons) | neurons.columns

    def pieces(unit: int) -> Iterator[np.ndarray]:
        for start in range(starts[unit], starts[unit + 1], _PIECE):
            with unpacking(source.path):
                piece = times[start : min(start + _PIECE, starts[unit + 1])]
            yield piece

    # The standard does not promise that a unit's times are in order, so every one is looked at.
    first, last = np.inf, -np.inf
    for start in range(0, len(times), _PIECE):
        piece = times[start : start + _PIECE]
        first, last = np.fmin(first, np.fmin.reduce(piece)), np.fmax(last, np.fmax.reduce(piece))
    trains = Trains(neurons, pieces, (first, last), len(times), unit="s")
    if (intervals := child(units, "obs_intervals")) is not None:
        ends = np.append(0, contents(child(units, "obs_intervals_index")).astype(np.int64))
        # A unit without any interval has none stated; one with spikes was plainly observed.
        stated = (np.diff(ends) > 0) | (np.diff(starts) == 0)
        trains.observed = lambda unit: intervals[ends[unit] : ends[unit + 1]].reshape(-1, 2) if stated[unit] else None
        source.note("Bins that a unit's observation intervals do not cover in full are missing, not zero.")
    if invalid := _at(file, "intervals/invalid_times"):
        trains.invalid = np.column_stack([contents(child(invalid, name)) for name in ("start_time", "stop_time")])
        source.note("Bins that touch the file's invalid times are missing.")
    return trains


def _table(group: h5py.Group) -> Items:
    """The columns that hold one number or one text per row."""
    ids = contents(child(group, "id"))
    order = [name.decode() if isinstance(name, bytes) else name for name in group.attrs.get("colnames", [])]
    columns = {}
    for name in order:
        column = child(group, name)
        simple = isinstance(column, h5py.Dataset) and column.shape == ids.shape and f"{name}_index" not in group
        if (
            simple
            and "table" not in column.attrs
            and (column.dtype.kind in "biuf" or h5py.check_string_dtype(column.dtype))
        ):
            columns[name] = contents(column)
    return Items(len(ids), ids if len(set(ids)) == len(ids) else None, columns)


def _electrodes(file: h5py.File, units: h5py.Group, neurons: Items) -> dict[str, np.ndarray]:
    """Each unit's first electrode, and where that lay."""
    table, rows = _at(file, "general/extracellular_ephys/electrodes"), child(units, "electrodes")
    if table is None or rows is None:
        return {}
    index = child(units, "electrodes_index")
    starts = np.arange(neurons.length + 1) if index is None else np.append(0, contents(index).astype(np.int64))
    if not np.diff(starts).all():
        return {}
    electrodes, first = _table(table), contents(rows)[starts[:-1]]
    found = {"electrode": electrodes.names[first] if electrodes.ids is None else electrodes.ids[first]}
    if "location" in electrodes.columns:
        found["area"] = electrodes.columns["location"][first]
    return {name: column for name, column in found.items() if not named(neurons.columns, name)}


def _trials(source: Source, file: h5py.File) -> Items | None:
    intervals = child(file, "intervals") or {}
    tables = {name: child(intervals, name) for name in intervals if name != "invalid_times"}
    rows = {name: len(child(table, "id")) for name, table in tables.items() if table}
    options = {name: counted(length, "row") for name, length in rows.items() if length > 1}
    if not options:
        return None
    guess = "trials" if "trials" in options else NONE if source.events else None
    name = source.need("intervals", "Which table lists the trials?", options | {NONE: "a separate events table"}, guess)
    return None if name == NONE else _table(tables[name])
