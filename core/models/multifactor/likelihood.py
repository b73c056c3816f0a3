"""A cluster of rank q: x_i = rho_i' gamma + sqrt(1 - |rho_i|^2) e_i, with the q factors gamma integrated out.

|rho|^2 is Beta(alpha, beta) and its direction is uniform, so rank 1 is the factor model. Over the other members,

    C = (I + sum rho rho' / (1 - |rho|^2))^-1        m = C sum rho x' / (1 - |rho|^2)
    x ~ N(rho' m, (1 - rho' (I - C) rho) I)

The rank belongs to the slot. Empty slots hold draws from its prior, for the clusters that will open there.
"""

import math
from typing import NamedTuple

import numpy as np

from cofire.core.jit import implements, inline, step
from cofire.core.models.factor.neuron import MOST_ODDS, draw_gain, log_beta
from cofire.core.sampler import contract
from cofire.core.sampler.arithmetic import accept, log
from cofire.core.sampler.lanes import add_multiple, dot
from cofire.core.sampler.matrices import cholesky, invert
from cofire.core.sampler.partition import ALONE, CLUSTERS, Partition

# Columns of `own`. The loadings are followed by as many offsets: where they lie within about their posterior.
GAIN, RANK, LOADINGS = range(3)
RANK_ODDS = 0.25  # a priori, of each further factor
_C, _MM, _ANCHOR, _ROOT = range(4)  # a slot's matrices: C, m m', and the loadings' approximate covariance and its root


class Ranked(NamedTuple):
    own: np.ndarray
    shared: np.ndarray  # alpha and beta
    heat: np.ndarray
    data: np.ndarray  # neuron x column, float32, at unit mean square
    squares: np.ndarray  # per neuron: x . x
    ranks: np.ndarray  # per slot; 0 for those alone
    total: np.ndarray  # slot x factor x column, float32: C^-1 m
    precision: np.ndarray  # slot x factor x factor: C^-1
    matrices: np.ndarray  # slot x 4 x factor x factor
    log_det: np.ndarray  # per slot: of C^-1
    vectors: np.ndarray  # scratch, 3 x factor
    options: np.ndarray  # scratch: the rank and the loadings for each slot weighed


def new_ranked(data: np.ndarray, slots: int, most: int, alpha: float, beta: float) -> Ranked:
    """The model with at most `most` factors to a cluster. The caller sets `ranks`, and the loadings of members."""
    own = np.zeros((len(data), LOADINGS + 2 * most))
    own[:, GAIN] = 1
    return Ranked(
        own,
        np.array([alpha, beta]),
        np.ones(1),
        data,
        np.einsum("nc,nc->n", data, data, dtype=float),
        np.r_[0, np.ones(slots - 1, np.int64)],
        np.zeros((slots, most, data.shape[1]), np.float32),
        np.zeros((slots, most, most)),
        np.zeros((slots, 4, most, most)),
        np.zeros(slots),
        np.zeros((3, most)),
        np.zeros((slots, 1 + most)),
    )


@inline
def _inner(left: np.ndarray, right: np.ndarray, size: int) -> float:
    total = 0.0
    for a in range(size):
        total += left[a] * right[a]
    return total


@step
def _add(model: Ranked, neuron: int, slot: int, direction: float) -> None:
    rho, rank = model.own[neuron, LOADINGS:], model.ranks[slot]
    weight = direction / (1 - _inner(rho, rho, rank))
    for a in range(rank):
        add_multiple(model.total[slot, a], weight * rho[a] * model.own[neuron, GAIN], model.data[neuron])
        for b in range(rank):
            model.precision[slot, a, b] += weight * rho[a] * rho[b]


