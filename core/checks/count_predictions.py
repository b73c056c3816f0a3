"""What a fitted count model predicts for new trials: their probability, and simulated ones.

The means come from the fitted trials. A neuron's private level and drift, unknown in a new trial, count as noise.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit, gammaln, log_softmax, logsumexp, softmax

from cofire.core.models.counts.start import cell_means, group_sums, link
from cofire.core.result import Result

LOGISTIC = 0.346  # a normal term of variance v flattens a logit by 1 / sqrt(1 + this v)
_GAINS, _NODES = np.linspace(-3.6, 3.6, 25), np.linspace(-3.5, 3.5, 16)  # grids of the population's and a cluster's


class Draw(NamedTuple):
    """One draw on the scale of the link, over all of the recording's neurons."""

    labels: np.ndarray
    loading: np.ndarray
    population: np.ndarray  # neuron x factor, the strongest first
    private: np.ndarray  # variance


class Cells(NamedTuple):
    """Counts with one column per trial and bin, and what the fitted trials say of each column's cell."""

    counts: np.ndarray
    tries: np.ndarray
    mean: np.ndarray  # per try
    doubt: np.ndarray  # the squared relative error of a Poisson mean
    dispersion: np.ndarray  # per neuron: the variance of its gain, were it independent of the others
    cell: np.ndarray  # per column


def cells(counts: np.ndarray, tries: np.ndarray, condition: np.ndarray, fitted: np.ndarray, poisson: bool) -> Cells:
    """From neuron x trial x bin arrays, and per trial whether it was fitted."""
    bins = counts.shape[2]
    cell = (condition[:, None] * bins + np.arange(bins)).ravel()
    known, counts, tries = np.repeat(fitted, bins), counts.reshape(len(counts), -1), tries.reshape(len(counts), -1)
    mean = cell_means(counts * known, tries * known, cell, poisson)[:, cell]
    spikes, repeats = (group_sums(part * known, cell)[:, cell] for part in (counts, tries))
    usable = tries * known * (repeats > 1)
    surplus = usable * ((counts - mean) ** 2 * repeats / np.maximum(repeats - 1, 1) - mean)
    dispersion = np.maximum(surplus.sum(axis=1) / np.maximum((usable * mean**2).sum(axis=1), 1e-9), 0)
    doubt = 1 / (spikes + 0.5) + dispersion[:, None] / np.maximum(repeats, 1)
    return Cells(counts, tries, mean, doubt, dispersion, cell)


def draws(result: Result, count: int) -> Iterator[Draw]:
    noise = np.nan_to_num(result.extras["counting_noise"], nan=1.0)
    for place in np.linspace(0, len(result.parameter_draws) - 1, count).astype(int):
        own = {name: values[place, 0].astype(float) for name, values in result.own.items()}
        labels = result.draws[result.parameter_draws[place], 0]
        loading = own["sign"] * np.sqrt(own["odds"] * (1 + own["private"]) / noise)
        directions, sizes, _ = np.linalg.svd(_background(result, own), full_matrices=False)
        yield Draw(labels, loading * (labels > 0), directions * sizes / np.sqrt(noise)[:, None], own["private"] / noise)


def _background(result: Result, own: dict[str, np.ndarray]) -> np.ndarray:
    """Neuron x factor, in units of the counting noise, with at least one factor."""
    if result.background_loading is None:
        return own["population"]
    loading = np.nan_to_num(result.background_loading)
    # The gain is 1 over the spread of all that is not background. An excluded neuron has neither.
    spread = np.maximum(own["gain"], 1e-9) ** -1 / np.sqrt(1 - (loading**2).sum(axis=1))
    return np.c_[loading * spread[:, None], np.zeros(len(loading))]


def log_probability(
    counts: np.ndarray, tries: np.ndarray, mean: np.ndarray, private: np.ndarray | float, poisson: bool
) -> np.ndarray:
    """Of counts with this mean per try: negative binomial with the gain's variance `private`, or binomial."""
    per_spike, per_try = _weights(mean, private, poisson)
    return counts * per_spike + tries * per_try + _constant(counts, private, poisson)


