"""What a set of neurons shares, measured on their residuals (neuron x trial x bin, NaN where missing)."""

from typing import NamedTuple

import numpy as np

from cofire.core.prepare import residuals
from cofire.core.recording import Recording

SHUFFLES, WINDOW = 199, 6


class Test(NamedTuple):
    correlation: float  # mean over pairs
    null: float  # its mean over the shuffles
    p: float


def standard_residuals(recording: Recording, covariates: tuple[str, ...] = ()) -> np.ndarray:
    """In each neuron's standard deviations. Unlike the residuals that a fit sees, they keep drift and artefacts."""
    found = residuals(recording, False, covariates)
    spread = np.sqrt((found.values**2).sum(axis=(1, 2)) / np.maximum(found.observed.sum(axis=(1, 2)), 1))
    return np.where(found.observed, found.values / np.maximum(spread, 1e-30)[:, None, None], np.nan).astype(np.float32)


def signs(values: np.ndarray) -> np.ndarray:
    """Per neuron +1 or -1, so that they all move the same way."""
    rows = np.nan_to_num(values).reshape(len(values), -1)
    return np.where(np.linalg.eigh(rows @ rows.T)[1][:, -1] < 0, -1, 1).astype(np.float32)


def strongest_trial(signed: np.ndarray) -> tuple[int, float]:
    """The trial that adds most to the members' summed cross-products, and its share of them."""
    signed = np.nan_to_num(signed)
    products = (signed.sum(axis=0) ** 2 - (signed**2).sum(axis=0)).sum(axis=1)
    return int(products.argmax()), float(products.max() / max(products.sum(), products.max(), 1e-12))


def drift_preserving_test(signed: np.ndarray, rng: np.random.Generator) -> Test:
    """The mean pair correlation, against shuffles of each neuron's trials among a few neighbours in recording order.

    Such a shuffle keeps slow drift, and keeps it aligned between neurons, so drift cannot beat it.
    """
    neurons, trials, _ = signed.shape
    rows = np.nan_to_num(signed).reshape(neurons, -1)
    unit = (rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)).reshape(signed.shape)

    def correlation(values: np.ndarray) -> float:
        return float((np.sum(values.sum(axis=0) ** 2) - power) / (neurons * (neurons - 1)))

    power, window, each = np.sum(unit**2), np.arange(trials) // WINDOW, np.arange(neurons)[:, None]
    shuffles = (np.argsort(window + rng.random((neurons, trials)), axis=1) for _ in range(SHUFFLES))
    found, null = correlation(unit), np.array([correlation(unit[each, order]) for order in shuffles])
    return Test(found, float(null.mean()), float((1 + np.sum(null >= found)) / (1 + SHUFFLES)))
