"""The sound form of the profile model, for standardised profiles. In each coordinate j (`basis.diagonalise`),

    y_ij = rho_i (mu_kj + delta_ij) + sqrt(1 - rho_i^2) e_ij,        mu_kj ~ N(0, v_j),  delta_ij ~ N(0, d_j)

mu = X beta + Z b is the cluster's shape and is integrated out; delta is the profile's own smooth deviation. Each
profile has its own share of noise, so that clusters do not part clean profiles from noisy ones of the same shape.
A profile that is alone is white noise, or has a mu of its own.

Standardising puts the profiles on a sphere, where a tight normal would claim a dimension that is not there. So the
log determinant of a profile's own variances counts all but one of its dimensions.
"""

import math
from typing import NamedTuple

import numpy as np

from cofire.core.jit import implements, inline, step
from cofire.core.models.profile.basis import Basis, diagonalise
from cofire.core.sampler import contract
from cofire.core.sampler.arithmetic import accept, exp, log, padded
from cofire.core.sampler.partition import ALONE, Partition

# Places in `shared`, each log-uniform within bounds: the terms of v, then those of d, then two of the priors.
BETA, NU, OWN_BETA, OWN_NU, OWN_SMOOTH, OWN_SLOW, TYPICAL_ODDS, SHAPED_ODDS = range(8)
LEAST_ODDS, ODDS_SPREAD = 0.3, 1.2  # rho^2 / (1 - rho^2) = least + a log-normal, whose log `own` holds
LONE_MARGIN = 0.25  # nats a profile: a cluster that does no better than being alone is no cluster
SMOOTH, SLOW = 1 / 8, 1 / 3  # length scales of a profile's own deviation, as shares of the span
_BETWEEN, _WITHIN = range(2)  # rows of `variances`


class Shapes(NamedTuple):
    own: np.ndarray
    shared: np.ndarray
    heat: np.ndarray
    data: np.ndarray  # profile x coordinate, padded with zeros
    terms: np.ndarray  # 6 x coordinate: v and d are sums of these, weighted by `shared`
    bounds: np.ndarray  # of `shared`
    dimensions: int
    variances: np.ndarray  # 2 x coordinate: v and d
    precision: np.ndarray  # slot x coordinate: of mu
    total: np.ndarray  # slot x coordinate: the precision times mu's mean


class ShapeForm:
    def __init__(self, basis: Basis, axis: np.ndarray) -> None:
        p, q = basis.fixed.shape
        smooth, slow = (
            np.exp(-0.5 * (np.subtract.outer(axis, axis) / (s * np.ptp(axis))) ** 2) for s in (SMOOTH, SLOW)
        )
        rotation, strength = diagonalise(basis, smooth)
        self.rotation, inside = rotation[:, 1:], np.arange(1, p) < q  # a standardised profile has no level
        spectra = [((kernel @ self.rotation) * self.rotation).sum(axis=0) for kernel in (smooth, slow)]
        self.terms = np.array([inside, strength[1:], inside, strength[1:], *spectra])
        self.terms /= np.maximum(self.terms.max(axis=1, keepdims=True), 1e-300)
        most_nu = 10 if basis.random.shape[1] == p else 1e3
        self.bounds = np.array(
            [[0.1, p], [1e-3, most_nu], [1e-3, p], [1e-3, most_nu], [1e-3, p], [1e-3, p], [0.5, 200], [1e-3, 1e3]]
        )

    def likelihood(self, profiles: np.ndarray, slots: int) -> Shapes:
        dimensions = self.rotation.shape[1]
        width = padded(dimensions)
        data, terms = (
            np.pad(rows, ((0, 0), (0, width - dimensions))) for rows in (profiles @ self.rotation, self.terms)
        )
        shared = np.array([2.0, 0.5, 0.02, 0.02, 0.02, 0.02, 4.0, 1.0])
        own, sums = np.full((len(data), 1), np.log(shared[TYPICAL_ODDS])), np.zeros((2, slots, width))
        return Shapes(own, shared, np.ones(1), data, terms, self.bounds, dimensions, np.zeros((2, width)), *sums)

    def mean_profile(self, model: Shapes, members: np.ndarray) -> np.ndarray:
        """The BLUP of mu from the profiles at these positions, at the size that it has in them."""
        odds = LEAST_ODDS + np.exp(model.own[members])
        rho, (between, within) = np.sqrt(odds / (1 + odds)), model.variances
        weights = rho / (1 + rho**2 * (within - 1))
        mean = (weights * model.data[members]).sum(axis=0) / (1 / between + (weights * rho).sum(axis=0))
        return rho.mean() * self.rotation @ mean[: model.dimensions]

    def numbers(self, model: Shapes) -> dict[str, float]:
        return {"nu": model.shared[NU]}


@inline
def _signal(log_odds: float) -> float:
    """rho^2."""
    return 1 - 1 / (1 + LEAST_ODDS + exp(log_odds))


