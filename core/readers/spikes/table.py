"""Tables of spike times: a row per spike, or a column per neuron."""

import numpy as np

from cofire.core.readers.draft import Items, as_text, is_blank, whole
from cofire.core.readers.join import join
from cofire.core.readers.names import listed, named, only, plain, role, time_unit, words
from cofire.core.readers.source import Source
from cofire.core.readers.spikes.binning import bin_spikes
from cofire.core.readers.spikes.lists import read_lists, trials_beside
from cofire.core.readers.spikes.trains import from_spikes, spans_by_trial
from cofire.core.readers.tables import keys
from cofire.core.readers.tables.header import UNNAMED
from cofire.core.readers.tables.identity import choose_neuron, combined_key, doubt_neuron
from cofire.core.readers.tables.keys import Key
from cofire.core.readers.tables.load import from_vectors
from cofire.core.readers.tables.long import unused
from cofire.core.readers.tables.table import Table
from cofire.core.recording import Recording

_SAMPLE = 2000  # rows
_OF_A_SPIKE = {"amp", "amplitude", "peak", "valley", "width", "energy", "pc", "wf", "waveform"}


def read_spike_columns(table: Table) -> Recording:
    vectors = {
        name: table.numbers([name])[0] if table.is_numeric(name) else table.values(name) for name in table.columns
    }
    filled = {name: np.flatnonzero(~is_blank(values)) for name, values in vectors.items()}
    return read_lists(table.source, {name: vectors[name][: rows.max(initial=-1) + 1] for name, rows in filled.items()})


def read_spike_table(table: Table) -> Recording:
    source, names = table.source, list(table.columns)
    timed = table.named("spike", "bin")
    guess = only(timed) or only(n for n in timed if "spike" in n.casefold()) if timed else spike_times_column(table)
    neuron_names = choose_neuron(table, *_unnamed_neuron(table, guess))
    time_name = source.choose("value", "Which column holds the spike times?", table.describe(names[:60]), guess)
    trial_name = keys.choose_column(table, "trial", names, optional=True, sure=True) if len(names) > 2 else None
    source.settle()
    others = unused(table, [*neuron_names, time_name, trial_name])
    times = table.numbers([time_name])[0]
    if np.isnan(times).any():
        raise table.error(f"column {time_name!r} is empty in row {listed(table.rows[np.isnan(times)])}. Remove them.")
    neuron = combined_key(table, neuron_names)
    trial = _trials(table, trial_name, others) if trial_name else None
    one_clock = trial is not None and _one_clock(trial, times)
    per_spike = [name for name in others if len(set(table.sample(name))) >= 450]  # slow to sort, as amplitudes are
    source.leave_out("column", per_spike, "differs from spike to spike")
    others = [name for name in others if name not in per_spike]
    neurons, trials = keys.describe(table, neuron_names[:-1] + others, neuron, trial)
    for name in (name for name in others if name not in neurons.columns | trials.columns):
        if _splits_neurons(table, name, neuron, times):
            cause = f"The spikes of one neuron have several values of {name!r}, as if they were several neurons'."
            doubt_neuron(table, neuron_names, name, cause)
    if trial is None or one_clock:
        trial, trials = None, _labelled_by(source, trials_beside(source, table.beside), trials)
    else:
        _note_gaps(table, trial)
        trials = join(source, source.events, trials, "trial") if source.events else trials
    trains = from_spikes(source, neurons, neuron.codes, times, trial and trial.codes)
    trains.unit = time_unit(time_name)
    return bin_spikes(source, trains, trials)


def _labelled_by(source: Source, events: Items, own: Items) -> Items:
    """The events, with what the table of spikes says of its trials, if those are the same trials in the same order."""
    lacking = {name: column for name, column in own.columns.items() if plain(name) not in map(plain, events.columns)}
    numbers = [as_text(events.columns[name]).tolist() for name in named(events.columns, "trial")[:1]]
    if own.length == events.length and numbers in ([], [own.names.tolist()]):
        return Items(own.length, None if numbers else own.ids, events.columns | lacking)
    if lacking:
        source.warn(
            f"The spikes' trials are not those of the events, so {listed(lacking)} cannot label them. "
            "If that is part of the condition, add it to the events table."
        )
    return events


