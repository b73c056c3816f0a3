"""Metropolis updates of everything but the places, given a draw of the clusters' factors.

Step sizes come from the data's information, never from the value being moved, so the proposals are symmetric.
"""

import math

import numpy as np

from cofire.core.jit import inline, step
from cofire.core.models.counts.state import (
    CELL_SPREAD,
    DISPERSION,
    DRIFT,
    FREEDOM,
    LEVEL,
    SCALE_MEDIANS,
    SCALE_SPREAD,
    Counts,
    evaluate,
)
from cofire.core.models.factor.neuron import ALPHA, BETA, ODDS, prior_change
from cofire.core.sampler import lanes
from cofire.core.sampler.arithmetic import accept, exp, log
from cofire.core.sampler.lanes import WIDTH, load, store

STRIDE = 2.4  # posterior standard deviations per step: the best for a random walk in one dimension
WAVES_PER_SWEEP = 4
_SMALL = 64  # counts below this are tallied, which spares their log gamma functions


@inline
def _student(value: float, scale: float) -> float:
    return -0.5 * (FREEDOM + 1) * log(1 + (value / scale) ** 2 / FREEDOM) - log(scale)


@inline
def _scale_prior(scale: float, which: int) -> float:
    return -0.5 * (log(scale / SCALE_MEDIANS[which]) / SCALE_SPREAD) ** 2


@step
def _try(model: Counts, neuron: int, log_ratio: float, rng: np.random.Generator) -> bool:
    """Propose to add `rows[2]` to a neuron's eta, with whatever parameter the caller has changed."""
    shift, proposed = model.rows[2], model.rows[3]
    if not accept(evaluate(model, neuron, shift, proposed) + log_ratio, rng):
        return False
    for t in range(len(shift)):
        model.eta[neuron, t] += shift[t]
        model.density[neuron, t] = proposed[t]
    return True


@step
def _aim(model: Counts, amount: float, direction: np.ndarray) -> None:
    for t in range(0, len(direction), WIDTH):
        store(model.rows[2], t, amount * load(direction, t))


@step
def _spread(model: Counts, values: np.ndarray, cells: bool, out: np.ndarray) -> None:
    """Give each column the value of its cell, or of its trial."""
    for cell in range(len(model.cells) - 1):
        for t in range(model.cells[cell], model.cells[cell + 1], WIDTH):  # what spills over is written again
            store(out, t, lanes.filled(values[cell]) if cells else load(values, model.seen.trial[t]))


@step
def _collect(model: Counts, row: np.ndarray, cells: bool, sums: np.ndarray) -> None:
    """Add each column's value to the sum of its cell, or of its trial."""
    for cell in range(len(model.cells) - 1):
        for t in range(model.cells[cell], model.cells[cell + 1], WIDTH):
            part, trial = lanes.only(model.cells[cell + 1] - t, load(row, t)), model.seen.trial[t]
            if cells:
                sums[cell] += lanes.total(part)
            else:
                store(sums, trial, load(sums, trial) + part)


@step
def _move_groups(model: Counts, neuron: int, cells: bool, rng: np.random.Generator) -> None:
    """A neuron's cell means, or its trial levels. Each touches its own columns, so one pass judges them all."""
    seen, shift, proposed, density = model.seen, model.rows[2], model.rows[3], model.density[neuron]
    values, scale = model.means[neuron] if cells else model.levels[neuron], model.scales[neuron, LEVEL]
    change, ratio, gains = model.groups[0], model.groups[1], model.rows[0]
    for g in range(len(values)):
        change[g] = 1 / (CELL_SPREAD if cells else scale) ** 2
    _spread(model, seen.information[neuron], True, shift)
    _collect(model, shift, cells, change)
    for g in range(len(values)):
        change[g] = STRIDE * rng.standard_normal() / math.sqrt(change[g])
    for g in range(len(values)):
        if cells:
            ratio[g] = -change[g] * (values[g] + change[g] / 2 - seen.centre[neuron, g]) / CELL_SPREAD**2
        else:
            ratio[g] = _student(values[g] + change[g], scale) - _student(values[g], scale)
    _spread(model, change, cells, shift)
    evaluate(model, neuron, shift, proposed)
    for t in range(len(density)):
        gains[t] = proposed[t] - density[t]
    _collect(model, gains, cells, ratio)
    for g in range(len(values)):
        change[g] *= accept(ratio[g], rng)
        values[g] += change[g]
    _spread(model, change, cells, shift)
    lanes.add_multiple(model.eta[neuron], 1.0, shift)
    for t in range(0, len(density), WIDTH):
        store(density, t, lanes.where(abs(load(shift, t)) > 0, load(proposed, t), load(density, t)))


