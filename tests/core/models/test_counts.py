"""Whole fits of the Poisson and binary models."""

from dataclasses import replace

import numpy as np
import pytest

from cofire.core import InputError, Recording, fit
from cofire.core.checks.predictive import predictive_checks
from cofire.core.simulate import Experiment, simulate

SHORT = {"chains": 2, "draws": 60}
GROUPS = Experiment(neurons=20, directions=4, repeats=25, bins=3, sizes=(8, 6), coupling=0.45)


@pytest.mark.parametrize("by", ["linked", "overall"])
def test_poisson_finds_clusters_and_their_size_among_nuisances(by):
    recording, home, _ = simulate(replace(GROUPS, gain=0.15, drift=0.2, excitability=0.15), 1)
    result = fit(recording, model="poisson", by=by, **SHORT)
    assert result.cluster.tolist() == home.tolist()
    assert np.mean(result.extras["shared_spread"][home > 0]) == pytest.approx(GROUPS.coupling, rel=0.2)
    assert result.grid == ((4, 3) if by == "linked" else (1, 1))


def test_poisson_sees_where_a_neuron_switches():
    recording, home, cells = simulate(replace(GROUPS, switchers=1), 2)
    away = cells != home
    found = fit(recording, model="poisson", **SHORT)
    assert np.mean((found.cell_cluster != found.cluster)[away]) > 0.7
    assert np.mean((found.cell_cluster != found.cluster)[~away]) < 0.02


@pytest.mark.parametrize("model", ["poisson", "binary", "multifactor"])
def test_nuisances_alone_make_no_cluster(model):
    experiment = replace(GROUPS, neurons=30, sizes=(), rate=1.0, gain=0.25, drift=0.3, excitability=0.3)
    recording = simulate(experiment, 3).recording
    counts = recording.counts.copy()
    counts[:10, 17] = 8 * counts[:10, 17] + 8  # an artefact
    counts[10:14, 40:60] = np.nan
    result = fit(replace(recording, counts=counts), model=model, chains=2, draws=100)
    assert np.nanmax(result.coclustering[np.triu_indices(30, 1)]) < 0.8


def test_a_covariate_takes_its_cluster_with_it():
    rng = np.random.default_rng(0)
    speed = rng.standard_normal(100)
    counts = rng.poisson(4 * np.exp(0.4 * np.outer(np.arange(9) < 4, speed))[..., None], (9, 100, 2))
    recording = Recording(counts, covariates={"speed": speed})
    assert fit(recording, model="poisson", **SHORT).cluster.tolist() == [1] * 4 + [0] * 5
    assert not fit(recording, model="poisson", covariates=("speed",), **SHORT).cluster.any()


def test_rates_give_what_counts_give_and_uneven_bins_are_taken():
    rng, widths = np.random.default_rng(1), np.array([1, 5, 20, 20])
    counts = rng.poisson(widths * np.exp(0.5 * np.outer(np.arange(8) < 4, rng.standard_normal(160))).reshape(8, 40, 4))
    first, second = (
        fit(Recording(c, times=np.array([0, 1, 6, 26])), model="poisson", **SHORT) for c in (counts, counts / 0.16)
    )
    assert first.cluster.tolist() == [1] * 4 + [0] * 4
    assert np.array_equal(first.coclustering, second.coclustering)


def test_binary_pools_millisecond_bins():
    rng = np.random.default_rng(2)
    gain = 0.6 * np.outer(np.arange(9) < 5, rng.standard_normal(80))
    result = fit(Recording(rng.random((9, 80, 403)) < 0.02 * np.exp(gain)[..., None]), model="binary", **SHORT)
    assert result.cluster.tolist() == [1] * 5 + [0] * 4
    assert "403 bins form 8 windows" in result.notes[0]


def test_binary_finds_clusters_in_wide_bins_and_tells_what_it_dropped():
    recording, home, _ = simulate(replace(GROUPS, rate=0.7, coupling=0.9, repeats=50), 4)
    result = fit(recording, model="binary", **SHORT)
    assert result.cluster.tolist() == home.tolist()
    assert "several spikes" in result.notes[0]


@pytest.mark.parametrize("model", ["poisson", "binary"])
def test_what_cannot_be_fitted_is_refused(model, small_recording):
    with pytest.raises(InputError, match="needs spike counts, and neuron 1 has"):
        fit(Recording(np.random.default_rng(0).standard_normal((4, 9, 2))), model=model)
    with pytest.raises(InputError, match="no published form"):
        fit(small_recording, model=model, preset="paper")


def awkward(shape):
    rng = np.random.default_rng(5)
    counts, condition = rng.poisson(3, (22, 30, 3)).astype(float), np.arange(30) % 3
    holed = np.where(rng.random(counts.shape) < 0.3, np.nan, counts)
    holed[0], holed[1], holed[2, condition == 1] = 0, np.nan, np.nan
    return {
        "one bin": (Recording(counts[..., :1] // 2), {}),
        "two neurons": (Recording(counts[:2] // 2, condition), {"clusters": 1}),
        "a condition of one trial": (Recording(counts // 2, np.r_[9, condition[1:]]), {"population": 2}),
        "holes": (Recording(holed // 2, condition), {}),
        "copies": (Recording(np.r_[counts, counts[:3]] // 2, condition), {"population": "off"}),
        "huge": (Recording(counts // 2 * rng.integers(1, 10**5, counts.shape), condition), {}),
    }[shape]


@pytest.mark.parametrize("model", ["poisson", "binary", "multifactor"])
@pytest.mark.parametrize("shape", ["one bin", "two neurons", "a condition of one trial", "holes", "copies", "huge"])
def test_awkward_recordings_give_finite_results(model, shape):
    recording, options = awkward(shape)
    result = fit(recording, model=model, chains=1, draws=20, **options)
    kept = np.ix_(result.cluster >= 0, result.cluster >= 0)
    assert np.isfinite(result.trace).all()
    assert np.abs(result.correlation[kept]).max() == pytest.approx(1, abs=1e-5)
    assert "nan" not in predictive_checks(recording, result).summary
