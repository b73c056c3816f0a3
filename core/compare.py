"""A result beside another result, or beside a clustering that the user trusts."""

from typing import NamedTuple, Protocol

import numpy as np

from cofire.core.errors import InputError
from cofire.core.posterior.estimate import SURE
from cofire.core.posterior.scores import adjusted_rand, counterparts, error_rate, stein_loss

UNKNOWN = -1


class Clustered(Protocol):
    """A `Result`, or a `Clustering` made from its files or from a reference."""

    @property
    def neuron(self) -> np.ndarray: ...
    @property
    def cluster(self) -> np.ndarray: ...
    @property
    def membership(self) -> np.ndarray | None: ...
    @property
    def correlation(self) -> np.ndarray | None: ...


class Clustering(NamedTuple):
    neuron: np.ndarray  # IDs, as text
    cluster: np.ndarray  # from 1; 0 for alone or unsure, -1 for unknown
    membership: np.ndarray | None = None
    correlation: np.ndarray | None = None
    names: tuple[str, ...] = ()  # of the clusters from 0, where they are not just numbers
    cluster_distinct: np.ndarray | None = None


class Comparison(NamedTuple):
    """Over the neurons that both sides place. The second side is the reference."""

    neuron: np.ndarray  # IDs
    first: np.ndarray  # cluster numbers, 0 for alone or unsure
    second: np.ndarray
    moved: np.ndarray  # per neuron: whether both are sure, and it is outside its first cluster's counterpart
    adjusted_rand: float
    error_rate: float  # Wang's equation 7
    stein_loss: float | None  # of the first correlation matrix, if both sides have a positive definite one
    first_unsure: np.ndarray  # per neuron
    second_unsure: np.ndarray


def compare(first: Clustered, second: Clustered) -> Comparison:
    """`compare(result, other_result)`, or `compare(result, reference(result.neuron, areas))`. IDs are matched."""
    places = {name: place for place, name in enumerate(second.neuron.tolist()) if second.cluster[place] != UNKNOWN}
    ours = [
        place for place, name in enumerate(first.neuron.tolist()) if name in places and first.cluster[place] != UNKNOWN
    ]
    if len(ours) < 2:
        raise InputError("The two clusterings have fewer than two neurons in common. Check that their IDs match.")
    theirs = [places[name] for name in first.neuron[ours].tolist()]
    left, right, loss = first.cluster[ours], second.cluster[theirs], None
    membership = np.eye(left.max() + 1)[left] if first.membership is None else first.membership[ours]
    if first.correlation is not None and second.correlation is not None:
        matrices = second.correlation[np.ix_(theirs, theirs)], first.correlation[np.ix_(ours, ours)]
        if all(np.isfinite(matrix).all() and np.linalg.eigvalsh(matrix)[0] > 1e-5 for matrix in matrices):
            loss = stein_loss(*matrices)
    left_unsure, right_unsure = _unsure(first)[ours], _unsure(second)[theirs]
    moved = (counterparts(left, right)[left] != right) & ~left_unsure & ~right_unsure
    # The reference has no place in which to expect a neuron that it is unsure of.
    error = 0.0 if right_unsure.all() else error_rate(membership[~right_unsure], right[~right_unsure])
    scores = adjusted_rand(left, right), error, loss
    return Comparison(first.neuron[ours], left, right, moved, *scores, left_unsure, right_unsure)


def _unsure(side: Clustered) -> np.ndarray:
    """From the probabilities, since the files of release 0.1.0 have no status."""
    return (side.cluster == 0) & (side.membership is not None and side.membership[:, 0] <= SURE)


def reference(neuron: np.ndarray, groups: np.ndarray, correlation: np.ndarray | None = None) -> Clustering:
    """A clustering from each neuron's group: a number, or a name such as a brain area.

    0 and "alone" mean alone; an empty name, NaN and -1 mean unknown.
    """
    if np.shape(groups) != np.shape(neuron):
        raise InputError(f"The reference needs one group per neuron ({len(neuron)}); its shape is {np.shape(groups)}.")
    names = [str(name).strip().removesuffix(".0") for name in np.asarray(groups).tolist()]
    special = dict.fromkeys(("", "nan", "none", "-1"), UNKNOWN) | {"0": 0, "alone": 0}
    distinct = sorted({name for name in names if name.lower() not in special}, key=lambda name: (len(name), name))
    numbers = {name: number for number, name in enumerate(distinct, 1)}
    cluster = np.array([numbers.get(name) or special[name.lower()] for name in names])
    return Clustering(np.asarray(neuron).astype(str), cluster, None, correlation, ("Alone", *distinct))
