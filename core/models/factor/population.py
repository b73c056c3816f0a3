"""Population factors: x_i = e_ic sum_l lambda_il g_l + (its cluster's part), with lambda_il ~ N(m_l r_i, tau_l^2).

The cluster factors stay integrated out. In a cell the rest of x then has precision  diag(d) - sum_k b b' / P_k,
with d_i = gain^2 (1 + w) and b_i = gain sign sqrt(w (1 + w)). One cell makes this the overall model's.
"""

import math
from typing import NamedTuple

import numpy as np

from cofire.core.jit import inline, step
from cofire.core.models.factor.neuron import GAIN, ODDS, POPULATION, POPULATION_MEAN, POPULATION_VARIANCE, weight
from cofire.core.sampler.arithmetic import log
from cofire.core.sampler.lanes import add_multiple, dot

MEAN_VARIANCE = 0.1  # m ~ N(0, this)
VARIANCE_SHAPE, VARIANCE_SCALE = 1.0, 0.002  # tau^2 ~ inverse gamma


class Population(NamedTuple):
    data: np.ndarray  # neuron x column, float32; a cell's columns are adjacent
    bounds: np.ndarray  # cell c has columns bounds[c] to bounds[c + 1]
    exposure: np.ndarray  # neuron x cell: e, by which a cell scales both of a neuron's loadings
    reach: np.ndarray  # per neuron: r. Without it, a faint gain would pass for a cluster of the neurons that fire most
    visits: np.ndarray  # neuron x cell: its slot there, negated where its loading is negative
    factor: np.ndarray  # factor x column: g. One that is not in use is 0, and so are its loadings
    overlap: np.ndarray  # factor x neuron x cell: x . g
    energy: np.ndarray  # factor x factor x cell: g . g
    sums: np.ndarray  # scratch, 2 x cell x slot
    volume: np.ndarray  # length 1: turns the likelihood given g and lambda into one with both integrated out


def new_population(data: np.ndarray, bounds: np.ndarray, exposure: np.ndarray, slots: int, factors: int) -> Population:
    cells = len(bounds) - 1
    return Population(
        data,
        bounds,
        exposure,
        np.ones(len(data)),
        np.zeros(exposure.shape, np.int16),
        np.zeros((factors, data.shape[1]), np.float32),
        np.zeros((factors, *exposure.shape)),
        np.zeros((factors, factors, cells)),
        np.zeros((2, cells, slots)),
        np.zeros(1),
    )


@step
def project(population: Population, factors: int) -> None:
    """Compute the overlaps and energies of the first `factors` factors."""
    for cell in range(len(population.bounds) - 1):
        start, stop = population.bounds[cell], population.bounds[cell + 1]
        for which in range(factors):
            factor = population.factor[which][start:stop]
            for other in range(factors):
                population.energy[which, other, cell] = dot(factor, population.factor[other][start:stop])
            for neuron in range(len(population.data)):
                population.overlap[which, neuron, cell] = dot(population.data[neuron][start:stop], factor)


@inline
def _member(population: Population, own: np.ndarray, neuron: int, cell: int) -> tuple[int, float, float, float]:
    """The neuron's slot in the cell, and its w, d and b there."""
    visit, gain = population.visits[neuron, cell], own[neuron, GAIN]
    odds = own[neuron, ODDS] * population.exposure[neuron, cell] ** 2 if visit else 0.0
    return abs(visit), odds, gain * gain * (1 + odds), gain * (weight(odds) if visit > 0 else -weight(odds))


@inline
def explained(population: Population, own: np.ndarray, factors: int, which: int, neuron: int, cell: int) -> float:
    """The part of a neuron's overlap with one factor that all the factors together account for."""
    total = 0.0
    for other in range(factors):
        total += own[neuron, POPULATION + other] * population.energy[which, other, cell]
    return total * population.exposure[neuron, cell]


@step
def update_population(
    population: Population, own: np.ndarray, shared: np.ndarray, factors: int, rng: np.random.Generator
) -> None:
    """Gibbs updates of the loadings, their priors and then the factors, for the first `factors` of them."""
    volume = 0.0
    for which in range(factors):
        volume += _draw_loadings(population, own, shared, factors, which, rng)
        _draw_prior(population.reach, own, shared, which, rng)
    for which in range(factors):
        for cell in range(len(population.bounds) - 1):
            volume += _draw_factor(population, own, factors, which, cell, rng)
    population.volume[0] = volume
    project(population, factors)