@step
def _move_scale(model: Counts, neuron: int, which: int, rng: np.random.Generator) -> None:
    """The spread of the levels or of the drift: alone, which mixes where counts say much, then with its effects."""
    values, scales = model.levels[neuron] if which == LEVEL else model.drift[neuron], model.scales[neuron]
    old = scales[which]
    new = old * exp(STRIDE * rng.standard_normal() / math.sqrt(1 + len(values)))
    ratio = _scale_prior(new, which) - _scale_prior(old, which)
    for value in values:
        ratio += _student(value, new) - _student(value, old)
    scales[which] = old = new if accept(ratio, rng) else old

    growth, shift = exp(0.1 * rng.standard_normal() / (0.1 + rng.random())), model.rows[2]
    if which == LEVEL:
        _spread(model, values, False, shift)
    _aim(model, growth - 1 if which == LEVEL else 0.0, shift)
    for wave in range(len(values) if which == DRIFT else 0):
        lanes.add_multiple(shift, (growth - 1) * values[wave], model.seen.waves[wave])
    if _try(model, neuron, _scale_prior(old * growth, which) - _scale_prior(old, which), rng):
        scales[which] *= growth
        for j in range(len(values)):
            values[j] *= growth


@step
def _gamma_terms(model: Counts, neuron: int, phi: float) -> float:
    """The sum over counts of log Gamma(y + 1 / phi) - log Gamma(1 / phi) + y log phi."""
    tally, total, rising = model.groups[0], 0.0, 0.0
    for y in range(_SMALL):
        tally[y] = 0.0
    for count in model.seen.counts[neuron]:
        if count < _SMALL:
            tally[int(count)] += 1
        else:
            total += math.lgamma(count + 1 / phi) - math.lgamma(1 / phi) + count * log(phi)
    for y in range(1, _SMALL):
        rising += log(1 + (y - 1) * phi)
        total += tally[y] * rising
    return total


@step
def update_neuron(model: Counts, neuron: int, rng: np.random.Generator) -> float:
    """Update a neuron's parameters; return its log likelihood given the factors, less the log factorials."""
    seen, scales, own, shared = model.seen, model.scales[neuron], model.own[neuron], model.shared
    typical, n, density = seen.typical[neuron], len(seen.cell), model.density[neuron]
    _aim(model, 0.0, density)
    evaluate(model, neuron, model.rows[2], density)
    for _ in range(3):
        old = own[ODDS]
        own[ODDS] *= exp(rng.standard_normal() / (0.2 + rng.random()) / math.sqrt(1 + n / 100))
        if not _try(model, neuron, prior_change(old, own[ODDS], shared[ALPHA], shared[BETA]), rng):
            own[ODDS] = old
    terms = _gamma_terms(model, neuron, scales[DISPERSION] / typical) if seen.poisson else 0.0
    if seen.poisson:
        old = scales[DISPERSION]
        scales[DISPERSION] *= exp(min(0.5 * rng.standard_normal() / (0.1 + rng.random()), 50.0))
        new_terms = _gamma_terms(model, neuron, scales[DISPERSION] / typical)
        prior = _scale_prior(scales[DISPERSION], DISPERSION) - _scale_prior(old, DISPERSION)
        scales[DISPERSION], terms = (
            (scales[DISPERSION], new_terms) if _try(model, neuron, new_terms - terms + prior, rng) else (old, terms)
        )

    for row in range(len(model.regressors)):
        slope, mean, variance = model.slopes[neuron, row], model.slope_prior[row, 0], model.slope_prior[row, 1]
        change = STRIDE * rng.standard_normal() / math.sqrt(n + 1 / variance)
        _aim(model, change / math.sqrt(typical), model.regressors[row])
        model.slopes[neuron, row] += change * _try(model, neuron, -change * (slope + change / 2 - mean) / variance, rng)
    for _ in range(WAVES_PER_SWEEP):
        wave = int(rng.random() * len(seen.waves))
        old, scale = model.drift[neuron, wave], scales[DRIFT]
        change = STRIDE * rng.standard_normal() / math.sqrt(n * typical / (1 + wave) ** 2 + 1 / scale**2)
        _aim(model, change, seen.waves[wave])
        prior = _student(old + change, scale) - _student(old, scale)
        model.drift[neuron, wave] += change * _try(model, neuron, prior, rng)
    for which in range(2):
        _move_groups(model, neuron, which == 0, rng)
        _move_scale(model, neuron, which, rng)
    for value in density:
        terms += value
    return terms


@step
def update_population(model: Counts, row: int, rng: np.random.Generator) -> None:
    """One population factor, in every column at once."""
    factor, change, ratio, proposed = model.regressors[row], model.groups[0], model.groups[1], model.rows[3]
    precision, typical = 1.0, model.seen.typical
    for slope in model.slopes[:, row]:
        precision += slope * slope
    for t in range(len(factor)):
        change[t] = STRIDE * rng.standard_normal() / math.sqrt(precision)
        ratio[t] = -change[t] * (factor[t] + change[t] / 2)
    for judging in (True, False):
        for neuron in range(len(typical)):
            _aim(model, model.slopes[neuron, row] / math.sqrt(typical[neuron]), change[: len(factor)])
            evaluate(model, neuron, model.rows[2], proposed)
            for t in range(len(factor)):
                if judging:
                    ratio[t] += proposed[t] - model.density[neuron, t]
                else:
                    model.eta[neuron, t] += model.rows[2, t]
                    model.density[neuron, t] = proposed[t]
        for t in range(len(factor) if judging else 0):
            change[t] *= accept(ratio[t], rng)
            factor[t] += change[t]
