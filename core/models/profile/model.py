"""The profile model bound to its profiles: how it searches and what it reports."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from cofire.core.models.base import Batch, Chain, Pace, Parameters
from cofire.core.models.profile.basis import make_basis
from cofire.core.models.profile.printed import PrintedForm
from cofire.core.models.profile.shapes import ShapeForm
from cofire.core.models.profile.table import TableModel, standardised
from cofire.core.models.sweep_chain import Schedule, SweepChain
from cofire.core.panels import Panel
from cofire.core.posterior.parameters import Named, by_name
from cofire.core.recording import Recording
from cofire.core.sampler.climb import climb, log_likelihood_of
from cofire.core.sampler.contract import Likelihood
from cofire.core.sampler.partition import new_partition, slot_count
from cofire.core.sampler.prior import Prior, mixture_prior
from cofire.core.sampler.random_walk import search
from cofire.core.sampler.split_merge import new_workspace
from cofire.core.sampler.sweeps import QUANTITIES
from cofire.core.settings import MOST_CLUSTERS, Settings

DEFAULT = Schedule(warm_up=80, split_merges=4, refit_draws=50)
PAPER = Schedule(warm_up=200, split_merges=4)
LADDER, RUNG_UPDATES = 0.5 ** np.arange(4), 4  # the slides' alpha_i = 2^i
CLIMBS, CLIMB_PASSES = 24, 6
SHARED = ("beta", "nu", "own_beta", "own_nu", "own_smooth", "own_slow", "typical_odds", "shaped_odds")  # as in `shapes`


class SearchChain(SweepChain):
    """As published: the biased random walk and tempered transitions. The warm-up only finds them a good start."""

    def sample(self, draws: int, thin: int, rng: np.random.Generator) -> Batch:
        trace, labels = np.zeros((draws, len(QUANTITIES))), np.zeros((draws, len(self.similarity)), np.uint8)
        search(self.model, self.partition, new_workspace(self.model.own), LADDER, RUNG_UPDATES, trace, labels, rng)
        kept = len(labels[::thin])
        return Batch(trace, labels, np.zeros((kept, *self.model.own.shape)), np.zeros((kept, 0)))


class ProfileModel(TableModel):
    def __init__(self, recording: Recording, settings: Settings) -> None:
        super().__init__(recording, settings)
        if len(self.neurons) < 2:
            return  # the plan refuses it, with the reasons
        self.basis = make_basis(self.axis, self.complete, settings)
        self.notes += self.basis.note
        self.form = PrintedForm(self.basis) if self.paper else ShapeForm(self.basis, self.axis)

    @cached_property
    def prior(self) -> Prior:
        neurons = len(self.neurons)
        if not self.paper:
            return mixture_prior(neurons, self.clusters)
        most = self.clusters or min(neurons, MOST_CLUSTERS)
        by_count = np.full((neurons + 2, most + 2), -np.inf)
        by_count[neurons, 1:-1] = 0  # flat: the predictive likelihood holds all there is
        return Prior(by_count, np.zeros(neurons + 2), np.zeros(most + 1))

    @cached_property
    def _similarity(self) -> np.ndarray:
        shapes = standardised(self.complete).astype(np.float32)
        return shapes @ shapes.T

    def pace(self, panel: Panel) -> Pace:
        neurons = len(panel.neurons)
        sweep = neurons * (12 + np.sqrt(neurons) / 2) * (2e-8 + 2e-9 * len(self.times))
        return (PAPER if self.paper else DEFAULT).pace(sweep, 1e-3 + 1e-8 * neurons**2)

    def chain(self, panel: Panel, share: float, rng: np.random.Generator) -> Chain:
        model = self.form.likelihood(self.profiles(share, rng), slot_count(self.prior))
        if self.paper:
            return SearchChain(model, self.prior, self._similarity, PAPER)
        return SweepChain(model, self.prior, self._similarity, DEFAULT)

    @staticmethod
    def name_parameters(own: np.ndarray, shared: np.ndarray) -> tuple[Named, Named]:
        return by_name(own, log_odds=0), by_name(shared, **{name: place for place, name in enumerate(SHARED)})

    def extras(self, parameters: Callable[[int], Parameters], cluster: np.ndarray) -> dict[str, np.ndarray]:
        """Mean profiles of the reported clusters, and the best partition with its clusters ordered by contribution."""
        draws, reported = parameters(0), cluster[self.neurons]
        model: Likelihood = self.form.likelihood(self.complete, slot_count(self.prior))
        model.own[:], model.shared[:] = np.median(draws.own, axis=0), np.median(draws.shared, axis=0)
        best, contribution = self._best_partition(model, draws.labels[:: len(draws.labels) // CLIMBS + 1])

        def means(labels: np.ndarray) -> np.ndarray:
            rows = [self.form.mean_profile(model, np.flatnonzero(labels == k)) for k in range(1, labels.max() + 1)]
            return np.reshape(rows, (-1, len(self.times)))

        return (
            self.picture(means(reported))
            | {"best_partition": self.placed(best, -1), "contribution": contribution, "best_profiles": means(best)}
            | {name: np.array(value) for name, value in (self.basis.chosen | self.form.numbers(model)).items()}
        )

    def _best_partition(self, model: Likelihood, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The highest mode above the draws, and what the log likelihood would lose without each of its clusters."""
        partitions = [new_partition(labels, self.prior) for labels in starts]
        labels = max(partitions, key=lambda partition: climb(model, partition, CLIMB_PASSES)).labels
        slots = 1 + np.flatnonzero(np.bincount(labels)[1:] > (0 if self.paper else 1))
        scores = [log_likelihood_of(model, new_partition(labels * (labels != k), self.prior)) for k in (0, *slots)]
        contribution = scores[0] - np.array(scores[1:])
        order = np.argsort(-contribution, kind="stable")
        numbers = np.zeros(labels.max() + 1, int)
        numbers[slots[order]] = np.arange(1, len(slots) + 1)
        return numbers[labels], contribution[order]
