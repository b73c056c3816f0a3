"""Tables with a column per neuron, per bin or per trial."""

import re

import numpy as np

from cofire.core.readers import limits
from cofire.core.readers.draft import Draft, Items, whole
from cofire.core.readers.finish import finish
from cofire.core.readers.mapping import NONE
from cofire.core.readers.names import named, only, role
from cofire.core.readers.tables import keys
from cofire.core.readers.tables.columns import split
from cofire.core.readers.tables.identity import choose_neuron, combined_key
from cofire.core.readers.tables.keys import Key
from cofire.core.readers.tables.long import check_identity, spread, unused
from cofire.core.readers.tables.numbers import looks_numeric
from cofire.core.readers.tables.rows import without_strays
from cofire.core.readers.tables.table import Table
from cofire.core.readers.tables.times import numbered
from cofire.core.recording import Recording


def read_neuron_columns(table: Table) -> Recording:
    names = list(table.columns)
    trial_name = keys.choose_column(table, "trial", names, optional=True, sure=True)
    one_each = trial_name is None or len(table.labels(trial_name).levels) > 0.9 * len(table.rows)
    plainly = not any(role(name) is None and not re.search(r"\d", name) for name in names)
    bin_name = keys.choose_bins(table, trial_name or _trial_stamp(table), sure=one_each or plainly)
    if bin_name and not trial_name and np.ptp(np.bincount(table.labels(bin_name).codes)):
        question = f"No column numbers the trials, and the values of {bin_name!r} repeat unevenly. Is it the bins?"
        options = {NONE: "no: each row is a trial"} | table.describe([bin_name])
        bin_name = None if table.source.need("bin", question, options) == NONE else bin_name

    def of_trials(name: str) -> bool:
        """Whether it may describe the trials: it changes between them, and never within one."""
        trial, labels = keys.in_order(table, trial_name), table.labels(name)
        return len(labels.levels) > 1 and (not bin_name or keys.per_item(labels, trial) is not None)

    activity, others = split(table, unused(table, [trial_name, bin_name]), "neurons", of_trials)
    if not (trial_name or bin_name):
        table = without_strays(table, activity, others)
    bins = keys.in_order(table, bin_name)
    trial = keys.trial_key(table, trial_name, others, bins.codes) if trial_name or bin_name else _row_each(table)
    if bin_name and not trial_name and _stacked(bins) and keys.distinct(trial.codes, bins.codes) < len(table.rows):
        table.source.note(f"No column numbers the trials, so a trial begins wherever {bin_name!r} starts again.")
        trial = Key(np.arange(len(table.rows)) // len(bins.ids), np.arange(len(table.rows) // len(bins.ids)) + 1)
    bins = keys.within_trials(table, bin_name, bins, trial)
    limits.check_shape(table.path, len(activity), len(trial.ids), len(bins.ids))
    counts = spread(table, table.numbers(activity), {"trial": trial, "bin": bins})
    neurons = Items(len(activity), np.array(activity), _properties(table, activity))
    trials = keys.describe(table, others, None, trial)[1]
    return finish(table.source, Draft(counts, neurons, trials, *keys.bin_times(bin_name, bins)))


def _stacked(bins: Key) -> bool:
    """Whether the rows run through all the bins again and again."""
    return len(bins.ids) > 1 and np.array_equal(bins.codes, np.arange(len(bins.codes)) % len(bins.ids))


def _trial_stamp(table: Table) -> str | None:
    """A column of times, if each row has its own and the condition changes from row to row, as between trials."""
    time, condition = only(table.named("bin")), next(iter(named(table.columns, "condition")), None)
    if not time or not condition or len(table.labels(time).levels) < len(table.rows):
        return None
    return time if np.mean(np.diff(table.labels(condition).codes) != 0) > 0.3 else None


def _properties(table: Table, names: list[str]) -> dict[str, np.ndarray]:
    found = {}
    for label, cells in table.properties.items():
        column = np.array([cells[name] for name in names])
        numeric = all(looks_numeric(cell) and re.fullmatch(r"-?[\d.]+", cell) for cell in column)
        found[label] = whole(column.astype(float)) if numeric else column
    return found


def read_bin_columns(table: Table) -> Recording:
    neuron_names = choose_neuron(table, within=table.named("trial"))
    trial_name = keys.choose_column(table, "trial", list(table.columns), optional=True, sure=True)
    activity, others = split(table, unused(table, [*neuron_names, trial_name]), "bins")
    activity, neuron = _by_number(activity), combined_key(table, neuron_names)
    trial = keys.trial_key(table, trial_name, others, neuron.codes) if trial_name else _by_order(table, neuron)
    limits.check_shape(table.path, len(neuron.ids), len(trial.ids), len(activity))
    axes = {"neuron": neuron, "trial": trial}
    check_identity(table, neuron_names, others, axes)
    counts = spread(table, table.numbers(activity), axes).transpose(1, 2, 0)
    described = keys.describe(table, neuron_names[:-1] + others, neuron, trial)
    return finish(table.source, Draft(counts, *described, *keys.label_times(activity)))


def _by_order(table: Table, neuron: Key) -> Key:
    """Without a column of trials, each neuron's first row is the first trial, and so on."""
    sizes = np.bincount(neuron.codes)
    if np.ptp(sizes):
        raise table.error(
            f"no column numbers the trials, and the neurons have from {sizes.min():,} to {sizes.max():,} rows, so "
            "their rows cannot be matched by order. Add a column named trial."
        )
    table.source.note("No column numbers the trials, so each neuron's rows are taken as the same trials, in order.")
    return Key(np.argsort(np.argsort(neuron.codes, kind="stable")) % sizes[0], np.arange(1, sizes[0] + 1))


def read_trial_columns(table: Table) -> Recording:
    neuron_names = choose_neuron(table)
    activity, others = split(table, unused(table, [*neuron_names]), "trials")
    activity, neuron = _by_number(activity), combined_key(table, neuron_names)
    check_identity(table, neuron_names, others, {"neuron": neuron})
    counts = spread(table, table.numbers(activity), {"neuron": neuron}).T[:, :, None]
    numbers = numbered(activity)
    trials = Items(len(activity), np.array(activity) if numbers is None else whole(numbers))
    return finish(
        table.source, Draft(counts, keys.describe(table, neuron_names[:-1] + others, neuron, None)[0], trials)
    )


def _by_number(names: list[str]) -> list[str]:
    numbers = numbered(names)
    return names if numbers is None else [names[i] for i in np.argsort(numbers)]


def _row_each(table: Table) -> Key:
    return Key(np.arange(len(table.rows)), np.arange(1, len(table.rows) + 1))
