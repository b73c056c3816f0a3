"""Hierarchical clustering of the sample correlations."""

from collections.abc import Callable

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from cofire.core.models.base import Chain, Pace, Parameters
from cofire.core.models.baselines.allocation import NOTE, baseline_pace, beyond_chance, hard
from cofire.core.models.trials import TrialModel
from cofire.core.panels import Panel
from cofire.core.recording import Recording
from cofire.core.settings import Settings


class HierarchicalModel(TrialModel):
    """Average linkage. Unless K is given, merging stops where correlations fall to twice their standard error."""

    def __init__(self, recording: Recording, settings: Settings) -> None:
        super().__init__(recording, settings)
        self.notes += (NOTE,)

    @property
    def signed(self) -> bool:
        return self.settings.distance == "signed"

    def pace(self, panel: Panel) -> Pace:
        neurons = len(panel.neurons)
        return baseline_pace(1e-3 + neurons * (2e-8 * self.columns(panel) + 5e-8 * neurons), self.paper)

    def _tree(self, correlation: np.ndarray) -> np.ndarray:
        likeness = (correlation if self.signed else np.abs(correlation))[np.triu_indices(len(correlation), 1)]
        return linkage(np.maximum(1 - likeness, 0), "average")

    def chain(self, panel: Panel, share: float, rng: np.random.Generator) -> Chain:
        data = self.contrasts(panel, share, rng).data
        n = data.shape[1]
        correlation = (data @ data.T / n).astype(float)
        cut = (self.clusters, "maxclust") if self.clusters else (1 - 2 / np.sqrt(n), "distance")
        labels = fcluster(self._tree(correlation), *cut)
        return hard(labels if self.paper else beyond_chance(labels, correlation, n, self.signed))

    def correlation(self) -> np.ndarray:
        return self.sample_correlation()

    def extras(self, parameters: Callable[[int], Parameters], cluster: np.ndarray) -> dict[str, np.ndarray]:
        neurons = self.panels[0].neurons
        return super().extras(parameters, cluster) | {"tree": self._tree(self.correlation()[np.ix_(neurons, neurons)])}