@step
def _summarise(model: Ranked, slot: int) -> None:
    rank, matrices = model.ranks[slot], model.matrices[slot]
    for a in range(rank):
        for b in range(rank):
            matrices[_C, a, b] = model.precision[slot, a, b]
            matrices[_ROOT, a, b] = dot(model.total[slot, a], model.total[slot, b])
    model.log_det[slot] = invert(matrices[_C], rank)
    for a in range(rank):
        for b in range(rank):
            matrices[_MM, a, b] = 0.0
            for c in range(rank):
                matrices[_MM, a, b] += matrices[_C, a, c] * _inner(matrices[_ROOT, c], matrices[_C, b], rank)
            matrices[_ANCHOR, a, b] = matrices[_MM, a, b] + (a == b) * rank * (1 + model.shared[1] / model.shared[0])
    invert(matrices[_ANCHOR], rank)
    for a in range(rank):
        for b in range(rank):
            matrices[_ROOT, a, b] = matrices[_ANCHOR, a, b]
    cholesky(matrices[_ROOT], rank)


@implements(contract.attach, Ranked)
def _attach(model: Ranked, neuron: int, slot: int) -> None:
    _add(model, neuron, slot, 1.0)
    _summarise(model, slot)


@implements(contract.detach, Ranked)
def _detach(model: Ranked, neuron: int, slot: int) -> None:
    _add(model, neuron, slot, -1.0)
    _summarise(model, slot)


@implements(contract.rebuild, Ranked)
def _rebuild(model: Ranked, partition: Partition) -> None:
    for slot in range(len(model.ranks)):
        for a in range(model.ranks[slot]):
            for column in range(model.data.shape[1]):
                model.total[slot, a, column] = 0
            for b in range(model.ranks[slot]):
                model.precision[slot, a, b] = a == b
    for neuron in range(len(model.own)):
        _add(model, neuron, partition.labels[neuron], 1.0)
    for slot in range(len(model.ranks)):
        _summarise(model, slot)


@step
def _meet(model: Ranked, neuron: int, slot: int) -> None:
    """Leave m x in vectors[1], and the middle of the loadings' approximate posterior in vectors[2]."""
    rank, vectors = model.ranks[slot], model.vectors
    for a in range(rank):
        vectors[0, a] = model.own[neuron, GAIN] * dot(model.total[slot, a], model.data[neuron])
    for a in range(rank):
        vectors[1, a] = _inner(model.matrices[slot, _C, a], vectors[0], rank)
    for a in range(rank):
        vectors[2, a] = _inner(model.matrices[slot, _ANCHOR, a], vectors[1], rank)


@step
def _find_offsets(model: Ranked, neuron: int, slot: int) -> None:
    most, root = model.vectors.shape[1], model.matrices[slot, _ROOT]
    rho, offsets = model.own[neuron, LOADINGS:], model.own[neuron, LOADINGS + most :]
    for a in range(model.ranks[slot]):
        offsets[a] = (rho[a] - model.vectors[2, a] - _inner(root[a], offsets, a)) / root[a, a]


@step
def _variance(model: Ranked, slot: int, rho: np.ndarray) -> float:
    rank = model.ranks[slot]
    variance = 1 - _inner(rho, rho, rank)
    for a in range(rank):
        variance += rho[a] * _inner(model.matrices[slot, _C, a], rho, rank)
    return variance


@step
def _place(model: Ranked, neuron: int, slot: int, offsets: np.ndarray, option: np.ndarray) -> float:
    """Write to `option` the loadings that these offsets mean in the slot just met, and return the offsets' log density
    over a standard normal one, which is what the offsets beyond the slot's rank have."""
    rank, matrices, rho, total = model.ranks[slot], model.matrices[slot], option[1:], 0.0
    for a in range(len(rho)):
        rho[a] = model.vectors[2, a] + _inner(matrices[_ROOT, a], offsets, a + 1) if a < rank else 0.0
    option[0], share = rank, _inner(rho, rho, rank)
    if slot == ALONE or share >= MOST_ODDS / (1 + MOST_ODDS):
        return 0.0 if slot == ALONE else contract.FORBIDDEN
    xx = model.own[neuron, GAIN] ** 2 * model.squares[neuron]
    left = xx - 2 * _inner(rho, model.vectors[1], rank)
    for a in range(rank):
        left += rho[a] * _inner(matrices[_MM, a], rho, rank)
        total += log(matrices[_ROOT, a, a]) + 0.5 * (offsets[a] ** 2 + math.log(2))
    alpha, beta, variance = model.shared[0], model.shared[1], _variance(model, slot, rho)
    total += (alpha - rank / 2) * log(share) + (beta - 1) * log(1 - share) + math.lgamma(rank / 2)
    return (
        total
        - log_beta(alpha, beta)
        + 0.5 * model.heat[0] * (xx - left / variance - model.data.shape[1] * log(variance))
    )


