"""Geweke's test: a chain that alternates the sampler with fresh data must keep the prior of everything.

The generative model is written out here in plain NumPy, sharing nothing with the kernels but the constants.
"""

import numpy as np
import pytest
from exact import geometric, z_scores
from scipy.special import expit, logit

from cofire.core.models.factor import neuron, paths, population
from cofire.core.models.factor.linked import new_linked
from cofire.core.models.factor.linked_sweep import sweep_linked
from cofire.core.models.factor.overall import new_overall
from cofire.core.models.factor.places import RESTLESS_PRIOR
from cofire.core.sampler.partition import new_partition, slot_count
from cofire.core.sampler.prior import mixture_prior
from cofire.core.sampler.sweeps import likely_partners, run_sweeps

NEURONS, BINS, FACTORS = 4, 3, 2
SIZES = np.array([2, 2, 2, 5, 5, 5])  # columns per cell: two conditions of three bins
EXPOSURE = np.random.default_rng(0).uniform(0.4, 1.6, (NEURONS, len(SIZES)))
REACH = np.array([0.3, 0.7, 1.0, 1.6])
PRIOR = mixture_prior(NEURONS)
COMPONENTS = geometric(NEURONS)


def draw_prior(rng, cells):
    alpha = np.exp(rng.uniform(*np.log(neuron.ALPHA_RANGE)))
    beta = alpha * (1 / expit(rng.uniform(*logit(neuron.MEAN_RANGE))) - 1)
    negative = rng.beta(*neuron.NEGATIVE_PRIOR)
    mean = rng.normal(0, np.sqrt(population.MEAN_VARIANCE), FACTORS)
    variance = population.VARIANCE_SCALE / rng.gamma(population.VARIANCE_SHAPE, size=FACTORS)
    own = np.ones((NEURONS, neuron.POPULATION + FACTORS))
    own[:, neuron.ODDS] = rng.gamma(alpha, size=NEURONS) / rng.gamma(beta, size=NEURONS)
    if own[:, neuron.ODDS].max() >= neuron.MOST_ODDS:
        return draw_prior(rng, cells)
    own[:, neuron.SIGN] = np.where(rng.random(NEURONS) < negative, -1, 1)
    own[:, neuron.GAIN] = np.sqrt(rng.gamma(neuron.GAIN_SHAPE, 1 / neuron.GAIN_RATE, NEURONS))
    own[:, neuron.POPULATION :] = rng.normal(np.outer(REACH, mean), np.sqrt(variance))

    k = 1 + rng.choice(NEURONS, p=list(COMPONENTS.values()))
    home = (1 + rng.choice(k, NEURONS, p=rng.dirichlet(np.ones(k)))) * (rng.random(NEURONS) < rng.random())
    restless = (rng.random(NEURONS) < rng.beta(*RESTLESS_PRIOR)) & (cells > 1)
    visits, trips = np.repeat((home * own[:, neuron.SIGN]).astype(int)[:, None], cells, axis=1), np.zeros(NEURONS, int)
    for i in np.flatnonzero(restless):
        away = False
        for cell in range(cells):
            if cell % BINS and away and rng.random() < paths.STAY:
                visits[i, cell] = visits[i, cell - 1]
            elif away := rng.random() < (paths.LEAVE if cell % BINS else paths.LEAVE_FIRST):
                visits[i, cell] = (rng.random() >= paths.VISIT_ALONE) * rng.integers(1, k + 1) * rng.choice([-1, 1])
                trips[i] += visits[i, cell] != 0
    shared = np.r_[alpha, beta, negative, np.c_[mean, variance].ravel()]
    return own, shared, home, visits, restless, trips, rng.standard_normal((FACTORS, SIZES.sum()))


