"""How a chain of the factor model starts and runs."""

from typing import NamedTuple

import numpy as np

from cofire.core.models.base import Batch, Chain, excess_correlation
from cofire.core.models.factor.linked import new_linked, sweep_linked
from cofire.core.models.factor.neuron import ALPHA, BETA, GAIN, NEGATIVE, ODDS, POPULATION, POPULATION_MEAN, SIGN
from cofire.core.models.factor.overall import FACTORS, LEARN_LOADINGS, new_overall
from cofire.core.sampler.partition import new_partition, slot_count
from cofire.core.sampler.prior import Prior
from cofire.core.sampler.sweeps import QUANTITIES, Sweeps, likely_partners, run_sweeps

SEARCH_SWEEPS = 150  # in all, with one population factor


class Candidate(NamedTuple):
    evidence: float
    state: dict[str, np.ndarray]
    trace: np.ndarray


class OverallChain(Chain):
    """One clustering for all columns.

    No move crosses between "two clusters" and "their sum as the population, their difference as a cluster", nor
    between a population and one giant cluster. So the warm-up reaches each from its own start, and keeps the one of
    greatest evidence. It adds population factors, up to `population` of them, for as long as the evidence grows.
    """

    STAGE = 20  # sweeps
    START_HEAT = 0.3

    def __init__(self, data: np.ndarray, prior: Prior, population: int) -> None:
        self.prior, self.population = prior, population
        self.model = new_overall(
            data, data @ data.T, slot_count(prior), alpha=3.0, beta=15.0, factors=max(population, 1)
        )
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
        start = self._save()
        best = self._settle(opening, rng)
        for factors in range(1, self.population + 1):
            self._restore(start)
            self._add_factor(faint=True, rng=rng)
            clusters_first = self._settle(opening, rng)
            self._restore(blank)
            self._add_factor(faint=False, rng=rng)
            blank = self._save()
            self.partners = likely_partners(np.abs(self.model.gram))
            population_first = self._settle(self._disperse(rng), rng)
            best = max(best, clusters_first, population_first, key=lambda candidate: candidate.evidence)
            start = best.state
            if start["switches"][FACTORS] < factors:
                break
        self._restore(best.state)
        return np.concatenate([best.trace, self.run(np.ones(self.STAGE), rng).trace])

    def sample(self, draws: int, thin: int, rng: np.random.Generator) -> Batch:
        return Batch(*self.run(np.ones(draws), rng, thin)[:4])

    def misfit(self) -> float:
        return excess_correlation(self.model.gram, self.model.population.data.shape[1], self.partition.labels)

    def run(self, heats: np.ndarray, rng: np.random.Generator, thin: int = 1_000_000, luck: bool = False) -> Sweeps:
        return run_sweeps(
            self.model, self.partition, heats, rng, self.partners, self.split_merges, thin, self.adapt_every, luck
        )

    @staticmethod
    def evidence(sweeps: Sweeps) -> float:
        """The log probability of the mode that the last sweeps are in: their mean log posterior plus its entropy."""
        return float((sweeps.trace[:, 0] + sweeps.surprise)[-10:].mean())

    def _disperse(self, rng: np.random.Generator) -> np.ndarray:
        """Gather the neurons around more random seeds than there will be clusters, and anneal."""
        labels, gram = self.partition.labels, self.model.gram
        seeds = rng.permutation(len(labels))[: min(len(self.prior.components) - 1, int(2 * np.sqrt(len(labels))))]
        nearest = np.abs(gram[seeds]).argmax(axis=0)
        labels[:] = 1 + nearest
        self.model.own[:, SIGN] = np.where(gram[seeds[nearest], np.arange(len(labels))] < 0, -1, 1)
        return self.run(np.geomspace(self.START_HEAT, 1, self.STAGE), rng).trace

    def _add_factor(self, faint: bool, rng: np.random.Generator) -> None:
        """Start one more population factor along what neurons of different clusters still share, faintly or in full."""
        model, labels, which = self.model, self.partition.labels, self.model.switches[FACTORS]
        data, factors, loadings = model.population.data, model.population.factor, model.own[:, POPULATION:]
        self._take_out_population(rng)
        between = model.gram * ((labels[:, None] != labels) | (labels == 0))
        direction = np.ones(len(data), np.float32) if which == 0 else rng.standard_normal(len(data), np.float32)
        for _ in range(0 if faint and which == 0 else 12):
            direction = between @ direction + faint * data.shape[1] * direction
            direction /= np.linalg.norm(direction) + 1e-9
        factor = direction @ data - (direction @ loadings) @ factors
        factors[which] = factor / (np.sqrt(np.mean(factor**2)) + 1e-9)
        overlap = (data @ factors[which] - loadings @ (factors @ factors[which])) / data.shape[1]
        loadings[:, which] = (
            0.05 * np.sqrt(len(data)) * direction / np.linalg.norm(direction) if faint else 0.9 * overlap
        )
        model.shared[POPULATION_MEAN + 2 * which] = loadings[:, which].mean()
        model.switches[FACTORS] += 1
        self._take_out_population(rng)
        model.own[:, GAIN] = np.sqrt(data.shape[1] / np.maximum(np.diag(model.gram), 1e-3))

    def _take_out_population(self, rng: np.random.Generator) -> None:
        self.run(np.ones(0), rng)  # a run of no sweeps only rebuilds the Gram matrix and the sums

    def _settle(self, opening: np.ndarray, rng: np.random.Generator) -> Candidate:
        sweeps = self.run(np.ones(self.STAGE * 3 // 2), rng)
        return Candidate(self.evidence(sweeps), self._save(), np.concatenate([opening, sweeps.trace]))

    def _save(self) -> dict[str, np.ndarray]:
        return {name: array.copy() for name, array in self.state().items()}

    def _restore(self, saved: dict[str, np.ndarray]) -> None:
        for name, array in self.state().items():
            array[:] = saved[name]


class LinkedChain(OverallChain):
    """Starts where the overall model ends, then lets neurons leave home. It is refitted, never resumed."""

    WARM_UP = 8

    def __init__(
        self, data: np.ndarray, prior: Prior, population: int, bounds: np.ndarray, exposure: np.ndarray, bins: int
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
        super().__init__(data, prior, population=0)
        self.model.switches[LEARN_LOADINGS], self.model.shared[NEGATIVE] = False, 0.5
        self.model.shared[[ALPHA, BETA]] = self.model.own[:, ODDS] = 1.0
        # Over many small panels, at the paper's fixed length, time counts for more than the last digit.
        self.split_merges, self.adapt_every, self.only_panel = 0.0, 1 if only_panel else 3, only_panel

    def warm_up(self, rng: np.random.Generator) -> np.ndarray:
        self.partition.labels[:] = rng.integers(1, len(self.prior.components), len(self.partition.labels))
        return self.run(np.ones(self.WARM_UP), rng).trace

    def sample(self, draws: int, thin: int, rng: np.random.Generator) -> Batch:
        sweeps = self.run(np.ones(draws), rng, thin, luck=self.only_panel)
        return Batch(*sweeps[:4], luck=sweeps.luck if self.only_panel else None)
