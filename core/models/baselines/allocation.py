"""A conventional clustering as a chain, and the guard against clusters that chance could have made."""

import numpy as np
from scipy.special import chdtri, gammaln

from cofire.core.models.base import Batch, Chain, Pace
from cofire.core.posterior.estimate import number_by_size
from cofire.core.settings import MOST_CLUSTERS

CHANCE = 0.01
REFIT_DRAWS = 10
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


def hard(labels: np.ndarray) -> Allocation:
    labels = number_by_size(labels)
    return Allocation(np.eye(labels.max() + 1)[np.where(labels > MOST_CLUSTERS, 0, labels)][:, : MOST_CLUSTERS + 1])


def baseline_pace(seconds: float, paper: bool, draws: int = REFIT_DRAWS) -> Pace:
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
