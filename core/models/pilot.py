"""The population factor for models that have none of their own."""

from typing import NamedTuple

import numpy as np

from cofire.core.models.base import excess_correlation
from cofire.core.models.factor.chains import OverallChain
from cofire.core.models.factor.neuron import POPULATION
from cofire.core.sampler.prior import mixture_prior


class Remainder(NamedTuple):
    """x = population g + scale data, per neuron."""

    data: np.ndarray  # neuron x column, at unit mean square
    population: np.ndarray
    scale: np.ndarray

    def misfit(self, labels: np.ndarray) -> float:
        return excess_correlation(self.data @ self.data.T, self.data.shape[1], labels)


def without_population(data: np.ndarray, wanted: int, reach: np.ndarray, rng: np.random.Generator) -> Remainder:
    """Take out one posterior draw of the factor model's population term.

    A draw leaves independent residuals where an estimate would leave them negatively correlated, and every refit
    makes its own, so the doubt about the population reaches the result.
    """
    if not wanted:
        return Remainder(data, np.zeros(len(data)), np.ones(len(data)))
    chain = OverallChain(data, mixture_prior(len(data), giants=False), 1, reach)
    chain.warm_up(rng)
    loading = chain.model.own[:, POPULATION]
    left = data - np.outer(loading, chain.model.population.factor[0])
    scale = np.sqrt(np.mean(left**2, axis=1))
    return Remainder((left / scale[:, None]).astype(np.float32), loading, scale)


def pilot_seconds(neurons: int, columns: int) -> float:
    return 2e-3 + 150 * neurons * (4e-7 + 7e-10 * neurons + 2e-10 * columns)
