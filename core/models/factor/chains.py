"""How a chain of the factor model starts and runs."""

from typing import NamedTuple

import numpy as np

from cofire.core.models.base import Batch, excess_correlation
from cofire.core.models.factor.linked import new_linked
from cofire.core.models.factor.linked_sweep import sweep_linked
from cofire.core.models.factor.neuron import GAIN, NEGATIVE, POPULATION_VARIANCE, SIGN
from cofire.core.models.factor.overall import FACTORS, LEARN_LOADINGS, new_overall
from cofire.core.models.factor.population_start import start_factor
from cofire.core.models.sweep_chain import Schedule, SweepChain
from cofire.core.models.trials import PAPER_DRAWS
from cofire.core.sampler.partition import slot_count
from cofire.core.sampler.prior import Prior
from cofire.core.sampler.sweeps import QUANTITIES, Sweeps, rest_periods

PAPER = Schedule(warm_up=500, split_merges=0, fixed_draws=PAPER_DRAWS)
SEARCH_SWEEPS = 150  # in all, with one population factor
PLAIN_VARIANCE = 5e-4  # of a plain gain's loadings around their mean


Layout = tuple[np.ndarray, np.ndarray, int]  # the cells' bounds, the exposure, and the bins per condition


class Candidate(NamedTuple):
    evidence: float
    state: dict[str, np.ndarray]
    trace: np.ndarray


class OverallChain(SweepChain):
    """One clustering for all columns.

    No move crosses between "two clusters" and "their sum as the population, their difference as a cluster", nor
    between a population and one giant cluster. So the warm-up reaches each from its own start, and keeps the one of
    greatest evidence. It adds population factors, up to `population` of them, for as long as the evidence grows.
    """

    STAGE = 20  # sweeps
    START_HEAT = 0.3

    def __init__(self, data: np.ndarray, prior: Prior, population: int, reach: np.ndarray) -> None:
        model = new_overall(data, data @ data.T, slot_count(prior), alpha=3.0, beta=15.0, factors=max(population, 1))
        model.switches[LEARN_LOADINGS], model.shared[NEGATIVE] = True, 0.2
        model.population.reach[:] = reach
        super().__init__(model, prior, np.abs(model.gram), Schedule(SEARCH_SWEEPS, split_merges=2 + len(data) / 100))
        self.population = population

    def state(self) -> dict[str, np.ndarray]:
        return super().state() | {"factor": self.model.population.factor, "switches": self.model.switches}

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
            self.go_by(np.abs(self.model.gram))
            population_first = self._settle(self._disperse(rng), rng)
            best = max(best, clusters_first, population_first, key=lambda candidate: candidate.evidence)
            start = best.state
            if start["switches"][FACTORS] < factors:
                break
        self._restore(best.state)
        last = self.run(self.STAGE, rng)
        self.periods[:] = rest_periods(last.surprise)
        return np.concatenate([best.trace, last.trace])

    def add_plain_gain(self, rng: np.random.Generator) -> None:
        """Add a first population factor, whose loadings are held to their mean until the clusters have adjusted."""
        self._add_factor(faint=True, rng=rng)
        for _ in range(self.STAGE):
            self.model.shared[POPULATION_VARIANCE] = PLAIN_VARIANCE
            self.run(1, rng)
        self.run(self.STAGE // 4, rng)

    def misfit(self) -> float:
        return excess_correlation(self.model.gram, self.model.population.data.shape[1], self.partition.labels)

    @staticmethod
    def evidence(sweeps: Sweeps) -> float:
        """The log probability of the mode that the last sweeps are in: their mean log posterior plus its entropy."""
        return float((sweeps.trace[:, 0] + sweeps.surprise.sum(axis=1))[-10:].mean())

    def _disperse(self, rng: np.random.Generator) -> np.ndarray:
        seeds = self.start(rng)
        self.model.own[:, SIGN] = np.where(self.model.gram[seeds, np.arange(len(seeds))] < 0, -1, 1)
        return self.run(self.STAGE, rng, heat=self.START_HEAT).trace

    def _add_factor(self, faint: bool, rng: np.random.Generator) -> None:
        model = self.model
        self.run(0, rng)  # a run of no sweeps only takes the population out of the Gram matrix
        start_factor(model, self.partition.labels, faint, rng)
        self.run(0, rng)
        model.own[:, GAIN] = np.sqrt(model.population.data.shape[1] / np.maximum(np.diag(model.gram), 1e-3))

    def _settle(self, opening: np.ndarray, rng: np.random.Generator) -> Candidate:
        sweeps = self.run(self.STAGE * 3 // 2, rng)
        return Candidate(self.evidence(sweeps), self._save(), np.concatenate([opening, sweeps.trace]))

    def _save(self) -> dict[str, np.ndarray]:
        return {name: array.copy() for name, array in self.state().items()}

    def _restore(self, saved: dict[str, np.ndarray]) -> None:
        for name, array in self.state().items():
            array[:] = saved[name]


class LinkedChain(OverallChain):
    """Starts where the overall model ends, then lets neurons leave home. It is refitted, never resumed."""

    WARM_UP = 8

    def __init__(self, data: np.ndarray, prior: Prior, population: int, reach: np.ndarray, layout: Layout) -> None:
        super().__init__(data, prior, population, reach)
        self.layout = layout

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


class PaperChain(SweepChain):
    """As published: Gibbs sweeps from random labels, with |rho| ~ Beta(2, 1) and either sign equally likely."""

    def __init__(self, data: np.ndarray, prior: Prior, only_panel: bool = True) -> None:
        model = new_overall(data, data @ data.T, slot_count(prior), alpha=1.0, beta=1.0)
        # Over many small panels, at the paper's fixed length, time counts for more than the last digit.
        super().__init__(model, prior, model.gram, PAPER._replace(adapt_every=1 if only_panel else 5, luck=only_panel))

    def start(self, rng: np.random.Generator) -> np.ndarray:
        self.partition.labels[:] = rng.integers(1, len(self.prior.components), len(self.partition.labels))
        return self.partition.labels
