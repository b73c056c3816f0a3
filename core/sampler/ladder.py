"""An update of one positive parameter that weighs 16 values at once, and goes to the far side of their distribution.

The values form a geometric ladder with the present one on a random rung, so every rung would have proposed the same
ladder. Reflecting within its distribution (ordered overrelaxation, Neal 1998) makes successive errors cancel.
"""

import numpy as np

from cofire.core.jit import inline
from cofire.core.sampler import lanes
from cofire.core.sampler.arithmetic import pick
from cofire.core.sampler.lanes import WIDTH, Lanes


@inline
def ladder_around(value: float, spread: float, rng: np.random.Generator) -> tuple[Lanes, int]:
    """The values and the present one's rung. `spread` is about that of log value, and may not depend on the value.

    Now and then the rungs lie far apart, or with many trials a poor start would creep for long.
    """
    rung, spacing = int(rng.random() * WIDTH), spread * (0.25 + 0.08 / (0.01 + rng.random()))
    return value * lanes.exp(spacing * (lanes.places() - rung)), rung


@inline
def reflect(log_density: Lanes, rung: int, scratch: np.ndarray, rng: np.random.Generator) -> int:
    """The rung that has as much probability above it as the present one has below. The density is of log value."""
    gap = log_density - lanes.largest(log_density)
    weights = lanes.where(gap > -40, lanes.exp(gap), 0.0)
    lanes.store(scratch, 0, weights)
    below = lanes.total(lanes.only(rung, weights)) + rng.random() * scratch[rung]
    return pick(scratch, WIDTH, lanes.total(weights) - below)
