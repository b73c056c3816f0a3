"""Rare moments at which units lie absurdly far from their usual level, as when the animal knocks the headstage."""

import numpy as np
from scipy.special import pdtrc

from cofire.core.recording import Recording, as_counts
from cofire.core.spikes import whole_counts

FAR = 5.0  # standard deviations
MOST = 0.02  # of a neuron's trials: what happens more often is how it fires
FEWEST_TRIALS = 20
QUIET = 0.1  # spikes per bin
SWELL = 3.0  # how many times its usual number of spikes a real population may reach
MOST_CROWDS = 0.01  # of all trials' bins: again, what happens more often is how they fire


def burst_trials(recording: Recording) -> np.ndarray:
    """Neuron x trial. Even capped, one such trial that many neurons share is enough to make them a cluster."""
    neurons, trials, _ = recording.counts.shape
    seen = np.isfinite(recording.counts).all(axis=2)
    if trials < FEWEST_TRIALS:
        return np.zeros((neurons, trials), bool)
    counts = as_counts(np.nan_to_num(recording.counts))
    totals = np.where(seen, recording.counts.sum(axis=2) if counts is None else np.sqrt(counts.sum(axis=2)), 0)
    member = np.eye(len(recording.conditions))[recording.condition_index]
    repeats = (seen @ member)[:, recording.condition_index]
    mean = (totals @ member)[:, recording.condition_index] / np.maximum(repeats, 1)
    gaps = np.abs(totals - mean) * seen * np.sqrt(repeats / np.maximum(repeats - 1, 1))
    usual = np.sort(gaps, axis=1)[:, : trials - max(int(MOST * trials), 1)]
    spread = np.sqrt((usual**2).sum(axis=1) / np.maximum(seen.sum(axis=1) - trials + usual.shape[1], 1))
    least = 0.5 * (counts is not None)  # the spread of a Poisson count's root: a rare spike is no burst
    return (gaps > FAR * np.maximum(spread, least)[:, None]) & (gaps > usual[:, -1:]) & (spread > 0)[:, None]


def crowded_bins(recording: Recording) -> np.ndarray:
    """Neuron x trial x bin: the quiet neurons, in the few bins in which absurdly many of them spike at once.

    One spike is no burst in any of them, but a handful of such bins would make them all a cluster.
    """
    counts, seen = whole_counts(recording), np.isfinite(recording.counts)
    if counts is None or recording.counts.shape[1] < FEWEST_TRIALS:
        return np.zeros_like(seen)
    quiet = np.nansum(counts, axis=(1, 2)) < QUIET * seen.sum(axis=(1, 2))
    crowd, condition = (counts[quiet] > 0).sum(axis=0), recording.condition_index
    # The usual number is that of the cell's other trials, so that a response to the task is no crowd.
    sums, repeats = np.eye(len(recording.conditions))[condition].T @ crowd, np.bincount(condition)
    usual = np.maximum((sums[condition] - crowd) / np.maximum(repeats - 1, 1)[condition, None], crowd.mean())
    crowded = (crowd >= max(5, 0.1 * quiet.sum())) & (pdtrc(crowd - 1, SWELL * usual) < 0.01)
    return quiet[:, None, None] & crowded & (crowded.mean() <= MOST_CROWDS)
