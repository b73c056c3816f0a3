"""The vector model's moves. Labels change with the factors integrated out; parameters, by Wang's conjugate steps."""

import math

import numpy as np

from cofire.core.jit import implements, step
from cofire.core.models.vector.sums import (
    Vector,
    gather,
    noise_precision,
    noise_scale,
    products,
    residual,
    shift,
    summarise,
)
from cofire.core.sampler import contract
from cofire.core.sampler.arithmetic import log
from cofire.core.sampler.matrices import cholesky, invert
from cofire.core.sampler.partition import ALONE, CLUSTERS, Partition
from cofire.core.sampler.scales import learn_rate

PRECISION_RANGE = (1.5, 16.0)  # of the loadings' prior, where it is learned. Tiny loadings would let noise join.
_MEAN, _SPREAD = range(2)


@implements(contract.attach, Vector)
def _attach(model: Vector, neuron: int, slot: int) -> None:
    shift(model, neuron, slot, 1.0)


@implements(contract.detach, Vector)
def _detach(model: Vector, neuron: int, slot: int) -> None:
    shift(model, neuron, slot, -1.0)


@implements(contract.rebuild, Vector)
def _rebuild(model: Vector, partition: Partition) -> None:
    gather(model, partition.labels)


@implements(contract.weigh, Vector)
def _weigh(model: Vector, neuron: int, slots: np.ndarray, count: int, origin: int, out: np.ndarray) -> None:
    """The loadings move with the label, keeping their place in about their posterior for each slot."""
    own, (bins, n), prior = model.own[neuron], model.factor.shape, model.shared[0]
    for j in range(count):
        slot = slots[j]
        summarise(model, slot)
        if slot != ALONE:
            products(model.data[neuron], model.mean[slot], model.cross[slot])
        for b in range(bins):
            xm, mm, variance = model.cross[slot, b, b], model.energy[slot, b, b], own[(2 + b) * bins + b]
            noise = max(variance - xm * xm / (n * (mm + prior)), 0.05 * variance)
            model.anchors[j, _MEAN, b] = xm / (mm + prior * noise)
            model.anchors[j, _SPREAD, b] = 1 / math.sqrt(mm / noise + prior)
    for b in range(bins if origin >= 0 else 0):
        own[bins + b] = (own[b] - model.anchors[origin, _MEAN, b]) / model.anchors[origin, _SPREAD, b]
    for j in range(count):
        w, jacobian, squares = model.matrices[1, 0], 1.0, 0.0
        for b in range(bins):
            w[b] = model.anchors[j, _MEAN, b] + model.anchors[j, _SPREAD, b] * own[bins + b]
            jacobian *= model.anchors[j, _SPREAD, b]
            squares += w[b] * w[b]
        out[j] = _density(model, neuron, slots[j], w) + log(jacobian) - 0.5 * prior * squares


@step
def _density(model: Vector, neuron: int, slot: int, w: np.ndarray) -> float:
    """The heated log density of x ~ N(W m, Sigma + W P^-1 W), plus the log prior of Sigma."""
    (bins, n), matrix = model.factor.shape, model.matrices[0]
    log_det = noise_precision(model, neuron, w, slot, matrix)
    if np.isnan(log_det):
        return contract.FORBIDDEN
    scale = noise_scale(model.prior, slot)
    prior = (model.prior.freedom + bins + 1) * log_det - model.prior.freedom * bins * log(scale)
    for b in range(bins):
        prior += scale * matrix[b, b]
    if slot != ALONE:
        for b in range(bins):
            for c in range(bins):
                shared = w[b] * (model.covariance[slot, b, c] - (b == c)) * w[c]
                matrix[b, c] = model.own[neuron, (2 + b) * bins + c] + shared
        log_det = invert(matrix, bins)
    deviance, scatter, cross, energy = n * log_det, model.scatter[neuron], model.cross[slot], model.energy[slot]
    for b in range(bins):
        for c in range(bins):
            deviance += matrix[b, c] * residual(scatter, cross, energy, w, b, c)
    return -0.5 * (model.heat[0] * deviance + prior)


@implements(contract.settle, Vector)
def _settle(model: Vector, neuron: int, option: int, rng: np.random.Generator) -> None:
    own, bins = model.own[neuron], len(model.factor)
    for b in range(bins):
        own[b] = model.anchors[option, _MEAN, b] + model.anchors[option, _SPREAD, b] * own[bins + b]


