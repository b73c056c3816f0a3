"""Whole fits of simulated recordings, with default settings unless said."""

import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cofire.core import InputError, Recording, Result, Settings, fit, outputs
from cofire.core import plan as plan_module
from cofire.core.plan import advance, make_plan
from cofire.core.posterior.estimate import number_by_size
from cofire.core.simulate import Experiment, demo, simulate

SMALL = Experiment(neurons=16, directions=3, repeats=30, bins=2, rate=15, sizes=(5, 4), coupling=0.5)


def called(result):
    return np.triu(result.coclustering > 0.8, 1)


def planted(home):
    return np.triu((home[:, None] == home) & (home > 0), 1)


@pytest.fixture(scope="module")
def small():
    """Neuron "=1+1" is silent; the others are as simulated."""
    simulation = simulate(SMALL, seed=0)
    counts, lone = simulation.recording.counts.copy(), np.flatnonzero(simulation.home == 0)[0]
    counts[lone] = 0
    names = np.where(np.arange(16) == lone, "=1+1", [f"{i:03}" for i in range(16)])
    recording = replace(simulation.recording, counts=counts, neuron=names)
    return recording, np.where(np.arange(16) == lone, -1, simulation.home), fit(recording)


def test_the_demo_comes_back_with_its_switch():
    simulation = demo()
    result = fit(simulation.recording)
    assert result.verdict.status == "converged"
    np.testing.assert_array_equal(result.cluster, simulation.home)
    assert np.mean(result.cell_cluster != simulation.cell_cluster) < 0.002
    switcher = np.flatnonzero((simulation.cell_cluster != simulation.home).any(axis=(0, 1)))[0]
    visited = simulation.cell_cluster[..., switcher] == 2
    together = result.together([switcher, np.flatnonzero(simulation.home == 2)[0]])
    assert together[visited].mean() > 0.9
    assert together[~visited].mean() < 0.05


@pytest.mark.parametrize("nuisance", [{}, {"gain": 0.3}, {"drift": 0.3, "excitability": 0.3}, {"rate": 0.2}])
def test_nothing_is_called_where_nothing_is_shared(nuisance):
    result = fit(simulate(Experiment(neurons=40, repeats=20, bins=3, **nuisance), seed=5).recording)
    assert result.converged
    assert not called(result).any()
    assert not any(np.triu(result.cell_coclustering(*cell) > 0.8, 1).any() for cell in np.ndindex(result.grid))
    assert (result.extras["population_share"] > 0.1) == ("gain" in nuisance)


@pytest.mark.parametrize(("sizes", "gain"), [((20, 20), 0), ((14, 14, 14), 0.15), ((29,), 0), ((30,), 0.25)])
def test_large_clusters_are_neither_merged_nor_taken_for_the_population(sizes, gain):
    simulation = simulate(Experiment(neurons=50, repeats=60, bins=2, sizes=sizes, gain=gain), seed=6)
    np.testing.assert_array_equal(called(fit(simulation.recording)), planted(simulation.home))


@pytest.mark.parametrize("binary", [False, True])
def test_a_faint_gain_is_no_cluster_of_the_neurons_that_show_it_best(binary):
    rng = np.random.default_rng(3)
    rates, gain = (4 * rng.lognormal(0, 0.5, 60), 0.25) if binary else (rng.lognormal(0, 1.5, 60), 0.1)
    counts = rng.poisson(rates[:, None, None] * rng.lognormal(0, gain, (200, 6)))
    result = fit(Recording(counts > 0 if binary else counts), by="overall", draws=200)
    assert not called(result).any() and result.extras["population_factors"] > 0.9


def test_a_second_population_factor_is_added_only_where_there_is_one():
    rng = np.random.default_rng(0)
    noise = rng.standard_normal((40, 400))
    noise[:6] += 0.8 * rng.standard_normal(400)
    one = noise + rng.normal(0.5, 0.15, (40, 1)) * rng.standard_normal(400)
    two = one + rng.normal(0, 0.4, (40, 1)) * rng.standard_normal(400)
    for values, factors in (one, 1), (two, 2):
        result = fit(Recording(values[:, :, None]), population=4)
        assert result.extras["population_factors"] == pytest.approx(factors, abs=0.2)
        np.testing.assert_array_equal(called(result), planted(np.arange(40) < 6))
        np.testing.assert_allclose(result.correlation, np.corrcoef(values), atol=0.2)


def test_too_few_trials_cannot_tell():
    recording = simulate(Experiment(neurons=8, directions=1, repeats=6, bins=1), seed=0).recording
    assert fit(recording).verdict.status == "cannot tell"


