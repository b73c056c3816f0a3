"""What every model must do: find what was planted, keep silent in noise, and ignore the unit of the data."""

from dataclasses import replace

import numpy as np
import pytest

from cofire.core import InputError, Recording, Result, fit
from cofire.core.models import MODELS
from cofire.core.posterior.scores import adjusted_rand
from cofire.core.simulate import Experiment, simulate
from cofire.core.simulate_profiles import simulate_profiles

TRIAL_MODELS = [
    {"noise": "cluster"},
    *({"model": m} for m in ("equal", "vector", "functional", "block", "hierarchical")),
]
PROFILE_MODELS = [{"model": m} for m in ("profile", "ward", "mixture")]
SHORT = {"chains": 2, "draws": 200}
GROUPS = np.repeat([1, 2, 0], [6, 5, 3])


def named(cases):
    return pytest.mark.parametrize("options", cases, ids=lambda options: "-".join(options.values()))


def planted(loadings=0.7, trials=60, bins=6, seed=0):
    rng = np.random.default_rng(seed)
    factors = rng.standard_normal((3, trials, bins))[GROUPS] * (GROUPS > 0)[:, None, None]
    return Recording(loadings * factors + 0.7 * rng.standard_normal(factors.shape), np.arange(trials) % 2)


def called(result):
    return np.triu(result.coclustering > 0.8, 1).sum()


@named(TRIAL_MODELS)
def test_planted_clusters_and_their_correlations(options):
    result = fit(planted(), **SHORT, **options)
    assert result.cluster.tolist() == GROUPS.tolist()
    least = 0.35 if options.get("model") in ("vector", "functional") else 0.42  # a loading per bin is shrunk more
    assert least < result.correlation[:6, :6][np.triu_indices(6, 1)].mean() < 0.55
    assert np.abs(result.correlation[:6, 6:]).mean() < 0.06


@named(TRIAL_MODELS)
def test_planted_clusters_as_published(options):
    recording = planted().select(neurons=GROUPS > 0)
    result = fit(recording, preset="paper", by="overall", **SHORT, **options)
    assert result.cluster.tolist() == GROUPS[GROUPS > 0].tolist()
    assert options.get("model") == "block" or result.extras["jump"].argmax() + 1 == 2


@named(TRIAL_MODELS + PROFILE_MODELS)
def test_noise_is_alone(options):
    rng = np.random.default_rng(1)
    profiles = MODELS[options.get("model", "factor")].profiles
    values = rng.standard_normal((80, 1, 8)) if profiles else rng.poisson(rng.uniform(1, 9, (24, 1, 1)), (24, 40, 5))
    result = fit(Recording(values), **SHORT, **options)
    assert called(result) == 0 and not result.cluster.any()


@named(TRIAL_MODELS[:4])
def test_a_shared_gain_is_no_cluster(options):
    recording = simulate(Experiment(neurons=20, directions=2, repeats=40, bins=5, gain=0.3), 0).recording
    assert called(fit(recording, **SHORT, **options)) == 0


@named(TRIAL_MODELS + PROFILE_MODELS)
def test_units_do_not_matter(options):
    profiles = MODELS[options.get("model", "factor")].profiles
    recording = simulate_profiles((8, 6), 3, np.arange(9.0), 0, missing=0.03).recording if profiles else planted(0.3)
    other = replace(recording, counts=recording.counts * 1e-9, times=recording.times * 1000)
    first, second = (fit(one, chains=2, draws=50, **options) for one in (recording, other))
    assert second.coclustering == pytest.approx(first.coclustering, abs=0.02)
    assert second.correlation == pytest.approx(first.correlation, abs=0.02)


@named([{"noise": "neuron"}, {"noise": "cluster"}, {"model": "block"}])
def test_covariance_is_in_the_units_of_the_data(options):
    recording = planted(trials=200).select(neurons=GROUPS > 0)
    scale = np.where(GROUPS[GROUPS > 0] == 1, 30.0, 60.0)
    recording = replace(recording, counts=recording.counts * scale[:, None, None])
    covariance = fit(recording, preset="paper", by="overall", **SHORT, **options).extras["covariance"]
    unit = covariance / np.outer(scale, scale)
    assert [unit[0, 0], unit[0, 1], unit[7, 8], unit[0, 8]] == pytest.approx([0.98, 0.49, 0.49, 0], abs=0.1)


