"""What the models of trial-to-trial variability have in common: their data and their prior on partitions."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from cofire.core.jump import Jumps, jump_statistic
from cofire.core.models.base import Model, Parameters
from cofire.core.panels import Contrasts, Panel, contrasts, split_panels
from cofire.core.prepare import exclusions, order_is_lost, residuals, variances
from cofire.core.recording import Recording
from cofire.core.sampler.prior import Prior, mixture_prior, pair_probability
from cofire.core.settings import Settings

FEWEST_FOR_POPULATION = 10  # among fewer neurons a population factor cannot be told from a cluster
PAPER_DRAWS = 4000


class TrialModel(Model):
    """A model of the residuals around each cell's mean."""

    JUMPS = True  # whether, as published, the number of clusters comes from the jump statistic

    def __init__(self, recording: Recording, settings: Settings) -> None:
        super().__init__(recording, settings)
        self.paper = settings.preset == "paper"
        self.excluded = exclusions(recording)
        self.residuals = residuals(recording, not self.paper, settings.covariates)
        self.panels = split_panels(recording, settings.scope, self.residuals, self.excluded)
        self.clusters = None if settings.clusters == "auto" else settings.clusters
        self.jumps = self._jumps() if self.paper and self.JUMPS else None
        if self.jumps and not self.clusters:
            self.clusters = self.jumps.clusters
            self.notes += (f"The jump statistic of all cells together chose K = {self.clusters}.",)
        self.pair_prior = pair_probability(self.prior(max(len(recording.neuron) - len(self.excluded), 2)))
        if order_is_lost(recording) and not self.paper:
            self.notes += (
                "Trials are sorted by condition. If that is not the order in which they were recorded, slow drift "
                "is only partly removed; upload them in recording order to remove all of it.",
            )

    def _jumps(self) -> Jumps | None:
        """Wang uses one K for every cell, so it is chosen on all cells together."""
        data = self._whole[0]
        return jump_statistic(data @ data.T / data.shape[1], self.signed) if len(data) > 1 else None

    @property
    def signed(self) -> bool:
        """Whether neurons that move in opposite ways belong apart."""
        return False

    def has_population(self, neurons: int) -> int:
        """How many population factors there may be among so many neurons."""
        allowed = int({"on": 1, "off": 0}.get(str(self.settings.population), self.settings.population))
        return 0 if self.paper else min(allowed, neurons // FEWEST_FOR_POPULATION)

    def reach(self, panel: Panel) -> np.ndarray:
        """Per neuron of the panel, how large a gain of the whole population would look in it, at a mean square of 1."""
        exposure = self.residuals.exposure[np.ix_(panel.neurons, panel.conditions, panel.bins)]
        squares = self.residuals.reach[panel.neurons] ** 2 * np.mean(exposure**2, axis=(1, 2)) + 1e-300
        return np.sqrt(squares / squares.mean())

    def prior(self, neurons: int) -> Prior:
        return mixture_prior(neurons, self.clusters, alone=not self.paper, giants=not self.has_population(neurons))

    def contrasts(self, panel: Panel, share: float, rng: np.random.Generator) -> Contrasts:
        return contrasts(self.recording, self.residuals, panel, rng, share)

    def columns(self, panel: Panel) -> int:
        """About how many contrasts a panel has."""
        return int(np.isin(self.recording.condition_index, panel.conditions).sum()) * len(panel.bins)

    @cached_property
    def _variances(self) -> tuple[np.ndarray, np.ndarray]:
        return variances(self.recording)

    def spread(self, panel: Panel) -> np.ndarray:
        """Per neuron of the panel, the standard deviation of its square-root counts or its values."""
        squares, freedom = (part[np.ix_(panel.neurons, panel.conditions, panel.bins)] for part in self._variances)
        return np.sqrt(squares.sum(axis=(1, 2)) / np.maximum(freedom.sum(axis=(1, 2)), 1))

    def unit(self, panel: Panel) -> np.ndarray:
        """Per neuron of the panel, what 1 stands for in the data that the chains see."""
        return self.spread(panel)

    def extras(self, parameters: Callable[[int], Parameters], cluster: np.ndarray) -> dict[str, np.ndarray]:
        unit = np.full((len(self.panels), len(cluster)), np.nan)
        for row, panel in zip(unit, self.panels, strict=True):
            if len(panel.neurons):
                row[panel.neurons] = self.unit(panel)
        jumps = {"distortion": self.jumps.distortion, "jump": self.jumps.jump} if self.jumps else {}
        return {"unit": unit} | jumps

    def sample_correlation(self) -> np.ndarray:
        """N x N, of the residuals of all cells together."""
        data, neurons = self._whole
        matrix = np.full((len(self.recording.neuron),) * 2, np.nan, np.float32)
        matrix[np.ix_(neurons, neurons)] = data @ data.T / data.shape[1]
        return matrix

    @cached_property
    def _whole(self) -> tuple[np.ndarray, np.ndarray]:
        """The contrasts of all cells together, and whose they are."""
        whole = split_panels(self.recording, "overall", self.residuals, self.excluded)[0]
        if not len(whole.neurons):
            return np.zeros((0, 1)), whole.neurons
        return self.contrasts(whole, 1.0, np.random.default_rng(0)).data.astype(float), whole.neurons
