"""The covariance that kept draws stand for, in the units of the data that the chains saw.

A stored result names one of these forms, so a form outlives its sampler. Other parameters need a new form.
"""

from collections.abc import Callable

import numpy as np

from cofire.core.posterior.blocks import mean_correlation
from cofire.core.posterior.parameters import NamedParameters
from cofire.core.posterior.scores import stein_correlation


def one_factor(parameters: NamedParameters) -> np.ndarray:
    """The Bayes estimate of the correlation under Stein's loss, at the posterior mean standard deviations.

    Per neuron: the `odds` rho^2 / (1 - rho^2) and the `sign` of its loading on its cluster's factor, its `gain`
    (1 / scale), and its loading on each `population` factor.
    """
    own, neurons = parameters.own, parameters.labels.shape[1]
    total = np.zeros((neurons, neurons))
    spread = np.sqrt(own["gain"] ** -2 + (own["population"] ** 2).sum(axis=2))
    standard = parameters.labels, own["odds"], own["sign"], own["gain"] * spread, own["population"] / spread[..., None]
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
    """The posterior mean of the correlation, from the `loadings` on a cluster's factors and on the `population`'s."""
    population = np.concatenate(parameters.own["population"].swapaxes(1, 2))
    matrix = within_clusters(parameters) + population.T @ population / len(parameters.labels)
    np.fill_diagonal(matrix, 1)
    return matrix


def within_clusters(parameters: NamedParameters) -> np.ndarray:
    """The part of `several_factors` that comes from the clusters' factors."""
    total = np.zeros((parameters.labels.shape[1],) * 2)
    stride = len(parameters.labels) // 200 + 1
    for labels, loadings in zip(parameters.labels[::stride], parameters.own["loadings"][::stride], strict=True):
        total += (labels[:, None] == labels) * (loadings @ loadings.T)
    return total / len(parameters.labels[::stride])


def loading_per_dimension(parameters: NamedParameters) -> np.ndarray:
    """The posterior mean of the correlation within a dimension, averaged over the dimensions.

    Per neuron: its `loadings` on its cluster's factor in each dimension, and one on the `population` factor.
    """
    population = parameters.own["population"]
    matrix = (loading_products(parameters).mean(axis=0) + population.T @ population / len(population)).astype(float)
    np.fill_diagonal(matrix, 1)
    return matrix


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
