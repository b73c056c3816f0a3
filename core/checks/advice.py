"""Which model suits a recording's counts. The limit comes from the wrong-model study in docs/counts.md."""

import numpy as np

from cofire.core.models import MODELS
from cofire.core.recording import Recording

SPARSE = 2.0  # spikes per bin


def advice(recording: Recording) -> str:
    """A sentence or two for the fit form; empty unless the values are spike counts of repeated trials."""
    if recording.is_profiles or not recording.is_counts:
        return ""
    spikes, seen = np.nansum(recording.counts, axis=(1, 2)), np.isfinite(recording.counts).sum(axis=(1, 2))
    if not spikes.any():
        return ""
    rate = float(np.median(spikes[spikes > 0] / seen[spikes > 0]))
    if np.nanmax(recording.counts) <= 1:
        return f"Every bin is 0 or 1. The default is safe, but “{MODELS['binary'].title}” is the model made for that."
    typical = f"The typical neuron fires {float(f'{rate:.2g}'):g} spikes per bin."
    if rate < SPARSE:
        return f"{typical} The default is safe, but to be sure of more pairs, choose {MODELS['poisson'].title} below."
    return f"{typical} At that rate the default will do as well as {MODELS['poisson'].title}, and is quicker."
