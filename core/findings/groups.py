"""Sets of neurons that all share one cluster in many cells, judged by their joint probability in the draws."""

from typing import NamedTuple

import numpy as np

from cofire.core.result import Result

LEAST_CELLS = 0.25  # share of the cells; Wang's weakest group held in 12 of 48
LOOSEST = 0.4
CORE_GAIN = 0.2  # share of the cells that a group must gain on a larger one that holds most of it, to be listed too


class Group(NamedTuple):
    neurons: tuple[int, ...]  # positions, ascending
    cells: int  # in which the joint probability is above the cut-off
    probability: float  # joint, as a mean over all cells


def cut_off(size: int, pair: float) -> float:
    """Wang's: it falls with size, since one doubtful member lowers the probability of the whole set."""
    return pair if size <= 2 else 0.6 if size <= 5 else LOOSEST


def stable_groups(result: Result, closeness: np.ndarray, pair: float) -> list[Group]:
    """Grow a group from each neuron that no earlier group holds. Those that hold in most cells come first.

    Args:
        closeness: neuron x neuron probability, as a mean over cells, with 0 on the diagonal.
        pair: the cut-off for a group of two.
    """
    cells = result.grid[0] * result.grid[1]
    draws = result.cell_draws.reshape(-1, cells, len(closeness))
    least = max(LEAST_CELLS * cells, 1)
    near = closeness > LOOSEST * LEAST_CELLS
    labels = {int(neuron): np.ascontiguousarray(draws[..., neuron].T) for neuron in np.flatnonzero(near.any(axis=1))}
    found: list[Group] = []
    taken: set[int] = set()
    for seed in sorted(labels, key=lambda neuron: -float((closeness[neuron] ** 2).sum())):
        if seed not in taken:
            others = np.argsort(-closeness[seed], kind="stable")[: near[seed].sum()]
            grown = _grow(labels, int(seed), others.tolist(), least, pair)
            taken.update(*(group.neurons for group in grown))
            found += grown
    kept: list[Group] = []
    for group in sorted(found, key=lambda group: -len(group.neurons)):
        within = (other for other in kept if 2 * len({*group.neurons} & {*other.neurons}) > len(group.neurons))
        if all(group.cells - other.cells >= CORE_GAIN * cells for other in within):
            kept.append(group)
    return sorted(kept, key=lambda group: (-group.cells, -len(group.neurons), group.neurons))


def _grow(labels: dict[int, np.ndarray], seed: int, others: list[int], least: float, pair: float) -> list[Group]:
    """The nested groups made by adding each neuron in turn, unless the group would then hold in too few cells."""
    members, agree, groups = [seed], labels[seed] > 0, list[Group]()
    for neuron in others:
        joined = agree & (labels[neuron] == labels[seed])
        probability = np.count_nonzero(joined, axis=1) / joined.shape[1]
        if np.sum(probability > LOOSEST) >= least:
            members, agree = [*members, neuron], joined
            cells = int(np.sum(probability > cut_off(len(members), pair)))
            if cells >= least:
                groups = [group for group in groups if group.cells > cells]
                groups.append(Group(tuple(sorted(members)), cells, float(probability.mean())))
    return groups