def test_vector_finds_loadings_that_change_sign_over_the_trial():
    loadings = 0.8 * np.where(np.arange(14)[:, None, None] % 2, 1.0, [1, 1, 1, -1, -1, -1])
    result = fit(planted(loadings), model="vector", **SHORT)
    assert result.cluster.tolist() == GROUPS.tolist()
    first, second = result.extras["loading_profile"][:2]
    assert np.sign(first * second).tolist() == [1, 1, 1, -1, -1, -1]


@pytest.mark.parametrize("knots", ["bic", "cv"])
def test_functional_chooses_knots_and_allows_missing_times(knots):
    from cofire.core.models.splines import b_splines

    rng, coefficients = np.random.default_rng(2), planted()
    curves = coefficients.counts @ b_splines(np.arange(24.0), 2).T + 0.3 * rng.standard_normal((14, 60, 24))
    curves[rng.random(curves.shape) < 0.15] = np.nan
    result = fit(Recording(curves, coefficients.condition), model="functional", knots=knots, **SHORT)
    assert result.extras["knots"] in ([2] if knots == "bic" else [2, 5, 8])  # these hold the planted knots
    assert result.cluster.tolist() == GROUPS.tolist()


def test_block_finds_correlation_between_blocks(tmp_path):
    rng = np.random.default_rng(3)
    factors = rng.multivariate_normal([0, 0], [[1, -0.6], [-0.6, 1]], 400).T
    values = factors[np.repeat([0, 1], [6, 5])] + rng.standard_normal((11, 400))
    fit(Recording(values[:, :, None]), model="block", population="off", **SHORT).save(tmp_path / "result")
    extras = Result.load(tmp_path / "result").extras
    low, high = np.quantile(extras["block_correlation"], [0.005, 0.995], axis=0)
    assert (low < [[0.5, -0.3], [-0.3, 0.5]]).all() and (high > [[0.5, -0.3], [-0.3, 0.5]]).all()
    assert (high - low).max() < 0.25
    assert extras["block_lambda"].mean(axis=0) == pytest.approx([0.5, 0.5], abs=0.07)
    assert extras["block_A"].mean(axis=0)[0] == pytest.approx([3.5, -0.3 * 30**0.5], abs=0.4)


@pytest.mark.parametrize(
    ("options", "bins", "words"),
    [
        ({"model": "vector"}, 20, "at most 16 bins"),
        ({"model": "functional"}, 3, "at least 5 bins"),
        ({"model": "functional", "knots": 4}, 6, "fewer knots"),
        ({"model": "block", "clusters": 50}, 2, "at most 40 clusters"),
        ({"model": "profile"}, 2, "4 to 1000 distinct points"),
        ({"model": "equal", "basis": "fourier"}, 2, "belongs to profile"),
        ({"noise": "cluster", "by": "linked"}, 2, "scope must be"),
    ],
)
def test_what_does_not_suit_is_refused(options, bins, words):
    with pytest.raises(InputError, match=words):
        fit(planted(bins=bins), **options)


@named(PROFILE_MODELS)
def test_planted_profiles(options):
    recording, truth = simulate_profiles((20, 15, 10), 0, np.arange(12.0), 1, missing=0.03)
    result = fit(recording, clusters=3 if options["model"] == "ward" else "auto", **SHORT, **options)
    assert adjusted_rand(truth, result.cluster) == 1
    for k, mean in enumerate(result.extras["mean_profiles"], 1):
        assert mean == pytest.approx(np.nanmean(result.extras["profiles"][result.cluster == k], axis=0), abs=0.45)


@named(TRIAL_MODELS[:5])
def test_a_condition_too_small_to_fit_is_left_blank(options):
    recording = replace(planted(trials=41), condition=np.r_[np.arange(40) % 2, 2])
    result = fit(recording, by="condition", chains=2, draws=20, **options)
    assert (result.cell_cluster[2] == -1).all() and (result.cell_cluster[:2] >= 0).all()
    assert np.isfinite(result.correlation).all()
