"""The long table, and what becomes of the rows that a table lacks."""

import numpy as np

from cofire.core.readers import limits
from cofire.core.readers.draft import Draft
from cofire.core.readers.finish import finish
from cofire.core.readers.names import counted
from cofire.core.readers.tables import keys
from cofire.core.readers.tables.header import UNNAMED
from cofire.core.readers.tables.identity import choose_neuron, combined_key, doubt_neuron
from cofire.core.readers.tables.keys import Key
from cofire.core.readers.tables.table import Table
from cofire.core.recording import Recording


def read_long(table: Table) -> Recording:
    source, names = table.source, list(table.columns)
    unknown = [name for name in names if table.role(name) is None and not name.startswith(UNNAMED)]
    neuron_names = choose_neuron(table, within=table.named("trial", "bin"))
    trial_name = keys.choose_column(table, "trial", names, optional=True, sure=not unknown)
    single = unknown and neuron_names and trial_name and _one_row_each(table, neuron_names, trial_name)
    bin_name = keys.choose_bins(table, trial_name, sure=bool(single) or not unknown)
    value_name = keys.choose_column(table, "value", names)
    source.settle()
    assert value_name
    others = unused(table, [*neuron_names, trial_name, bin_name, value_name])

    values = table.numbers([value_name])
    neuron, bins = combined_key(table, neuron_names), keys.in_order(table, bin_name)
    trial = keys.trial_key(table, trial_name, others, neuron.codes.astype(np.int64) * len(bins.ids) + bins.codes)
    bins = keys.within_trials(table, bin_name, bins, trial)
    limits.check_shape(table.path, len(neuron.ids), len(trial.ids), len(bins.ids))
    source.progress(0.75, "Checking the rows")
    axes = {"neuron": neuron, "trial": trial, "bin": bins}
    check_identity(table, neuron_names, others, axes)
    counts = spread(table, values, axes)[0]
    described = keys.describe(table, neuron_names[:-1] + others, neuron, trial)
    return finish(source, Draft(counts, *described, *keys.bin_times(bin_name, bins)))


def check_identity(table: Table, neuron_names: list[str], others: list[str], axes: dict[str, Key]) -> None:
    """A neuron has one value at a time. If a column tells repeated rows apart, it may be part of the neurons' names."""
    if not others:
        return
    flat = np.ravel_multi_index([key.codes for key in axes.values()], [len(key.ids) for key in axes.values()])
    if keys.distinct(flat, np.zeros(1, int)) > 0.9 * len(flat):
        return
    for name in others:
        codes, levels = table.labels(name)
        if 4 * len(levels) < len(flat) and keys.distinct(flat, codes) == len(flat):
            cause = f"A neuron has several rows for one trial and bin, and only {name!r} tells them apart."
            doubt_neuron(table, neuron_names, name, cause)


def unused(table: Table, chosen: list[str | None]) -> list[str]:
    """The columns besides the chosen ones, each of which may have only one job."""
    if twice := [name for name in chosen if name and chosen.count(name) > 1]:
        raise table.error(f"column {twice[0]!r} was chosen for two things. Choose a different column for each.")
    return [name for name in table.columns if name not in chosen]


def spread(table: Table, values: np.ndarray, axes: dict[str, Key]) -> np.ndarray:
    """Values given as column x row, as an array of column x the axes."""
    flat = keys.check_unique(table, axes)
    shape = tuple(len(key.ids) for key in axes.values())
    array = np.full((len(values), int(np.prod(shape))), _absent(table, values, flat, shape, axes.get("neuron")))
    array[:, flat] = values
    return array.reshape(-1, *shape)


def _absent(table: Table, values: np.ndarray, flat: np.ndarray, shape: tuple[int, ...], neuron: Key | None) -> float:
    size = int(np.prod(shape))
    if size == len(flat):
        return np.nan
    # A table of counts that holds no zero was written without its zeros.
    sparse = not (np.nansum(values, axis=0) == 0).any() and not ((values < 0) | (values % 1 > 0)).any()
    guess: str | None = "zero" if sparse else "missing"
    lacking = f"The table lacks {counted(size - len(flat), 'row')} of {size:,}."
    if sparse and (busy := _too_busy(values, neuron, size)):
        guess, lacking = None, f"{lacking} It holds no zero, but {busy} fires too much to be silent so often."
    elif not sparse and 5 * len(flat) < size:
        guess, lacking = None, f"{lacking} So many suggest that a wrong column is taken for the bins or the trials."
    elif (not sparse and _ends_early(flat, shape)) or (table.unfinished and _last_is_short(flat, shape)):
        guess, lacking = None, f"{lacking} It stops at row {table.rows[-1]}, in mid-course: the file may be cut short."
    options = {"zero": "no spikes were fired", "missing": "nothing was observed"}
    answer = table.source.need("absent", f"{lacking} What does an absent row stand for?", options, guess)
    table.source.note(f"{lacking} Absent rows are read as {answer}.")
    return 0 if answer == "zero" else np.nan


def _too_busy(values: np.ndarray, neuron: Key | None, size: int) -> str:
    """What could not have so many zeros, given how seldom it has a single spike; or nothing."""
    totals = np.nansum(values, axis=0)
    codes = neuron.codes if neuron else np.zeros(len(totals), int)
    present = np.bincount(codes)
    lacking, few = size / len(present) - present, np.bincount(codes, totals <= 3)
    busy = np.flatnonzero((lacking > 20 * few) & (np.bincount(codes, totals) > 3 * present))
    return "" if not len(busy) else f"neuron {neuron.ids[busy[0]]}" if neuron else "the population"


def _in_file_order(flat: np.ndarray, shape: tuple[int, ...]) -> tuple[list[np.ndarray], list[int]]:
    """The rows' places along each axis, and the axes' lengths, from the axis that changes most slowly."""
    places = np.unravel_index(flat, shape)
    order = [axis for axis in np.argsort([np.count_nonzero(np.diff(place)) for place in places]) if shape[axis] > 1]
    return [places[axis] for axis in order], [shape[axis] for axis in order]


def _ends_early(flat: np.ndarray, shape: tuple[int, ...]) -> bool:
    """Whether the rows run through the axes in step, in some order, and just stop."""
    return bool((np.ravel_multi_index(*_in_file_order(flat, shape)) == np.arange(len(flat))).all())


def _last_is_short(flat: np.ndarray, shape: tuple[int, ...]) -> bool:
    """Whether the last neuron or trial of a table without zeros stops sooner than any other."""
    slowest, following, *_ = _in_file_order(flat, shape)[0]
    reached = np.zeros(slowest.max() + 1, int)
    np.maximum.at(reached, slowest, following)
    return bool(reached[slowest[-1]] < np.delete(reached, slowest[-1]).min())


def _one_row_each(table: Table, neuron_names: list[str], trial_name: str) -> bool:
    return keys.distinct(combined_key(table, neuron_names).codes, table.labels(trial_name).codes) == len(table.rows)
