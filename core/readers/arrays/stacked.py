"""A matrix whose rows run through the bins of one trial after another."""

import numpy as np

from cofire.core.readers.arrays.variables import Variable, vector
from cofire.core.readers.names import named
from cofire.core.readers.source import Source


def rows_per_trial(source: Source, vectors: dict[str, Variable], rows: int) -> int | None:
    """If a vector gives each row's trial, and every trial has the same number of rows, more than one."""
    for name in (name for name in named(vectors, "trial") if vectors[name].size == rows):
        trial = vector(source, name, vectors[name])
        lengths = np.diff(np.flatnonzero(trial[1:] != trial[:-1]) + 1, prepend=0, append=rows)
        if lengths[0] > 1 and not np.ptp(lengths):
            return int(lengths[0])
    return None


def unstacked(
    source: Source, matrix: np.ndarray, vectors: dict[str, Variable]
) -> tuple[np.ndarray, dict[str, Variable]]:
    """From neuron x row to neuron x trial x bin; and the vectors, with those per row as per trial or per bin."""
    neurons, rows = matrix.shape
    labelled = [vectors[name].size for name in named(vectors, "condition", "trial") if 1 < vectors[name].size < rows]
    guess = rows_per_trial(source, vectors, rows) or next((rows // n for n in labelled if not rows % n), None)
    bins = source.need("bins_per_trial", f"How many of the {rows:,} rows make one trial?", (), guess)
    if rows % bins:
        raise source.error(f"{rows:,} rows do not make whole trials of {bins:,} bins. Check the bins in a trial.")
    reduced = dict(vectors)
    for name in (name for name, variable in vectors.items() if variable.size == rows):
        grid = vector(source, name, vectors[name]).reshape(-1, bins)
        if (grid == grid[:, :1]).all():
            reduced[name] = Variable.of(grid[:, 0])
        elif (grid == grid[0]).all():
            reduced[name] = Variable.of(grid[0])
    return matrix.reshape(neurons, -1, bins), reduced
