"""The factor model bound to a recording: its data, its pace and what it reports."""

import numpy as np

from cofire.core.models.base import Chain, Pace, Parameters
from cofire.core.models.factor.chains import OVERALL, PAPER, LinkedChain, OverallChain, PaperChain
from cofire.core.models.factor.linked import Layout
from cofire.core.models.factor.neuron import ALPHA, BETA, GAIN, NEGATIVE, ODDS, SIGN
from cofire.core.models.trials import TrialModel
from cofire.core.panels import Panel
from cofire.core.posterior.parameters import Named, by_name


def named_loadings(own: np.ndarray) -> Named:
    return by_name(own, odds=ODDS, sign=SIGN, gain=GAIN)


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
        overall = OVERALL.pace(1.5 * sweep, self.setup_seconds(panel))
        if not self.linked:
            return overall
        draw = neurons * (3e-9 * self.columns(panel) + self.cells * (1e-7 + 3e-10 * neurons))
        return Pace(overall.warm_up_seconds + 5 * LinkedChain.BLOCK * draw, draw, LinkedChain.REFIT_DRAWS)

    def chain(self, panel: Panel, share: float, rng: np.random.Generator) -> Chain:
        data, bounds = self.contrasts(panel, share, rng)
        prior = self.prior(len(data))
        if self.paper:
            return PaperChain(data, prior, only_panel=len(self.panels) == 1)
        if not self.linked:
            return OverallChain(data @ data.T, data.shape[1], prior)
        return LinkedChain(data, prior, Layout(bounds, self.exposure(panel.neurons), len(panel.bins)))

    @staticmethod
    def name_parameters(own: np.ndarray, shared: np.ndarray) -> tuple[Named, Named]:
        return named_loadings(own), by_name(shared, alpha=ALPHA, beta=BETA, negative=NEGATIVE)

    @staticmethod
    def loadings(parameters: Parameters) -> np.ndarray:
        odds = parameters.own[..., ODDS]
        return parameters.own[..., SIGN] * np.sqrt(odds / (1 + odds))
