"""Trials in which a unit lies absurdly far from its usual level, as when the animal knocks the headstage."""

import numpy as np

from cofire.core.recording import Recording, as_counts

FAR = 5.0  # standard deviations
MOST = 0.02  # of a neuron's trials: what happens more often is how it fires
FEWEST_TRIALS = 20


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