def as_spike_table(source: Source, matrix: np.ndarray, beside: dict[str, np.ndarray]) -> Table | None:
    """A narrow matrix as a table, if its rows are spikes."""
    columns = matrix if len(matrix) < matrix.shape[1] else matrix.T
    table = from_vectors(
        source, {f"{UNNAMED}{place}": whole(column) for place, column in enumerate(columns, 1)}, beside
    )
    return table if spike_times_column(table) else None


def spike_times_column(table: Table) -> str | None:
    """By the values alone: the one column of rising times, if the columns before it are labels that repeat."""
    names = list(table.columns)[:4]
    if len(table.rows) < 50:
        return None
    for place, name in enumerate(names):
        values, bad = table.parse(table.columns[name][:_SAMPLE])
        steps = np.diff(values)
        if not len(bad) and (steps >= 0).mean() > 0.8 and len(np.unique(steps[steps > 0].round(6))) > 20:
            labels = names[:place] or (names[1:] if len(table.columns) <= 3 else [])
            repeat = [10 * len(set(table.sample(label, _SAMPLE))) <= 3 * len(values) for label in labels]
            return name if repeat and all(repeat) and not any(map(role, labels[1:])) else None
    return None


def _unnamed_neuron(table: Table, time_name: str | None) -> tuple[str | None, str | None]:
    """A guess and a suggestion. Two labels are channel and unit if neither keeps step with the clock, as trials do."""
    names = list(table.columns)
    if time_name is None or named(names, "neuron"):
        return None, None
    labels = names[: names.index(time_name)] or names[1:3]
    labels = [name for name in labels if role(name) not in ("trial", "condition")]
    if len(labels) < 2:
        return only(labels), None
    if len(labels) > 2 or not all(name.startswith(UNNAMED) for name in labels):
        return None, ",".join(labels)
    times, parts = table.parse(table.columns[time_name])[0], [table.labels(name, typed=False) for name in labels]
    mixed = (np.diff(times) >= 0).all() and all(np.mean(np.diff(part.codes) != 0) > 0.1 for part in parts)
    # Sorted by channel, they show in another way: channels have a few units each, and not all as many.
    pairs, (channels, units) = keys.distinct(parts[0].codes, parts[1].codes), (len(part.levels) for part in parts)
    uneven = units <= 10 and pairs < 0.9 * channels * units and len(times) > 200 * pairs
    return ",".join(labels) if mixed or uneven else None, ",".join(labels)


def _splits_neurons(table: Table, name: str, neuron: Key, times: np.ndarray) -> bool:
    """Whether a label alternates from spike to spike, in shares that differ between neurons far beyond chance."""
    codes, levels = table.labels(name)
    if not 1 < len(levels) <= 400 or levels.dtype.kind == "f" or role(name) == "condition":
        return False
    if _OF_A_SPIKE.intersection(words(name)):
        return False
    flat = neuron.codes.astype(np.int64) * len(levels) + codes
    pairs = np.bincount(flat, minlength=len(neuron.ids) * len(levels)).reshape(-1, len(levels))
    expected = np.outer(pairs.sum(axis=1), pairs.sum(axis=0)) / len(codes)
    freedom = (len(neuron.ids) - 1) * (len(levels) - 1)
    if ((pairs - expected) ** 2 / expected).sum() < freedom + 5 * np.sqrt(2 * freedom) + 10:
        return False
    return bool(np.mean(np.diff(codes[np.argsort(times)]) != 0) > 0.2)


def _trials(table: Table, name: str, others: list[str]) -> Key:
    """Where most trial numbers occur in several conditions, they start again in each."""
    trial = keys.in_order(table, name)
    column = only(named(others, "condition")) or only(n for n in others if table.source.mentions("condition", n))
    if column:
        pairs = table.labels(column).codes.astype(np.int64) * len(trial.ids) + trial.codes
        if len(np.unique(pairs)) > 1.5 * len(trial.ids):
            return keys.by_appearance(table, column, pairs)
    return trial


def _one_clock(trial: Key, times: np.ndarray) -> bool:
    """Whether the trials follow one another in time, rather than each starting from its own zero."""
    first, last = spans_by_trial(trial.codes, times)
    order = np.argsort(first)
    return len(order) > 1 and bool((first[order][1:] >= last[order][:-1]).mean() > 0.9)


def _note_gaps(table: Table, trial: Key) -> None:
    if trial.ids.dtype.kind == "i" and len(gaps := np.flatnonzero(np.diff(trial.ids) > 1)):
        table.source.note(f"Trial numbers skip after {listed(trial.ids[gaps])}. A trial without any spike is left out.")
