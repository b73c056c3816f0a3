"""What the run machinery asks of a model. docs/adding-a-model.md walks through it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cofire.core.panels import Panel
from cofire.core.posterior.covariance import FORMS
from cofire.core.posterior.description import Description
from cofire.core.posterior.parameters import Named, NamedParameters
from cofire.core.recording import Recording
from cofire.core.settings import Settings

MOST_TRIALS = 0.9


class Batch(NamedTuple):
    """Consecutive draws of one chain on one panel, over that panel's neurons."""

    trace: np.ndarray  # draw x quantity
    labels: np.ndarray  # draw x neuron, 0 for alone
    own: np.ndarray  # every `thin`-th draw x neuron x p
    shared: np.ndarray  # every `thin`-th draw x q; q is the same in every panel
    cell_labels: np.ndarray | None = None  # linked scope only: draw x cell x neuron
    luck: np.ndarray | None = None  # `Sweeps.luck`, from an unbroken chain on the only panel; it sharpens the result


class Parameters(NamedTuple):
    """The draws of one panel whose parameters were kept, over that panel's neurons."""

    labels: np.ndarray
    own: np.ndarray
    shared: np.ndarray


class Chain(ABC):
    """One Markov chain on one panel."""

    @abstractmethod
    def state(self) -> dict[str, np.ndarray]:
        """The live arrays that a checkpoint saves. To resume, a new chain's are overwritten in place."""

    @abstractmethod
    def warm_up(self, rng: np.random.Generator) -> np.ndarray:
        """Go from a dispersed start into the posterior; return the trace, whose length only the settings decide."""

    @abstractmethod
    def sample(self, draws: int, thin: int, rng: np.random.Generator) -> Batch: ...


class Pace(NamedTuple):
    """How a model spends its time on a panel. The estimates cut the work into slices, and never change a result."""

    warm_up_seconds: float
    draw_seconds: float
    refit_draws: int = 0  # if not 0, chains start anew on resampled trials after so many draws
    fixed_draws: int | None = None  # a length that the method prescribes


class Model(ABC):
    """A model bound to a recording. It owns the preparation of the data.

    Attributes:
        excluded: by position, the neurons that cannot be analysed, with the reason.
        panels: one per place in the scope's grid (`panels.panel_grid`), row by row.
        pair_prior: the prior probability that two neurons share a cluster.
        notes: sentences that the reader of a result should know.
    """

    FORM = ""  # in `posterior.covariance.FORMS`: how the named parameters give the covariance

    excluded: dict[int, str]
    panels: list[Panel]
    pair_prior: float
    notes: tuple[str, ...] = ()

    def __init__(self, recording: Recording, settings: Settings) -> None:
        self.recording, self.settings = recording, settings

    @property
    def trial_share(self) -> float:
        """Of each condition's trials, the share that a refit sees."""
        return MOST_TRIALS

    @abstractmethod
    def pace(self, panel: Panel) -> Pace: ...

    @abstractmethod
    def chain(self, panel: Panel, share: float, rng: np.random.Generator) -> Chain:
        """A new chain on a random `share` of the trials. `rng` is for the data alone."""

    @staticmethod
    def name_parameters(own: np.ndarray, shared: np.ndarray) -> tuple[Named, Named]:
        """The columns of kept draws, which are on the last axis, by the names under which a result stores them."""
        return {"own": own}, {"shared": shared}

    @classmethod
    def named(cls, parameters: Parameters) -> NamedParameters:
        return NamedParameters(parameters.labels, *cls.name_parameters(parameters.own, parameters.shared))

    @classmethod
    def covariance(cls, parameters: Parameters) -> np.ndarray:
        """The estimate of the neurons' covariance, in the units of the data that the chains saw."""
        return FORMS[cls.FORM](cls.named(parameters))

    def correlation(self) -> np.ndarray | None:
        """The N x N sample correlation, from a model that has one panel and no `covariance`."""
        return None

    @staticmethod
    def loadings(parameters: Parameters) -> np.ndarray | None:
        """Draw x neuron signed correlations with the cluster's factor, if the model has them."""
        return None

    def extras(self, parameters: Callable[[int], Parameters], cluster: np.ndarray) -> dict[str, np.ndarray]:
        """Results particular to this model, from each panel's parameters and the overall point estimate."""
        return {}

    def describe(self, cluster: np.ndarray, correlation: np.ndarray) -> Description | None:
        """The background and the clusters' verdicts, given the point estimate and the correlation that chains saw."""
        return None
