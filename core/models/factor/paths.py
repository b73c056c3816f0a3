"""A restless neuron's path over the bins of each condition: at home, or on a visit that tends to last.

In each bin a visit goes on with probability STAY. Otherwise the neuron is free: it sets out on a visit with
probability LEAVE, or is at home. A visit is to no cluster, or to any of the K clusters with either sign.
"""

import numpy as np

from cofire.core.jit import inline, step
from cofire.core.sampler import lanes
from cofire.core.sampler.arithmetic import log
from cofire.core.sampler.lanes import WIDTH, load, store, where

LEAVE, STAY = 0.08, 0.8
# The first bin has the long-run share of time away, so the prior is the same in every bin, and backwards in time.
LEAVE_FIRST = LEAVE / (1 - STAY * (1 - LEAVE))
VISIT_ALONE = 0.25
PLUS, MINUS = 0, 1


@inline
def _side(home: int) -> int:
    return MINUS if home < 0 else PLUS


@step
def forward(ratios: np.ndarray, away: np.ndarray, at_home: np.ndarray, home: int, clusters: int, bins: int) -> float:
    """Sum over all paths given the signed home slot, and return the log of the sum.

    Args:
        ratios: cell x sign x slot, the likelihood of each place up to a factor per cell. Slots past K hold 0.
        away, at_home: filled with each cell's filtered probabilities, shaped like `ratios` and its first axis.
    """
    total, product, each, norm = 0.0, 1.0, (1 - VISIT_ALONE) / (2 * clusters), 1.0
    for cell in range(len(ratios)):
        if cell % bins == 0:
            before, free, stay, leave = cell, 1.0, 0.0, LEAVE_FIRST
        else:
            before, free, stay, leave = cell - 1, (1 - STAY) + STAY * at_home[cell - 1] / norm, STAY / norm, LEAVE
        at_home[cell] = free * (1 - leave) * ratios[cell, _side(home), abs(home)]
        abroad = lanes.filled(0)
        for slot in range(0, clusters + 1, WIDTH):
            for side in range(2):
                chances = where(lanes.places() + slot > 0, each, VISIT_ALONE if side == PLUS else 0.0)
                new = (stay * load(away[before, side], slot) + free * leave * chances) * load(ratios[cell, side], slot)
                store(away[cell, side], slot, new)
                abroad += new
        norm = at_home[cell] + lanes.total(abroad)
        product *= norm
        if product < 1e-200:
            total, product = total + log(product), 1.0
    return total + log(product)


@step
def backward(
    away: np.ndarray,
    at_home: np.ndarray,
    home: int,
    clusters: int,
    bins: int,
    path: np.ndarray,
    rng: np.random.Generator,
) -> int:
    """Draw a path of signed slots from what `forward` left, and return how many visits to clusters it starts."""
    visits, continuing, visit = 0, False, 0
    for cell in range(len(away) - 1, -1, -1):
        visiting = True
        if not continuing:
            # The next bin, if there is one, began free, which a visit allows only with probability 1 - STAY.
            ending = 1.0 if (cell + 1) % bins == 0 else 1 - STAY
            abroad = _abroad(away[cell], clusters)
            target = rng.random() * (at_home[cell] + ending * abroad) - at_home[cell]
            visiting = target >= 0
            visit = _place(away[cell], clusters, target / ending) if visiting else home
        path[cell], continuing = visit, False
        if visiting and cell % bins > 0:
            free = at_home[cell - 1] + (1 - STAY) * _abroad(away[cell - 1], clusters)
            start = free * LEAVE * ((1 - VISIT_ALONE) / (2 * clusters) if visit else VISIT_ALONE)
            stay = STAY * away[cell - 1, _side(visit), abs(visit)]
            continuing = rng.random() * (start + stay) < stay
        visits += visiting and not continuing and visit != 0
    return visits


@inline
def _abroad(away: np.ndarray, clusters: int) -> float:
    total = 0.0
    for slot in range(clusters + 1):
        total += away[PLUS, slot] + away[MINUS, slot]
    return total


@inline
def _place(away: np.ndarray, clusters: int, target: float) -> int:
    for slot in range(clusters + 1):
        for side in (PLUS, MINUS):
            target -= away[side, slot]
            if target < 0:
                return -slot if side == MINUS else slot
    return 0
