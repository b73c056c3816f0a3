"""Conventional methods, run like the models so that their results can be compared.

Under the paper preset each is applied once, as it is. By default it is refitted on resampled trials, where there are
trials, and a cluster that chance could have made is alone.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist
from scipy.special import chdtri, gammaln

from cofire.core.models.base import Batch, Chain, Pace, Parameters
from cofire.core.models.profile.basis import Basis, make_basis
from cofire.core.models.profile.mixture import best_mixture
from cofire.core.models.profile.table import TableModel, standardised
from cofire.core.models.trials import TrialModel
from cofire.core.panels import Panel
from cofire.core.posterior.estimate import number_by_size
from cofire.core.recording import Recording
from cofire.core.settings import MOST_CLUSTERS, Settings

CHANCE = 0.01
REFIT_DRAWS, MOST_COMPONENTS = 10, 30
NOTE = "This is a baseline: its figures tell how often the method repeats itself, and are no posterior probabilities."


class Allocation(Chain):
    """Draws labels from fixed neuron x label chances. A hard clustering gives the same draw every time."""

    def __init__(self, chances: np.ndarray, score: float = 0.0) -> None:
        self.thresholds, self.score = chances.cumsum(axis=1)[:, :-1], score

    def state(self) -> dict[str, np.ndarray]:
        return {"score": np.array(self.score)}

    def warm_up(self, rng: np.random.Generator) -> np.ndarray:
        return self.sample(1, 1, rng).trace

    def sample(self, draws: int, thin: int, rng: np.random.Generator) -> Batch:
        labels = (rng.random((draws, len(self.thresholds), 1)) >= self.thresholds).sum(axis=2)
        sizes = np.array([np.bincount(row, minlength=self.thresholds.shape[1] + 1)[1:] for row in labels])
        alone = labels.shape[1] - (sizes * (sizes > 1)).sum(axis=1)
        kept = labels[::thin]
        trace = np.c_[np.full(draws, self.score), (sizes > 1).sum(axis=1), alone]
        return Batch(trace, labels, np.zeros((*kept.shape, 0)), np.zeros((len(kept), 0)))

    def misfit(self) -> float:
        return 0.0


def _hard(labels: np.ndarray) -> Allocation:
    labels = number_by_size(labels)
    return Allocation(np.eye(labels.max() + 1)[np.where(labels > MOST_CLUSTERS, 0, labels)][:, : MOST_CLUSTERS + 1])


def _pace(seconds: float, paper: bool, draws: int = REFIT_DRAWS) -> Pace:
    return Pace(seconds, 1e-5, fixed_draws=draws) if paper else Pace(seconds, 1e-5, refit_draws=REFIT_DRAWS)


def beyond_chance(labels: np.ndarray, correlation: np.ndarray, n: int, signed: bool, enough: float = 1.0) -> np.ndarray:
    """The labels, with 0 for a cluster whose sum varies no more than that of some set of its size would in noise.

    Args:
        n: the degrees of freedom of a correlation.
        enough: the mean correlation at which a large cluster passes whatever the bound, which is loose
            for short profiles.
    """
    kept, neurons = labels.copy(), len(labels)
    for label in np.flatnonzero(np.bincount(labels) > 1):
        members = np.flatnonzero(labels == label)
        size, block = len(members), correlation[np.ix_(members, members)]
        signs = np.ones(size) if signed else np.sign(np.linalg.eigh(block)[1][:, -1])
        sets = gammaln(neurons + 1) - gammaln(size + 1) - gammaln(neurons - size + 1) + (not signed) * size * np.log(2)
        bound = chdtri(n, max(CHANCE * np.exp(-sets), 1e-300)) / n
        if signs @ block @ signs / size <= min(bound, 3 + (size - 1) * enough):
            kept[members] = 0
    return kept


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
        return _pace(1e-3 + neurons * (2e-8 * self.columns(panel) + 5e-8 * neurons), self.paper)

    def _tree(self, correlation: np.ndarray) -> np.ndarray:
        likeness = (correlation if self.signed else np.abs(correlation))[np.triu_indices(len(correlation), 1)]
        return linkage(np.maximum(1 - likeness, 0), "average")

    def chain(self, panel: Panel, share: float, rng: np.random.Generator) -> Chain:
        data = self.contrasts(panel, share, rng).data
        n = data.shape[1]
        correlation = (data @ data.T / n).astype(float)
        cut = (self.clusters, "maxclust") if self.clusters else (1 - 2 / np.sqrt(n), "distance")
        labels = fcluster(self._tree(correlation), *cut)
        return _hard(labels if self.paper else beyond_chance(labels, correlation, n, self.signed))

    def correlation(self) -> np.ndarray:
        return self.sample_correlation()

    def extras(self, parameters: Callable[[int], Parameters], cluster: np.ndarray) -> dict[str, np.ndarray]:
        neurons = self.panels[0].neurons
        return super().extras(parameters, cluster) | {"tree": self._tree(self.correlation()[np.ix_(neurons, neurons)])}


class ProfileBaseline(TableModel):
    def __init__(self, recording: Recording, settings: Settings) -> None:
        super().__init__(recording, settings)
        self.notes += (NOTE,)

    def pace(self, panel: Panel) -> Pace:
        return _pace(2e-3 + 1e-7 * len(panel.neurons) ** 2, self.paper)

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
        return _hard(self.guarded(fcluster(linkage(profiles, "ward"), self.clusters, "maxclust"), profiles))

    def extras(self, parameters: Callable[[int], Parameters], cluster: np.ndarray) -> dict[str, np.ndarray]:
        return super().extras(parameters, cluster) | {"tree": linkage(self.complete, "ward")}


class MixtureModel(ProfileBaseline):
    """EM starts from Ward's tree of the fitted curves, and labels are drawn from its responsibilities."""

    @cached_property
    def basis(self) -> Basis:
        return make_basis(self.axis, self.complete, self.settings)

    def pace(self, panel: Panel) -> Pace:
        return _pace(0.01 + 5e-5 * len(panel.neurons) + 5e-8 * len(panel.neurons) ** 2, self.paper, draws=1000)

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
