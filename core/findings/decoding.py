"""Groups small enough for a decoder to model jointly, which lose the least shared variability (Wang, section 1.1)."""

from typing import NamedTuple

import numpy as np

from cofire.core.posterior.estimate import number_by_size

NEIGHBOURS, MOST_PASSES = 30, 20


class Decoding(NamedTuple):
    group: np.ndarray  # per neuron: from 1, largest first; 0 for a neuron by itself; -1 if excluded
    kept: float  # share of the summed squared correlations that lies within groups


def decoding_groups(correlation: np.ndarray, size: int) -> Decoding:
    """Join the strongest pairs while groups fit, then move and swap neurons until nothing is gained."""
    usable = np.isfinite(correlation.diagonal())
    weight = np.nan_to_num(correlation[np.ix_(usable, usable)]).astype(float) ** 2
    np.fill_diagonal(weight, 0)
    labels = _improve(weight, _join(weight, size), size)
    group = np.full(len(usable), -1)
    group[usable] = number_by_size(labels + 1)
    return Decoding(group, float(weight[labels[:, None] == labels].sum() / max(weight.sum(), 1e-300)))


def _join(weight: np.ndarray, size: int) -> np.ndarray:
    labels, sizes = np.arange(len(weight)), np.ones(len(weight), int)
    while True:
        # Each round looks at the strongest pairs that could still be joined.
        open_ = (labels[:, None] != labels) & (sizes[labels][:, None] + sizes[labels] <= size) & (weight > 0)
        first, second = np.nonzero(np.triu(open_))
        if not len(first):
            return np.unique(labels, return_inverse=True)[1]
        strength, most = -weight[first, second], min(NEIGHBOURS * len(weight), len(first))
        strongest = np.argpartition(strength, most - 1)[:most]
        for pair in strongest[np.argsort(strength[strongest], kind="stable")]:
            one, other = labels[first[pair]], labels[second[pair]]
            if one != other and sizes[one] + sizes[other] <= size:
                labels[labels == other] = one
                sizes[one] += sizes[other]


def _improve(weight: np.ndarray, labels: np.ndarray, size: int) -> np.ndarray:
    everyone = np.arange(len(labels))
    pull = (labels == np.arange(labels.max() + 1)[:, None]) @ weight  # group x neuron

    def move(neuron: int, group: int) -> None:
        pull[labels[neuron]] -= weight[neuron]
        pull[group] += weight[neuron]
        labels[neuron] = group

    for _ in range(MOST_PASSES):
        before = labels.copy()
        for neuron in everyone.tolist():
            home = labels[neuron]
            gain = pull[:, neuron] - pull[home, neuron]
            moves = np.where(np.bincount(labels, minlength=len(pull)) < size, gain, 0)
            swaps = gain[labels] + pull[home] - pull[labels, everyone] - 2 * weight[neuron]
            if moves.max() >= max(swaps.max(), 1e-12):
                move(neuron, int(moves.argmax()))
            elif swaps.max() > 1e-12:
                other = int(swaps.argmax())
                move(neuron, labels[other])
                move(other, home)
        if (labels == before).all():
            break
    return labels