def test_a_short_run_says_why_it_has_not_converged():
    recording = simulate(Experiment(neurons=40, sizes=(8, 8, 8), coupling=0.1), seed=0).recording
    verdict = fit(recording, by="overall", chains=2, draws=100).verdict
    assert (verdict.status, verdict.draws) == ("not converged", 100)
    assert "known to ±" in verdict.message


@pytest.mark.parametrize(
    ("options", "grid"),
    [
        ({"by": "overall"}, (1, 1)),
        ({"by": "condition"}, (3, 1)),
        ({"by": "bin"}, (1, 2)),
        ({"by": "cell"}, (3, 2)),
        ({"clusters": 2, "population": "off"}, (3, 2)),
    ],
)
def test_every_scope_finds_the_clusters(small, options, grid):
    recording, home, _ = small
    result = fit(recording, **options)
    assert result.grid == grid
    np.testing.assert_array_equal(result.cluster, home)


def test_the_paper_preset_joins_every_neuron_to_a_cluster(small):
    recording, home, _ = small
    result = fit(recording, preset="paper", noise="neuron", by="overall", clusters=2, draws=1100)
    assert result.converged
    assert result.draws[..., home >= 0].min() == 1
    assert called(result)[planted(home)].all()
    np.testing.assert_allclose(result.coclustering, result.cell_coclustering(0, 0), atol=0.05)


def test_gaps_and_tiny_conditions_leave_the_answer(small):
    recording, home, _ = small
    counts, condition = recording.counts.copy(), recording.condition.copy()
    counts[:6, 60:] = counts[:, ::5, 1] = np.nan
    condition[:3] = 1, 2, 2
    result = fit(replace(recording, counts=counts, condition=condition))
    assert result.grid == (5, 2)
    np.testing.assert_array_equal(result.cluster, home)


def test_continuous_signals_give_back_their_correlations_and_signs():
    rng = np.random.default_rng(0)
    loading = np.array([0.8, 0.7, -0.6, 0.7, 0, 0])
    values = loading[:, None] * rng.standard_normal(2000) + np.sqrt(1 - loading[:, None] ** 2) * rng.normal(
        size=(6, 2000)
    )
    result = fit(Recording(1e-9 * values[:, :, None] - 4e-9))
    np.testing.assert_allclose(result.loading[:4], loading[:4], atol=0.05)
    np.testing.assert_allclose(result.correlation, np.where(np.eye(6), 1, np.outer(loading, loading)), atol=0.05)


@pytest.mark.filterwarnings("error")
def test_any_small_recording_gives_a_sound_result_or_a_clear_refusal():
    assert 30 < sum(map(is_fitted_soundly, range(60))) < 60


def is_fitted_soundly(seed):
    rng = np.random.default_rng(seed)
    shape = rng.choice([2, 3, 11, 25]), rng.choice([4, 7, 25]), rng.choice([1, 2, 5])
    counts = rng.poisson(rng.choice([0.1, 1, 30], (shape[0], 1, 1)), shape).astype(float)
    counts[0] = counts[-1] if seed % 3 == 0 else counts[0]
    counts[rng.random(shape) < rng.choice([0, 0.4])] = np.nan
    options = {
        "by": rng.choice(["linked", "linked", "overall", "cell", "bin"]),
        "clusters": ["auto", 1, 250][seed % 4 % 3],
    }
    try:
        result = fit(Recording(counts, rng.integers(rng.choice([1, 4]), size=shape[1])), chains=2, draws=100, **options)
    except InputError as error:
        assert "Fewer than two neurons" in str(error) or "repeats" in str(error)
        return False
    kept = result.cluster >= 0
    assert np.all((np.diag(result.coclustering) == 1) == kept)
    assert 0 <= np.nanmin(result.coclustering) <= np.nanmax(result.coclustering) <= 1
    assert np.nanmax(np.abs(result.correlation)) <= 1.0001
    np.testing.assert_allclose(result.membership[kept].sum(axis=1), 1)
    assert np.isfinite(result.trace).all()
    json.dumps(outputs.summary(result), allow_nan=False)
    assert (result.probability[np.isin(result.status, ["member", "alone"])] > 0.5).all()
    assert (result.probability[result.status == "unsure"] <= 0.5).all()
    np.testing.assert_allclose(result.variance_parts[kept].sum(axis=1), 1, atol=1e-5)
    assert np.isfinite(result.cluster_edge).all() and np.isfinite(result.cell_strength_interval).all()
    return True


