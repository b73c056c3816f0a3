"""How a chain of a count model runs. It is refitted, never resumed."""

import numpy as np

from cofire.core.models.base import Batch, Chain
from cofire.core.models.counts.start import started
from cofire.core.models.counts.state import DISPERSION, Observations
from cofire.core.models.counts.sweep import sweep_counts
from cofire.core.models.factor.chains import OverallChain
from cofire.core.models.factor.neuron import GAIN, ODDS, OFFSET, POPULATION
from cofire.core.sampler.sweeps import QUANTITIES

PRIVATE = OFFSET  # the column of a kept draw that holds the private variance, as a multiple of the counting noise


class CountChain(Chain):
    """The factor model's search finds a mode, and with it the number of population factors; exact sweeps follow."""

    HELD, WARM_UP = 8, 16  # sweeps in which the parameters settle around the pilot's clusters, and sweeps in all

    def __init__(self, seen: Observations, pilot: OverallChain, roaming: int, covariates: np.ndarray) -> None:
        self.seen, self.pilot, self.roaming, self.covariates = seen, pilot, roaming, covariates

    def state(self) -> dict[str, np.ndarray]:
        return {}

    def warm_up(self, rng: np.random.Generator) -> np.ndarray:
        self.pilot.warm_up(rng)
        self._misfit = self.pilot.misfit()
        self.model, self.linked = started(self.seen, self.pilot, self.roaming, self.covariates, rng)
        trace = np.zeros((self.WARM_UP, len(QUANTITIES)))
        for sweep, row in enumerate(trace):
            sweep_counts(self.model, self.linked, self.pilot.partition, sweep >= self.HELD, row, rng)
        return trace

    def misfit(self) -> float:
        return self._misfit

    def sample(self, draws: int, thin: int, rng: np.random.Generator) -> Batch:
        trace, homes, visits, own = np.zeros((draws, len(QUANTITIES))), [], [], []
        for draw, row in enumerate(trace):
            sweep_counts(self.model, self.linked, self.pilot.partition, True, row, rng)
            homes.append(self.pilot.partition.labels.copy())
            visits.append(np.abs(self.model.visits.T))
            if draw % thin == 0:
                own.append(self._report())
        cells = np.array(visits) if self.roaming else None
        return Batch(trace, np.array(homes), np.array(own), np.zeros((len(own), 0)), cells)

    def _report(self) -> np.ndarray:
        """The parameters as the factor model holds them, to first order and in units of the counting noise."""
        model, own = self.model, self.model.own.copy()
        wander = np.minimum(model.levels**2, 1).mean(axis=1) + np.mean((model.drift @ self.seen.waves) ** 2, axis=1)
        own[:, PRIVATE] = self.seen.poisson * model.scales[:, DISPERSION] + self.seen.typical * wander
        own[:, GAIN] = 1 / np.sqrt(1 + own[:, PRIVATE] + own[:, ODDS] * (self.pilot.partition.labels > 0))
        own[:, ODDS] /= 1 + own[:, PRIVATE]
        own[:, POPULATION : POPULATION + model.latent] = model.slopes[:, : model.latent]
        return own
