"""The count models' data and parameters, and the probability of one count.

    eta = cell mean + trial level + drift + covariates + background + beta f

A Poisson count with a private gamma gain of variance phi is negative binomial. It and the binomial both have

    log p = y eta - m log(1 + c e^eta) + (terms free of eta)

with m = y + 1 / phi and c = phi for the first, and with m tries and c = 1 for the second.
"""

from typing import NamedTuple

import numpy as np

from cofire.core.jit import inline, step
from cofire.core.models.factor.linked import Linked
from cofire.core.models.factor.neuron import ODDS
from cofire.core.sampler import lanes
from cofire.core.sampler.lanes import WIDTH, load, store

# A cluster's factor f takes one of these values, with the weights of a normal distribution. It can then be summed
# out exactly. The grid is symmetric, so a negative loading reads a table backwards.
NODES = np.linspace(-3.5, 3.5, 16)
LASTING = np.array([0.0, 0.35, 0.65, 0.9])  # shares of its variance that last through a trial, equally likely
COURSE_NODES = np.linspace(-3, 3, 11)  # the grid of that part

LEVEL, DRIFT, DISPERSION = range(3)  # columns of `scales`
SCALE_MEDIANS = np.array([0.08, 0.05, 0.1])  # each is log-normal. The last is phi times the neuron's information
SCALE_SPREAD = 1.2
FREEDOM = 4.0  # levels and drift are Student t, so that an artefact trial stays a neuron's own affair
MOST_ETA = 40.0  # its exponential, and that times a dispersion, must fit in single precision
CELL_SPREAD = 1.5  # of a cell's mean around its centre


class Observations(NamedTuple):
    """One panel's counts. A cell's columns are adjacent, and their trials have consecutive numbers."""

    counts: np.ndarray  # neuron x column; 0 where missing
    tries: np.ndarray  # neuron x column: bins observed there. A Poisson count has 1, or 0 if it is missing
    poisson: bool
    cell: np.ndarray  # per column
    trial: np.ndarray  # per column
    centre: np.ndarray  # neuron x cell: the prior mean of the cell's mean, with the offset for its bin's width
    information: np.ndarray  # neuron x cell: about how much one count says about eta
    typical: np.ndarray  # per neuron: the same over all cells. Loadings are held in units of its root
    waves: np.ndarray  # wave x column: the slow cosines of drift, each at its prior size


class Counts(NamedTuple):
    seen: Observations
    cells: np.ndarray  # cell c has columns cells[c] to cells[c + 1]
    # Arrays of the `Linked` model that draws the places:
    own: np.ndarray  # the loadings, as odds = beta^2 x typical
    shared: np.ndarray
    visits: np.ndarray
    bounds: np.ndarray  # one span for all columns, if neurons cannot roam
    # The other parameters:
    means: np.ndarray  # neuron x cell
    levels: np.ndarray  # neuron x trial
    drift: np.ndarray  # neuron x wave
    scales: np.ndarray  # neuron x 3
    regressors: np.ndarray  # row x column: the background factors, then the covariates
    latent: int  # how many rows are background factors
    slopes: np.ndarray  # neuron x row
    slope_prior: np.ndarray  # row x (mean, variance)
    eta: np.ndarray  # neuron x column, without the cluster's part
    # The clusters' factors given their members, slot x node x column, in whole blocks of columns:
    log_posterior: np.ndarray  # up to a constant
    posterior: np.ndarray
    # Scratch:
    factors: np.ndarray  # neuron x column: the signed draw of f that each neuron follows
    density: np.ndarray  # neuron x column: log p at those draws
    table: np.ndarray  # 2 x node x column: the log likelihood of the neuron in hand, and the likelihood
    rows: np.ndarray  # 4 x column
    groups: np.ndarray  # 2 x (column + 64)
    course: np.ndarray  # lasting share x trial x node


def new_counts(
    seen: Observations, linked: Linked, regressors: np.ndarray, latent: int, slope_prior: np.ndarray
) -> Counts:
    """The model with every private effect at 0 or its prior median."""
    (neurons, columns), nodes = seen.counts.shape, len(NODES)
    width = -(-columns // WIDTH) * WIDTH
    slots = (len(linked.components) + 1, nodes, width)
    cells = np.searchsorted(seen.cell, np.arange(seen.centre.shape[1] + 1))
    return Counts(
        seen,
        cells,
        linked.own,
        linked.shared,
        linked.cells.visits,
        cells if len(linked.sums.n) > 1 else cells[[0, -1]],
        seen.centre.copy(),
        np.zeros((neurons, seen.trial.max() + 1)),
        np.zeros((neurons, len(seen.waves))),
        np.tile(SCALE_MEDIANS, (neurons, 1)),
        regressors,
        latent,
        np.zeros((neurons, len(regressors))),
        slope_prior,
        lanes.zeros(neurons, columns),
        lanes.zeros(*slots),
        lanes.zeros(*slots),
        lanes.zeros(neurons, columns),
        lanes.zeros(neurons, columns),
        lanes.zeros(2, nodes, width),
        lanes.zeros(4, columns),
        np.zeros((2, columns + 64)),
        lanes.zeros(len(LASTING), seen.trial.max() + 1, WIDTH),
    )


def add_up(model: Counts) -> None:
    """Compute `eta` from its parts. The kernels keep it true from then on."""
    seen = model.seen
    regressed = model.slopes @ model.regressors / np.sqrt(seen.typical)[:, None]
    model.eta[:] = model.means[:, seen.cell] + model.levels[:, seen.trial] + model.drift @ seen.waves + regressed


@inline
def loading(model: Counts, neuron: int) -> float:
    """The size of beta."""
    return float(np.sqrt(model.own[neuron, ODDS] / model.seen.typical[neuron]))


@inline
def family(model: Counts, neuron: int) -> tuple[float, float, float]:
    """(a, b, c), where m = a y + b tries."""
    phi = model.scales[neuron, DISPERSION] / model.seen.typical[neuron]
    return (1.0, 1 / phi, phi) if model.seen.poisson else (0.0, 1.0, 1.0)


@step
def evaluate(model: Counts, neuron: int, shift: np.ndarray, out: np.ndarray) -> float:
    """Write log p of a neuron's counts, given the drawn factors, at eta + shift; return its gain over `density`."""
    (a, b, c), beta, gain = family(model, neuron), loading(model, neuron), lanes.filled(0)
    for t in range(0, len(out), WIDTH):
        counts, tries = load(model.seen.counts[neuron], t), load(model.seen.tries[neuron], t)
        eta = load(model.eta[neuron], t) + load(shift, t) + beta * load(model.factors[neuron], t)
        eta = lanes.smaller(eta, MOST_ETA)
        density = counts * eta - (a * counts + b * tries) * lanes.log1p(c * lanes.exp(eta))
        store(out, t, density)
        gain += density - load(model.density[neuron], t)
    return lanes.total(gain)