@implements(contract.refresh, Vector)
def _refresh(model: Vector, partition: Partition, rng: np.random.Generator) -> None:
    """Valid at heat 1 only."""
    own, labels, bins = model.own, partition.labels, len(model.factor)
    members, squares = 0, 0.0
    for slot in partition.slots[: partition.tally[CLUSTERS] + 1]:
        _draw_factor(model, slot, rng)
        for neuron in range(len(own)):
            if labels[neuron] == slot:
                products(model.data[neuron], model.factor, model.cross[-1])
                if slot != ALONE:
                    squares += _draw_loadings(model, neuron, slot, rng)
                    members += 1
                _draw_noise(model, neuron, slot, rng)
    if model.prior.learning:
        model.shared[0] = learn_rate(model.shared[0], 0.5 * members * bins, 0.5 * squares, PRECISION_RANGE, rng)
    for neuron in range(len(own)):
        for b in range(bins if labels[neuron] == ALONE else 0):
            own[neuron, b] = rng.standard_normal() / math.sqrt(model.shared[0])
    gather(model, labels)


@step
def _draw_factor(model: Vector, slot: int, rng: np.random.Generator) -> None:
    """Leave gamma in `factor` (0 for those alone), and gamma gamma' in the last of `matrices`."""
    summarise(model, slot)
    (bins, n), root, factor = model.factor.shape, model.matrices[0], model.factor
    for b in range(bins):
        for c in range(bins):
            root[b, c] = model.covariance[slot, b, c]
        for j in range(n):
            factor[b, j] = model.mean[slot, b, j]
    cholesky(root, bins)
    for c in range(bins if slot != ALONE else 0):
        for j in range(n):
            noise = rng.standard_normal()
            for b in range(c, bins):
                factor[b, j] += root[b, c] * noise
    products(factor, factor, model.matrices[3])


@step
def _draw_loadings(model: Vector, neuron: int, slot: int, rng: np.random.Generator) -> float:
    """w given Sigma and gamma; returns w . w."""
    w, bins, inverse, matrix = model.own[neuron], len(model.factor), model.matrices[0], model.matrices[1]
    pull, squares = model.matrices[2, 0], 0.0
    noise_precision(model, neuron, w, slot, inverse)
    for b in range(bins):
        pull[b] = 0.0
        for c in range(bins):
            matrix[b, c] = inverse[b, c] * model.matrices[3, b, c] + (b == c) * model.shared[0]
            pull[b] += inverse[b, c] * model.cross[-1, c, b]
    invert(matrix, bins)
    for b in range(bins):
        w[b] = 0.0
        for c in range(bins):
            w[b] += matrix[b, c] * pull[c]
    cholesky(matrix, bins)
    for b in range(bins):
        pull[b] = rng.standard_normal()
        for c in range(b + 1):
            w[b] += matrix[b, c] * pull[c]
        squares += w[b] * w[b]
    return squares


@step
def _draw_noise(model: Vector, neuron: int, slot: int, rng: np.random.Generator) -> None:
    """Sigma given w and gamma, by Bartlett's decomposition of its inverse."""
    w, (bins, n) = model.own[neuron], model.factor.shape
    root, bartlett, matrix = model.matrices[0], model.matrices[1], model.matrices[2]
    for b in range(bins):
        for c in range(bins):
            root[b, c] = residual(model.scatter[neuron], model.cross[-1], model.matrices[3], w, b, c)
            bartlett[b, c] = rng.standard_normal() if c < b else 0.0
        root[b, b] += noise_scale(model.prior, slot)
        bartlett[b, b] = math.sqrt(2 * rng.standard_gamma(0.5 * (model.prior.freedom + n - b)))
    invert(root, bins)
    cholesky(root, bins)
    for b in range(bins):  # root times bartlett, in place: an entry needs only those to its right
        for c in range(b + 1):
            value = 0.0
            for k in range(c, b + 1):
                value += root[b, k] * bartlett[k, c]
            root[b, c] = value
    for b in range(bins):
        for c in range(bins):
            matrix[b, c] = 0.0
            for k in range(min(b, c) + 1):
                matrix[b, c] += root[b, k] * root[c, k]
    invert(matrix, bins)
    for b in range(bins):
        for c in range(bins):
            w[(2 + b) * bins + c] = 0.5 * (matrix[b, c] + matrix[c, b]) + (b == c and slot != ALONE) * w[b] * w[b]


@implements(contract.log_likelihood, Vector)
def _log_likelihood(model: Vector, partition: Partition) -> float:
    (bins, n), inverse, deviance = model.factor.shape, model.matrices[0], 0.0
    for neuron in range(len(model.own)):
        deviance += n * noise_precision(model, neuron, model.own[neuron], partition.labels[neuron], inverse)
        for b in range(bins):
            for c in range(bins):
                deviance += inverse[b, c] * model.scatter[neuron, b, c]
    for slot in partition.slots[1 : partition.tally[CLUSTERS] + 1]:
        summarise(model, slot)
        deviance += n * model.log_det[slot]
        for b in range(bins):
            for c in range(bins):
                deviance -= model.precision[slot, b, c] * model.energy[slot, b, c]
    return -0.5 * deviance


contract.omit(Vector, contract.adapt, contract.log_volume)
