"""Transforms of one neuron's residuals that make chance correlations as small as the models assume."""

import numpy as np
from scipy.fft import dct, idct
from scipy.special import ndtri

_DRIFT_RATIOS = np.r_[0, np.geomspace(1e-4, 3, 24)]  # random-walk variance per trial, over white variance
# A neuron whose scores vary less than this is nearly always silent. Scaled up further, one chance coincidence
# with another such neuron would look like strong evidence.
_LEAST_VARIANCE = 0.5
_CELL_VARIANCE_RANGE = (0.7, 1.5)


def normal_scores(values: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Mid-ranks over trials, mapped to normal quantiles. Rounding keeps ties tied whatever the unit."""
    from scipy.stats import rankdata  # slow to load, and counts never need it

    size = np.maximum(np.abs(values).max(axis=1, keepdims=True), 1e-300)
    ranks = rankdata(np.where(observed, np.round(values / size, 9), np.inf), axis=1) - 0.5
    return ndtri(np.where(observed, ranks / np.maximum(observed.sum(axis=1, keepdims=True), 1), 0.5))


def capped_scores(values: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Z-scores over trials, capped where normal scores would end.

    For counts, which ranks do not suit: with few distinct values, a spike and none can fall on neighbouring ranks.
    """
    trials = np.maximum(observed.sum(axis=1, keepdims=True), 2)
    spread = np.sqrt((values**2).sum(axis=1, keepdims=True) / trials)
    return np.clip(values / np.maximum(spread, 1e-9), ndtri(0.5 / trials), -ndtri(0.5 / trials))


def flatten_spectra(values: np.ndarray) -> np.ndarray:
    """Flatten each neuron's spectrum over bins and, in its trial totals, over trials. Its variance is kept."""
    components = dct(values, axis=2, norm="ortho")
    totals = _remove_drift(components[:, :, 0])
    # A trial that ranks first in every bin is far out in the total, and could make a cluster by itself.
    limit = (ndtri(1 - 0.5 / totals.shape[1]) + 0.3) * totals.std(axis=1, keepdims=True)
    components[:, :, 0] = np.clip(totals, -limit, limit)
    variance = (components**2).mean(axis=1, keepdims=True)
    components /= np.sqrt(np.maximum(variance, 0.01 * variance.mean(axis=2, keepdims=True) + 1e-300))
    before, after = ((part**2).mean(axis=(1, 2), keepdims=True) for part in (values, components))
    return idct(components, axis=2, norm="ortho") * np.sqrt(before / np.maximum(after, 1e-300))


def _remove_drift(totals: np.ndarray) -> np.ndarray:
    """A random walk plus white noise is diagonal in the DCT over trials: fit their ratio and divide it out."""
    trials = totals.shape[1]
    waves = dct(totals, axis=1, norm="ortho")
    spectra = 1 + _DRIFT_RATIOS[:, None] / (4 * np.sin(np.pi * np.arange(1, trials) / (2 * trials)) ** 2)
    deviance = (trials - 1) * np.log(waves[:, 1:] ** 2 @ (1 / spectra).T + 1e-300) + np.log(spectra).sum(axis=1)
    waves[:, 1:] /= np.sqrt(spectra[deviance.argmin(axis=1)])
    return idct(waves, axis=1, norm="ortho")


def even_out(squares: np.ndarray, peaks: np.ndarray, freedom: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Per neuron and cell, a factor for the residuals and the spread of the noise to add, for a variance near 1.

    Two neurons that fire only in the same few cells would otherwise correlate by chance as if there were few trials.
    So would two whose only spikes in a cell fall in one trial: no entry may stand out more than a normal one would.
    The arguments are each neuron x condition x bin: the sum of squares, the largest square and the degrees of freedom.
    """
    total = np.maximum(freedom.sum(axis=(1, 2), keepdims=True), 1)
    mean = squares.sum(axis=(1, 2), keepdims=True) / total
    gap = squares / np.maximum(freedom, 1) - mean
    # Cells differ by chance too; a neuron's are believed only as far as they differ by more than that.
    chance = 2 * mean**2 * (freedom > 0).sum(axis=(1, 2), keepdims=True) / total
    real = np.maximum((freedom * gap**2).sum(axis=(1, 2), keepdims=True) / total - chance, 0)
    trust = real * freedom / np.maximum(real * freedom + 2 * mean**2, 1e-300)
    scale = np.maximum(mean, _LEAST_VARIANCE)
    variance = np.where(squares > 0, mean + trust * gap, 0) / scale
    least, most = _CELL_VARIANCE_RANGE
    tail = peaks / (2 * np.log(freedom + 1) + 1.5) - squares / np.maximum(freedom, 1)
    noise = np.maximum(np.maximum(least - variance, tail / scale), 0)
    shrink = most / np.maximum(variance + noise, most)
    return np.sqrt(shrink / scale), np.sqrt(shrink * noise)
