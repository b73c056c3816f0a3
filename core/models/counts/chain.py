"""How a chain of a count model runs. It is refitted, never resumed."""

import numpy as np

from cofire.core.background import Remainder
from cofire.core.models.base import Batch, Chain
from cofire.core.models.counts.start import started
from cofire.core.models.counts.state import DISPERSION, Observations
from cofire.core.models.counts.sweep import sweep_counts
from cofire.core.models.factor.chains import OverallChain, shown_labels
from cofire.core.models.factor.linked import Layout
from cofire.core.models.factor.linked_sweep import update_strengths
from cofire.core.models.factor.neuron import GAIN, ODDS, OFFSET
from cofire.core.sampler.equilibrium import settle
from cofire.core.sampler.prior import Prior
from cofire.core.sampler.sweeps import QUANTITIES

PRIVATE = OFFSET  # the column of a kept draw that holds the private variance, as a multiple of the counting noise


class CountChain(Chain):
    """The factor model's search finds a mode above the background; exact sweeps follow."""

    HELD, BLOCK, REFIT_DRAWS = (
        6,
        3,
        12,
    )  # sweeps. In those that are held, the parameters settle around the pilot's clusters

    def __init__(
        self, seen: Observations, left: Remainder, prior: Prior, layout: Layout, covariates: np.ndarray
    ) -> None:
        self.seen, self.left, self.layout, self.covariates = seen, left, layout, covariates
        self.pilot = OverallChain(left.data @ left.data.T, left.data.shape[1], prior)

    def state(self) -> dict[str, np.ndarray]:
        return {}

    def warm_up(self, rng: np.random.Generator) -> np.ndarray:
        self.pilot.warm_up(rng)
        self.model, self.linked = started(self.seen, self.pilot, self.left, self.layout, self.covariates, rng)
        held = np.zeros((self.HELD, len(QUANTITIES)))
        for row in held:
            sweep_counts(self.model, self.linked, self.pilot.partition, False, row, rng)
        return np.concatenate([held, settle(lambda: self.sample(self.BLOCK, self.BLOCK, rng).trace)])

    def sample(self, draws: int, thin: int, rng: np.random.Generator) -> Batch:
        trace, places, own = np.zeros((draws, len(QUANTITIES))), [], []
        for draw, row in enumerate(trace):
            sweep_counts(self.model, self.linked, self.pilot.partition, True, row, rng)
            # The counts have one strength throughout. Where a cluster shares nothing is read from the residuals.
            update_strengths(self.linked, int(np.abs(self.model.visits).max()), rng)
            places.append(shown_labels(self.linked, self.pilot.partition.labels))
            if draw % thin == 0:
                own.append(self._report())
        homes, visits = map(np.array, zip(*places, strict=True))
        return Batch(trace, homes, np.array(own), np.zeros((len(own), 0)), visits if visits.shape[1] > 1 else None)

    def _report(self) -> np.ndarray:
        """The parameters as the factor model holds them, to first order and in units of the counting noise."""
        model, own = self.model, self.model.own.copy()
        wander = np.minimum(model.levels**2, 1).mean(axis=1) + np.mean((model.drift @ self.seen.waves) ** 2, axis=1)
        own[:, PRIVATE] = self.seen.poisson * model.scales[:, DISPERSION] + self.seen.typical * wander
        own[:, GAIN] = 1 / np.sqrt(1 + own[:, PRIVATE] + own[:, ODDS] * (self.pilot.partition.labels > 0))
        own[:, ODDS] /= 1 + own[:, PRIVATE]
        return own
