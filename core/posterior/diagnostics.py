"""R-hat and effective sample size of chain x draw traces, rank-normalised and split (Vehtari et al. 2021).

Tests hold them to arviz-stats. It is not used here, nor are SciPy's ranks: every fit would wait for them to load.
"""

import numpy as np
from scipy.special import ndtri


def autocorrelation(trace: np.ndarray) -> np.ndarray:
    """Along the last axis, from lag 0. A constant trace has none."""
    covariance = _autocovariance(trace)
    return covariance / np.maximum(covariance[..., :1], 1e-300)


def r_hat(trace: np.ndarray) -> float:
    """The larger of the bulk R-hat and the folded one, which sees chains that differ only in spread.

    1 for a constant trace, which is normal: a clear posterior has one number of clusters.
    """
    halves = _split(trace)
    return max(_r_hat(_scores(halves)), _r_hat(_scores(np.abs(halves - np.median(halves)))))


def effective_size(trace: np.ndarray) -> float:
    halves = _scores(_split(trace))
    if np.ptp(halves) == 0:
        return float(trace.size)
    within, pooled = _variances(halves)
    correlation = 1 - (within - _autocovariance(halves).mean(axis=0)) / pooled
    correlation[0] = 1
    pairs = correlation[: len(correlation) // 2 * 2].reshape(-1, 2).sum(axis=1)
    time = 2 * np.minimum.accumulate(np.maximum(pairs, 0)).sum() - 1  # Geyer's initial monotone sequence
    return float(halves.size / max(time, 1 / np.log10(halves.size)))


def _r_hat(halves: np.ndarray) -> float:
    within, pooled = _variances(halves)
    return 1.0 if np.ptp(halves) == 0 else float(min(np.sqrt(pooled / max(within, 1e-12)), 99.0))


def _split(trace: np.ndarray) -> np.ndarray:
    half = trace.shape[1] // 2
    return np.concatenate([trace[:, :half], trace[:, -half:]])


def _scores(halves: np.ndarray) -> np.ndarray:
    _, inverse, counts = np.unique(halves, return_inverse=True, return_counts=True)
    return ndtri((counts.cumsum() - (counts - 1) / 2 - 3 / 8) / (halves.size + 1 / 4))[inverse]


def _variances(chains: np.ndarray) -> tuple[float, float]:
    within = chains.var(axis=1, ddof=1).mean()
    return within, within * (1 - 1 / chains.shape[1]) + chains.mean(axis=1).var(ddof=1)


def _autocovariance(trace: np.ndarray) -> np.ndarray:
    length = trace.shape[-1]
    spectrum = np.fft.rfft(trace - trace.mean(axis=-1, keepdims=True), 2 * length)
    return np.fft.irfft(np.abs(spectrum) ** 2)[..., :length] / length
