"""Conventional estimates of a correlation matrix, from neuron x column data at unit mean square."""

import numpy as np

from cofire.core.factor_analysis import factor_analysis, identifiable


def ledoit_wolf(data: np.ndarray) -> np.ndarray:
    """Ledoit and Wolf's (2004) shrinkage towards the identity."""
    data, (neurons, n) = data.astype(float), data.shape
    sample = data @ data.T / n
    error = (np.mean((data**2).sum(axis=0) ** 2) - (sample**2).sum()) / n
    weight = min(error / ((sample - np.eye(neurons)) ** 2).sum(), 1)
    return (1 - weight) * sample + weight * np.eye(neurons)


def tuned_factor_analysis(data: np.ndarray) -> np.ndarray:
    """With the number of factors that best predicts every fifth run of columns from the others."""
    aside = np.arange(data.shape[1]) // 3 % 5 == 0
    whole, inner, outer = (
        part.astype(float) @ part.T / max(part.shape[1], 1) for part in (data, data[:, ~aside], data[:, aside])
    )
    gains, counts = [0.0], np.unique(np.geomspace(1, 100, 24).astype(int))
    for count in counts[counts <= identifiable(len(data))]:
        gains.append(factor_analysis(inner, count).gain(outer))
        if len(gains) - np.argmax(gains) > 3:
            break
    best = int(np.argmax(gains))
    return factor_analysis(whole, counts[best - 1], rounds=20).covariance if best else np.eye(len(data))
