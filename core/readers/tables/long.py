"""The long table, and what becomes of the rows that a table lacks."""

import numpy as np

from cofire.core.readers import limits
from cofire.core.readers.draft import Draft
from cofire.core.readers.finish import finish
from cofire.core.readers.names import counted, role
from cofire.core.readers.tables import keys
from cofire.core.readers.tables.header import UNNAMED
from cofire.core.readers.tables.keys import Key
from cofire.core.readers.tables.table import Table
from cofire.core.recording import Recording


def read_long(table: Table) -> Recording:
    source, names = table.source, list(table.columns)
    unknown = [name for name in names if role(name) is None and not name.startswith(UNNAMED)]
    neuron_name = keys.choose_column(table, "neuron", names)
    trial_name = keys.choose_column(table, "trial", names, optional=True, sure=not unknown)
    single = neuron_name and trial_name and _one_row_each(table, neuron_name, trial_name)
    bin_name = keys.choose_column(table, "bin", names, optional=True, sure=bool(single) or not unknown)
    value_name = keys.choose_column(table, "value", names)
    source.settle()
    assert neuron_name and value_name
    others = unused(table, [neuron_name, trial_name, bin_name, value_name])

    values = table.numbers([value_name])
    neuron, bins = Key(*table.keys(neuron_name, typed=False)), keys.in_order(table, bin_name)
    trial = keys.trial_key(table, trial_name, others, neuron.codes.astype(np.int64) * len(bins.ids) + bins.codes)
    limits.check_shape(table.path, len(neuron.ids), len(trial.ids), len(bins.ids))
    source.progress(0.75, "Checking the rows")
    counts = spread(table, values, {"neuron": neuron, "trial": trial, "bin": bins})[0]
    return finish(source, Draft(counts, *keys.describe(table, others, neuron, trial), keys.bin_times(bins)))


def unused(table: Table, chosen: list[str | None]) -> list[str]:
    """The columns besides the chosen ones, each of which may have only one job."""
    if twice := [name for name in chosen if name and chosen.count(name) > 1]:
        raise table.error(f"column {twice[0]!r} was chosen for two things. Choose a different column for each.")
    return [name for name in table.columns if name not in chosen]


def spread(table: Table, values: np.ndarray, axes: dict[str, Key]) -> np.ndarray:
    """Values given as column x row, as an array of column x the axes."""
    flat = keys.check_unique(table, axes)
    shape = tuple(len(key.ids) for key in axes.values())
    array = np.full((len(values), int(np.prod(shape))), _absent(table, values, flat, shape))
    array[:, flat] = values
    return array.reshape(-1, *shape)


def _absent(table: Table, values: np.ndarray, flat: np.ndarray, shape: tuple[int, ...]) -> float:
    size = int(np.prod(shape))
    if size == len(flat):
        return np.nan
    # A table of counts that holds no zero was written without its zeros.
    sparse = not (np.nansum(values, axis=0) == 0).any() and not ((values < 0) | (values % 1 > 0)).any()
    guess: str | None = "zero" if sparse else "missing"
    lacking = f"The table lacks {counted(size - len(flat), 'row')} of {size:,}."
    if not sparse and _ends_early(flat, shape):
        guess, lacking = None, f"{lacking} They would all come after row {table.rows[-1]}: the file may be cut short."
    options = {"zero": "no spikes were fired", "missing": "nothing was observed"}
    answer = table.source.need("absent", f"{lacking} What does an absent row stand for?", options, guess)
    table.source.note(f"{lacking} Absent rows are read as {answer}.")
    return 0 if answer == "zero" else np.nan


def _ends_early(flat: np.ndarray, shape: tuple[int, ...]) -> bool:
    """Whether the rows run through the axes in step, in some order, and just stop."""
    places = np.unravel_index(flat, shape)
    slowest_first = np.argsort([np.count_nonzero(np.diff(place)) for place in places])
    walk = np.ravel_multi_index([places[axis] for axis in slowest_first], [shape[axis] for axis in slowest_first])
    return bool((walk == np.arange(len(walk))).all())


def _one_row_each(table: Table, *names: str) -> bool:
    pairs = list(zip(*(table.columns[name].slice(0, 20_000).to_pylist() for name in names), strict=True))
    return len(set(pairs)) == len(table.rows)
