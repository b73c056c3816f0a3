"""MATLAB cell arrays of spike times: a cell per neuron, or per neuron and trial."""

import numpy as np

from cofire.core.readers.arrays.axes import choose_axes, labels
from cofire.core.readers.arrays.variables import Variable, vector
from cofire.core.readers.join import join
from cofire.core.readers.source import Source
from cofire.core.readers.spikes.binning import bin_spikes
from cofire.core.readers.spikes.lists import trials_beside
from cofire.core.readers.spikes.trains import from_spikes
from cofire.core.recording import Recording


def read_spike_cells(source: Source, name: str, cells: np.ndarray, vectors: dict[str, Variable]) -> Recording:
    if cells.ndim > 2:
        raise source.error(
            f"{name} has {cells.ndim} axes; expected a cell of spike times per neuron, or per neuron and trial."
        )
    if cells.ndim == 2 and choose_axes(source, name, cells.shape, [("neuron", "trial")], vectors)[0] == "trial":
        cells = cells.T
    source.note(f"{name} holds lists of rising numbers, which are read as spike times.")
    cell = np.repeat(np.arange(cells.size), [part.size for part in cells.flat])
    times = np.concatenate([part.ravel() for part in cells.flat], dtype=float)
    if cells.ndim == 1:
        neurons, trial = labels(source, vectors, len(cells), 0)[0], None
        rest = {other: vector(source, other, v) for other, v in vectors.items() if other not in source.used}
        trials = trials_beside(source, rest)
    else:
        neurons, trials = labels(source, vectors, *cells.shape)
        trials = join(source, source.events, trials, "trial") if source.events else trials
        cell, trial = np.divmod(cell, cells.shape[1])
    return bin_spikes(source, from_spikes(source, neurons, cell, times, trial), trials)
