"""What figures show of a recording itself: its labels and its mean rates."""

import numpy as np

from cofire.core.recording import Recording


def short_names(values: np.ndarray) -> list[str]:
    return [f"{name:.6g}" if isinstance(name, float) else str(name) for name in values.tolist()]


def condition_names(recording: Recording) -> list[str]:
    return short_names(recording.conditions)


def rate_unit(recording: Recording) -> str:
    """That of `Recording.as_rates`."""
    return "value" if not recording.is_counts else "spikes/s" if recording.bin_seconds else "spikes per bin"


def mean_rates(recording: Recording) -> np.ndarray:
    """Neuron x condition x bin means over trials, in `rate_unit`; NaN where nothing was observed."""
    return recording.as_rates(recording.cell_means())


def mean(values: np.ndarray, axis: int | tuple[int, ...] | None = None) -> np.ndarray:
    """Of the values that are there; NaN, without a warning, where none is."""
    seen = np.isfinite(values).sum(axis=axis)
    return np.nansum(values, axis=axis) / np.where(seen > 0, seen, np.nan)
