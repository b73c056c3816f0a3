"""The slices of a run's units, put together."""

from collections.abc import Sequence
from functools import partial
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
    luck: np.ndarray | None  # chain x the panel's neurons x the same, summed over the whole blocks


def _stack(plan: Plan, slices: UnitSlices, name: str, rows: int) -> np.ndarray:
    """Chain x row x panel x ...: the first rows of one array. Those of "trace" begin with the warm-up."""
    example = slices[0][1][name]
    whole = np.zeros((plan.settings.chains, rows, len(plan.model.panels), *example.shape[2:]), example.dtype)
    for unit, pieces in zip(plan.units, slices, strict=True):
        start = 0
        for piece in (piece[name] for piece in pieces if name in piece):
            part = piece[: max(rows - start, 0)]
            whole[unit.chain, start : start + len(part)][:, list(unit.panels)] = part
            start += len(piece)
    return whole


def assemble(plan: Plan, slices: UnitSlices, draws: int) -> Draws:
    """The first `draws` draws of every chain. Each unit must have `plan.slices(draws)` slices."""

    stack = partial(_stack, plan, slices)
    warm_up, thinned = len(slices[0][0]["trace"]), -(-draws // plan.thin)
    trace = stack("trace", warm_up + draws)
    return Draws(
        trace[:, :warm_up],
        trace[:, warm_up:],
        stack("labels", draws),
        stack("own", thinned),
        stack("shared", thinned),
        stack("cell_labels", draws) if "cell_labels" in slices[0][1] else None,
        stack("luck", draws // plan.block_draws).sum(axis=(1, 2)) if "luck" in slices[0][1] else None,
    )
