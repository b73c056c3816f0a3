"""The population factor: x_i = lambda_i e_ic g + (its cluster's part), with lambda_i ~ N(m0, tau^2).

The cluster factors stay integrated out. In a cell the rest of x then has precision  diag(d) - sum_k b b' / P_k,
with d_i = gain^2 (1 + w) and b_i = gain sign sqrt(w (1 + w)). One cell makes this the overall model's.
"""

import math
from typing import NamedTuple

import numpy as np

from cofire.core.jit import inline, step
from cofire.core.models.factor.neuron import GAIN, ODDS, POPULATION, POPULATION_MEAN, POPULATION_VARIANCE, weight
from cofire.core.sampler.arithmetic import log

MEAN_VARIANCE = 0.1  # m0 ~ N(0, this)
# tau^2 ~ inverse gamma. Much of it lies near 0, where with m0 near 0 there is no population factor.
VARIANCE_SHAPE, VARIANCE_SCALE = 1.0, 0.002


class Population(NamedTuple):
    data: np.ndarray  # neuron x column, float32; a cell's columns are adjacent
    bounds: np.ndarray  # cell c has columns bounds[c] to bounds[c + 1]
    exposure: np.ndarray  # neuron x cell: e, by which a cell scales both of a neuron's loadings
    visits: np.ndarray  # neuron x cell: its slot there, negated where its loading is negative
    factor: np.ndarray  # g, per column
    overlap: np.ndarray  # neuron x cell: x . g
    energy: np.ndarray  # per cell: g . g
    sums: np.ndarray  # scratch, 2 x cell x slot
    volume: np.ndarray  # length 1: turns the likelihood given g and lambda into one with both integrated out


def new_population(data: np.ndarray, bounds: np.ndarray, exposure: np.ndarray, slots: int) -> Population:
    cells = len(bounds) - 1
    return Population(
        data,
        bounds,
        exposure,
        np.zeros(exposure.shape, np.int16),
        np.zeros(data.shape[1], np.float32),
        np.zeros(exposure.shape),
        np.zeros(cells),
        np.zeros((2, cells, slots)),
        np.zeros(1),
    )


@step
def project(population: Population) -> None:
    """Compute the overlaps and energies from the factor."""
    bounds = population.bounds
    for cell in range(len(bounds) - 1):
        factor = population.factor[bounds[cell] : bounds[cell + 1]]
        population.energy[cell] = dot(factor, factor)
        for neuron in range(len(population.data)):
            population.overlap[neuron, cell] = dot(population.data[neuron, bounds[cell] : bounds[cell + 1]], factor)


@inline
def dot(left: np.ndarray, right: np.ndarray) -> float:
    total = np.float32(0)
    for column in range(len(left)):
        total += left[column] * right[column]
    return float(total)


@inline
def _member(population: Population, own: np.ndarray, neuron: int, cell: int) -> tuple[int, float, float, float]:
    """The neuron's slot in the cell, and its w, d and b there."""
    visit, gain = population.visits[neuron, cell], own[neuron, GAIN]
    odds = own[neuron, ODDS] * population.exposure[neuron, cell] ** 2 if visit else 0.0
    return abs(visit), odds, gain * gain * (1 + odds), gain * (weight(odds) if visit > 0 else -weight(odds))


@step
def update_population(population: Population, own: np.ndarray, shared: np.ndarray, rng: np.random.Generator) -> None:
    """Gibbs updates of the loadings, their prior and then the factor."""
    population.volume[0] = _draw_loadings(population, own, shared, rng)
    neurons, total, spread = len(own), 0.0, 0.0
    for neuron in range(neurons):
        total += own[neuron, POPULATION]
    precision = 1 / MEAN_VARIANCE + neurons / shared[POPULATION_VARIANCE]
    mean = total / shared[POPULATION_VARIANCE] / precision + rng.standard_normal() / math.sqrt(precision)
    for neuron in range(neurons):
        spread += (own[neuron, POPULATION] - mean) ** 2
    shared[POPULATION_MEAN] = mean
    shared[POPULATION_VARIANCE] = (VARIANCE_SCALE + spread / 2) / rng.standard_gamma(VARIANCE_SHAPE + neurons / 2)
    for cell in range(len(population.energy)):
        population.volume[0] += _draw_factor(population, own, cell, rng)
    project(population)


@step
def _draw_loadings(population: Population, own: np.ndarray, shared: np.ndarray, rng: np.random.Generator) -> float:
    precisions, pulls = population.sums[0], population.sums[1]  # P, and sum of b (x - lambda e g) . g
    exposure, energy, cells = population.exposure, population.energy, len(population.energy)
    for cell in range(cells):
        for slot in range(precisions.shape[1]):
            precisions[cell, slot], pulls[cell, slot] = 1.0, 0.0
    for neuron in range(len(own)):
        for cell in range(cells):
            slot, w, _, b = _member(population, own, neuron, cell)
            precisions[cell, slot] += w
            fitted = own[neuron, POPULATION] * exposure[neuron, cell] * energy[cell]
            pulls[cell, slot] += b * (population.overlap[neuron, cell] - fitted)

    mean, variance, volume = shared[POPULATION_MEAN], shared[POPULATION_VARIANCE], 0.0
    for neuron in range(len(own)):
        loading = own[neuron, POPULATION]
        slope, curvature = (mean - loading) / variance, 1 / variance
        for cell in range(cells):
            slot, _, d, b = _member(population, own, neuron, cell)
            e = exposure[neuron, cell]
            left = population.overlap[neuron, cell] - loading * e * energy[cell]
            slope += e * (d * left - b * pulls[cell, slot] / precisions[cell, slot])
            curvature += e * e * energy[cell] * (d - b * b / precisions[cell, slot])
        change = slope / curvature + rng.standard_normal() / math.sqrt(curvature)
        own[neuron, POPULATION] += change
        volume += 0.5 * (1 - (loading + change - mean) ** 2 / variance - log(variance * curvature))
        for cell in range(cells):
            slot, _, _, b = _member(population, own, neuron, cell)
            pulls[cell, slot] -= b * change * exposure[neuron, cell] * energy[cell]
    return volume


@step
def _draw_factor(population: Population, own: np.ndarray, cell: int, rng: np.random.Generator) -> float:
    """Draw g in one cell; return log p(g) - log p(g | x)."""
    precisions, pulls = population.sums[0, cell], population.sums[1, cell]  # P as above, and sum of b lambda e
    start, stop = population.bounds[cell], population.bounds[cell + 1]
    factor = population.factor[start:stop]
    for slot in range(len(pulls)):
        pulls[slot] = 0.0
    for neuron in range(len(own)):
        slot, _, _, b = _member(population, own, neuron, cell)
        pulls[slot] += b * own[neuron, POPULATION] * population.exposure[neuron, cell]
    for column in range(len(factor)):
        factor[column] = 0.0
    precision = 1.0
    for neuron in range(len(own)):
        slot, _, d, b = _member(population, own, neuron, cell)
        loading = own[neuron, POPULATION] * population.exposure[neuron, cell]
        say = np.float32(d * loading - b * pulls[slot] / precisions[slot])
        precision += loading * say
        row = population.data[neuron, start:stop]
        for column in range(len(factor)):
            factor[column] += say * row[column]
    volume = -0.5 * len(factor) * log(precision)
    for column in range(len(factor)):
        noise = rng.standard_normal()
        factor[column] = factor[column] / precision + noise / math.sqrt(precision)
        volume += 0.5 * (noise * noise - factor[column] ** 2)
    return volume