@step
def _draw_prior(reach: np.ndarray, own: np.ndarray, shared: np.ndarray, which: int, rng: np.random.Generator) -> None:
    neurons, variance, total, squares, spread = len(own), shared[POPULATION_VARIANCE + 2 * which], 0.0, 0.0, 0.0
    for neuron in range(neurons):
        total, squares = total + reach[neuron] * own[neuron, POPULATION + which], squares + reach[neuron] ** 2
    precision = 1 / MEAN_VARIANCE + squares / variance
    mean = total / variance / precision + rng.standard_normal() / math.sqrt(precision)
    for neuron in range(neurons):
        spread += (own[neuron, POPULATION + which] - mean * reach[neuron]) ** 2
    variance = (VARIANCE_SCALE + spread / 2) / rng.standard_gamma(VARIANCE_SHAPE + neurons / 2)
    shared[POPULATION_MEAN + 2 * which], shared[POPULATION_VARIANCE + 2 * which] = mean, variance


@step
def _draw_loadings(
    population: Population, own: np.ndarray, shared: np.ndarray, factors: int, which: int, rng: np.random.Generator
) -> float:
    precisions, pulls = population.sums[0], population.sums[1]  # P, and sum of b (what is left of x) . g
    exposure, overlap, energy = population.exposure, population.overlap[which], population.energy[which, which]
    cells = len(energy)
    for cell in range(cells):
        for slot in range(precisions.shape[1]):
            precisions[cell, slot], pulls[cell, slot] = 1.0, 0.0
    for neuron in range(len(own)):
        for cell in range(cells):
            slot, w, _, b = _member(population, own, neuron, cell)
            precisions[cell, slot] += w
            pulls[cell, slot] += b * (overlap[neuron, cell] - explained(population, own, factors, which, neuron, cell))

    variance, volume = shared[POPULATION_VARIANCE + 2 * which], 0.0
    for neuron in range(len(own)):
        loading = own[neuron, POPULATION + which]
        mean = shared[POPULATION_MEAN + 2 * which] * population.reach[neuron]
        slope, curvature = (mean - loading) / variance, 1 / variance
        for cell in range(cells):
            slot, _, d, b = _member(population, own, neuron, cell)
            e = exposure[neuron, cell]
            left = overlap[neuron, cell] - explained(population, own, factors, which, neuron, cell)
            slope += e * (d * left - b * pulls[cell, slot] / precisions[cell, slot])
            curvature += e * e * energy[cell] * (d - b * b / precisions[cell, slot])
        change = slope / curvature + rng.standard_normal() / math.sqrt(curvature)
        own[neuron, POPULATION + which] += change
        volume += 0.5 * (1 - (loading + change - mean) ** 2 / variance - log(variance * curvature))
        for cell in range(cells):
            slot, _, _, b = _member(population, own, neuron, cell)
            pulls[cell, slot] -= b * change * exposure[neuron, cell] * energy[cell]
    return volume


@step
def _draw_factor(
    population: Population, own: np.ndarray, factors: int, which: int, cell: int, rng: np.random.Generator
) -> float:
    """Draw one g in one cell; return log p(g) - log p(g | x)."""
    precisions, pulls = population.sums[0, cell], population.sums[1, cell]  # P as above, and sum of b lambda e
    start, stop = population.bounds[cell], population.bounds[cell + 1]
    factor = population.factor[which][start:stop]
    coupling = population.energy[which, :, cell]  # borrowed until `project`: lambda' (precision) lambda of each factor
    for slot in range(len(pulls)):
        pulls[slot] = 0.0
    for neuron in range(len(own)):
        slot, _, _, b = _member(population, own, neuron, cell)
        pulls[slot] += b * own[neuron, POPULATION + which] * population.exposure[neuron, cell]
    for column in range(len(factor)):
        factor[column] = 0.0
    for other in range(factors):
        coupling[other] = 0.0
    for neuron in range(len(own)):
        slot, _, d, b = _member(population, own, neuron, cell)
        e = population.exposure[neuron, cell]
        say = d * e * own[neuron, POPULATION + which] - b * pulls[slot] / precisions[slot]
        for other in range(factors):
            coupling[other] += say * e * own[neuron, POPULATION + other]
        add_multiple(factor, say, population.data[neuron][start:stop])
    for other in range(factors):
        if other != which:
            add_multiple(factor, -coupling[other], population.factor[other][start:stop])
    precision = 1 + coupling[which]
    volume = -0.5 * len(factor) * log(precision)
    for column in range(len(factor)):
        noise = rng.standard_normal()
        factor[column] = factor[column] / precision + noise / math.sqrt(precision)
        volume += 0.5 * (noise * noise - factor[column] ** 2)
    return volume
