"""The multi-factor model bound to a recording.

A kept draw holds, per neuron, its cluster's rank and its correlations with the cluster's factors.
"""

from collections.abc import Callable

import numpy as np

from cofire.core.errors import InputError
from cofire.core.factor_analysis import identifiable
from cofire.core.models.base import Chain, Pace, Parameters
from cofire.core.models.factor.chains import OverallChain
from cofire.core.models.factor.neuron import ALPHA, BETA
from cofire.core.models.multifactor.likelihood import LOADINGS, RANK, new_ranked
from cofire.core.models.multifactor.search import merged
from cofire.core.models.sweep_chain import Schedule, SweepChain
from cofire.core.models.trials import TrialModel
from cofire.core.panels import Panel
from cofire.core.posterior.covariance import within_clusters
from cofire.core.posterior.parameters import Named, by_name
from cofire.core.recording import Recording
from cofire.core.sampler.partition import slot_count
from cofire.core.sampler.prior import Prior
from cofire.core.settings import Settings

SCHEDULE = Schedule(warm_up=20, split_merges=2, refit_draws=50)


class RankedChain(SweepChain):
    """Starts from the factor model's clusters, merged where one of several factors explains them better."""

    def __init__(self, data: np.ndarray, prior: Prior, most: int, rng: np.random.Generator) -> None:
        pilot = OverallChain(data @ data.T, data.shape[1], prior)
        pilot.warm_up(rng)
        self.blocks, self.most = merged(data, pilot.partition.labels, prior, most), most
        model = new_ranked(data, slot_count(prior), most, *pilot.model.shared[[ALPHA, BETA]])
        super().__init__(model, prior, pilot.similarity, SCHEDULE)

    def start(self, rng: np.random.Generator) -> np.ndarray:
        own = self.model.own
        own[:, LOADINGS + self.most :] = rng.standard_normal((len(own), self.most))
        for slot, (members, block) in enumerate(self.blocks.items(), start=1):
            rank, size = block.factors.loadings.shape[1], np.sqrt(np.diag(block.factors.covariance))
            self.partition.labels[list(members)], self.model.ranks[slot], own[members, RANK] = slot, rank, rank
            own[members, LOADINGS : LOADINGS + rank] = block.factors.loadings / size[:, None]
        return self.partition.labels

    def report(
        self, labels: np.ndarray, own: np.ndarray, shared: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        return own[..., : LOADINGS + self.most], shared


class MultifactorModel(TrialModel):
    FORM = "several factors"

    def __init__(self, recording: Recording, settings: Settings) -> None:
        if settings.preset == "paper":
            raise InputError("The multifactor model has no published form. Use the default preset.")
        super().__init__(recording, settings)

    def pace(self, panel: Panel) -> Pace:
        neurons, columns = len(panel.neurons), self.columns(panel)
        sweep = neurons * (4 + np.sqrt(neurons)) * (2e-7 + 3e-10 * columns)
        return SCHEDULE.pace(sweep, self.setup_seconds(panel) + 3e-4 * neurons)

    def chain(self, panel: Panel, share: float, rng: np.random.Generator) -> Chain:
        data = self.contrasts(panel, share, rng).data
        return RankedChain(data, self.prior(len(data)), self.settings.factors, rng)

    @staticmethod
    def name_parameters(own: np.ndarray, shared: np.ndarray) -> tuple[Named, Named]:
        return by_name(own, rank=RANK, loadings=slice(LOADINGS, None)), by_name(shared, alpha=0, beta=1)

    def extras(self, parameters: Callable[[int], Parameters], cluster: np.ndarray) -> dict[str, np.ndarray]:
        """`factor_probability`, K x rank: how many factors each cluster has. `factor_loading`, N x factor: its
        members' correlations with them, turned so that the first explains the most."""
        extras = super().extras(parameters, cluster)
        if len(self.panels) > 1:
            return extras
        kept, neurons, most = parameters(0), self.panels[0].neurons, self.settings.factors
        within, chances = within_clusters(self.named(kept)), np.zeros((max(cluster.max(), 0), most))
        loading = np.full((len(cluster), most), np.nan)
        for k, row in enumerate(chances):
            members = np.flatnonzero(cluster[neurons] == k + 1)
            ranks = np.minimum(kept.own[:, members, RANK].astype(int), identifiable(len(members)))
            row[:] = np.bincount(ranks[ranks > 0] - 1, minlength=most) / max(int(np.count_nonzero(ranks)), 1)
            values, vectors = np.linalg.eigh(within[np.ix_(members, members)])
            axes = (vectors * np.sqrt(np.maximum(values, 0)))[:, : -row.argmax() - 2 : -1]
            loading[neurons[members], : axes.shape[1]] = axes * np.where(axes.sum(axis=0) < 0, -1, 1)
        return extras | {"factor_probability": chances, "factor_loading": loading}
