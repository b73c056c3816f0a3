"""A cluster's strength per condition and bin, and the prior of a neuron's path."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy import stats

from cofire.core import Recording, fit
from cofire.core.jit import kernel
from cofire.core.models.factor import paths, strengths
from cofire.core.models.factor.cells import new_cells
from cofire.core.models.factor.neuron import GAIN, ODDS
from cofire.core.simulate import Experiment, simulate

BOUNDS, LEVELS = np.array([0, 12, 30]), strengths.LEVELS.astype(float)


@kernel
def draw_many(scratch, cells, own, out, rng):
    strengths.tabulate(scratch, cells, own, 1)
    for row in out:
        strengths.draw_strengths(scratch, cells, 1, 2, rng)
        row[0], row[1] = cells.strength[0, 1], cells.strength[1, 1]


def exact_levels(data, exposure, own, signs):
    """Level x level, for one condition of two bins, from dense normal densities."""

    def density(cell, level):
        odds = own[:, ODDS] * exposure[:, cell] ** 2 * level
        rho = signs * np.sqrt(odds / (1 + odds))
        covariance = np.where(np.eye(len(rho)), 1, np.outer(rho, rho)) / np.outer(own[:, GAIN], own[:, GAIN])
        return stats.multivariate_normal(cov=covariance).pdf(data[:, BOUNDS[cell] : BOUNDS[cell + 1]].T).prod()

    prior = np.zeros((len(LEVELS),) * 2)
    for (zeros, first), (spread, second) in product(strengths.ZERO_SHARES.items(), strengths.SPREADS.items()):
        others = stats.norm(scale=spread).pdf(np.log(LEVELS[1:]))
        levels = np.r_[zeros, (1 - zeros) * others / others.sum()]
        prior += first * second * np.outer(levels, levels)
    posterior = prior * np.outer(*([density(cell, level) for level in LEVELS] for cell in (0, 1)))
    return posterior / posterior.sum()


@pytest.mark.parametrize("wrong", [False, True], ids=["right", "a wrong sign is caught"])
def test_strengths_are_drawn_from_their_exact_posterior(wrong):
    rng, signs = np.random.default_rng(0), np.array([1, -1, 1])
    data = rng.standard_normal((3, 30)) + np.outer(signs, rng.standard_normal(30) * (np.arange(30) >= 12))
    exposure, own = rng.uniform(0.6, 1.4, (3, 2)), np.ones((3, 4))
    own[:, ODDS], own[:, GAIN] = [0.5, 0.8, 1.1], [0.8, 0.9, 0.85]
    cells, out = new_cells(data.astype(np.float32), BOUNDS, exposure, 2), np.zeros((100_000, 2), np.float32)
    cells.visits[:] = 1 if wrong else signs[:, None]
    draw_many(strengths.new_strength_scratch(cells), cells, own, out, rng)
    drawn = np.histogram2d(*np.searchsorted(strengths.LEVELS, out).T, np.arange(len(LEVELS) + 1))[0] / len(out)
    assert (np.abs(drawn - exact_levels(data, exposure, own, signs)).sum() / 2 > 0.03) == wrong


def test_the_prior_of_a_path_is_the_same_in_every_bin_and_backwards():
    places = np.array([0, 0.25, 0.375, 0.375])  # at home, then the visits
    free = np.r_[1 - paths.LEAVE, paths.LEAVE * places[1:]]
    moves = np.r_[[free], (1 - paths.STAY) * free + paths.STAY * np.eye(4)[1:]]
    both = np.r_[1 - paths.LEAVE_FIRST, paths.LEAVE_FIRST * places[1:]][:, None] * moves
    np.testing.assert_allclose(both, both.T)


def test_the_atlas_has_no_slope_when_time_runs_backwards():
    recording = simulate(Experiment(neurons=30, directions=3, repeats=20, sizes=(6, 6), coupling=0.25), 0).recording
    forwards, backwards = (fit(replace(recording, counts=recording.counts[..., ::way])) for way in (1, -1))
    members = (forwards.cluster > 0) & (backwards.cluster > 0)
    first, second = ((one.cell_draws[..., members] > 0).mean(axis=(0, 1, 3)) for one in (forwards, backwards))
    assert members.sum() >= 10
    np.testing.assert_allclose(first, second[::-1], atol=0.02)


def coupled(correlation, members, seed=0):
    """Condition x bin correlations among the first neurons of 16."""
    rng, condition = np.random.default_rng(seed), np.arange(720) % len(correlation)
    share = (np.arange(16) < members)[:, None, None] * correlation[condition]
    values = np.sqrt(share) * rng.standard_normal(share.shape[1:]) + np.sqrt(1 - share) * rng.standard_normal(
        share.shape
    )
    return Recording(values, condition)


@pytest.mark.parametrize("model", ["factor", "equal"])
@pytest.mark.parametrize("by_bin", [True, False])
def test_a_strength_that_weakens_and_vanishes_is_measured(model, by_bin):
    truth = np.tile([0.0, 0.15, 0.4], (3, 1))
    truth = truth if by_bin else truth.T
    result = fit(coupled(truth, 7), model=model, refits=3)
    low, high = np.moveaxis(result.cell_strength_interval[0], -1, 0)
    np.testing.assert_allclose(result.cell_strength[0], truth, atol=0.07)
    assert np.mean((low <= truth) & (truth <= high)) > 0.6 and (high - low).max() < 0.2


@pytest.mark.parametrize("model", ["factor", "poisson"])
def test_the_atlas_says_where_a_cluster_shares_nothing(model):
    recording, home, cells = simulate(Experiment(neurons=24, directions=3, repeats=40, bins=4, sizes=(8, 6), late=1), 1)
    result, pair = fit(recording, model=model, refits=3), np.flatnonzero(home == 1)[:2]
    together, on = result.together(pair.tolist()), cells[..., pair[0]] > 0
    assert together[on].min() > 0.85 and together[~on].mean() < (0.05 if model == "factor" else 0.25)


def test_a_tight_pair_that_is_only_looser_stays_together():
    result = fit(coupled(np.tile([0.95, 0.95, 0.5], (3, 1)), 2), refits=3)
    assert result.together([0, 1]).min() > 0.9
    assert result.cell_strength[0, :, 2].max() < 0.7 < result.cell_strength[0, :, :2].min()
