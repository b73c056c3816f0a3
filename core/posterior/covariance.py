"""The covariance that kept draws stand for, in the units of the data that the chains saw.

A stored result names one of these forms, so a form outlives its sampler. Other parameters need a new form.
"""

from collections.abc import Callable

import numpy as np

from cofire.core.posterior.blocks import mean_correlation
from cofire.core.posterior.parameters import NamedParameters
from cofire.core.posterior.scores import stein_correlation


def with_background(correlation: np.ndarray, loading: np.ndarray) -> np.ndarray:
    """The whole correlation, from that of what the background leaves and the neuron x factor loadings on it."""
    left = np.sqrt(1 - (loading**2).sum(axis=1))
    return (correlation * np.outer(left, left) + loading @ loading.T).astype(correlation.dtype)


def _population(parameters: NamedParameters) -> np.ndarray:
    """Draw x neuron x factor. Release 0.1.0 kept draws of population factors; a background is no part of a draw."""
    return np.atleast_3d(parameters.own.get("population", np.zeros((*parameters.labels.shape, 0))))


def _with_population(within: np.ndarray, parameters: NamedParameters) -> np.ndarray:
    population = np.concatenate(_population(parameters).swapaxes(1, 2))
    matrix = within.astype(float) + population.T @ population / len(parameters.labels)
    np.fill_diagonal(matrix, 1)
    return matrix


def one_factor(parameters: NamedParameters) -> np.ndarray:
    """The Bayes estimate of the correlation under Stein's loss, at the posterior mean standard deviations.

    Per neuron: the `odds` rho^2 / (1 - rho^2) and the `sign` of its loading on its cluster's factor, its `gain`
    (1 / scale).
    """
    own, neurons = parameters.own, parameters.labels.shape[1]
    total, population = np.zeros((neurons, neurons)), _population(parameters)
    spread = np.sqrt(own["gain"] ** -2 + (population**2).sum(axis=2))
    standard = parameters.labels, own["odds"], own["sign"], own["gain"] * spread, population / spread[..., None]
    for labels, odds, sign, gain, population in zip(
        *(np.array_split(part, len(part) // 64 + 1) for part in standard), strict=True
    ):
        odds = np.where(labels > 0, odds, 0)
        diagonal = gain**2 * (1 + odds.astype(float))
        members = labels[:, None, :] == np.unique(labels)[:, None]
        rows = members * (sign * np.sqrt(diagonal * odds))[:, None, :]
        rows /= np.sqrt(1 + members @ odds[..., None].astype(float))
        # Woodbury once for the clusters, whose factors do not overlap, and once more for each population factor.
        for loading in population.transpose(2, 0, 1):
            update = diagonal * loading - np.einsum("dk,dkn->dn", np.einsum("dkn,dn->dk", rows, loading), rows)
            update /= np.sqrt(1 + (update * loading).sum(axis=1, keepdims=True))
            rows = np.concatenate([rows, update[:, None]], axis=1)
        rows = rows[rows.any(axis=2)]
        total += np.diag(diagonal.sum(axis=0)) - rows.T @ rows
    return stein_correlation(total / len(spread)) * np.outer(spread.mean(axis=0), spread.mean(axis=0))


def several_factors(parameters: NamedParameters) -> np.ndarray:
    """The posterior mean of the correlation, from each neuron's `loadings` on its cluster's factors."""
    return _with_population(within_clusters(parameters), parameters)


def within_clusters(parameters: NamedParameters) -> np.ndarray:
    """The part of `several_factors` that comes from the clusters' factors."""
    total = np.zeros((parameters.labels.shape[1],) * 2)
    stride = len(parameters.labels) // 200 + 1
    for labels, loadings in zip(parameters.labels[::stride], parameters.own["loadings"][::stride], strict=True):
        total += (labels[:, None] == labels) * (loadings @ loadings.T)
    return total / len(parameters.labels[::stride])


def loading_per_dimension(parameters: NamedParameters) -> np.ndarray:
    """The posterior mean of the correlation within a dimension, averaged over the dimensions.

    Per neuron: its `loadings` on its cluster's factor in each dimension.
    """
    return _with_population(loading_products(parameters).mean(axis=0), parameters)


def loading_products(parameters: NamedParameters) -> np.ndarray:
    """Dimension x neuron x neuron: the posterior mean product of two loadings on one factor."""
    draws, neurons, dimensions = parameters.own["loadings"].shape
    total = np.zeros((dimensions, neurons, neurons), np.float32)
    for start in range(0, draws, 64):
        labels, loadings = parameters.labels[start : start + 64], parameters.own["loadings"][start : start + 64]
        members = labels[:, None, :] == np.unique(labels)[:, None]
        for dimension in range(dimensions):
            rows = (members * loadings[:, None, :, dimension])[members.any(axis=2)]
            total[dimension] += rows.T @ rows
    return total / draws


FORMS: dict[str, Callable[[NamedParameters], np.ndarray]] = {
    "one factor": one_factor,
    "several factors": several_factors,
    "loading per dimension": loading_per_dimension,
    "blocks": mean_correlation,
}
