"""The multi-factor model bound to a recording.

A kept draw holds, per neuron, its cluster's rank, the number of cluster factors that there is room for, and its
correlations with those and then with the population factors.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cofire.core.errors import InputError
from cofire.core.factor_analysis import identifiable, normal_gain
from cofire.core.models.base import Chain, Pace, Parameters, excess_correlation
from cofire.core.models.factor.chains import OverallChain
from cofire.core.models.factor.neuron import ALPHA, BETA, POPULATION
from cofire.core.models.multifactor.likelihood import LOADINGS, RANK, new_ranked
from cofire.core.models.multifactor.search import Block, Members, merged, occam
from cofire.core.models.pilot import pilot_seconds
from cofire.core.models.sweep_chain import Schedule, SweepChain
from cofire.core.models.trials import TrialModel
from cofire.core.panels import Panel
from cofire.core.posterior.covariance import within_clusters
from cofire.core.posterior.parameters import Named, by_name
from cofire.core.recording import Recording
from cofire.core.sampler.partition import slot_count
from cofire.core.settings import Settings

SCHEDULE = Schedule(warm_up=20, split_merges=2, refit_draws=50)
ROOM = 0  # with RANK and LOADINGS, the columns of a kept draw


class Start(NamedTuple):
    evidence: float
    blocks: dict[Members, Block]
    data: np.ndarray  # less one draw of the population factors, at unit mean square
    scale: np.ndarray  # by which that was divided
    population: np.ndarray  # neuron x factor
    loading_prior: np.ndarray


def _start(pilot: OverallChain, most: int) -> Start:
    data, prior, n = pilot.model.population.data, pilot.prior, pilot.model.population.data.shape[1]
    loadings = pilot.model.own[:, POPULATION:].copy()
    left = data - loadings @ pilot.model.population.factor
    scale = np.sqrt(np.mean(left**2, axis=1))
    left = (left / scale[:, None]).astype(np.float32)
    blocks, evidence = merged(left, pilot.partition.labels, prior, most)
    covariance = np.eye(len(data))
    for members, block in blocks.items():
        covariance[np.ix_(members, members)] = block.factors.covariance
        evidence -= occam(block.factors.loadings.size, n)
    covariance = covariance * np.outer(scale, scale) + loadings @ loadings.T
    # The population's loadings are a draw, which lies half a nat each below the best.
    evidence += n * normal_gain(covariance, data @ data.T / n) + np.count_nonzero(loadings) * (0.5 - occam(1, n))
    return Start(evidence, blocks, left, scale, loadings, pilot.model.shared[[ALPHA, BETA]])


def _best_start(pilot: OverallChain, most: int, rng: np.random.Generator) -> Start:
    """A population factor can stand in for a cluster's second factor, so starts with fewer of them compete, and so
    does one with a plain gain."""
    population = pilot.model.population
    pilot.warm_up(rng)
    best = _start(pilot, most)
    while used := int(best.population.any(axis=0).sum()):
        pilot = OverallChain(population.data, pilot.prior, used - 1, population.reach)
        pilot.warm_up(rng)
        rival = _start(pilot, most)
        # Between one-factor clusters and a population, the factor model's finer evidence has already decided.
        if _further_factors(rival) <= _further_factors(best):
            break
        if not rival.population.any():
            pilot.add_plain_gain(rng)
            return max(best, rival, _start(pilot, most), key=lambda start: start.evidence)
        if rival.evidence < best.evidence:
            break
        best = rival
    return best


class RankedChain(SweepChain):
    def __init__(self, pilot: OverallChain, most: int, rng: np.random.Generator) -> None:
        prior = pilot.prior
        self.best, self.most, self.room = _best_start(pilot, most, rng), most, max(pilot.population, 1)
        model = new_ranked(self.best.data, slot_count(prior), most, *self.best.loading_prior)
        super().__init__(model, prior, np.abs(self.best.data @ self.best.data.T), SCHEDULE)

    def start(self, rng: np.random.Generator) -> np.ndarray:
        own = self.model.own
        own[:, LOADINGS + self.most :] = rng.standard_normal((len(own), self.most))
        for slot, (members, block) in enumerate(self.best.blocks.items(), start=1):
            rank, size = block.factors.loadings.shape[1], np.sqrt(np.diag(block.factors.covariance))
            self.partition.labels[list(members)], self.model.ranks[slot], own[members, RANK] = slot, rank, rank
            own[members, LOADINGS : LOADINGS + rank] = block.factors.loadings / size[:, None]
        return self.partition.labels

    def report(
        self, labels: np.ndarray, own: np.ndarray, shared: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        scale, population, end = self.best.scale, self.best.population, LOADINGS + self.most
        total = np.sqrt(scale**2 + (population**2).sum(axis=1))
        kept = np.zeros((*labels.shape, end + self.room), np.float32)
        kept[..., ROOM], kept[..., RANK] = self.most, own[..., RANK]
        kept[..., LOADINGS:end] = own[..., LOADINGS:end] * (scale / total)[:, None]
        kept[..., end : end + population.shape[1]] = population / total[:, None]
        return kept, shared

    def misfit(self) -> float:
        return excess_correlation(self.similarity, self.best.data.shape[1], self.partition.labels)


def _further_factors(start: Start) -> int:
    return sum(block.factors.loadings.shape[1] - 1 for block in start.blocks.values())


class MultifactorModel(TrialModel):
    FORM = "several factors"

    def __init__(self, recording: Recording, settings: Settings) -> None:
        if settings.preset == "paper":
            raise InputError("The multifactor model has no published form. Use the default preset.")
        super().__init__(recording, settings)

    def pace(self, panel: Panel) -> Pace:
        neurons, columns = len(panel.neurons), self.columns(panel)
        sweep = neurons * (4 + np.sqrt(neurons)) * (2e-7 + 3e-10 * columns)
        return SCHEDULE.pace(sweep, 2 * pilot_seconds(neurons, columns) + 2e-4 * neurons)

    def chain(self, panel: Panel, share: float, rng: np.random.Generator) -> Chain:
        data = self.contrasts(panel, share, rng).data
        pilot = OverallChain(data, self.prior(len(data)), self.has_population(len(data)), self.reach(panel))
        return RankedChain(pilot, self.settings.factors, rng)

    @staticmethod
    def name_parameters(own: np.ndarray, shared: np.ndarray) -> tuple[Named, Named]:
        end = LOADINGS + int(own[..., ROOM].max())
        loadings = by_name(own, rank=RANK, loadings=slice(LOADINGS, end), population=slice(end, None))
        return loadings, by_name(shared, alpha=0, beta=1)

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
