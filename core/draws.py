"""The slices of a run's units, put together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cofire.core.plan import Arrays, Plan

UnitSlices = Sequence[Sequence[Arrays]]  # per unit, the draws of its slices 0, 1, ... so far


class Draws(NamedTuple):
    """The same number of draws from every chain. Panels that could not be fitted hold zeros."""

    warm_up: np.ndarray  # chain x sweep x panel x quantity
    trace: np.ndarray  # chain x draw x panel x quantity
    labels: np.ndarray  # chain x draw x panel x neuron
    own: np.ndarray  # chain x thinned draw x panel x neuron x p
    shared: np.ndarray  # chain x thinned draw x panel x q
    cell_labels: np.ndarray | None  # chain x draw x 1 x cell x neuron
    luck: np.ndarray | None  # chain x the panel's neurons x the same, summed over the whole slices


def join(plan: Plan, slices: UnitSlices, name: str, chain: int) -> np.ndarray | None:
    """One array of one chain (row x panel x ...), as far as all its units have come; None if that is nowhere.

    The rows of "trace" begin with the warm-up.
    """
    parts = {
        unit.panels: [piece[name] for piece in pieces if name in piece]
        for unit, pieces in zip(plan.units, slices, strict=True)
        if unit.chain == chain
    }
    count = min(map(len, parts.values()))
    if not count:
        return None
    joined = {panels: np.concatenate(pieces[:count]) for panels, pieces in parts.items()}
    first = next(iter(joined.values()))
    whole = np.zeros((len(first), len(plan.model.panels), *first.shape[2:]), first.dtype)
    for panels, array in joined.items():
        whole[:, panels] = array
    return whole


def assemble(plan: Plan, slices: UnitSlices, draws: int) -> Draws:
    """The first `draws` draws of every chain. Each unit must have `plan.slices(draws)` slices."""

    def stack(name: str, rows: int) -> np.ndarray:
        chains = (join(plan, slices, name, chain) for chain in range(plan.settings.chains))
        return np.stack([chain[:rows] for chain in chains if chain is not None])

    warm_up, thinned = len(slices[0][0]["trace"]), -(-draws // plan.thin)
    trace = stack("trace", warm_up + draws)
    return Draws(
        trace[:, :warm_up],
        trace[:, warm_up:],
        stack("labels", draws),
        stack("own", thinned),
        stack("shared", thinned),
        stack("cell_labels", draws) if "cell_labels" in slices[0][1] else None,
        stack("luck", draws // plan.slice_draws).sum(axis=(1, 2)) if "luck" in slices[0][1] else None,
    )
