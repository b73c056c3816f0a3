"""The baseline bound to a recording."""

import numpy as np

from cofire.core.errors import InputError
from cofire.core.models.base import Batch, Chain, Pace, Parameters
from cofire.core.models.baselines.allocation import NOTE, beyond_chance
from cofire.core.models.liechty.likelihood import new_grouped
from cofire.core.models.sweep_chain import PAPER_DRAWS, Schedule, SweepChain
from cofire.core.models.trials import TrialModel
from cofire.core.panels import Panel
from cofire.core.posterior.parameters import Named, by_name
from cofire.core.recording import Recording
from cofire.core.sampler.partition import slot_count
from cofire.core.sampler.prior import Prior, mixture_prior
from cofire.core.settings import Settings

MOST_NEURONS = 100  # a sweep's cost grows with the fourth power
PAPER = Schedule(warm_up=500, split_merges=0, fixed_draws=PAPER_DRAWS)
DEFAULT = Schedule(warm_up=20, split_merges=6, refit_draws=10)


class GuardedChain(SweepChain):
    """The model has no alone state, so a cluster that chance could have made is reported as alone."""

    def sample(self, draws: int, thin: int, rng: np.random.Generator) -> Batch:
        batch, n = super().sample(draws, thin, rng), self.model.n
        labels = [beyond_chance(row, self.model.scatter / n, n, signed=True) for row in batch.labels]
        return batch._replace(labels=np.array(labels))


class LiechtyModel(TrialModel):
    def __init__(self, recording: Recording, settings: Settings) -> None:
        if len(recording.neuron) > MOST_NEURONS:
            raise InputError(
                f"The liechty baseline takes at most {MOST_NEURONS} neurons, and this recording has "
                f"{len(recording.neuron)}. Choose fewer, or use the block model, which asks a like question."
            )
        super().__init__(recording, settings)
        self.notes += () if self.paper else (NOTE,)

    @property
    def signed(self) -> bool:
        return True

    def prior(self, neurons: int) -> Prior:
        return mixture_prior(neurons, self.clusters, alone=False)

    def pace(self, panel: Panel) -> Pace:
        neurons = len(panel.neurons)
        return (PAPER if self.paper else DEFAULT).pace(neurons**2 * (1e-7 + 1.5e-10 * neurons**2))

    def chain(self, panel: Panel, share: float, rng: np.random.Generator) -> Chain:
        data, prior = self.contrasts(panel, share, rng).data, self.prior(len(panel.neurons))
        model = new_grouped(data, slot_count(prior))
        kind, schedule = (SweepChain, PAPER) if self.paper else (GuardedChain, DEFAULT)
        return kind(model, prior, model.scatter, schedule)

    @staticmethod
    def name_parameters(own: np.ndarray, shared: np.ndarray) -> tuple[Named, Named]:
        return {"correlation": own}, by_name(shared, variance=0)

    @staticmethod
    def covariance(parameters: Parameters) -> np.ndarray:
        """The Bayes estimate under Stein's loss. A draw's rows are as long as the panel has neurons."""
        return np.linalg.inv(np.linalg.inv(parameters.own.astype(float)).mean(axis=0))
