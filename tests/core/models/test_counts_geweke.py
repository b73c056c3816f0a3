"""Geweke's test of the Poisson and binary models. The generative model is written out here in plain NumPy."""

from types import SimpleNamespace

import numpy as np
import pytest
from exact import z_scores
from scipy.special import expit
from test_factor_geweke import NEURONS, SIZES, draw_prior, linked_at

from cofire.core.models.counts import state
from cofire.core.models.counts.sweep import sweep_counts
from cofire.core.models.factor import neuron

CELL = np.repeat(np.arange(len(SIZES)), SIZES)
TRIAL = np.r_[np.tile([0, 1], 3), np.tile([2, 3, 4, 5, 6], 3)]
CENTRE = np.random.default_rng(0).normal(0, 0.5, (NEURONS, len(SIZES)))
TYPICAL = np.array([0.5, 0.8, 1.0, 1.5])
WAVES = np.array([np.cos(np.pi * f * (TRIAL + 0.5) / 7) / f for f in (1, 2)])
COVARIATE = np.linspace(-1, 1, len(CELL))
SLOPE_PRIOR = np.array([[0.3, 0.1], [0.0, 0.2]])


def draw_everything(rng):
    own, shared, home, visits, restless, trips, _ = draw_prior(rng, len(SIZES))
    scales = state.SCALE_MEDIANS * np.exp(state.SCALE_SPREAD * rng.standard_normal((NEURONS, 3)))
    return SimpleNamespace(
        own=own,
        shared=shared,
        restless=restless,
        trips=trips,
        visits=visits,
        home=home,
        scales=scales,
        means=rng.normal(CENTRE, state.CELL_SPREAD),
        levels=scales[:, [state.LEVEL]] * rng.standard_t(state.FREEDOM, (NEURONS, 7)),
        drift=scales[:, [state.DRIFT]] * rng.standard_t(state.FREEDOM, (NEURONS, 2)),
        slopes=rng.normal(SLOPE_PRIOR[:, 0], np.sqrt(SLOPE_PRIOR[:, 1]), (NEURONS, 2)),
        regressors=np.array([rng.standard_normal(len(CELL)), COVARIATE]),
    )


def on_grid(rng, nodes, mean, variance):
    bounds = np.exp(-0.5 * (nodes - mean[..., None]) ** 2 / variance).cumsum(axis=-1)
    return nodes[(bounds < bounds[..., -1:] * rng.random((*mean.shape, 1))).sum(axis=-1)]


def draw_counts(rng, model, tries, poisson, strength):
    visits = model.visits[:, CELL]
    lasting = rng.choice(state.LASTING, (NEURONS + 1, 1))
    course = on_grid(rng, state.COURSE_NODES, np.zeros((NEURONS + 1, 7)), 1.0)
    factors = on_grid(rng, state.NODES, np.sqrt(lasting) * course[:, TRIAL], 1 - lasting[..., None])
    followed = np.sign(visits) * np.take_along_axis(factors, np.abs(visits), 0)
    loading = strength * np.sqrt(model.own[:, [neuron.ODDS]])
    eta = model.means[:, CELL] + model.levels[:, TRIAL] + model.drift @ WAVES
    eta += (model.slopes @ model.regressors + loading * followed) / np.sqrt(TYPICAL)[:, None]
    if not poisson:
        return rng.binomial(tries.astype(int), expit(eta))
    phi = model.scales[:, [state.DISPERSION]] / TYPICAL[:, None]
    return tries * rng.poisson(np.exp(np.minimum(eta, 25)) * rng.gamma(1 / phi, phi, eta.shape))


def statistics(model, home):
    slots = np.abs(model.visits)
    return [
        *np.log(model.shared[[neuron.ALPHA, neuron.BETA]]),
        np.log(model.own[:, neuron.ODDS]).mean(),
        model.own[:, neuron.SIGN].mean(),
        *np.log(model.scales).mean(axis=0),
        *(np.mean(part**power) for part in (model.means - CENTRE, model.regressors[0]) for power in (1, 2)),
        *(np.log(np.abs(part)).mean() for part in (model.levels, model.drift)),
        *model.slopes.mean(axis=0),
        np.mean(model.slopes**2),
        np.mean(home == 0),
        home[0] == home[1] != 0,
        np.mean((slots[0] == slots[1]) & (slots[0] > 0)),
        np.mean(slots != home[:, None]),
    ]


def geweke(poisson, steps, strength=1.0):
    rng = np.random.default_rng(2)
    first, tries = draw_everything(rng), np.ones((NEURONS, len(CELL)), np.float32)
    tries[0, 3], tries[1] = 0, 1 if poisson else 3  # one entry is missing, and one neuron's bins are pooled
    places = first.home, first.visits, first.restless, first.trips
    linked, partition = linked_at(first.own, first.shared, *places, np.ones(CENTRE.shape))
    seen = state.Observations(0 * tries, tries, poisson, CELL, TRIAL, CENTRE, np.ones(CENTRE.shape), TYPICAL, WAVES)
    model, rows = state.new_counts(seen, linked, first.regressors, 1, SLOPE_PRIOR), []
    for name in ("scales", "means", "levels", "drift", "slopes"):
        getattr(model, name)[:] = getattr(first, name)
    state.add_up(model)  # only once, so that a move which failed to keep eta true would show
    for step in range(steps):
        seen.counts[:] = draw_counts(rng, model, tries, poisson, strength)
        sweep_counts(model, linked, partition, True, np.zeros(3), rng)
        if step % 5 == 0:
            rows.append(statistics(model, partition.labels))
    independent = [statistics(one := draw_everything(rng), one.home) for _ in range(steps // 20)]
    scores = z_scores(np.array(rows, float), np.array(independent, float), batches=20)
    return scores if poisson else np.delete(scores, 4 + state.DISPERSION)


@pytest.mark.parametrize("poisson", [True, False], ids=["poisson", "binary"])
def test_the_sampler_keeps_the_prior(poisson):
    assert np.abs(geweke(poisson, 20_000)).max() < 4


def test_a_wrong_likelihood_is_caught():
    assert np.abs(geweke(True, 6_000, strength=0.2)).max() > 4
