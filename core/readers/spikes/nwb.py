"""NWB 2. Its tables are read straight from the HDF5, a unit at a time, so that raw traces are never touched."""

from collections.abc import Iterator

import h5py
import numpy as np

from cofire.core.readers import limits
from cofire.core.readers.arrays.datasets import child, contents
from cofire.core.readers.draft import Items, is_blank
from cofire.core.readers.mapping import NONE
from cofire.core.readers.names import counted, named, only, plain
from cofire.core.readers.source import Source, unpacking
from cofire.core.readers.spikes.binning import NEED_EVENTS, bin_spikes
from cofire.core.readers.spikes.nwb_tables import at, groups_below, ragged, read_table
from cofire.core.readers.spikes.probes import choose_sortings, together
from cofire.core.readers.spikes.trains import Trains
from cofire.core.readers.values import CONTINUOUS
from cofire.core.recording import Recording

_PIECE = 4_000_000  # spike times read at once
_UNIT_NAMES = ("unitname", "unitid", "clusterid", "originalclusterid")
_CHANNELS = ("peakchannelid", "electrodeid", "peakelectrodeid")  # columns of the units that name an electrode


def read_nwb(source: Source, file: h5py.File) -> Recording:
    source.report.format = "NWB file"
    with unpacking(source.path):
        trains = together(source, {name: _trains(source, file, name) for name in _sortings(source, file)})
        trials = _trials(source, file)
    in_seconds = set(trials.columns) if trials else set()
    if trials is None or source.events:
        from cofire.core.readers.join import join, trials_from  # loads pyarrow

        events = source.need_events(NEED_EVENTS)
        own = trials.columns if trials else {}
        trials = join(source, events, trials, "trial") if trials else trials_from(source, events)
        in_seconds = {name for name, column in trials.columns.items() if own.get(name) is column}
    return bin_spikes(source, trains, trials, in_seconds)


def _sortings(source: Source, file: h5py.File) -> list[str]:
    """The paths of the tables of units to read."""
    groups = {"units": at(file, "units")} | groups_below(file, "processing", 2) | groups_below(file, "analysis", 2)
    names = [name for name in groups if at(file, f"{name}/spike_times_index") and len(at(file, f"{name}/spike_times"))]
    if names:
        return choose_sortings(source, names, "units" if "units" in names else None)
    if any(group.attrs.get("neurodata_type") in ("DfOverF", "Fluorescence") for group in groups.values() if group):
        raise source.error(f"it holds imaging traces that run through the session, and no spike times. {CONTINUOUS}")
    raise source.error(
        "there is no units table with spike times, as NWB 2 keeps sorted spikes. Sort the recording first; "
        "for other signals, export an array of neuron x trial x bin."
    )


def _trains(source: Source, file: h5py.File, path: str) -> Trains:
    units = at(file, path)
    times, index = child(units, "spike_times"), child(units, "spike_times_index")
    limits.check_count(source.path, "neurons", len(index), limits.AXES["neuron"])
    starts = np.append(0, contents(index).astype(np.int64))
    neurons, unread = read_table(units)
    used = ("spike_times", "obs_intervals", "electrodes", "electrode_group")
    source.leave_out("column", [name for name in unread if name not in used], "not one value per unit")
    _name_units(source, neurons)
    table = at(file, "general/extracellular_ephys/electrodes")
    electrodes = read_table(table)[0] if table else Items(0)
    neurons.columns = _places(file, units, neurons, electrodes) | neurons.columns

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
    if invalid := at(file, "intervals/invalid_times"):
        trains.invalid = _invalid(source, invalid, neurons, electrodes).__getitem__
    return trains


def _name_units(source: Source, neurons: Items) -> None:
    """By the sorter's own names, where the table's IDs only count its rows."""
    own = [
        name
        for name, column in neurons.columns.items()
        if len(set(column)) == neurons.length and not is_blank(column).any() and column.dtype.kind != "f"
    ]
    counting = neurons.ids is None or np.array_equal(neurons.ids, np.arange(neurons.length))
    likely = [name for known in _UNIT_NAMES for name in own if plain(name) == known and counting]
    if own and (name := source.choose("neuron", "", ["id", *own], next(iter(likely), "id"))) in own:
        neurons.ids = neurons.columns.pop(name)


def _places(file: h5py.File, units: h5py.Group, neurons: Items, electrodes: Items) -> dict[str, np.ndarray]:
    """Each unit's peak or first electrode, where that lay, and on which probe."""
    found, first = {}, None
    channel = next((column for name, column in neurons.columns.items() if plain(name) in _CHANNELS), None)
    if channel is not None and electrodes.ids is not None and np.isin(channel, electrodes.ids).all():
        order = np.argsort(electrodes.ids)
        first = order[np.searchsorted(electrodes.ids[order], channel)]
    elif electrodes.length and (rows := child(units, "electrodes")) is not None:
        index = child(units, "electrodes_index")
        starts = np.arange(neurons.length + 1) if index is None else np.append(0, contents(index).astype(np.int64))
        first = contents(rows)[starts[:-1]] if np.diff(starts).all() else None
    if first is not None:
        found["electrode"] = electrodes.names[first] if electrodes.ids is None else electrodes.ids[first]
        for name, column in (("area", "location"), ("probe", "group_name")):
            if column in electrodes.columns:
                found[name] = electrodes.columns[column][first]
    elif (groups := child(units, "electrode_group")) is not None:
        found["probe"] = np.array([file[group].name.rpartition("/")[2] for group in groups[()]])
        found["area"] = np.array([file[group].attrs.get("location", "") for group in groups[()]], str)
    return {name: column for name, column in found.items() if not named(neurons.columns, name)}


def _invalid(source: Source, table: h5py.Group, neurons: Items, electrodes: Items) -> list[np.ndarray]:
    """Per unit, rows of start and stop. A time whose tags name a probe is invalid for that probe alone."""
    times = np.column_stack([contents(child(table, name)) for name in ("start_time", "stop_time")])
    column = only(named(neurons.columns, "probe"))
    own = neurons.columns[column].astype(str) if column else np.full(neurons.length, "")
    probes = {*own, *electrodes.columns.get("group_name", [])}
    tagged = [probes.intersection(tags) for tags in ragged(table, "tags")] if "tags" in table else [set()] * len(times)
    whose = "" if not column or not any(tagged) else ", for the probe that each names"
    source.note(f"Bins that touch the file's invalid times are missing{whose}.")
    by_probe = {probe: times[[not probe or not tags or probe in tags for tags in tagged]] for probe in set(own)}
    return [by_probe[probe] for probe in own]


def _trials(source: Source, file: h5py.File) -> Items | None:
    intervals, events = groups_below(file, "intervals", 1), groups_below(file, "events", 1)
    tables = {name.removeprefix("intervals/"): table for name, table in (intervals | events).items() if "id" in table}
    rows = {name: len(child(table, "id")) for name, table in tables.items() if name != "invalid_times"}
    options = {name: counted(length, "row") for name, length in rows.items() if length > 1}
    if not options:
        return None
    guess = "trials" if "trials" in options else NONE if source.events else only(options) if not intervals else None
    name = source.need("intervals", "Which table lists the trials?", options | {NONE: "a separate events table"}, guess)
    source.leave_out("table", [other for other in options if other != name], "not the trials")
    if name == NONE:
        return None
    trials, unread = read_table(tables[name])
    source.leave_out("column", unread, "not one value per trial")
    return trials
