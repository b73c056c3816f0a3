"""The factor model bound to a recording: its data, its pace and what it reports."""

from collections.abc import Callable

import numpy as np

from cofire.core.models.base import Chain, Pace, Parameters
from cofire.core.models.factor.chains import PAPER, SEARCH_SWEEPS, LinkedChain, OverallChain, PaperChain
from cofire.core.models.factor.neuron import (
    ALPHA,
    BETA,
    GAIN,
    NEGATIVE,
    ODDS,
    POPULATION,
    POPULATION_MEAN,
    POPULATION_VARIANCE,
    SIGN,
)
from cofire.core.models.trials import TrialModel
from cofire.core.panels import Panel
from cofire.core.posterior.parameters import Named, by_name


def named_loadings(own: np.ndarray) -> Named:
    return by_name(own, odds=ODDS, sign=SIGN, gain=GAIN, population=slice(POPULATION, None))


class FactorModel(TrialModel):
    FORM = "one factor"

    @property
    def cells(self) -> int:
        return len(self.recording.conditions) * self.recording.counts.shape[2]

    @property
    def linked(self) -> bool:
        return self.settings.scope == "linked" and self.cells > 1

    def pace(self, panel: Panel) -> Pace:
        neurons = len(panel.neurons)
        sweep = neurons * (2.5e-7 + 5e-10 * neurons)
        if self.paper:
            return PAPER.pace(sweep)
        columns = self.columns(panel)
        sweep = 1.5 * sweep + 2e-10 * neurons * columns
        warm_up = (
            1e-3
            + SEARCH_SWEEPS * max(self.has_population(neurons), 1) * sweep
            + neurons * columns * (2e-8 + 1e-11 * neurons)
        )
        if not self.linked:
            return Pace(warm_up, sweep, refit_draws=50)
        draw = neurons * (3e-9 * columns + self.cells * (1e-7 + 3e-10 * neurons))
        return Pace(warm_up + LinkedChain.WARM_UP * draw, draw, refit_draws=int(np.clip(0.02 / draw, 8, 40)))

    def chain(self, panel: Panel, share: float, rng: np.random.Generator) -> Chain:
        data, bounds = self.contrasts(panel, share, rng)
        prior, population = self.prior(len(data)), self.has_population(len(data))
        if self.paper:
            return PaperChain(data, prior, only_panel=len(self.panels) == 1)
        if not self.linked:
            return OverallChain(data, prior, population, self.reach(panel))
        exposure = self.residuals.exposure[panel.neurons].reshape(len(data), -1)
        return LinkedChain(data, prior, population, self.reach(panel), (bounds, exposure, len(panel.bins)))

    @staticmethod
    def name_parameters(own: np.ndarray, shared: np.ndarray) -> tuple[Named, Named]:
        means, variances = slice(POPULATION_MEAN, None, 2), slice(POPULATION_VARIANCE, None, 2)
        return named_loadings(own), by_name(
            shared, alpha=ALPHA, beta=BETA, negative=NEGATIVE, population_mean=means, population_variance=variances
        )

    @staticmethod
    def loadings(parameters: Parameters) -> np.ndarray:
        odds = parameters.own[..., ODDS]
        return parameters.own[..., SIGN] * np.sqrt(odds / (1 + odds))

    def extras(self, parameters: Callable[[int], Parameters], cluster: np.ndarray) -> dict[str, np.ndarray]:
        """Each neuron's correlation with the population factor, and the share of all variance that it carries."""
        extras = super().extras(parameters, cluster)
        if len(self.panels) > 1 or not self.has_population(len(self.panels[0].neurons)):
            return extras
        own = parameters(0).own[:: len(parameters(0).own) // 128 + 1]
        loadings = own[..., POPULATION:]
        loadings = loadings / np.sqrt((loadings**2).sum(axis=2) + own[..., GAIN] ** -2)[..., None]
        # A draw's factors can be turned and flipped at will; the covariance that they make cannot.
        _, sizes, directions = np.linalg.svd(np.concatenate(loadings.swapaxes(1, 2)), full_matrices=False)
        leading = directions[0] * sizes[0] / np.sqrt(len(own))
        full = np.full(len(cluster), np.nan)
        full[self.panels[0].neurons] = leading if leading.sum() >= 0 else -leading
        return extras | {
            "population_loading": full,
            "population_share": np.sum(sizes[: loadings.shape[2]] ** 2) / loadings[..., 0].size,
            "population_factors": loadings.any(axis=1).sum(axis=1).mean(),
        }