@implements(contract.weigh, Ranked)
def _weigh(model: Ranked, neuron: int, slots: np.ndarray, count: int, origin: int, out: np.ndarray) -> None:
    """The loadings move with the label and keep their offsets, since those of one cluster mean nothing in another."""
    if origin >= 0:
        _meet(model, neuron, slots[origin])
        _find_offsets(model, neuron, slots[origin])
    offsets = model.own[neuron, LOADINGS + model.vectors.shape[1] :]
    for j in range(count):
        _meet(model, neuron, slots[j])
        out[j] = _place(model, neuron, slots[j], offsets, model.options[j])


@implements(contract.settle, Ranked)
def _settle(model: Ranked, neuron: int, option: int, rng: np.random.Generator) -> None:
    for a in range(model.options.shape[1]):
        model.own[neuron, RANK + a] = model.options[option, a]


@implements(contract.adapt, Ranked)
def _adapt(model: Ranked, neuron: int, slot: int, rng: np.random.Generator) -> None:
    """Valid at heat 1 only. The offsets take a Crank-Nicolson step, which keeps their standard normal part."""
    own, most, rank = model.own[neuron], model.vectors.shape[1], model.ranks[slot]
    offsets, proposal, option = own[LOADINGS + most :], model.vectors[0], model.options[0]
    _meet(model, neuron, slot)
    before, turn = _place(model, neuron, slot, offsets, option), rng.random()
    for a in range(most):
        proposal[a] = turn * offsets[a] + math.sqrt(1 - turn * turn) * rng.standard_normal()
    if accept(_place(model, neuron, slot, proposal, option) - before, rng):
        for a in range(most):
            own[LOADINGS + a], offsets[a] = option[1 + a], proposal[a]
    variance, pull = _variance(model, slot, own[LOADINGS:]), _inner(own[LOADINGS:], model.vectors[1], rank) / own[GAIN]
    own[GAIN] = draw_gain(own[GAIN], model.data.shape[1], model.squares[neuron] / variance, pull / variance, rng)


@implements(contract.refresh, Ranked)
def _refresh(model: Ranked, partition: Partition, rng: np.random.Generator) -> None:
    most = model.vectors.shape[1]
    for slot in partition.slots[partition.tally[CLUSTERS] + 1 :]:
        model.ranks[slot] = 1 + int(log(1 - rng.random() * (1 - RANK_ODDS**most)) / math.log(RANK_ODDS))
    contract.rebuild(model, partition)


@implements(contract.log_likelihood, Ranked)
def _log_likelihood(model: Ranked, partition: Partition) -> float:
    """Against that of independent, standardised neurons."""
    n, total = model.data.shape[1], 0.0
    for neuron in range(len(model.own)):
        rho = model.own[neuron, LOADINGS:]
        noise = model.own[neuron, GAIN] ** 2 / (1 - _inner(rho, rho, model.ranks[partition.labels[neuron]]))
        total += n * (1 + log(noise)) - noise * model.squares[neuron]
    for slot in partition.slots[1 : partition.tally[CLUSTERS] + 1]:
        total -= n * model.log_det[slot]
        for a in range(model.ranks[slot]):
            total += _inner(model.precision[slot, a], model.matrices[slot, _MM, a], model.ranks[slot])
    return 0.5 * total


contract.omit(Ranked, contract.log_volume)
