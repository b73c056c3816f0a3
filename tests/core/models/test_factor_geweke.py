"""Geweke's test: a chain that alternates the sampler with fresh data must keep the prior of everything.

The generative model is written out here in plain NumPy, sharing nothing with the kernels but the constants.
"""

import numpy as np
import pytest
from exact import geometric, z_scores
from scipy.special import expit, logit

from cofire.core.models.factor import neuron, paths, strengths
from cofire.core.models.factor.linked import Layout, new_linked
from cofire.core.models.factor.linked_sweep import sweep_linked
from cofire.core.models.factor.overall import new_overall
from cofire.core.sampler.partition import new_partition, slot_count
from cofire.core.sampler.prior import mixture_prior
from cofire.core.sampler.sweeps import likely_partners, run_sweeps

NEURONS, BINS = 4, 3
RESTLESS = 0.3  # far above the usual, so that paths are tested often
SIZES = np.array([2, 2, 2, 5, 5, 5])  # columns per cell: two conditions of three bins
EXPOSURE = np.random.default_rng(0).uniform(0.4, 1.6, (NEURONS, len(SIZES)))
PRIOR = mixture_prior(NEURONS)
COMPONENTS = geometric(NEURONS)
HYPERPRIORS = strengths.ZERO_SHARES, strengths.SPREADS


def draw_prior(rng, cells):
    alpha = np.exp(rng.uniform(*np.log(neuron.ALPHA_RANGE)))
    beta = alpha * (1 / expit(rng.uniform(*logit(neuron.MEAN_RANGE))) - 1)
    negative = rng.beta(*neuron.NEGATIVE_PRIOR)
    own = np.ones((NEURONS, 4))
    own[:, neuron.ODDS] = rng.gamma(alpha, size=NEURONS) / rng.gamma(beta, size=NEURONS)
    if own[:, neuron.ODDS].max() >= neuron.MOST_ODDS:
        return draw_prior(rng, cells)
    own[:, neuron.SIGN] = np.where(rng.random(NEURONS) < negative, -1, 1)
    own[:, neuron.GAIN] = np.sqrt(rng.gamma(neuron.GAIN_SHAPE, 1 / neuron.GAIN_RATE, NEURONS))

    k = 1 + rng.choice(NEURONS, p=list(COMPONENTS.values()))
    home = (1 + rng.choice(k, NEURONS, p=rng.dirichlet(np.ones(k)))) * (rng.random(NEURONS) < rng.random())
    restless = (rng.random(NEURONS) < RESTLESS) & (cells > 1)
    visits, trips = np.repeat((home * own[:, neuron.SIGN]).astype(int)[:, None], cells, axis=1), np.zeros(NEURONS, int)
    for i in np.flatnonzero(restless):
        away = False
        for cell in range(cells):
            if cell % BINS and away and rng.random() < paths.STAY:
                visits[i, cell] = visits[i, cell - 1]
            elif away := rng.random() < (paths.LEAVE if cell % BINS else paths.LEAVE_FIRST):
                visits[i, cell] = (rng.random() >= paths.VISIT_ALONE) * rng.integers(1, k + 1) * rng.choice([-1, 1])
                trips[i] += visits[i, cell] != 0
    strength = np.transpose([draw_strength(rng) if cells > 1 else [1.0] for _ in range(NEURONS + 1)])
    return own, np.array([alpha, beta, negative]), home, visits, restless, trips, strength


def draw_strength(rng):
    zero_share, spread = (rng.choice(list(table), p=list(table.values())) for table in HYPERPRIORS)
    weights = np.exp(-0.5 * (np.log(strengths.LEVELS[1:]) / spread) ** 2).astype(float)
    levels = rng.choice(strengths.LEVELS[1:], 6, p=weights / weights.sum()) * (rng.random(6) >= zero_share)
    return [np.tile(levels[:BINS], 2), np.repeat(levels[:2], BINS), levels][rng.integers(3)]


