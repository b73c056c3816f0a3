"""Learning the scale of a prior, within bounds that keep it from vanishing."""

import math

import numpy as np

from cofire.core.jit import step
from cofire.core.sampler.arithmetic import accept, exp


@step
def learn_rate(rate: float, shape: float, total: float, bounds: tuple[float, float], rng: np.random.Generator) -> float:
    """Update a rate that is log-uniform within bounds and has the likelihood rate^shape exp(-rate total)."""
    for _ in range(3):
        change = 1.5 * rng.standard_normal() / math.sqrt(1 + shape)
        proposal = rate * exp(change)
        if bounds[0] < proposal < bounds[1] and accept(shape * change - (proposal - rate) * total, rng):
            rate = proposal
    return rate
