"""A recording's values as spike counts, for the methods that need them to be."""

import numpy as np

from cofire.core.errors import InputError
from cofire.core.recording import Recording, as_counts

MOST_WINDOWS = 24


def whole_counts(recording: Recording) -> np.ndarray | None:
    """Neuron x trial x bin counts with NaN where missing, also from rates; None if the values are continuous."""
    if recording.is_counts:
        return recording.counts
    counts = as_counts(np.nan_to_num(recording.counts))
    return None if counts is None else np.where(np.isnan(recording.counts), np.nan, counts)


def spike_counts(recording: Recording, user: str) -> np.ndarray:
    """`whole_counts`, or an error that says what `user` needs."""
    counts = whole_counts(recording)
    if counts is None:
        neuron, trial, bin_ = np.argwhere((recording.counts < 0) | (recording.counts % 1 > 0))[0]
        raise InputError(
            f"{user} needs spike counts, and neuron {recording.neuron[neuron]} has "
            f"{recording.counts[neuron, trial, bin_]:g} in trial {trial + 1}, bin {bin_ + 1}. "
            "Upload the counts, or use the factor model, which takes continuous values."
        )
    return counts


def fano_factors(recording: Recording) -> np.ndarray:
    """Per neuron, the variance over the mean of a bin's count, each summed over the cells."""
    mean, repeats = np.nan_to_num(recording.cell_means()), recording.cell_sums(np.isfinite(recording.counts))
    squares = np.nansum((recording.counts - mean[:, recording.condition_index]) ** 2, axis=(1, 2))
    return squares / np.maximum((mean * np.maximum(repeats - 1, 0)).sum(axis=(1, 2)), 1e-9)


def bin_widths(recording: Recording) -> np.ndarray:
    """Each bin's width in the unit of the times. A bin lasts until the next, unless the recording gives one width."""
    gaps = np.diff(recording.times)
    if recording.bin_seconds or not len(gaps) or gaps.min() <= 0:
        return np.full(len(recording.times), recording.bin_seconds or 1.0)
    return np.r_[gaps, gaps[-1]]


def windows(bins: int) -> np.ndarray:
    """Per bin, its window: itself, or where bins are many, one of a few runs of nearly equal length."""
    return np.arange(bins) if bins <= MOST_WINDOWS else np.arange(bins) * (MOST_WINDOWS // 3) // bins


def pooled(values: np.ndarray, window: np.ndarray) -> np.ndarray:
    """Sums over each window along the last axis."""
    return np.add.reduceat(values, np.flatnonzero(np.diff(window, prepend=-1)), axis=-1, dtype=float)