def draw_data(rng, own, visits, strength, exposure):
    cell = np.repeat(np.arange(len(SIZES)), SIZES) * (visits.shape[1] > 1)
    visit = visits[:, cell]
    odds = own[:, [neuron.ODDS]] * exposure[:, cell] ** 2 * strength[cell, np.abs(visit)]
    rho = np.sign(visit) * np.sqrt(odds / (1 + odds))
    clusters = np.take_along_axis(rng.standard_normal((NEURONS + 1, len(cell))), np.abs(visit), axis=0)
    return (rho * clusters + np.sqrt(1 - rho**2) * rng.standard_normal(rho.shape)) / own[:, [neuron.GAIN]]


def statistics(own, shared, home, visits, restless, trips, strength):
    slots, at_home = np.abs(visits), strength[:, home] * (home > 0)
    return [
        *np.log(shared[[neuron.ALPHA, neuron.BETA]]),
        shared[neuron.NEGATIVE],
        *np.log(own[:, [neuron.ODDS, neuron.GAIN]]).mean(axis=0),
        np.log(own[:, neuron.ODDS]).std(),
        own[:, neuron.SIGN].mean(),
        np.mean((at_home == 0) & (home > 0)),
        np.mean(np.sqrt(at_home)),
        np.mean(at_home != np.roll(at_home, 1, axis=0)),
        np.mean(at_home != np.roll(at_home, BINS, axis=0)),
        np.mean(home == 0),
        len(set(home.tolist()) - {0}),
        home[0] == home[1] != 0,
        np.mean((slots[0] == slots[1]) & (slots[0] > 0)),
        np.mean(slots != home[:, None]),
        np.mean(visits != np.roll(visits, 1, axis=1)),
        restless.mean(),
        trips.sum(),
    ]


def linked_at(own, shared, home, visits, restless, trips, exposure):
    data, partition = np.zeros((NEURONS, SIZES.sum()), np.float32), new_partition(home, PRIOR)
    overall = new_overall(data @ data.T, SIZES.sum(), slot_count(PRIOR), 1, 1, learning=True)
    overall.own[:], overall.shared[:] = own, shared
    if visits.shape[1] == 1:
        return overall, partition
    model = new_linked(overall, partition, data, Layout(np.r_[0, SIZES.cumsum()], exposure, BINS), PRIOR.components)
    model.cells.visits[:], model.restless[:], model.trips[:] = visits, restless, trips
    return model._replace(log_odds=logit(RESTLESS)), partition


def geweke(linked, steps, exposure_of_data=EXPOSURE):
    rng, cells = np.random.default_rng(1), len(SIZES) if linked else 1
    exposure = exposure_of_data if linked else np.ones((NEURONS, 1))
    own, shared, home, visits, restless, trips, strength = draw_prior(rng, cells)
    model, partition = linked_at(own, shared, home, visits, restless, trips, EXPOSURE)
    if linked:
        model.cells.strength[:, 1 : NEURONS + 1] = strength[:, 1:]
        visits, restless, trips, strength = model.cells.visits, model.restless, model.trips, model.cells.strength
    own, partners, rows = model.own, likely_partners(np.ones((NEURONS, NEURONS))), []
    for _ in range(steps):
        data = draw_data(rng, own, visits, strength, exposure)
        if linked:
            model.cells.data[:], model.cells.squares[:] = (
                data,
                np.add.reduceat(data**2, model.cells.bounds[:-1], axis=1),
            )
            for _ in range(2):
                sweep_linked(model, partition, True, np.zeros(3), rng)
        else:
            model.gram[:] = data @ data.T
            run_sweeps(model, partition, np.ones(2), rng, partners, 1)
            visits = (partition.labels * own[:, neuron.SIGN]).astype(int)[:, None]
        rows.append(statistics(own, model.shared, partition.labels, visits, restless, trips, strength))
    independent = [statistics(*draw_prior(rng, cells)) for _ in range(steps // 4)]
    return z_scores(np.array(rows, float), np.array(independent, float))


@pytest.mark.parametrize("linked", [False, True], ids=["overall", "linked"])
def test_the_sampler_keeps_the_prior(linked):
    assert np.abs(geweke(linked, 16_000)).max() < 4


def test_a_wrong_likelihood_is_caught():
    assert np.abs(geweke(True, 8_000, exposure_of_data=0.2 * EXPOSURE)).max() > 6
