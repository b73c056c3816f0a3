"""How many of the trials a refit sees, by how much correlation the background and the clusters leave unexplained."""

import numpy as np

from cofire.core.models.base import MOST_TRIALS
from cofire.core.models.factor.chains import OverallChain
from cofire.core.sampler.prior import mixture_prior

FEWEST_TRIALS = 0.5  # random halves differ from the whole about as much as the whole does from a new recording
DOUBTFUL, CLEAR = 2.0, 4.0  # standard errors of the excess, between which the share falls
LEAST_ERROR = 0.01  # among very many pairs a trifling excess would be clear


def share_for(data: np.ndarray, rng: np.random.Generator) -> float:
    """From the mean squared z-score of the correlations between different clusters, which is 1 by chance."""
    gram, columns = data @ data.T, data.shape[1]
    chain = OverallChain(gram, columns, mixture_prior(len(data)))
    chain.warm_up(rng)
    labels = chain.partition.labels
    between = gram[np.triu((labels[:, None] != labels) | (labels == 0), 1)]
    if not len(between):
        return MOST_TRIALS
    excess = (np.mean(between**2) / columns - 1) / max(np.sqrt(2 / len(between)), LEAST_ERROR)
    return float(np.interp(excess, [DOUBTFUL, CLEAR], [MOST_TRIALS, FEWEST_TRIALS]))
