"""The state of the vector model: x_ij = w_i * gamma_kj + e, gamma ~ N(0, I), e ~ N(0, Sigma_i), in B dimensions.

With W = diag(w), a cluster's factor given its members is N(m_j, P^-1), where

    P = I + sum W Sigma^-1 W        m_j = P^-1 sum W Sigma^-1 x_ij

A neuron holds w and its total covariance C = Sigma + W^2 (C = Sigma if it is alone), which suits every cluster.
"""

from typing import NamedTuple

import numpy as np

from cofire.core.jit import inline, step
from cofire.core.sampler import lanes
from cofire.core.sampler.matrices import invert
from cofire.core.sampler.partition import ALONE


class VectorPrior(NamedTuple):
    freedom: float  # Sigma ~ IW(freedom, scale I)
    scale: float
    precision: float  # w ~ N(0, I / precision)
    learning: bool  # the precision
    lone_scale: float = 1.0  # for a neuron alone, whose noise is all of its variance


@inline
def noise_scale(prior: VectorPrior, slot: int) -> float:
    return prior.lone_scale if slot == ALONE else prior.scale


class Vector(NamedTuple):
    own: np.ndarray  # neuron x (w, w in standard units of the slot that it left, C row by row)
    shared: np.ndarray  # the precision of the loadings' prior
    heat: np.ndarray
    prior: VectorPrior
    data: np.ndarray  # neuron x B x n, float32
    scatter: np.ndarray  # neuron x B x B: x x'
    precision: np.ndarray  # slot x B x B: P
    total: np.ndarray  # slot x B x n: P m
    covariance: np.ndarray  # slot x B x B: P^-1
    mean: np.ndarray  # slot x B x n, float32: m
    energy: np.ndarray  # slot x B x B: m m'
    log_det: np.ndarray  # per slot: log |P|
    stale: np.ndarray  # per slot: whether the last four lag behind `precision` and `total`
    cross: np.ndarray  # scratch, slot x B x B: x m'
    anchors: np.ndarray  # scratch, option x 2 x B: about the mean and the spread of w there
    matrices: np.ndarray  # scratch, 4 x B x B
    factor: np.ndarray  # scratch, B x n, float32


def new_vector(data: np.ndarray, slots: int, prior: VectorPrior) -> Vector:
    neurons, bins, n = data.shape
    data = np.ascontiguousarray(data, np.float32)
    scatter = data.astype(float) @ data.astype(float).transpose(0, 2, 1)
    covariance = (scatter + prior.scale * np.eye(bins)) / (n + prior.freedom)
    square = (slots, bins, bins)
    return Vector(
        own=np.c_[np.zeros((neurons, 2 * bins)), covariance.reshape(neurons, -1)],
        shared=np.array([prior.precision]),
        heat=np.ones(1),
        prior=prior,
        data=data,
        scatter=scatter,
        precision=np.zeros(square),
        total=np.zeros((slots, bins, n)),
        covariance=np.zeros(square),
        mean=np.zeros((slots, bins, n), np.float32),
        energy=np.zeros(square),
        log_det=np.zeros(slots),
        stale=np.ones(slots, bool),
        cross=np.zeros(square),
        anchors=np.zeros((slots, 2, bins)),
        matrices=np.zeros((4, bins, bins)),
        factor=np.zeros((bins, n), np.float32),
    )


@step
def products(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    """out = left right'."""
    for b in range(len(left)):
        for c in range(len(right)):
            out[b, c] = lanes.dot(left[b], right[c])


@step
def noise_precision(model: Vector, neuron: int, loading: np.ndarray, slot: int, out: np.ndarray) -> float:
    """Leave Sigma^-1 in `out` and return log |Sigma|, or NaN if the loading leaves no room for noise."""
    bins = len(out)
    for b in range(bins):
        for c in range(bins):
            out[b, c] = model.own[neuron, (2 + b) * bins + c]
        out[b, b] -= loading[b] ** 2 if slot != ALONE else 0.0
    return invert(out, bins)


@inline
def residual(scatter: np.ndarray, cross: np.ndarray, energy: np.ndarray, w: np.ndarray, b: int, c: int) -> float:
    """Entry (b, c) of (x - W m)(x - W m)'."""
    return scatter[b, c] - cross[b, c] * w[c] - w[b] * cross[c, b] + w[b] * energy[b, c] * w[c]


@step
def shift(model: Vector, neuron: int, slot: int, direction: float) -> None:
    if slot == ALONE:
        return
    w, inverse, x, total = model.own[neuron], model.matrices[0], model.data[neuron], model.total[slot]
    noise_precision(model, neuron, w, slot, inverse)
    for b in range(len(x)):
        for c in range(len(x)):
            amount = direction * w[b] * inverse[b, c]
            model.precision[slot, b, c] += amount * w[c]
            for j in range(x.shape[1]):
                total[b, j] += amount * x[c, j]
    model.stale[slot] = True


@step
def summarise(model: Vector, slot: int) -> None:
    """Bring P^-1, m and m m' up to date."""
    if not model.stale[slot]:
        return
    covariance, mean, total = model.covariance[slot], model.mean[slot], model.total[slot]
    bins, n = mean.shape
    for b in range(bins):
        for c in range(bins):
            covariance[b, c] = model.precision[slot, b, c]
    model.log_det[slot] = invert(covariance, bins)
    for b in range(bins):
        for j in range(n):
            mean[b, j] = 0
        for c in range(bins):
            amount = covariance[b, c]
            for j in range(n):
                mean[b, j] += amount * total[c, j]
    products(mean, mean, model.energy[slot])
    model.stale[slot] = False


@step
def gather(model: Vector, labels: np.ndarray) -> None:
    """The sums afresh."""
    slots, bins, n = model.total.shape
    for slot in range(slots):
        if model.precision[slot, 0, 0] != 1 or model.total[slot, 0, 0] != 0:
            model.stale[slot] = True
            for b in range(bins):
                for c in range(bins):
                    model.precision[slot, b, c] = b == c
                for j in range(n):
                    model.total[slot, b, j] = 0.0
    for neuron in range(len(labels)):
        shift(model, neuron, labels[neuron], 1.0)
