"""Pairs that are together, apart or switching: Wang's section 6.2, for every pair at once."""

from typing import NamedTuple

import numpy as np

from cofire.core.posterior.coclustering import coclustering
from cofire.core.result import EXCLUDED, Result

EVIDENCE = 3.0  # how many times the data must lower the prior odds before "apart" says anything
MOSTLY = 0.8  # Wang's share of cells for "almost independent"
LEAST_SWITCH = 0.1  # share of the cells, on either side, for a pair to count as switching


class Calls(NamedTuple):
    """How many pairs fall where. The four counts add up to all analysed pairs."""

    together: int
    uncertain: int
    apart: int  # below the cut-off, and well below the prior
    untested: int  # below the cut-off, but the prior alone would nearly put them there
    false_discovery: float  # expected share of the pairs called together that are not


class Tally(NamedTuple):
    """Neuron x neuron summaries over the cells in which both were analysed."""

    cells: np.ndarray
    together: np.ndarray  # cells above the upper cut-off
    apart: np.ndarray  # cells below the lower one
    parted: np.ndarray  # of those, the cells in which one of the two is together with some other neuron
    mean: np.ndarray  # probability; 0 where there is no cell, and on the diagonal
    mean_parted: np.ndarray  # probability in the cells in which they are parted
    alone: np.ndarray  # per neuron: whether that is its status


def evidence_level(prior: float) -> float:
    """The probability below which the data, and not just the prior, speak against a pair."""
    return prior / (prior + EVIDENCE * (1 - prior))


def call_pairs(probability: np.ndarray, prior: float, together: float, apart: float) -> Calls:
    values = probability[np.triu(np.isfinite(probability), 1)]
    called, low = values[values > together], values[values < apart]
    shown = int(np.sum(low < evidence_level(prior)))
    rate = float(1 - called.mean()) if len(called) else 0.0
    return Calls(len(called), len(values) - len(called) - len(low), shown, len(low) - shown, rate)


def tally_cells(result: Result, together: float, apart: float) -> Tally:
    neurons = len(result.neuron)
    analysed = (result.cell_cluster != EXCLUDED).reshape(-1, neurons)
    above, below, parted = np.zeros((3, neurons, neurons), np.uint16)
    total, total_parted = np.zeros((2, neurons, neurons), np.float32)
    for cell, mask in zip(np.ndindex(result.grid), analysed, strict=True):
        values = coclustering(result.cell_draws[:, cell[0], cell[1]])
        values[~mask] = values[:, ~mask] = 0
        np.fill_diagonal(values, 0)
        high, low = values > together, (values < apart) & mask & mask[:, None]
        has_partner = high.any(axis=1)
        without = low & (has_partner | has_partner[:, None])
        above += high
        below += low
        parted += without
        total += values
        total_parted += values * without
    cells = (analysed.T.astype(np.float32) @ analysed).astype(np.uint16)
    for matrix in (cells, below, parted):
        np.fill_diagonal(matrix, 0)
    means = total / np.maximum(cells, 1), total_parted / np.maximum(parted, 1)
    return Tally(cells, above, below, parted, *means, result.status == "alone")


def switching_pairs(tally: Tally, prior: float) -> np.ndarray:
    """Pair x 2 positions: together in some cells and shown to be parted in others, the most evenly split first.

    Where neither of the two has a partner, what they shared has only weakened or vanished, and nobody has switched.
    """
    fewer = np.minimum(tally.together, tally.parted)
    enough = fewer >= np.maximum(LEAST_SWITCH * tally.cells, np.where(tally.cells > 4, 2, 1))
    return _ranked(enough & (tally.mean_parted < evidence_level(prior)), -(fewer + tally.mean.astype(float) / 2))


def apart_pairs(tally: Tally, prior: float) -> np.ndarray:
    """Pair x 2 positions: shown to be apart in every cell, the surest first."""
    return _ranked(_shown_apart(tally, prior) & (tally.apart == tally.cells), tally.mean)


def lone_neurons(tally: Tally, prior: float) -> np.ndarray:
    """Those that are alone, never together with another, and apart from each in most cells; the surest first."""
    met = tally.cells > 0
    mostly = (tally.apart > MOSTLY * tally.cells) & (tally.together == 0)
    typical = tally.mean.sum(axis=1) / np.maximum(met.sum(axis=1), 1)
    lone = np.flatnonzero(tally.alone & (mostly | ~met).all(axis=1) & (typical < evidence_level(prior)))
    return lone[np.argsort(tally.mean[lone].max(axis=1, initial=0), kind="stable")]


def _shown_apart(tally: Tally, prior: float) -> np.ndarray:
    return (tally.cells > 0) & (tally.mean < evidence_level(prior))


def _ranked(chosen: np.ndarray, key: np.ndarray) -> np.ndarray:
    upper = np.triu(chosen, 1)
    return np.argwhere(upper)[np.argsort(key[upper], kind="stable")]
