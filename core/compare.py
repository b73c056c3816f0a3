"""A result beside another result, or beside a clustering that the user trusts."""

from typing import NamedTuple

import numpy as np

from cofire.core.errors import InputError
from cofire.core.posterior.scores import adjusted_rand, counterparts, error_rate, relabelled_membership
from cofire.core.result import EXCLUDED, Result

RELABELLED_DRAWS = 4000  # over all panels


class Comparison(NamedTuple):
    """Over the neurons that both sides place."""

    neuron: np.ndarray  # IDs
    first: np.ndarray  # cluster numbers, 0 for alone
    second: np.ndarray
    adjusted_rand: float
    moved: np.ndarray  # per neuron: whether it lies outside the counterpart of its first cluster
    error_rate: float = np.nan  # of the first side's draws, with the second as the reference


def compare_clusters(neuron: np.ndarray, first: np.ndarray, second: np.ndarray) -> Comparison:
    """Two clusterings of the same neurons; -1 marks one that a side does not place."""
    both = (first != EXCLUDED) & (second != EXCLUDED)
    if both.sum() < 2:
        raise InputError("The two clusterings have fewer than two neurons in common. Check that their IDs match.")
    first, second = first[both], second[both]
    moved = counterparts(first, second)[first] != second
    return Comparison(neuron[both], first, second, adjusted_rand(first, second), moved)


def matched(neuron: np.ndarray, other_neuron: np.ndarray, other_cluster: np.ndarray) -> np.ndarray:
    """Another side's cluster numbers in the order of `neuron`, with -1 for an ID that it lacks."""
    numbers = dict(zip(other_neuron.tolist(), other_cluster.tolist(), strict=True))
    return np.array([numbers.get(name, EXCLUDED) for name in neuron.tolist()])


def compare(first: Result, second: Result) -> Comparison:
    """Two runs on one recording."""
    return against_reference(first, matched(first.neuron, second.neuron, second.cluster))


def against_reference(result: Result, reference: np.ndarray) -> Comparison:
    """`reference` holds a cluster number per neuron of the result: 0 for alone, -1 for unknown.

    Where cells were fitted by themselves, the error rate is their mean.
    """
    reference = np.asarray(reference)
    if reference.shape != result.cluster.shape or reference.dtype.kind not in "iu" or reference.min() < EXCLUDED:
        raise InputError(
            f"The reference must hold one whole number per neuron ({len(result.cluster)}): its cluster, 0 for alone "
            "or -1 for unknown. `number_groups` turns names into such numbers."
        )
    comparison, panels = compare_clusters(result.neuron, result.cluster, reference), result.draws.shape[1]
    draws, rates = result.draws[:: -(-len(result.draws) * panels // RELABELLED_DRAWS)], []
    for panel, placed in enumerate(result.cell_cluster.reshape(-1, len(reference))[:panels]):
        known = (placed != EXCLUDED) & (reference != EXCLUDED)
        if known.any():
            labels = draws[:, panel]
            if result.settings.preset != "paper":  # a cluster of one is shown as alone
                labels = np.array([row * (np.bincount(row)[row] > 1) for row in labels])
            rates.append(error_rate(relabelled_membership(labels)[known], reference[known]))
    return comparison._replace(error_rate=float(np.mean(rates)))


def number_groups(groups: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Group names, such as brain areas, as cluster numbers, and the name of each number from 0.

    "0" and "alone" mean alone; an empty name, NaN or "-1" means unknown.
    """
    names = [str(name).strip().removesuffix(".0") for name in np.asarray(groups).tolist()]
    special = dict.fromkeys(("", "nan", "none", "-1"), EXCLUDED) | {"0": 0, "alone": 0}
    distinct = sorted({name for name in names if name.lower() not in special}, key=lambda name: (len(name), name))
    numbers = {name: number for number, name in enumerate(distinct, 1)}
    return np.array([numbers.get(name) or special[name.lower()] for name in names]), ["alone", *distinct]
