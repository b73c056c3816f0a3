"""Choices of whole trials, for those who need to know which trials were chosen."""

import numpy as np

from cofire.core.panels import Contrasts, Panel, contrasts, share_of
from cofire.core.prepare import Residuals
from cofire.core.recording import Recording


def draw_trials(recording: Recording, share: float, rng: np.random.Generator) -> np.ndarray:
    """The positions of a random `share` of each condition's trials, in recording order."""
    repeats = (np.flatnonzero(recording.condition_index == c) for c in range(len(recording.conditions)))
    return np.sort(np.concatenate([share_of(trials, share, rng) for trials in repeats]))


def contrasts_of(
    recording: Recording, residuals: Residuals, panel: Panel, trials: np.ndarray, rng: np.random.Generator
) -> Contrasts:
    """A panel's contrasts among these trials alone."""
    condition = recording.condition_index
    absent = np.setdiff1d(condition, condition[trials])  # one trial keeps a condition's place and makes no contrast
    trials = np.union1d(trials, np.unique(condition, return_index=True)[1][absent])
    part = residuals._replace(
        values=residuals.values[:, trials],
        observed=residuals.observed[:, trials],
        covariates=residuals.covariates[trials],
    )
    return contrasts(recording.select(trials=trials), part, panel, rng)
