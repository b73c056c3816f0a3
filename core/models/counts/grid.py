"""Each cluster's factor as a distribution on the grid, column by column, and a neuron's likelihood under it.

Columns are the last axis throughout, so that the work spreads across SIMD lanes. A neuron that is alone has f = 0.
"""

import numpy as np

from cofire.core.jit import inline, step
from cofire.core.models.counts.course import draw_course
from cofire.core.models.counts.state import NODES, Counts, family, loading
from cofire.core.models.factor.cell_sums import LEAST_RATIO, CellSums
from cofire.core.models.factor.paths import MINUS, PLUS
from cofire.core.sampler.arithmetic import exp, log, padded
from cofire.core.sampler.partition import ALONE

_LAST = len(NODES) - 1
_TINY = np.float32(1e-30)
_FLOOR = np.float32(-40)  # products of two such weights stay clear of the slow, denormal numbers


@inline
def _exp32(x: np.float32) -> np.float32:
    """e to the x for x <= 0, in single precision and twice the lanes."""
    x = max(x, _FLOOR)
    power = np.int32(x * np.float32(1.442695041) + np.float32(127.5))
    r = x - np.float32(np.int32(power - np.int32(127))) * np.float32(0.693147181)
    high = np.float32(1 / 6) + r * (np.float32(1 / 24) + r * np.float32(1 / 120))
    series = np.float32(1) + r * (np.float32(1) + r * (np.float32(0.5) + r * high))
    return series * np.int32(power << np.int32(23)).view(np.float32)


@step
def _visits(path: np.ndarray, first: int, last: int) -> bool:
    """Whether a path ever enters one of these slots."""
    found = False
    for cell in range(len(path)):
        found |= first <= abs(path[cell]) <= last
    return found


@step
def _normalise(model: Counts, logs: np.ndarray, out: np.ndarray) -> None:
    """Node x column probabilities from their logarithms. The peaks and the totals stay in `sums`."""
    peak, total = model.sums[0], model.sums[1]
    for t in range(len(peak)):
        peak[t], total[t] = logs[0, t], 0
    for q in range(1, len(NODES)):
        for t in range(len(peak)):
            peak[t] = max(peak[t], logs[q, t])
    for q in range(len(NODES)):
        for t in range(len(peak)):
            out[q, t] = _exp32(logs[q, t] - peak[t])
            total[t] += out[q, t]
    for q in range(len(NODES)):
        for t in range(len(peak)):
            out[q, t] /= total[t]


@step
def tabulate(model: Counts, neuron: int) -> None:
    """Take a neuron in hand: its log likelihood at each node, against f = 0."""
    counts, tries, eta = model.seen.counts[neuron], model.seen.tries[neuron], model.eta[neuron]
    (a, b, c), share, size = family(model, neuron), model.rows[0], model.rows[1]
    for t in range(len(counts)):
        odds = c * exp(min(eta[t], 25.0))
        share[t], size[t] = odds / (1 + odds), a * counts[t] + b * tries[t]
    for q in range(len(NODES)):
        rise, row = loading(model, neuron) * NODES[q], model.table[0, q]
        growth = exp(min(rise, 500.0)) - 1
        for t in range(len(counts)):
            row[t] = counts[t] * rise - size[t] * log(1 + share[t] * growth)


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
            _normalise(model, model.log_posterior[slot], model.posterior[slot])


@step
def rebuild(model: Counts, clusters: int, rng: np.random.Generator) -> None:
    for slot in range(1, clusters + 1):
        for q in range(len(NODES)):
            for t in range(model.eta.shape[1]):
                model.log_posterior[slot, q, t] = 0
    for neuron in range(len(model.eta)):
        if _visits(model.visits[neuron], 1, clusters):
            tabulate(model, neuron)
            shift(model, neuron, 1.0, False)
    for slot in range(1, clusters + 1):
        _normalise(model, model.log_posterior[slot], model.posterior[slot])
        draw_course(model, slot, rng)
        _normalise(model, model.log_posterior[slot], model.posterior[slot])


@step
def fill_ratios(model: Counts, sums: CellSums, clusters: int) -> float:
    """As `cell_sums.fill_ratios`, for the neuron in hand."""
    bounds, likelihood = model.bounds, model.table[1]
    plus, minus, logs = model.sums[2], model.sums[3], model.rows[:2]
    _normalise(model, model.table[0], likelihood)
    for slot in range(clusters + 1):
        for t in range(len(plus)):
            plus[t] = minus[t] = _TINY
        for q in range(len(NODES) if slot != ALONE else 0):
            weights, forwards, backwards = model.posterior[slot, q], likelihood[q], likelihood[_LAST - q]
            for t in range(len(plus)):
                plus[t] += weights[t] * forwards[t]
                minus[t] += weights[t] * backwards[t]
        for t in range(len(plus)):
            logs[PLUS, t], logs[MINUS, t] = log(plus[t]), log(minus[t])
        for t in range(len(plus) if slot == ALONE else 0):  # the table is 0 at f = 0
            logs[PLUS, t] = logs[MINUS, t] = -model.sums[0, t] - log(model.sums[1, t])
        for side in range(2):
            sums.totals[side, slot] = 0.0
            for cell in range(len(bounds) - 1):
                total = 0.0
                for t in range(bounds[cell], bounds[cell + 1]):
                    total += logs[side, t]
                sums.ratios[cell, side, slot] = total

    floor = 0.0
    for cell in range(len(bounds) - 1):
        ratios, best = sums.ratios[cell], -np.inf
        alone = ratios[PLUS, ALONE]
        for side in range(2):
            for slot in range(clusters + 1):
                best = max(best, ratios[side, slot])
                sums.totals[side, slot] += ratios[side, slot] - alone
        for side in range(2):
            for slot in range(padded(clusters + 1)):
                ratios[side, slot] = exp(max(ratios[side, slot] - best, LEAST_RATIO)) if slot <= clusters else 0.0
        floor += best - alone
    return floor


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
