"""Held-out scores and predictive checks."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from cofire.core import InputError, Recording, fit
from cofire.core.checks.conventional import ledoit_wolf
from cofire.core.checks.count_predictions import Cells, Draw, joint_log_probability, simulate_counts
from cofire.core.checks.held_out import INDEPENDENT, held_out
from cofire.core.checks.predictive import predictive_checks
from cofire.core.simulate import Experiment, simulate

GROUPS = Experiment(neurons=16, directions=2, repeats=60, bins=2, sizes=(5, 4, 4), coupling=0.4, rate=2.0)


def scores(finding):
    table = finding.tables["scores"]
    return dict(zip(zip(table["scale"], table["model"], strict=True), table["bits_per_trial"], strict=True))


def test_true_structure_wins_on_each_scale():
    found = scores(held_out(simulate(GROUPS, 1).recording, ["factor", "poisson", "binary"], folds=2))
    assert found["residuals", "factor"] > max(found["residuals", rival] for rival in ("Ledoit-Wolf", "Factor analysis"))
    assert found["residuals", "Ledoit-Wolf"] > found["residuals", INDEPENDENT] == 0
    assert found["counts", "poisson"] > 0.5 > found["counts", INDEPENDENT] == 0
    assert ("0/1 bins", "binary") in found
    assert ("residuals", "poisson") not in found


def test_nothing_is_gained_on_independent_neurons():
    finding = held_out(simulate(replace(GROUPS, sizes=()), 2).recording, ["factor:population=off", "poisson"], folds=2)
    assert (
        max(bits for (_, name), bits in scores(finding).items() if name in ("poisson", "factor:population=off")) < 0.1
    )


@pytest.mark.parametrize("poisson", [True, False])
def test_joint_probabilities_are_those_of_the_simulation(poisson):
    draw = Draw(np.array([1, 1, 0]), np.array([0.6, -0.5, 0]), np.array([[0.3], [0.4], [0.5]]), np.full(3, 0.1))
    counts = np.array(list(product([0, 1], repeat=3)), float).T
    seen = Cells(counts, np.ones((3, 8)), np.full((3, 8), 0.4), np.zeros((3, 8)), np.zeros(3), np.arange(8) % 2)
    many = Cells(*(np.tile(part, 20_000) for part in seen))
    drawn = simulate_counts(draw, many, poisson, np.random.default_rng(0))
    shares = [(drawn == column[:, None]).all(axis=0).mean() for column in counts.T]
    assert np.exp(joint_log_probability(draw, seen, np.arange(8), poisson)) == pytest.approx(shares, abs=0.004)
    assert drawn.mean(axis=1) == pytest.approx(0.4, abs=0.01)


def test_ledoit_wolf_is_that_of_scikit_learn():
    from sklearn.covariance import ledoit_wolf as reference

    data = np.random.default_rng(0).standard_normal((6, 40)).cumsum(axis=0)
    data /= np.sqrt(np.mean(data**2, axis=1, keepdims=True))
    assert ledoit_wolf(data) == pytest.approx(reference(data.T, assume_centered=True)[0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": ["ward"]}, "no model that predicts"),
        ({"folds": 20}, "largest condition has 24"),
        ({"models": ["factor:x=1"]}, "x ="),
    ],
)
def test_a_bad_comparison_is_refused(options, message, small_recording):
    with pytest.raises(InputError, match=message):
        held_out(small_recording, **options)


def outside(fano):
    return np.mean((np.array(fano["observed"]) < fano["low"]) | (np.array(fano["observed"]) > fano["high"]))


def test_the_right_model_passes_and_too_few_clusters_fail():
    recording = simulate(replace(GROUPS, coupling=0.6), 3).recording
    right = predictive_checks(recording, fit(recording, model="poisson", chains=2, draws=60))
    assert "as large as" in right.summary
    assert outside(right.tables["fano"]) <= 0.15
    wrong = predictive_checks(recording, fit(recording, clusters=1, population="off", chains=2, draws=60))
    assert "larger than" in wrong.summary


def test_regular_firing_shows_in_the_fano_factors():
    recording = Recording(np.random.default_rng(0).binomial(6, 0.6, (8, 100, 2)))
    assert (
        outside(predictive_checks(recording, fit(recording, model="poisson", chains=2, draws=20)).tables["fano"]) == 1
    )


def test_continuous_values_have_no_fano_factors():
    recording = Recording(np.random.default_rng(0).standard_normal((8, 50, 2)))
    assert list(predictive_checks(recording, fit(recording, draws=20)).tables) == ["correlations"]