def test_the_order_of_the_neurons_does_not_matter(small):
    recording, _, result = small
    order = np.random.default_rng(0).permutation(16)
    shuffled = fit(recording.select(neurons=order))
    np.testing.assert_allclose(shuffled.coclustering, result.coclustering[np.ix_(order, order)], atol=0.15)
    np.testing.assert_array_equal(number_by_size(shuffled.cluster), number_by_size(result.cluster[order]))


def test_the_seed_alone_decides_the_draws(small):
    recording, _, result = small
    longer = fit(recording, threads=1, draws=result.verdict.draws + 55)
    np.testing.assert_array_equal(longer.trace[:, : result.verdict.draws], result.trace)
    assert not np.array_equal(fit(recording, seed=1).trace[:, :10], result.trace[:, :10])


@pytest.mark.parametrize("options", [{}, {"by": "bin"}, {"preset": "paper", "clusters": 3, "by": "overall"}])
def test_no_estimate_of_time_changes_the_result(small, options, monkeypatch):
    """One block to a slice resumes every chain from a checkpoint, where four to a slice run it on unbroken."""
    results, cuts = [], []
    for seconds in (1e-9, 1e9):
        monkeypatch.setattr(plan_module, "SLICE_SECONDS", seconds)
        cuts.append(make_plan(small[0], Settings(**options)).slice_draws)
        results.append(vars(fit(small[0], **options)))
    assert cuts[0] < cuts[1]
    np.testing.assert_equal(*results)


@pytest.mark.parametrize("options", [{}, {"preset": "paper", "clusters": 3}])
def test_a_slice_resumes_exactly_from_a_stored_checkpoint(small, options):
    plan = make_plan(small[0], Settings(**options))
    first = advance(plan, 1, 1, advance(plan, 1, 0, {}).checkpoint)
    np.savez(file := io.BytesIO(), **first.checkpoint)
    file.seek(0)
    resumed = advance(make_plan(small[0], Settings(**options)), 1, 2, dict(np.load(file)))
    np.testing.assert_equal(resumed.draws, advance(plan, 1, 2, first.checkpoint).draws)


def test_a_rough_fit_makes_just_so_many_refits(small):
    recording = small[0]
    length = make_plan(recording, Settings(by="overall")).refit_draws
    assert fit(recording, by="overall", refits=3).verdict.draws == 3 * length
    assert fit(recording, by="overall", refits=3, preset="paper", draws=20).verdict.draws == 20


def test_a_result_is_stored_whole(small, tmp_path):
    small[2].save(tmp_path / "result")
    np.testing.assert_equal(vars(Result.load(tmp_path / "result")), vars(small[2]))


def test_the_documented_files(small, tmp_path, monkeypatch):
    recording, home, result = small
    outputs.write_outputs(result, tmp_path, recording.metadata)
    summary, arrays = json.loads((tmp_path / "summary.json").read_text()), np.load(tmp_path / "result.npz")
    assert (summary["converged"], summary["settings"]["by"]) == (True, "linked")
    assert summary["excluded"] == [{"neuron": "=1+1", "reason": "silent"}]
    assert arrays["condition"].tolist() == [0, 120, 240]
    assert arrays["cell_coclustering"].shape == (3, 2, 16, 16)
    assert arrays["chain_coclustering"].shape == (4, 16, 16)
    np.testing.assert_array_equal(np.isnan(arrays["coclustering"]).all(axis=1), home == -1)
    table = pd.read_csv(tmp_path / "membership.csv", dtype={"neuron": str})
    assert table["neuron"].tolist() == [name.replace("=", "'=") for name in recording.neuron]
    assert table["cluster"].tolist() == home.tolist()

    monkeypatch.setattr(outputs, "MOST_CELL_ENTRIES", 100)
    few = outputs.result_arrays(result, cells=[(2, 1)])
    assert "cell_coclustering" not in few
    np.testing.assert_array_equal(few["cell_coclustering_2_1"], arrays["cell_coclustering"][2, 1])


@pytest.mark.parametrize(
    ("counts", "options", "message"),
    [
        (np.zeros((4, 20, 2)), {}, "Fewer than two neurons.*silent"),
        (np.ones((4, 1, 9)), {}, "repeated trials"),
        (np.ones((8001, 4, 1)), {}, "at most 8,000 neurons"),
        (np.ones((1001, 2, 1000)), {}, "Merge the 1,000 bins"),
        (np.ones((4, 20, 2)), {"clusters": 0}, "clusters = 0"),
        (np.ones((4, 20, 2)), {"preset": "paper", "by": "linked"}, "scope must be"),
    ],
)
def test_what_cannot_be_fitted_is_refused_with_the_cause(counts, options, message):
    with pytest.raises(InputError, match=message):
        fit(Recording(counts), **options)
