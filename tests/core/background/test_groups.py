"""Whole fits on smooth shared variability, with groups on it and without."""

from dataclasses import replace

import numpy as np
import pytest

from cofire.core import Recording, fit
from cofire.core.posterior.scores import adjusted_rand
from cofire.core.simulate import Experiment, simulate

PLAIN = Experiment(neurons=70, directions=4, repeats=70, bins=4, gain=0.1, coupling=0.3)
SMOOTH = {
    "cloud": {"cloud": 0.25, "dimensions": 5},
    "ring": {"ring": 0.2},
    "probe": {"probe": 0.2, "probe_length": 0.3},
}
ROUGH = {"by": "overall", "refits": 3}


def called(result):
    return np.triu(result.coclustering > 0.8, 1).sum()


@pytest.mark.parametrize("smooth", [*SMOOTH.values(), {"latency": 0.08}], ids=[*SMOOTH, "latency"])
def test_smooth_variability_is_background_and_its_slices_are_stretches(smooth):
    recording = simulate(replace(PLAIN, **smooth), 0).recording
    result, sliced = fit(recording, **ROUGH), fit(recording, population="off", **ROUGH)
    assert called(result) == 0 and not result.cluster_distinct.any()
    assert result.background_loading.shape[1] >= 2 and result.variance_parts[:, 2].mean() > 0.05
    assert called(sliced) > 100 and not sliced.cluster_distinct.any()
    assert sliced.background_loading.shape[1] == 0 and sliced.variance_parts[:, 1].mean() > 0.05


@pytest.mark.parametrize("smooth", SMOOTH.values(), ids=SMOOTH)
@pytest.mark.parametrize("sizes", [(8, 7, 6, 4), (26, 20)])
def test_groups_stand_out_from_it(smooth, sizes):
    recording, home, _ = simulate(replace(PLAIN, sizes=sizes, **smooth), 1)
    result = fit(recording, **ROUGH)
    in_group = np.r_[False, result.cluster_distinct][result.cluster]
    assert adjusted_rand(home, result.cluster * in_group) > 0.95
    assert not (result.coclustering - np.eye(70))[~in_group].max() > 0.8


@pytest.mark.parametrize("model", ["equal", "vector", "block", "multifactor", "poisson", "binary"])
def test_every_model_of_shared_variability_gets_the_background(model):
    rates = {"rate": 1.0, "coupling": 0.7, "cloud": 0.5} if model == "binary" else {"cloud": 0.25}
    recording, home, _ = simulate(replace(PLAIN, neurons=40, bins=3, sizes=(7,), **rates), 2)
    result = fit(recording, model=model, by="overall", chains=2, refits=3)
    assert result.background_loading.shape[1] >= 2
    assert not result.cluster[home == 0].any() and np.mean(result.cluster[home > 0] > 0) > 0.7  # block has no signs


def test_cells_fitted_by_themselves_get_it_too():
    result = fit(simulate(replace(PLAIN, neurons=30, bins=2, cloud=0.3), 3).recording, by="cell", chains=2, refits=3)
    assert not result.cluster.any()
    assert max(np.triu(result.cell_coclustering(*cell) > 0.8, 1).sum() for cell in np.ndindex(result.grid)) <= 2
    assert np.corrcoef(result.cell_correlation(0, 0).ravel(), result.correlation.ravel())[0, 1] > 0.9


def test_overlapping_groups_are_kept_and_their_guests_show_in_the_loadings():
    recording, home, _ = simulate(replace(PLAIN, sizes=(14, 12, 10), guests=6, cloud=0.2), 4)
    result, guests = fit(recording, **ROUGH), np.flatnonzero(home)[:6]
    others = np.setdiff1d(np.arange(70), guests)
    assert adjusted_rand(home[others], result.cluster[others]) == 1 and result.cluster_distinct.all()
    followed = (np.abs(result.cluster_loading) > 0.2).sum(axis=1)
    assert (followed[guests] == 2).all() and (followed[others] == (home[others] > 0)).all()


def test_correlated_groups_are_both_kept_and_so_is_their_correlation():
    recording, home, _ = simulate(replace(PLAIN, sizes=(14, 12), kinship=0.5, gain=0.0), 5)
    result = fit(recording, **ROUGH)
    assert result.cluster.tolist() == home.tolist() and result.background_loading.shape[1] == 0
    between, within = (np.abs(result.correlation[np.ix_(home == 1, home == k)]) for k in (2, 1))
    assert np.median(between) / np.median(within) == pytest.approx(0.5, abs=0.15)


def test_the_variance_divides_as_it_was_planted():
    rng, members = np.random.default_rng(6), np.arange(60) < 12
    smooth = rng.standard_normal((60, 4))
    smooth *= np.sqrt(0.2) / np.linalg.norm(smooth, axis=1, keepdims=True)
    loadings = np.c_[smooth, np.sqrt(0.3) * members]
    noise = np.sqrt(1 - (loadings**2).sum(axis=1, keepdims=True)) * rng.standard_normal((60, 3000))
    recording = Recording((loadings @ rng.standard_normal((5, 3000)) + noise)[..., None])
    result = fit(recording, **ROUGH)
    assert result.variance_parts.mean(axis=0) == pytest.approx([0.06, 0, 0.2, 0.74], abs=0.01)
    np.testing.assert_allclose(result.cluster_loading[:, 0], loadings[:, 4], atol=0.08)
    np.testing.assert_allclose(result.background_loading @ result.background_loading.T, smooth @ smooth.T, atol=0.06)


@pytest.mark.parametrize("options", [{"preset": "paper", "draws": 20}, {"model": "hierarchical"}])
def test_published_methods_and_baselines_have_none(options):
    result = fit(simulate(replace(PLAIN, neurons=20, cloud=0.3), 0).recording, by="overall", **options)
    assert result.background_loading is None and result.cluster_distinct is None and called(result) > 0
