"""A panel is the set of cells that is fitted as one: all of them, one condition's, one bin's, or a single cell."""

from typing import NamedTuple

import numpy as np

from cofire.core.prepare import FEWEST_CONTRASTS, Residuals, fewest_active
from cofire.core.recording import Recording
from cofire.core.settings import Scope


class Panel(NamedTuple):
    neurons: np.ndarray  # positions of those that can be analysed here
    conditions: np.ndarray
    bins: np.ndarray


class Contrasts(NamedTuple):
    """A panel's residuals with one column per degree of freedom, each neuron's at unit mean square."""

    data: np.ndarray  # neuron x column, float32; ordered by condition, then bin, then contrast
    bounds: np.ndarray  # cell c has columns bounds[c] to bounds[c + 1]


def panel_grid(recording: Recording, scope: Scope) -> tuple[int, int]:
    """How many panels a scope makes along conditions and along bins."""
    return (
        len(recording.conditions) if scope in ("cell", "condition") else 1,
        recording.counts.shape[2] if scope in ("cell", "bin") else 1,
    )


def split_panels(recording: Recording, scope: Scope, residuals: Residuals, excluded: dict[int, str]) -> list[Panel]:
    """The panels of a scope, row by row of its grid. A panel with too few trials has no neurons."""
    rows, columns = panel_grid(recording, scope)
    usable = ~np.isin(np.arange(len(recording.neuron)), list(excluded))
    panels = []
    for conditions in np.array_split(np.arange(len(recording.conditions)), rows):
        trials = np.flatnonzero(np.isin(recording.condition_index, conditions))
        for bins in np.array_split(np.arange(recording.counts.shape[2]), columns):
            block = np.s_[:, trials, bins[0] : bins[-1] + 1]
            enough = residuals.active[block].any(axis=2).sum(axis=1) >= fewest_active(len(trials))
            enough &= (np.ptp(residuals.values[block], axis=1) > 1e-6).any(axis=1)
            enough &= (len(trials) - len(conditions)) * len(bins) >= FEWEST_CONTRASTS
            panels.append(Panel(np.flatnonzero(usable & enough), conditions, bins))
    return panels


def contrasts(
    recording: Recording,
    residuals: Residuals,
    panel: Panel,
    rng: np.random.Generator,
    share: float = 1.0,
) -> Contrasts:
    """Helmert contrasts of a random `share` of each condition's trials.

    Whatever the data do not supply (a missing entry, a silent cell, a direction that a covariate used up) is filled
    with independent noise, so that neurons which lack the same things do not look alike.
    """
    trials = np.flatnonzero(np.isin(recording.condition_index, panel.conditions))
    block = np.s_[:, :, panel.bins[0] : panel.bins[-1] + 1]
    values, observed = (part[block][np.ix_(panel.neurons, trials)] for part in (residuals.values, residuals.observed))
    noise = residuals.noise[block][np.ix_(panel.neurons, recording.condition_index[trials])]
    quiet = noise > 0
    values[quiet] += noise[quiet] * rng.standard_normal(np.count_nonzero(quiet), np.float32)
    values[~observed] = rng.standard_normal(np.count_nonzero(~observed), np.float32)
    for direction in residuals.covariates[trials].T.astype(np.float32):
        values += direction[:, None] * rng.standard_normal((len(values), 1, len(panel.bins)), np.float32)

    parts = []
    for condition in panel.conditions:
        repeats = np.flatnonzero(recording.condition_index[trials] == condition)
        if share < 1:
            repeats = share_of(repeats, share, rng)
        parts.append(_helmert(values[:, repeats].transpose(0, 2, 1)))
    data = np.ascontiguousarray(np.concatenate([part.reshape(len(values), -1) for part in parts], axis=1))
    data /= np.sqrt(np.maximum(np.einsum("nc,nc->n", data, data), 1e-30) / max(data.shape[1], 1))[:, None]
    return Contrasts(data, np.r_[0, np.repeat([part.shape[2] for part in parts], len(panel.bins)).cumsum()])


def share_of(repeats: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Random trials of one condition that make `share` of its contrasts, on average."""
    return rng.permutation(repeats)[: 1 + int(share * (len(repeats) - 1) + rng.random())]


def _helmert(values: np.ndarray) -> np.ndarray:
    """Along the last axis, each entry against the mean of those before it: an orthonormal basis without the mean."""
    before = np.arange(1, values.shape[-1], dtype=np.float32)
    return (values[..., 1:] * before - values[..., :-1].cumsum(axis=-1)) / np.sqrt(before * (before + 1))
