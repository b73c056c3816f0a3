"""Arrays that hold spike times, although their shapes would allow counts."""

from collections import Counter

import numpy as np

from cofire.core.readers.arrays.variables import Variable, is_vector, vector
from cofire.core.readers.names import named, names_an_event, role, stem
from cofire.core.readers.source import Source
from cofire.core.readers.spikes.lists import is_train, unpadded


def has_a_list_per_neuron(source: Source, variables: dict[str, Variable]) -> bool:
    """Whether vectors of several lengths hold rising times. Beside a matrix, they must be a numbered series."""
    if "variable" in source.given or any(
        v.axes or v.is_table or role(name) in ("value", "spike") for name, v in variables.items()
    ):
        return False
    names = [name for name, v in variables.items() if is_vector(v) and v.size > 2 and not names_an_event(name)]
    if matrices := [v for v in variables.values() if v.rank > 1]:
        if any(variables[name].size in v.shape for name in named(variables, "condition") for v in matrices):
            return False
        series = Counter(map(stem, names))
        names = [name for name in names if series[stem(name)] > 2]
    if len({variables[name].size for name in names}) < 2:
        return False
    longest = max(variables[name].size for name in names)
    rises = {
        name: is_train(vector(source, name, variables[name]))
        for name in sorted(names, key=lambda n: -variables[n].size)[:12]
    }
    if not all(rising for name, rising in rises.items() if variables[name].size == longest):
        return False  # one list of all spikes, and the neuron of each
    return len({variables[name].size for name, rising in rises.items() if rising}) > 1


def are_spike_times(parts: np.ndarray) -> bool:
    """Whether cells of unequal size are lists that rise, as times do and counts do not."""
    if any(part.ndim > 1 for part in parts.flat):
        return False
    steps = np.concatenate([np.diff(part.astype(float)) for part in parts.flat])
    return bool(len(steps) and (steps > 0).mean() > 0.95)


def padded_lists(array: np.ndarray) -> np.ndarray | None:
    """As cells, if along the first or last axis the array holds lists of spike times, filled up with NaN or zeros."""
    for lists in (array, np.moveaxis(array, 0, -1)):
        rows = lists[(slice(8),) * (lists.ndim - 1)].reshape(-1, lists.shape[-1])
        filled = np.nan_to_num(rows) != 0
        rises = (rows[:, 1:] > rows[:, :-1])[filled[:, 1:] & filled[:, :-1]]
        if len(rises) >= 20 and rises.mean() > 0.98 and np.ptp(filled.sum(axis=1)):
            rows = lists.reshape(-1, lists.shape[-1])
            return np.fromiter(map(unpadded, rows), object, len(rows)).reshape(lists.shape[:-1])
    return None


def looks_like_a_raster(counts: np.ndarray) -> bool:
    """Whether the rows of this sparse matrix are moments: neurons differ in rate, and moments in a row hardly do."""
    if len(counts) < 50 or counts.min() < 0 or not 0 < counts.mean() < 0.3 or (counts % 1).any():
        return False
    chance = counts.var(axis=1).mean() / counts.shape[1]
    return bool(np.mean(np.diff(counts.mean(axis=1)) ** 2) / 2 < 1.5 * chance)