@step
def _density(model: Shapes, neuron: int, slot: int, signal: float) -> float:
    """Of a detached profile, without powers of 2 pi. The padding has only the noise, which is taken out again."""
    y, precision, total = model.data[neuron], model.precision[slot], model.total[slot]
    within, rho, p, deviance, logs = model.variances[_WITHIN], math.sqrt(signal), model.dimensions, 0.0, 0.0
    for j in range(len(y)):
        spread = 1 / precision[j]
        own = 1 + signal * (within[j] - 1)
        variance = own + signal * spread
        deviance += (y[j] - rho * total[j] * spread) ** 2 / variance + log(variance)
        logs += log(variance if slot == ALONE else own)
    density = -0.5 * (deviance - logs / p - (len(y) - p) * (1 - 1 / p) * log(1 - signal))
    if slot != ALONE:
        return density
    odds, white = model.shared[SHAPED_ODDS], -0.5 * (p - 1) * (1 + log(p / (p - 1)))
    peak = max(white, density)
    return LONE_MARGIN + peak + log((exp(white - peak) + odds * exp(density - peak)) / (1 + odds))


@step
def _shift(model: Shapes, neuron: int, slot: int, direction: float) -> None:
    if slot != ALONE:
        y, precision, total = model.data[neuron], model.precision[slot], model.total[slot]
        signal, within = _signal(model.own[neuron, 0]), model.variances[_WITHIN]
        rho = math.sqrt(signal)
        for j in range(len(y)):
            weight = direction * rho / (1 + signal * (within[j] - 1))
            precision[j] += weight * rho
            total[j] += weight * y[j]


@step
def _recompute(model: Shapes, partition: Partition) -> float:
    """The sums afresh, and by the chain rule the log likelihood."""
    between, within, shared, terms = model.variances[_BETWEEN], model.variances[_WITHIN], model.shared, model.terms
    for j in range(len(between)):
        between[j], within[j] = 1e-12 + shared[BETA] * terms[BETA, j] + shared[NU] * terms[NU, j], 0.0
        for h in range(OWN_BETA, OWN_SLOW + 1):
            within[j] += shared[h] * terms[h, j]
    for slot in range(len(model.total)):
        for j in range(len(between)):
            model.precision[slot, j], model.total[slot, j] = 1 / between[j], 0.0
    total = 0.0
    for neuron in range(len(model.own)):
        total += _density(model, neuron, partition.labels[neuron], _signal(model.own[neuron, 0]))
        _shift(model, neuron, partition.labels[neuron], 1.0)
    return total


@implements(contract.attach, Shapes, hot=True)
def _attach(model: Shapes, neuron: int, slot: int) -> None:
    _shift(model, neuron, slot, 1.0)


@implements(contract.detach, Shapes, hot=True)
def _detach(model: Shapes, neuron: int, slot: int) -> None:
    _shift(model, neuron, slot, -1.0)


@implements(contract.rebuild, Shapes)
def _rebuild(model: Shapes, partition: Partition) -> None:
    _recompute(model, partition)


@implements(contract.log_likelihood, Shapes)
def _log_likelihood(model: Shapes, partition: Partition) -> float:
    return _recompute(model, partition)


@implements(contract.weigh, Shapes)
def _weigh(model: Shapes, neuron: int, slots: np.ndarray, count: int, origin: int, out: np.ndarray) -> None:
    signal = _signal(model.own[neuron, 0])
    for j in range(count):
        out[j] = model.heat[0] * _density(model, neuron, slots[j], signal)


@implements(contract.adapt, Shapes)
def _adapt(model: Shapes, neuron: int, slot: int, rng: np.random.Generator) -> None:
    old, centre = model.own[neuron, 0], log(model.shared[TYPICAL_ODDS])
    new = old + rng.standard_normal() * (1.5 if rng.random() < 0.3 else 3 / math.sqrt(model.dimensions))
    change = _density(model, neuron, slot, _signal(new)) - _density(model, neuron, slot, _signal(old))
    if accept(model.heat[0] * change + ((old - centre) ** 2 - (new - centre) ** 2) / (2 * ODDS_SPREAD**2), rng):
        model.own[neuron, 0] = new


@implements(contract.refresh, Shapes)
def _refresh(model: Shapes, partition: Partition, rng: np.random.Generator) -> None:
    shared, bounds, now, mean = model.shared, model.bounds, _recompute(model, partition), 0.0
    for h in (BETA, NU, OWN_BETA, OWN_NU, OWN_SMOOTH, OWN_SLOW, SHAPED_ODDS):
        old = shared[h]
        shared[h] = old * exp(rng.standard_normal() * (1.0 if rng.random() < 0.6 else 0.2))
        new = _recompute(model, partition) if bounds[h, 0] < shared[h] < bounds[h, 1] else -np.inf
        if accept(model.heat[0] * (new - now), rng):
            now = new
        else:
            shared[h] = old
    for neuron in range(len(model.own)):
        mean += model.own[neuron, 0] / len(model.own)
    typical = exp(mean + rng.standard_normal() * ODDS_SPREAD / math.sqrt(len(model.own)))
    if bounds[TYPICAL_ODDS, 0] < typical < bounds[TYPICAL_ODDS, 1]:
        shared[TYPICAL_ODDS] = typical
    _recompute(model, partition)


contract.omit(Shapes, contract.settle, contract.log_volume)
