"""Each cluster's factor as a distribution on the grid, column by column, and a neuron's likelihood under it.

Columns are the last axis throughout, and are worked on `WIDTH` at a time. A neuron that is alone has f = 0.
"""

import math

import numpy as np

from cofire.core.jit import step
from cofire.core.models.counts.course import draw_course
from cofire.core.models.counts.state import MOST_ETA, NODES, Counts, family, loading
from cofire.core.models.factor.cell_sums import CellSums
from cofire.core.models.factor.paths import MINUS, PLUS
from cofire.core.sampler import lanes
from cofire.core.sampler.lanes import WIDTH, Lanes, load, store
from cofire.core.sampler.partition import ALONE

_LAST = len(NODES) - 1
_MOST_RISE = 16.0  # beyond this, single precision cannot tell exp(-rise) - 1 from -1
_FLOOR = -40.0  # products of two such weights stay clear of the slow, denormal numbers


@step
def _exponentiate(logs: np.ndarray, out: np.ndarray, t: int) -> tuple[Lanes, Lanes]:
    """In one block of columns, fill node x column `out` with exp(logs - peak); return the peaks and the sums."""
    peak, total = load(logs[0], t), lanes.filled(0)
    for q in range(1, len(NODES)):
        peak = lanes.larger(peak, load(logs[q], t))
    for q in range(len(NODES)):
        weight = lanes.exp(lanes.larger(load(logs[q], t) - peak, _FLOOR))
        store(out[q], t, weight)
        total += weight
    return peak, total


@step
def _visits(path: np.ndarray, first: int, last: int) -> bool:
    """Whether a path ever enters one of these slots."""
    found = False
    for cell in range(len(path)):
        found |= first <= abs(path[cell]) <= last
    return found


@step
def _normalise(model: Counts, slot: int) -> None:
    posterior = model.posterior[slot]
    for t in range(0, posterior.shape[1], WIDTH):
        scale = 1 / _exponentiate(model.log_posterior[slot], posterior, t)[1]
        for q in range(len(NODES)):
            store(posterior[q], t, scale * load(posterior[q], t))


@step
def tabulate(model: Counts, neuron: int) -> None:
    """Take a neuron in hand: its log likelihood at each node, against f = 0."""
    (a, b, c), beta, table = family(model, neuron), loading(model, neuron), model.table[0]
    rises, growths = model.groups[0], model.groups[1]
    for q in range(len(NODES)):
        rises[q] = max(min(beta * NODES[q], _MOST_RISE), -_MOST_RISE)
        growths[q] = math.expm1(rises[q])
    for t in range(0, table.shape[1], WIDTH):
        counts, tries = load(model.seen.counts[neuron], t), load(model.seen.tries[neuron], t)
        odds = c * lanes.exp(lanes.smaller(load(model.eta[neuron], t), MOST_ETA))
        share, size = odds / (1 + odds), a * counts + b * tries
        for q in range(len(NODES)):
            store(table[q], t, rises[q] * counts - size * lanes.log1p(share * growths[q]))


@step
def shift(model: Counts, neuron: int, direction: float, normalising: bool) -> None:
    """Add the neuron in hand to the clusters along its path (direction 1), or take it out (-1)."""
    path, bounds, amount = model.visits[neuron], model.bounds, np.float32(direction)
    first = 0
    for cell in range(len(path)):
        if cell + 1 == len(path) or path[cell + 1] != path[cell]:
            start, stop, first = bounds[first], bounds[cell + 1], cell + 1
            for q in range(len(NODES) if path[cell] else 0):
                target = model.log_posterior[abs(path[cell]), q, start:stop]
                source = model.table[0, q if path[cell] > 0 else _LAST - q, start:stop]
                for t in range(len(target)):
                    target[t] += amount * source[t]
    for slot in range(1, len(model.posterior) if normalising else 0):
        if _visits(path, slot, slot):
            _normalise(model, slot)


@step
def rebuild(model: Counts, clusters: int, rng: np.random.Generator) -> None:
    for slot in range(1, clusters + 1):
        for q in range(len(NODES)):
            for t in range(model.log_posterior.shape[2]):
                model.log_posterior[slot, q, t] = 0
    for neuron in range(len(model.eta)):
        if _visits(model.visits[neuron], 1, clusters):
            tabulate(model, neuron)
            shift(model, neuron, 1.0, False)
    for slot in range(1, clusters + 1):
        _normalise(model, slot)
        draw_course(model, slot, rng)
        _normalise(model, slot)


@step
def fill_ratios(model: Counts, sums: CellSums, clusters: int) -> None:
    """As `cell_sums.fill_ratios`, for the neuron in hand."""
    likelihood, peaks, logs = model.table[1], model.rows[2], model.rows[:2]
    for t in range(0, len(peaks), WIDTH):
        store(peaks, t, _exponentiate(model.table[0], likelihood, t)[0])
    for cell in range(len(sums.n)):
        sums.ratios[cell, PLUS, ALONE] = sums.ratios[cell, MINUS, ALONE] = 0
    for slot in range(1, clusters + 1):
        for t in range(0, len(peaks), WIDTH):
            plus = minus = lanes.filled(0)
            for q in range(len(NODES) // 2):
                low, high = load(model.posterior[slot, q], t), load(model.posterior[slot, _LAST - q], t)
                forwards, backwards = load(likelihood[q], t), load(likelihood[_LAST - q], t)
                plus, minus = plus + (low * forwards + high * backwards), minus + (low * backwards + high * forwards)
            store(logs[PLUS], t, load(peaks, t) + lanes.log(plus))
            store(logs[MINUS], t, load(peaks, t) + lanes.log(minus))
        for cell in range(len(sums.n)):
            plus = minus = lanes.filled(0)
            for t in range(model.bounds[cell], model.bounds[cell + 1], WIDTH):
                plus += lanes.only(model.bounds[cell + 1] - t, load(logs[PLUS], t))
                minus += lanes.only(model.bounds[cell + 1] - t, load(logs[MINUS], t))
            sums.ratios[cell, PLUS, slot], sums.ratios[cell, MINUS, slot] = lanes.total(plus), lanes.total(minus)


@step
def draw_factors(model: Counts, clusters: int, rng: np.random.Generator) -> None:
    """Draw every factor given the places and the parameters, and hand each neuron the ones that it follows."""
    visits, cell, left, drawn = model.visits, model.seen.cell, model.rows[0], model.rows[1]
    last = visits.shape[1] - 1  # where neurons cannot roam, one place stands for every cell
    for slot in range(clusters + 1):
        for t in range(len(cell)):
            left[t], drawn[t] = (rng.random(), NODES[0]) if slot != ALONE else (0.0, 0.0)
        for q in range(_LAST if slot != ALONE else 0):
            for t in range(len(cell)):
                left[t] -= model.posterior[slot, q, t]
                drawn[t] += NODES[1] - NODES[0] if left[t] > 0 else 0.0
        for neuron in range(len(visits)):
            path, factors = visits[neuron], model.factors[neuron]
            for t in range(len(cell) if _visits(path, slot, slot) else 0):
                visit = path[min(cell[t], last)]
                if abs(visit) == slot:
                    factors[t] = -drawn[t] if visit < 0 else drawn[t]
