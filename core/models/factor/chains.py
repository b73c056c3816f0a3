"""How a chain of the factor model starts and runs."""

from typing import NamedTuple

import numpy as np

from cofire.core.models.base import Batch, Chain
from cofire.core.models.factor.linked import new_linked, sweep_linked
from cofire.core.models.factor.neuron import ALPHA, BETA, GAIN, NEGATIVE, ODDS, POPULATION, POPULATION_MEAN, SIGN
from cofire.core.models.factor.overall import LEARN_LOADINGS, USE_POPULATION, new_overall
from cofire.core.sampler.partition import new_partition, slot_count
from cofire.core.sampler.prior import Prior
from cofire.core.sampler.sweeps import QUANTITIES, Sweeps, likely_partners, run_sweeps

STAGE = 20  # sweeps in each stage of the search
SEARCH_SWEEPS = 7 * STAGE
START_HEAT = 0.3


class Candidate(NamedTuple):
    evidence: float
    state: dict[str, np.ndarray]
    trace: np.ndarray


class OverallChain(Chain):
    """One clustering for all columns.

    No move crosses between "two clusters" and "their sum as the population, their difference as a cluster", nor
    between a population and one giant cluster. So the warm-up reaches each from its own start, and keeps the one of
    greatest evidence.
    """

    def __init__(self, data: np.ndarray, prior: Prior, population: bool) -> None:
        self.prior, self.population = prior, population
        self.model = new_overall(data, data @ data.T, slot_count(prior), alpha=3.0, beta=15.0)
        self.model.switches[LEARN_LOADINGS], self.model.shared[NEGATIVE] = True, 0.2
        self.partition = new_partition(np.zeros(len(data)), prior)
        self.partners = likely_partners(np.abs(self.model.gram))
        self.split_merges = 2 + len(data) / 100
        self.adapt_every = 1

    def state(self) -> dict[str, np.ndarray]:
        model = self.model
        parameters = {"own": model.own, "shared": model.shared, "factor": model.population.factor}
        return parameters | {"labels": self.partition.labels, "switches": model.switches}

    def warm_up(self, rng: np.random.Generator) -> np.ndarray:
        blank = self._save()
        opening = self._disperse(rng)
        clusters_first = self._save()
        candidates = [self._settle(opening, rng)]
        if self.population:
            self._restore(clusters_first)
            self._add_population(leading=False, rng=rng)
            candidates.append(self._settle(opening, rng))
            self._restore(blank)
            self._add_population(leading=True, rng=rng)
            candidates.append(self._settle(self._disperse(rng), rng))
        best = max(candidates, key=lambda candidate: candidate.evidence)
        self._restore(best.state)
        return np.concatenate([best.trace, self._run(np.ones(STAGE), rng).trace])

    def sample(self, draws: int, thin: int, rng: np.random.Generator) -> Batch:
        return Batch(*self._run(np.ones(draws), rng, thin)[:4])

    def misfit(self) -> float:
        """Judged on the pairs that the model holds independent, and only as far as chance cannot explain it."""
        labels, n = self.partition.labels, self.model.population.data.shape[1]
        scale = np.sqrt(np.diag(self.model.gram))
        apart = np.triu((labels[:, None] != labels) | (labels == 0), 1)
        left = (self.model.gram / np.outer(scale, scale))[apart]
        return float(n * np.mean(left**2) - 1 - 2 * np.sqrt(2 / len(left))) if len(left) else 0.0

    def _run(self, heats: np.ndarray, rng: np.random.Generator, thin: int = 1_000_000, luck: bool = False) -> Sweeps:
        return run_sweeps(
            self.model, self.partition, heats, rng, self.partners, self.split_merges, thin, self.adapt_every, luck
        )

    def _disperse(self, rng: np.random.Generator) -> np.ndarray:
        """Gather the neurons around more random seeds than there will be clusters, and anneal."""
        labels, gram = self.partition.labels, self.model.gram
        seeds = rng.permutation(len(labels))[: min(len(self.prior.components) - 1, int(2 * np.sqrt(len(labels))))]
        nearest = np.abs(gram[seeds]).argmax(axis=0)
        labels[:] = 1 + nearest
        self.model.own[:, SIGN] = np.where(gram[seeds[nearest], np.arange(len(labels))] < 0, -1, 1)
        return self._run(np.geomspace(START_HEAT, 1, STAGE), rng).trace

    def _add_population(self, leading: bool, rng: np.random.Generator) -> None:
        """Start the population factor as the leading principal component, or as a faint copy of the mean."""
        own, data, factor = self.model.own, self.model.population.data, self.model.population.factor
        loading = np.ones(len(data), np.float32)
        for _ in range(6 if leading else 1):
            factor[:] = loading @ data
            factor /= np.sqrt(np.mean(factor**2)) + 1e-9
            loading = data @ factor / len(factor)
        own[:, POPULATION] = 0.9 * loading if leading else 0.05
        own[:, GAIN] = 1 / np.sqrt(1 - own[:, POPULATION] ** 2)
        self.model.shared[POPULATION_MEAN] = own[:, POPULATION].mean()
        self.model.switches[USE_POPULATION] = True
        if leading:
            self._run(np.ones(0), rng)  # no sweep: this only takes the population out of the Gram matrix
            self.partners = likely_partners(np.abs(self.model.gram))

    def _settle(self, opening: np.ndarray, rng: np.random.Generator) -> Candidate:
        sweeps = self._run(np.ones(STAGE * 3 // 2), rng)
        evidence = (sweeps.trace[:, 0] + sweeps.surprise)[-STAGE // 2 :].mean()
        return Candidate(evidence, self._save(), np.concatenate([opening, sweeps.trace]))

    def _save(self) -> dict[str, np.ndarray]:
        return {name: array.copy() for name, array in self.state().items()}

    def _restore(self, saved: dict[str, np.ndarray]) -> None:
        for name, array in self.state().items():
            array[:] = saved[name]
        self.model.gram[:] = self.model.raw_gram


class LinkedChain(OverallChain):
    """Starts where the overall model ends, then lets neurons leave home. It is refitted, never resumed."""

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

    def __init__(self, data: np.ndarray, prior: Prior, only_panel: bool = True) -> None:
        super().__init__(data, prior, population=False)
        self.model.switches[LEARN_LOADINGS], self.model.shared[NEGATIVE] = False, 0.5
        self.model.shared[[ALPHA, BETA]] = self.model.own[:, ODDS] = 1.0
        # Over many small panels, at the paper's fixed length, time counts for more than the last digit.
        self.split_merges, self.adapt_every, self.only_panel = 0.0, 1 if only_panel else 3, only_panel

    def warm_up(self, rng: np.random.Generator) -> np.ndarray:
        self.partition.labels[:] = rng.integers(1, len(self.prior.components), len(self.partition.labels))
        return self._run(np.ones(self.WARM_UP), rng).trace

    def sample(self, draws: int, thin: int, rng: np.random.Generator) -> Batch:
        sweeps = self._run(np.ones(draws), rng, thin, luck=self.only_panel)
        return Batch(*sweeps[:4], luck=sweeps.luck if self.only_panel else None)