def draw_data(rng, own, visits, factor, exposure):
    cell = np.repeat(np.arange(len(SIZES)), SIZES) * (visits.shape[1] > 1)
    visit, e = visits[:, cell], exposure[:, cell]
    odds = own[:, [neuron.ODDS]] * e**2
    rho = np.sign(visit) * np.sqrt(odds / (1 + odds))
    clusters = np.take_along_axis(rng.standard_normal((NEURONS + 1, len(cell))), np.abs(visit), axis=0)
    rest = rho * clusters + np.sqrt(1 - rho**2) * rng.standard_normal(rho.shape)
    return e * (own[:, neuron.POPULATION :] @ factor) + rest / own[:, [neuron.GAIN]]


def statistics(own, shared, home, visits, restless, trips, factor):
    slots = np.abs(visits)
    return [
        *np.log(shared[[neuron.ALPHA, neuron.BETA, neuron.POPULATION_VARIANCE]]),
        shared[neuron.NEGATIVE],
        shared[neuron.POPULATION_MEAN] ** 2,
        *np.log(own[:, [neuron.ODDS, neuron.GAIN]]).mean(axis=0),
        np.log(own[:, neuron.ODDS]).std(),
        own[:, neuron.SIGN].mean(),
        *np.tanh(3 * own[:, neuron.POPULATION :] ** 2).mean(axis=0),
        np.mean(factor[0] * factor[1]) ** 2,
        np.mean(factor**2),
        np.mean(home == 0),
        len(set(home.tolist()) - {0}),
        home[0] == home[1] != 0,
        np.mean((slots[0] == slots[1]) & (slots[0] > 0)),
        np.mean(slots != home[:, None]),
        np.mean(visits != np.roll(visits, 1, axis=1)),
        restless.mean(),
        trips.sum(),
    ]


def geweke(linked, steps, exposure_of_data=EXPOSURE):
    rng, cells = np.random.default_rng(1), len(SIZES) if linked else 1
    exposure = exposure_of_data if linked else np.ones((NEURONS, 1))
    own, shared, home, visits, restless, trips, factor = draw_prior(rng, cells)
    data = np.zeros((NEURONS, SIZES.sum()), np.float32)
    model, partition = new_overall(data, data @ data.T, slot_count(PRIOR), 1, 1, FACTORS), new_partition(home, PRIOR)
    model.own[:], model.shared[:], model.population.factor[:], model.switches[:] = own, shared, factor, (1, FACTORS)
    model.population.reach[:] = REACH
    if linked:
        model = new_linked(model, partition, np.r_[0, SIZES.cumsum()], EXPOSURE, BINS, PRIOR.components)
        model.population.visits[:], model.restless[:], model.trips[:] = visits, restless, trips
        visits, restless, trips = model.population.visits, model.restless, model.trips
    own, factor, partners, rows = model.own, model.population.factor, likely_partners(np.ones((NEURONS, NEURONS))), []
    outputs = np.zeros((2, 3)), np.zeros((2, NEURONS), np.uint8), np.zeros((2, cells, NEURONS), np.uint8)
    for _ in range(steps):
        data[:] = draw_data(rng, own, visits, factor, exposure)
        if linked:
            sweep_linked(model, partition, *outputs, np.zeros((2, *own.shape), np.float32), rng)
        else:
            model.raw_gram[:] = data @ data.T
            run_sweeps(model, partition, np.ones(2), rng, partners, 1)
            visits = (partition.labels * own[:, neuron.SIGN]).astype(int)[:, None]
        rows.append(statistics(own, model.shared, partition.labels, visits, restless, trips, factor))
    independent = [statistics(*draw_prior(rng, cells)) for _ in range(steps // 4)]
    return z_scores(np.array(rows, float), np.array(independent, float))


@pytest.mark.parametrize("linked", [False, True], ids=["overall", "linked"])
def test_the_sampler_keeps_the_prior(linked):
    assert np.abs(geweke(linked, 24_000)).max() < 4


def test_a_wrong_likelihood_is_caught():
    assert np.abs(geweke(True, 4_000, exposure_of_data=0.5 * EXPOSURE)).max() > 6
