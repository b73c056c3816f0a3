"""Models 1 and 3 bound to a recording. Both are special cases of the factor model, and report as it does."""

import numpy as np

from cofire.core.models.base import Chain, Pace
from cofire.core.models.factor import neuron as factor
from cofire.core.models.factor.model import FactorModel, named_loadings
from cofire.core.models.scalar.cluster_noise import LOADING, PRECISION, new_cluster_noise
from cofire.core.models.scalar.equal import new_equal
from cofire.core.models.sweep_chain import PAPER_DRAWS, Schedule, SweepChain
from cofire.core.panels import Panel
from cofire.core.posterior.parameters import Named, by_name
from cofire.core.recording import Recording
from cofire.core.sampler.contract import Likelihood
from cofire.core.sampler.partition import slot_count
from cofire.core.sampler.prior import Prior
from cofire.core.settings import Settings

PAPER = Schedule(warm_up=500, split_merges=0, fixed_draws=PAPER_DRAWS, adapt_every=3)
DEFAULT = Schedule(warm_up=60, split_merges=4, refit_draws=50)


class ScalarChain(SweepChain):
    def __init__(self, model: Likelihood, prior: Prior, signed: bool, schedule: Schedule) -> None:
        gram = model.sums.gram
        correlation = gram / np.sqrt(np.outer(np.diag(gram), np.diag(gram)))
        super().__init__(model, prior, correlation if signed else np.abs(correlation), schedule)

    def start(self, rng: np.random.Generator) -> np.ndarray:
        seeds = super().start(rng)
        self.model.own[:, LOADING] *= np.where(self.model.sums.gram[seeds, np.arange(len(seeds))] < 0, -1, 1)
        return seeds

    def report(
        self, labels: np.ndarray, own: np.ndarray, shared: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        odds = np.where(labels > 0, own[..., LOADING] ** 2, 0)
        out = np.zeros((*labels.shape, factor.OFFSET), np.float32)
        out[..., factor.ODDS], out[..., factor.SIGN] = odds, np.where(own[..., LOADING] < 0, -1, 1)
        out[..., factor.GAIN] = np.sqrt(own[..., PRECISION] / (1 + odds))
        return out, shared


class ScalarModel(FactorModel):
    NEURON_SECONDS = 2e-7  # per sweep

    @property
    def schedule(self) -> Schedule:
        return PAPER if self.paper else DEFAULT

    def pace(self, panel: Panel) -> Pace:
        neurons = len(panel.neurons)
        sweep = neurons * (self.NEURON_SECONDS + 5e-10 * neurons) * (1 if self.paper else 2)
        return self.schedule.pace(sweep, self.setup_seconds(panel))


class ClusterNoiseModel(ScalarModel):
    """As published the neurons keep their relative sizes, so clusters also gather neurons of like variance."""

    @staticmethod
    def name_parameters(own: np.ndarray, shared: np.ndarray) -> tuple[Named, Named]:
        return named_loadings(own), by_name(shared, rate=0)

    def unit(self, panel: Panel) -> np.ndarray:
        spread = self.spread(panel)
        return np.full(len(spread), np.sqrt(np.mean(spread**2))) if self.paper else spread

    def chain(self, panel: Panel, share: float, rng: np.random.Generator) -> Chain:
        data, prior = self.contrasts(panel, share, rng).data, self.prior(len(panel.neurons))
        data = data * (self.spread(panel) / self.unit(panel))[:, None]
        shape, rate = (0.5, 0.5) if self.paper else (2.0, 10.0)
        model = new_cluster_noise(data, slot_count(prior), shape, rate, learning=not self.paper)
        return ScalarChain(model, prior, self.signed, self.schedule)


class EqualModel(ScalarModel):
    NEURON_SECONDS = 1.2e-6

    def __init__(self, recording: Recording, settings: Settings) -> None:
        super().__init__(recording, settings)
        if self.paper and self.clusters:
            self.pair_prior = 1 / self.clusters

    def prior(self, neurons: int) -> Prior:
        """Wang prints no mixing weights. Equal ones come nearer her error rate than Dirichlet(1): docs/papers.md."""
        prior = super().prior(neurons)
        if not (self.paper and self.clusters):
            return prior
        by_count = np.full_like(prior.by_count, -np.inf)
        by_count[neurons, 1:-1] = np.log(self.clusters - np.arange(self.clusters)).cumsum()
        return prior._replace(by_count=by_count, by_size=np.zeros_like(prior.by_size))

    @property
    def signed(self) -> bool:
        return True

    def chain(self, panel: Panel, share: float, rng: np.random.Generator) -> Chain:
        data, prior = self.contrasts(panel, share, rng).data, self.prior(len(panel.neurons))
        model = new_equal(data, slot_count(prior), *((1.0, 1.0, 0.0) if self.paper else (1.5, 5.0, 0.03)))
        return ScalarChain(model, prior, self.signed, self.schedule)
