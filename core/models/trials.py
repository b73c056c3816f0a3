"""What the models of trial-to-trial variability have in common: their data and their prior on partitions."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from cofire.core.background import learn_background
from cofire.core.background.split import description, split_variability
from cofire.core.jump import Jumps, jump_statistic
from cofire.core.models import MODELS
from cofire.core.models.base import Model, Parameters
from cofire.core.models.factor.cell_strengths import cell_strengths
from cofire.core.models.factor.linked import Layout
from cofire.core.models.misfit import share_for
from cofire.core.panels import Contrasts, Panel, contrasts, split_panels
from cofire.core.posterior.description import Description
from cofire.core.prepare import Residuals, exclusions, order_is_lost, residuals, variances
from cofire.core.recording import Recording
from cofire.core.sampler.prior import Prior, mixture_prior, pair_probability
from cofire.core.settings import Settings

FEW_NEURONS = 20  # up to about so many, groups are too easily taken for a background of several dimensions
NEURONS_PER_FACTOR = 10  # among fewer neurons a background factor cannot be told from a cluster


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
        data = self._whole.data.astype(float)
        return jump_statistic(data @ data.T / data.shape[1], self.signed) if len(data) > 1 else None

    @property
    def signed(self) -> bool:
        """Whether neurons that move in opposite ways belong apart."""
        return False

    @property
    def has_background(self) -> bool:
        return not self.paper and "population" in MODELS[self.settings.model].options

    def most_dimensions(self, neurons: int) -> int:
        """How many dimensions the background may have among so many neurons."""
        asked = self.settings.population
        if not self.has_background or neurons < NEURONS_PER_FACTOR:
            return 0
        if asked == "auto":
            return max(neurons // NEURONS_PER_FACTOR, neurons - FEW_NEURONS)
        return min(int({"on": 1, "off": 0}.get(str(asked), asked)), neurons // NEURONS_PER_FACTOR)

    def exposure(self, neurons: np.ndarray) -> np.ndarray:
        """Neuron x cell."""
        return self.residuals.exposure[neurons].reshape(len(neurons), -1)

    def reach(self, panel: Panel) -> np.ndarray:
        """Per neuron of the panel, how large a gain of the whole population would look in it, at a mean square of 1."""
        exposure = self.residuals.exposure[np.ix_(panel.neurons, panel.conditions, panel.bins)]
        squares = self.residuals.reach[panel.neurons] ** 2 * np.mean(exposure**2, axis=(1, 2)) + 1e-300
        return np.sqrt(squares / squares.mean())

    def prior(self, neurons: int) -> Prior:
        return mixture_prior(neurons, self.clusters, alone=not self.paper, giants=not self.most_dimensions(neurons))

    def contrasts(self, panel: Panel, share: float, rng: np.random.Generator) -> Contrasts:
        """What the chains see: contrasts of a random `share` of the trials, less a draw of their background."""
        most = self.most_dimensions(len(panel.neurons))
        values, used = self._above_common_background if most and len(self.panels) > 1 else (self.residuals, 0)
        data, bounds = contrasts(self.recording, values, panel, rng, share)
        if most > used:
            data = learn_background(data, self.reach(panel), most - used, rng).remove(data, rng).data
        return Contrasts(data, bounds)

    @cached_property
    def _above_common_background(self) -> tuple[Residuals, int]:
        """The residuals less the background of all cells together, and its dimensions. One panel may not show it."""
        (data, _), whole = self._whole, self._whole_panel
        values, rng = self.residuals.values.copy(), np.random.default_rng(self.settings.seed)
        background = learn_background(data, self.reach(whole), self.most_dimensions(len(data)), rng)
        left = background.remove(values[whole.neurons].reshape(len(data), -1), rng)
        values[whole.neurons] = (left.data * left.scale[:, None]).reshape(len(data), *values.shape[1:])
        return self.residuals._replace(values=values), len(left.factors)

    @cached_property
    def trial_share(self) -> float:
        """Less where the model misfits: its own probabilities are then too sure, and would not hold on other trials."""
        if not self.has_background:
            return super().trial_share
        data, rng = self._whole.data, np.random.default_rng(self.settings.seed)
        most = self.most_dimensions(len(data))
        left = learn_background(data, self.reach(self._whole_panel), most, rng).remove(data, rng).data
        return share_for(left, rng)

    def setup_seconds(self, panel: Panel) -> float:
        """About how long it takes to make a chain's data."""
        neurons = len(panel.neurons)
        background = 5e-3 + 5e-5 * neurons if self.most_dimensions(neurons) else 0.0
        return 1e-3 + background + neurons * self.columns(panel) * (2e-8 + 2e-11 * neurons)

    def describe(self, cluster: np.ndarray, correlation: np.ndarray) -> Description | None:
        if not self.has_background:
            return None
        (data, bounds), whole = self._whole, self._whole_panel
        rng, most = np.random.default_rng(self.settings.seed), self.most_dimensions(len(data))
        labels, fitted = cluster[whole.neurons], correlation[np.ix_(whole.neurons, whole.neurons)]
        parts = split_variability(data, self.reach(whole), most, labels, fitted)
        layout = Layout(bounds, self.exposure(whole.neurons), len(whole.bins))
        loading = np.c_[np.zeros(len(data)), parts.cluster_loading][np.arange(len(data)), labels]
        strengths = cell_strengths(parts.background.remove(data, rng), layout, labels, loading, rng)
        grid = (len(whole.conditions), len(whole.bins))
        return description(parts, strengths.reshape(*strengths.shape[:2], *grid), whole.neurons, len(cluster))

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
        data, neurons = self._whole.data, self._whole_panel.neurons
        matrix = np.full((len(self.recording.neuron),) * 2, np.nan, np.float32)
        matrix[np.ix_(neurons, neurons)] = data @ data.T / data.shape[1]
        return matrix

    @cached_property
    def _whole_panel(self) -> Panel:
        return split_panels(self.recording, "overall", self.residuals, self.excluded)[0]

    @cached_property
    def _whole(self) -> Contrasts:
        """Of all cells and trials together, background included."""
        if not len(self._whole_panel.neurons):
            return Contrasts(np.zeros((0, 1), np.float32), np.arange(2))
        return contrasts(self.recording, self.residuals, self._whole_panel, np.random.default_rng(0))