def _weights(mean: np.ndarray, private: np.ndarray | float, poisson: bool) -> tuple[np.ndarray, np.ndarray]:
    """What each spike and each try add to the log probability. The rest of it does not depend on the mean."""
    if not poisson:
        silence = np.log1p(1e-12 - mean)
        return np.log(mean + 1e-12) - silence, silence
    size = 1 / np.maximum(private, 1e-6)
    spread = np.log1p(mean / size)
    return np.log(mean / size) - spread, -size * spread


def _constant(counts: np.ndarray, private: np.ndarray | float, poisson: bool) -> np.ndarray:
    size = 1 / np.maximum(private, 1e-6)
    return gammaln(counts + size) - gammaln(size) - gammaln(counts + 1) if poisson else np.zeros(counts.shape)


def shifted(mean: np.ndarray, shift: np.ndarray, shared: np.ndarray, private: np.ndarray, poisson: bool) -> np.ndarray:
    """The mean given the factors' `shift`, of variance `shared`, such that its average stays `mean`."""
    if poisson:
        return mean * np.exp(shift - shared / 2)
    flattening = np.sqrt(1 + LOGISTIC * private)
    return expit((link(mean, False) * np.sqrt(1 + LOGISTIC * (shared + private)) + shift) / flattening)


def joint_log_probability(draw: Draw, seen: Cells, columns: np.ndarray, poisson: bool) -> np.ndarray:
    """Per column, with the clusters' factors and the leading population factor summed out on grids."""
    gain, rest = draw.population[:, 0], draw.private + (draw.population[:, 1:] ** 2).sum(axis=1)
    counts, tries, mean, doubt = (part[:, columns] for part in seen[:4])
    _, first, cell = np.unique(seen.cell[columns], return_index=True, return_inverse=True)
    by_cell = [np.flatnonzero(cell == place) for place in range(len(first))]
    total = log_softmax(-0.5 * _GAINS**2) + _constant(counts, rest[:, None] + doubt, poisson).sum(axis=0)[:, None]
    for label in np.unique(draw.labels):
        who, nodes = np.flatnonzero(draw.labels == label), _NODES if label else np.zeros(1)
        # The weights are the same for all columns of a cell, so they are cell x member x gain x node.
        g, loading, private = (part[who, None, None] for part in (gain, draw.loading, rest))
        usual, unsure = (part[who][:, first].T[..., None, None] for part in (mean, doubt))
        means = shifted(usual, g * _GAINS[:, None] + loading * nodes, g**2 + loading**2, private, poisson)
        weights = np.concatenate(_weights(means, private + unsure, poisson), axis=1)
        data, inner = np.r_[counts[who], tries[who]].T, np.empty((len(cell), *means.shape[2:]))
        for place, its in enumerate(by_cell):
            inner[its] = np.tensordot(data[its], weights[place], 1)
        most = inner.max(axis=2)
        total += most + np.log(np.exp(inner - most[..., None]) @ softmax(-0.5 * nodes**2))
    return logsumexp(total, axis=1)


def simulate_counts(draw: Draw, seen: Cells, poisson: bool, rng: np.random.Generator) -> np.ndarray:
    """Neuron x column."""
    columns, private = seen.counts.shape[1], np.maximum(draw.private, 1e-6)[:, None]
    shift = draw.loading[:, None] * rng.standard_normal((draw.labels.max() + 1, columns))[draw.labels]
    shift += draw.population @ rng.standard_normal((draw.population.shape[1], columns))
    mean = shifted(seen.mean, shift, (draw.loading**2 + (draw.population**2).sum(axis=1))[:, None], private, poisson)
    if poisson:
        return rng.poisson(mean * rng.gamma(1 / private, private, mean.shape))
    return rng.binomial(seen.tries.astype(int), mean)
