"""Trials in which a unit was lost, though the file says that it fired no spikes."""

import numpy as np

from cofire.core.recording import Recording

FALSE_ALARM = 0.001  # per recording
SHORTEST = 5  # trials


def lost_trials(recording: Recording) -> np.ndarray:
    """Neuron x trial: runs of all-zero trials far too long for how the neuron otherwise fires in those conditions.

    Left as zeros, units that were lost together (a loose connector, a sorting block) would look like a cluster.
    """
    seen = ~np.isnan(recording.counts).all(axis=2)
    silent = seen & ~np.nan_to_num(recording.counts).any(axis=2)
    lost, conditions = np.zeros_like(seen), len(recording.conditions)
    for neuron in np.flatnonzero(silent.sum(axis=1) >= SHORTEST):
        trials = np.flatnonzero(seen[neuron])
        quiet, condition = silent[neuron, trials], recording.condition_index[trials]
        runs = np.flatnonzero(np.diff(quiet, prepend=False, append=False)).reshape(-1, 2)
        tried, fired = (np.bincount(condition, weights, conditions) for weights in (None, ~quiet))
        for start, stop in sorted(runs.tolist(), key=lambda run: run[0] - run[1]):
            inside = np.bincount(condition[start:stop], minlength=conditions)
            # Judged within each condition: a neuron that is silent for one direction has not been lost.
            log_chance = inside @ np.log1p(-fired / (tried - inside + 2))
            if stop - start < SHORTEST or log_chance > np.log(FALSE_ALARM / seen.size):
                break
            lost[neuron, trials[start:stop]] = True
            tried -= inside
    return lost
