"""A chain for any likelihood that keeps the sampler's contract."""

from typing import NamedTuple

import numpy as np

from cofire.core.models.base import Batch, Chain, Pace
from cofire.core.sampler.contract import Likelihood
from cofire.core.sampler.equilibrium import settle
from cofire.core.sampler.partition import new_partition
from cofire.core.sampler.prior import Prior
from cofire.core.sampler.sweeps import Sweeps, likely_partners, rest_periods, run_sweeps

PAPER_DRAWS = 4000


class Schedule(NamedTuple):
    warm_up: int  # sweeps
    split_merges: float  # proposals per sweep
    refit_draws: int = 0
    fixed_draws: int | None = None
    adapt_every: int = 1
    luck: bool = False  # whether to keep it; see `Batch`
    start_heat: float = 1.0  # from which the first quarter of the warm-up is annealed

    def pace(self, sweep_seconds: float, setup_seconds: float = 0.0) -> Pace:
        return Pace(setup_seconds + self.warm_up * sweep_seconds, sweep_seconds, self.refit_draws, self.fixed_draws)


class SweepChain(Chain):
    """Gibbs and split-merge sweeps, from small clusters around neurons picked at random."""

    def __init__(self, model: Likelihood, prior: Prior, similarity: np.ndarray, schedule: Schedule) -> None:
        self.model, self.prior, self.schedule = model, prior, schedule
        self.partition = new_partition(np.zeros(len(similarity)), prior)
        self.periods = np.ones(len(similarity), np.int64)
        self.similarity = similarity  # neuron x neuron: for the starts, and for the seeds of splits and merges
        self.partners = likely_partners(similarity) if self.schedule.split_merges else np.zeros((0, 0), int)

    def state(self) -> dict[str, np.ndarray]:
        parameters = {"own": self.model.own, "shared": self.model.shared}
        return parameters | {"labels": self.partition.labels, "periods": self.periods}

    def start(self, rng: np.random.Generator) -> np.ndarray:
        """Set the labels, and return the neuron around which each one's cluster was formed."""
        neurons, most = len(self.similarity), len(self.prior.components) - 1
        seeds = rng.permutation(neurons)[: min(most, int(2 * np.sqrt(neurons)))]
        # With no cluster to spare, two seeds in one group would trap the chain: take the least like of a few.
        for place in range(1, most if most == len(seeds) else 0):
            some = rng.permutation(np.setdiff1d(np.arange(neurons), seeds[:place]))[:8]
            seeds[place] = some[self.similarity[np.ix_(seeds[:place], some)].max(axis=0).argmin()]
        nearest = self.similarity[seeds].argmax(axis=0)
        self.partition.labels[:] = 1 + nearest
        return seeds[nearest]

    def run(self, count: int, rng: np.random.Generator, thin: int = 1_000_000, heat: float = 1.0) -> Sweeps:
        """So many sweeps, annealed from `heat`."""
        heats, plan = np.geomspace(heat, 1, count) if heat < 1 else np.ones(count), self.schedule
        moves = self.partners, plan.split_merges, thin, plan.adapt_every, plan.luck, self.periods
        return run_sweeps(self.model, self.partition, heats, rng, *moves)

    def warm_up(self, rng: np.random.Generator) -> np.ndarray:
        self.start(rng)
        quarter = self.schedule.warm_up // 4
        opening, early = self.run(quarter, rng, heat=self.schedule.start_heat), self.run(quarter, rng)
        self.periods[:] = rest_periods(early.surprise)
        if self.schedule.refit_draws:
            late = settle(lambda: self.run(-(-quarter // 2), rng).trace)
        else:  # an unbroken chain is long, and R-hat judges it
            late = self.run(self.schedule.warm_up - 2 * quarter, rng).trace
        return np.concatenate([opening.trace, early.trace, late])

    def sample(self, draws: int, thin: int, rng: np.random.Generator) -> Batch:
        trace, labels, own, shared, _, luck = self.run(draws, rng, thin)
        return Batch(trace, labels, *self.report(labels[::thin], own, shared, rng), luck=luck if luck.size else None)

    def report(
        self, labels: np.ndarray, own: np.ndarray, shared: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The parameters to keep, from those that the sampler holds."""
        return own, shared
