"""A table with a row per spike."""

import numpy as np

from cofire.core.readers.join import join, trials_from
from cofire.core.readers.names import listed, named, only, time_unit
from cofire.core.readers.spikes.binning import NEED_EVENTS, bin_spikes
from cofire.core.readers.spikes.trains import from_spikes
from cofire.core.readers.tables import keys
from cofire.core.readers.tables.keys import Key
from cofire.core.readers.tables.long import unused
from cofire.core.readers.tables.table import Table
from cofire.core.recording import Recording


def read_spike_table(table: Table) -> Recording:
    source, names = table.source, list(table.columns)
    neuron_name = keys.choose_column(table, "neuron", names)
    guess = only(named(names, "spike")) or only(named(names, "bin"))
    time_name = source.choose("value", "Which column holds the spike times?", table.describe(names[:60]), guess)
    trial_name = keys.choose_column(table, "trial", names, optional=True, sure=True) if len(names) > 2 else None
    source.settle()
    assert neuron_name
    others = unused(table, [neuron_name, time_name, trial_name])
    times = table.numbers([time_name])[0]
    if np.isnan(times).any():
        raise table.error(f"column {time_name!r} is empty in row {listed(table.rows[np.isnan(times)])}. Remove them.")
    neuron = Key(*table.keys(neuron_name, typed=False))
    trial = _trials(table, trial_name, others) if trial_name else None
    if trial and _one_clock(trial, times):
        trial = None
    neurons, trials = keys.describe(table, others if trial else _of_neurons(table, others), neuron, trial)
    if trial is None:
        trials = trials_from(source, source.need_events(NEED_EVENTS))
    else:
        _note_gaps(table, trial)
        trials = join(source, source.events, trials, "trial") if source.events else trials
    trains = from_spikes(source, neurons, neuron.codes, times, trial and trial.codes)
    trains.unit = time_unit(time_name)
    return bin_spikes(source, trains, trials)


def _of_neurons(table: Table, names: list[str]) -> list[str]:
    """Without the columns that differ from spike to spike, such as amplitudes, which are slow to sort."""
    return [name for name in names if len(set(table.sample(name))) < 450]


def _trials(table: Table, name: str, others: list[str]) -> Key:
    """Where most trial numbers occur in several conditions, they start again in each."""
    trial = keys.in_order(table, name)
    column = only(named(others, "condition")) or only(n for n in others if n == table.source.mapping.condition)
    if column:
        pairs = table.labels(column).codes.astype(np.int64) * len(trial.ids) + trial.codes
        if len(np.unique(pairs)) > 1.5 * len(trial.ids):
            return keys.by_appearance(table, column, pairs)
    return trial


def _one_clock(trial: Key, times: np.ndarray) -> bool:
    """Whether the trials follow one another in time, rather than each starting from its own zero."""
    first, last = np.full(len(trial.ids), np.inf), np.full(len(trial.ids), -np.inf)
    np.minimum.at(first, trial.codes, times)
    np.maximum.at(last, trial.codes, times)
    order = np.argsort(first)
    return len(order) > 1 and bool((first[order][1:] >= last[order][:-1]).mean() > 0.9)


def _note_gaps(table: Table, trial: Key) -> None:
    if trial.ids.dtype.kind == "i" and len(gaps := np.flatnonzero(np.diff(trial.ids) > 1)):
        table.source.note(f"Trial numbers skip after {listed(trial.ids[gaps])}. A trial without any spike is left out.")
