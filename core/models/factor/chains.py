"""How a chain of the factor model starts and runs."""

import numpy as np

from cofire.core.models.base import Batch, Chain
from cofire.core.models.factor.linked import new_linked, sweep_linked
from cofire.core.models.factor.neuron import ALPHA, BETA, GAIN, NEGATIVE, ODDS, POPULATION, POPULATION_MEAN, SIGN
from cofire.core.models.factor.overall import LEARN_LOADINGS, USE_POPULATION, new_overall
from cofire.core.sampler.partition import new_partition, slot_count
from cofire.core.sampler.prior import Prior
from cofire.core.sampler.sweeps import QUANTITIES, Sweeps, likely_partners, run_sweeps

STAGE = 30
SPLIT_MERGES, START_CLUSTERS, START_HEAT = 1.0, 2.0, 1.0


def search_sweeps(neurons: int) -> int:
    return 5 * STAGE


class OverallChain(Chain):
    """One clustering, found from two starts of which the more probable is kept."""

    def __init__(self, data: np.ndarray, prior: Prior, population: bool) -> None:
        self.prior, self.population = prior, population
        self.model = new_overall(data, data @ data.T, slot_count(prior), alpha=3.0, beta=15.0)
        self.model.switches[:] = True, population
        self.partition = new_partition(np.zeros(len(data)), prior)
        self.partners = likely_partners(np.abs(self.model.gram))
        self.split_merges = SPLIT_MERGES * (2 + len(data) / 50)

    def state(self) -> dict[str, np.ndarray]:
        model = self.model
        return {"labels": self.partition.labels, "own": model.own, "shared": model.shared, "g": model.population.factor}

    def _run(self, heats: np.ndarray, rng: np.random.Generator, thin: int = 1_000_000) -> Sweeps:
        return run_sweeps(self.model, self.partition, heats, rng, self.partners, self.split_merges, thin)

    def warm_up(self, rng: np.random.Generator) -> np.ndarray:
        blank = self._copy()
        found = []
        for population_first in (False, True) if self.population else (False, False):
            self._restore(blank)
            sweeps = self._search(population_first, rng)
            found.append(((sweeps.trace[:, 0] + sweeps.surprise)[-STAGE // 2 :].mean(), self._copy(), sweeps.trace))
        _, state, trace = max(found, key=lambda candidate: candidate[0])
        self._restore(state)
        return np.concatenate([trace, self._run(np.ones(STAGE), rng).trace])

    def _search(self, population_first: bool, rng: np.random.Generator) -> Sweeps:
        model, labels = self.model, self.partition.labels
        model.switches[:] = False
        model.shared[NEGATIVE] = 0.2
        if population_first:
            _start_population(model.population.data, model.own, model.population.factor, rng)
            model.shared[POPULATION_MEAN] = model.own[:, POPULATION].mean()
            self._run(np.ones(0), rng)
            self.partners = likely_partners(np.abs(model.gram))
        most = len(self.prior.components) - 1
        seeds = rng.permutation(len(labels))[: min(most, int(START_CLUSTERS * np.sqrt(len(labels))))]
        self._run(np.ones(0), rng)
        nearest = np.abs(model.gram[seeds]).argmax(axis=0)
        labels[:] = 1 + nearest
        model.own[:, SIGN] = np.where(model.gram[seeds[nearest], np.arange(len(labels))] < 0, -1, 1)
        model.switches[:] = True, population_first
        heats = np.geomspace(START_HEAT, 1, STAGE)
        self._run(heats[: STAGE // 2], rng)
        if self.population and not population_first:
            model.own[:, POPULATION] = 0.05
            model.population.factor[:] = model.population.data.sum(axis=0)
            model.population.factor[:] /= model.population.factor.std() + 1e-9
        model.switches[USE_POPULATION] = self.population
        return self._run(np.r_[heats[STAGE // 2 :], np.ones(STAGE)], rng)

    def _copy(self) -> dict[str, np.ndarray]:
        return {name: array.copy() for name, array in OverallChain.state(self).items()}

    def _restore(self, saved: dict[str, np.ndarray]) -> None:
        for name, array in OverallChain.state(self).items():
            array[:] = saved[name]

    def sample(self, draws: int, thin: int, rng: np.random.Generator) -> Batch:
        return Batch(*self._run(np.ones(draws), rng, thin)[:4])

    def misfit(self) -> float:
        labels, n = self.partition.labels, self.model.population.data.shape[1]
        scale = np.sqrt(np.diag(self.model.gram))
        left = self.model.gram / np.outer(scale, scale)
        apart = (labels[:, None] != labels) | (labels == 0)
        np.fill_diagonal(apart, False)
        return float(n * np.mean(left[apart] ** 2) - 1) if apart.any() else 0.0


def _start_population(data: np.ndarray, own: np.ndarray, factor: np.ndarray, rng: np.random.Generator) -> None:
    """The leading principal component, by power iteration from the population mean."""
    loading = np.ones(len(data), np.float32)
    for _ in range(6):
        factor[:] = loading @ data
        factor /= np.sqrt(np.mean(factor**2)) + 1e-9
        loading = data @ factor / len(factor)
    own[:, POPULATION] = 0.9 * loading
    own[:, GAIN] = 1 / np.sqrt(1 - own[:, POPULATION] ** 2)


class LinkedChain(OverallChain):
    """Starts where the overall model ends, then lets neurons leave home."""

    WARM_UP = 8

    def __init__(
        self, data: np.ndarray, prior: Prior, population: bool, bounds: np.ndarray, exposure: np.ndarray, bins: int
    ) -> None:
        super().__init__(data, prior, population)
        self.layout = bounds, exposure, bins

    def warm_up(self, rng: np.random.Generator) -> np.ndarray:
        trace = super().warm_up(rng)
        self.linked = new_linked(self.model, self.partition, *self.layout, self.prior.components)
        return np.concatenate([trace, self.sample(self.WARM_UP, 1, rng).trace])

    def sample(self, draws: int, thin: int, rng: np.random.Generator) -> Batch:
        neurons, cells = self.linked.population.visits.shape
        trace, homes = np.zeros((draws, len(QUANTITIES))), np.zeros((draws, neurons), np.uint8)
        visits, own = np.zeros((draws, cells, neurons), np.uint8), np.zeros((draws, *self.model.own.shape), np.float32)
        sweep_linked(self.linked, self.partition, trace, homes, visits, own, rng)
        return Batch(trace, homes, own[::thin], np.zeros((len(own[::thin]), 0), np.float32), visits)


class PaperChain(OverallChain):
    """As published: plain Gibbs sweeps from random labels, with |rho| ~ Beta(2, 1) and either sign equally likely."""

    WARM_UP = 500

    def __init__(self, data: np.ndarray, prior: Prior) -> None:
        super().__init__(data, prior, population=False)
        self.model.switches[LEARN_LOADINGS] = False
        self.model.shared[[ALPHA, BETA]] = self.model.own[:, ODDS] = 1.0
        self.split_merges = 0.0

    def warm_up(self, rng: np.random.Generator) -> np.ndarray:
        self.partition.labels[:] = rng.integers(1, len(self.prior.components), len(self.partition.labels))
        return self._run(np.ones(self.WARM_UP), rng).trace
