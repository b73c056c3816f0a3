"""A recording as it was read, drawn so that a wrong axis, window or event stands out."""

import numpy as np

from cofire.app.figures.chart import Axis, Chart, Heat, Scale
from cofire.app.figures.values import mean, rate_unit
from cofire.core.recording import Recording

MOST = 400  # rows or columns; of more, an even sample is drawn


def by_trial(recording: Recording) -> Chart:
    trials = _sample(recording.counts.shape[1])
    values = mean(recording.counts[np.ix_(_sample(len(recording.neuron)), trials)], axis=2)
    caption = "Neurons differ more than trials do, so stripes should run across."
    return _picture(
        recording, "Each neuron in each trial", Axis("Trial", recording.trial_names[trials].tolist()), values, caption
    )


def by_bin(recording: Recording) -> Chart:
    bins = _sample(len(recording.times))
    values = mean(recording.counts[_sample(len(recording.neuron))][:, :, bins], axis=1)
    title = "Time" if recording.is_profiles else "Start of bin (s)" if recording.bin_seconds else "Bin"
    x = Axis(title, [f"{time:.4g}" for time in recording.times[bins]])
    if recording.is_profiles:
        return _picture(recording, "Each profile over time", x, values)
    return _picture(recording, "Each neuron in each bin", x, values, "The mean over trials.")


def _sample(length: int) -> np.ndarray:
    return np.arange(0, length, -(-length // MOST))


def _picture(recording: Recording, title: str, x: Axis, values: np.ndarray, caption: str = "") -> Chart:
    values = recording.as_rates(values)
    seen = values[np.isfinite(values)]
    low, high = (float(f"{edge:.2g}") for edge in np.percentile(seen, [0.5, 98])) if len(seen) else (0.0, 1.0)
    if low < 0 < high:
        low, high = -max(-low, high), max(-low, high)
    rows, columns = values.shape
    names = recording.neuron[_sample(len(recording.neuron))].tolist()
    y = Axis("Profile" if recording.is_profiles else "Neuron", names, span=(rows - 0.5, -0.5))
    x = x._replace(span=(-0.5, columns - 0.5))
    x, y = (axis._replace(ticks=dict(list(enumerate(axis.names))[:: -(-len(axis.names) // 8)])) for axis in (x, y))
    heat = Heat(values, Scale(rate_unit(recording), low, high if high > low else low + 1))
    return Chart(title, x, y, heat=heat, caption=caption + " Blank is missing." * (len(seen) < values.size))
