"""The tests behind the audit. Each is strict enough to stay quiet on a sound recording of any size."""

import numpy as np
from scipy.fft import dct
from scipy.special import betainc

from cofire.core.prepare import Residuals
from cofire.core.recording import Recording
from cofire.core.spikes import fano_factors

_FALSE_ALARM = 0.01  # per recording and test
_BEYOND_INPUT = 0.35  # by how much a correlation must exceed what shared input allows
_ALIKE, _IDENTICAL = 0.92, 0.98
_MOST_COPIES = 4  # a larger set is a population that bursts together
_DRIFT = 0.2  # the share of variance from which drift is worth telling
_ARTEFACT = 6  # robust standard deviations


def drifting(totals: np.ndarray, seen: np.ndarray) -> dict[int, float]:
    """By neuron, the share of its variance over trials that lies in the slowest waves, less what chance puts there."""
    neurons, trials = totals.shape
    slow = int(np.clip(trials // 15, 1, 8))
    power = dct(totals, axis=1, norm="ortho")[:, 1:] ** 2
    share = power[:, :slow].sum(axis=1) / np.maximum(power.sum(axis=1), 1e-300)
    # Missing trials leave fewer independent waves, and so more to chance.
    rest = np.maximum(seen.sum(axis=1) - 1 - slow, 1)
    chance = slow / (slow + rest)
    excess = (share - chance) / (1 - chance)
    found = (betainc(rest / 2, slow / 2, np.clip(1 - share, 0, 1)) < _FALSE_ALARM / neurons) & (excess > _DRIFT)
    return {int(i): float(excess[i]) for i in np.argsort(-excess) if found[i]}


def artefacts(totals: np.ndarray, seen: np.ndarray) -> dict[int, float]:
    """By trial, how far the whole population lies from its usual level, in robust standard deviations."""
    scores = totals / np.maximum(totals.std(axis=1, keepdims=True), 1e-300)
    trials = np.flatnonzero(seen.any(axis=0))
    if len(trials) < 20:
        return {}
    level = scores[:, trials].sum(axis=0) / seen[:, trials].sum(axis=0) * np.sqrt(seen[:, trials].mean(axis=0))
    level -= np.median(level)
    spread = 1.4826 * np.median(np.abs(level))
    far = np.flatnonzero(np.abs(level) > _ARTEFACT * spread) if spread > 1e-9 else trials[:0]
    return {int(trials[j]): float(level[j] / spread) for j in far}


def duplicates(recording: Recording, whitened: Residuals) -> list[tuple[np.ndarray, float]]:
    """Sets of neurons that seem to share spikes, not just input, each with its highest correlation.

    Shared input can correlate two neurons only as far as both vary more than their own firing makes them. Shared
    spikes go beyond that bound. Neurons with nearly the same values are reported in any case.
    """
    rows = whitened.values.reshape(len(whitened.values), -1)
    rows = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30)
    # A sparse neuron's variance lies in a few entries, where chance alone can make two agree.
    entries = np.minimum(whitened.active.sum(axis=(1, 2)), rows.shape[1] / 2)
    modulated = _modulated(recording) if recording.is_counts else np.ones(len(rows))
    group, best = np.arange(len(rows)), np.zeros(len(rows))
    for start in range(0, len(rows), 1000):
        block = np.triu(rows[start : start + 1000] @ rows.T, start + 1)
        for row, j in np.argwhere(block > _BEYOND_INPUT):
            i, r = start + row, block[row, j]
            fewest = min(entries[i], entries[j])
            beyond = r > modulated[i] * modulated[j] + _BEYOND_INPUT and r * np.sqrt(fewest) > 5
            if beyond or (r > _ALIKE and fewest >= 10 and _same_values(recording, i, j, r)):
                group[group == group[j]] = group[i]
                best[j] = max(best[j], r)
    sets = [np.flatnonzero(group == label) for label in np.flatnonzero(np.bincount(group) > 1)]
    found = [(members, float(best[members].max())) for members in sets]
    return [(members, r) for members, r in found if len(members) <= _MOST_COPIES or r > _ALIKE]


def _modulated(recording: Recording) -> np.ndarray:
    """Per neuron, the highest correlation that it can have with its input.

    Firing alone gives a Poisson neuron a Fano factor of 1. A regular neuron's is lower by an unknown amount, so it
    has no bound, and where some neurons are regular the others may be as regular as they.
    """
    fano = fano_factors(recording)
    spikes = np.maximum(np.nansum(recording.counts, axis=(1, 2)), 1)
    highest = fano * (1 + 2.5 * np.sqrt(2 / recording.counts[0].size + 1 / spikes))  # that chance allows
    own = min(1.0, float(np.quantile(highest, 0.2)))
    return np.where(highest < 1, 1, np.sqrt(1 - own / np.maximum(fano, own)))


def _same_values(recording: Recording, first: int, second: int, correlation: float) -> bool:
    """A strong gain can make regular neurons correlate highly, but not give them the very same counts."""
    equal = np.mean(recording.counts[first] == recording.counts[second])
    return bool(correlation > _IDENTICAL or not recording.is_counts or equal > 0.5)


def looks_swapped(recording: Recording) -> bool:
    """Neurons differ in rate severalfold, and trials hardly; the reverse suggests that they were confused."""
    totals = np.nansum(recording.counts, axis=2)
    if min(totals.shape) < 5 or totals.min() < 0 or np.isnan(recording.counts).any():
        return False
    neurons, trials = (np.subtract(*np.percentile(totals.mean(axis=axis), [75, 25])) for axis in (1, 0))
    return bool(
        trials > 2 * neurons > 0 and trials > max(0.4 * totals.mean(), 4 * np.sqrt(totals.mean() / len(totals)))
    )
