"""Ward's method and the mixture of regressions, on mean profiles."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist

from cofire.core.models.base import Chain, Pace, Parameters
from cofire.core.models.baselines.allocation import NOTE, Allocation, baseline_pace, beyond_chance, hard
from cofire.core.models.baselines.mixture import best_mixture
from cofire.core.models.profile.basis import Basis, make_basis
from cofire.core.models.profile.table import TableModel, standardised
from cofire.core.panels import Panel
from cofire.core.recording import Recording
from cofire.core.settings import Settings

MOST_COMPONENTS = 30


class ProfileBaseline(TableModel):
    def __init__(self, recording: Recording, settings: Settings) -> None:
        super().__init__(recording, settings)
        self.notes += (NOTE,)

    def pace(self, panel: Panel) -> Pace:
        return baseline_pace(2e-3 + 1e-7 * len(panel.neurons) ** 2, self.paper)

    def guarded(self, labels: np.ndarray, profiles: np.ndarray) -> np.ndarray:
        if self.paper:
            return labels
        return beyond_chance(labels, np.corrcoef(profiles), profiles.shape[1] - 1, signed=True, enough=0.4)

    def extras(self, parameters: Callable[[int], Parameters], cluster: np.ndarray) -> dict[str, np.ndarray]:
        labels = cluster[self.neurons]
        return self.picture(np.array([self.complete[labels == k].mean(axis=0) for k in range(1, labels.max() + 1)]))


def _silhouette(distances: np.ndarray, labels: np.ndarray) -> float:
    members = np.eye(labels.max() + 1)[labels]
    means = distances @ members / np.maximum(members.sum(axis=0) - members, 1)
    own, nearest = means[members > 0], np.where(members > 0, 1e300, means).min(axis=1)
    return float(np.mean((members.sum(axis=0) > 1)[labels] * (nearest - own) / np.maximum(own, nearest + 1e-300)))


class WardModel(ProfileBaseline):
    """Unless K is given, it has the widest silhouette, or is 1 if shuffled times make as tall a tree."""

    def __init__(self, recording: Recording, settings: Settings) -> None:
        super().__init__(recording, settings)
        if not self.clusters and len(self.neurons) > 1:
            rng, shapes = np.random.default_rng(0), standardised(self.complete)
            chance = max(linkage(rng.permuted(shapes, axis=1), "ward")[-1, 2] for _ in range(5))
            tree, distances, self.clusters = linkage(shapes, "ward"), cdist(shapes, shapes), 1
            if tree[-1, 2] > 1.2 * chance:
                counts = range(2, min(MOST_COMPONENTS, len(shapes)) + 1)
                self.clusters = max(counts, key=lambda k: _silhouette(distances, fcluster(tree, k, "maxclust") - 1))

    def chain(self, panel: Panel, share: float, rng: np.random.Generator) -> Chain:
        profiles = self.profiles(share, rng)
        return hard(self.guarded(fcluster(linkage(profiles, "ward"), self.clusters, "maxclust"), profiles))

    def extras(self, parameters: Callable[[int], Parameters], cluster: np.ndarray) -> dict[str, np.ndarray]:
        return super().extras(parameters, cluster) | {"tree": linkage(self.complete, "ward")}


class MixtureModel(ProfileBaseline):
    """EM starts from Ward's tree of the fitted curves, and labels are drawn from its responsibilities."""

    @cached_property
    def basis(self) -> Basis:
        return make_basis(self.axis, self.complete, self.settings)

    def pace(self, panel: Panel) -> Pace:
        return baseline_pace(0.01 + 5e-5 * len(panel.neurons) + 5e-8 * len(panel.neurons) ** 2, self.paper, draws=1000)

    def chain(self, panel: Panel, share: float, rng: np.random.Generator) -> Chain:
        profiles, basis = self.profiles(share, rng), self.basis
        design = np.c_[basis.fixed, basis.random] if self.settings.basis == "spline" else basis.fixed
        tree = linkage(profiles @ np.linalg.qr(design)[0], "ward")
        counts = [self.clusters] if self.clusters else range(1, min(MOST_COMPONENTS, len(profiles) // 2) + 1)
        bic, chances = best_mixture(profiles, design, [fcluster(tree, k, "maxclust") for k in counts], not self.paper)
        if not self.paper:
            labels = self.guarded(chances.argmax(axis=1), standardised(profiles))
            weak = ~np.isin(np.arange(chances.shape[1]), labels[labels > 0])
            chances = np.c_[chances[:, weak].sum(axis=1), chances[:, ~weak]]
        return Allocation(chances, bic / 2)
