from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from cofire.core import InputError, Recording
from cofire.core.dropouts import lost_trials
from cofire.core.panels import contrasts, split_panels
from cofire.core.prepare import exclusions, order_is_lost, residuals
from cofire.core.simulate import Experiment, simulate
from cofire.core.whiten import normal_scores


def null(**changes):
    return simulate(Experiment(**{"repeats": 20} | changes), seed=3).recording


def columns(recording, share=1.0, **options):
    prepared = residuals(recording, **options)
    panel = split_panels(recording, "overall", prepared, exclusions(recording))[0]
    return contrasts(recording, prepared, panel, np.random.default_rng(0), share)


def inflation(recording, **options):
    """The variance of the correlations, over what independent normal data would give."""
    data = columns(recording, **options).data
    return np.mean((data @ data.T)[np.triu_indices(len(data), 1)] ** 2) / data.shape[1]


def with_counts(recording, change):
    counts = recording.counts.copy()
    change(counts)
    return replace(recording, counts=counts)


@pytest.mark.parametrize("nuisance", [{"drift": 0.4}, {"excitability": 0.4}])
def test_whitening_removes_the_chance_correlations_of_private_nuisances(nuisance):
    assert inflation(null(**nuisance), whiten=False) > 1.5
    assert inflation(null(**nuisance)) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("gap", [np.nan, 0])
def test_neurons_lost_together_do_not_correlate(gap):
    assert inflation(with_counts(null(), lambda counts: counts[:40, 60:].fill(gap))) == pytest.approx(1, abs=0.12)


@pytest.mark.parametrize("boost", [2, 8])
def test_one_artefact_trial_leaves_next_to_no_correlation(boost):
    def strike(counts):
        counts[:, 17] = boost * (counts[:, 17] + 1)

    data = columns(with_counts(null(repeats=12), strike)).data
    assert np.mean((data @ data.T)[np.triu_indices(len(data), 1)]) / data.shape[1] < 0.02


def test_neurons_that_fire_in_one_condition_correlate_no_more_than_chance():
    rng = np.random.default_rng(0)
    condition = rng.permutation(200) % 8
    recording = Recording(rng.poisson(5 * (condition == 0)[:, None], (60, 200, 4)), condition)
    assert inflation(recording, whiten=False) > 5
    assert inflation(recording) < 1.25


def test_two_copies_of_a_sparse_unit_stay_alike_in_every_cell():
    rng = np.random.default_rng(0)
    condition = rng.permutation(240) % 8
    spikes = rng.poisson(0.3 + 0.1 * condition[:, None], (240, 3))
    values = residuals(Recording(np.stack([spikes, spikes + (rng.random((240, 3)) < 0.03)]), condition)).values
    assert min(np.corrcoef(values[:, condition == c, b])[0, 1] for c in range(8) for b in range(3)) > 0.7


def test_covariates_are_regressed_out_without_inflating_chance():
    rng = np.random.default_rng(0)
    covariates = {name: rng.standard_normal(16) for name in "abcd"}
    values = rng.standard_normal((80, 16, 3)) + 2 * covariates["a"][:, None]
    recording = Recording(values, np.arange(16) % 2, covariates=covariates)
    assert inflation(recording, whiten=False) > 10
    assert inflation(recording, covariates=tuple("abcd")) == pytest.approx(1, abs=0.2)
    with pytest.raises(InputError, match=r"no covariate named 'speed'\. It has: a, b, c, d"):
        residuals(recording, covariates=("speed",))


def test_columns_are_the_degrees_of_freedom():
    condition = np.repeat([0, 1, 2], [1, 3, 9])
    recording = Recording(np.random.default_rng(0).standard_normal((4, 13, 2)), condition)
    data, bounds = columns(recording, whiten=False)
    assert np.diff(bounds).tolist() == [0, 0, 2, 2, 8, 8]
    centred = recording.counts - np.stack([recording.counts[:, condition == c].mean(axis=1) for c in condition], axis=1)
    np.testing.assert_allclose(data @ data.T / 20, np.corrcoef(centred.reshape(4, -1)), atol=1e-5)
    assert np.diff(columns(recording, share=0.5).bounds).tolist() == [0, 0, 1, 1, 4, 4]


@pytest.mark.parametrize("whiten", [True, False])
@pytest.mark.parametrize("unit", [1 / 0.16, 1e-12, 1000])
def test_the_unit_changes_nothing(unit, whiten):
    for recording in (null(), Recording(np.random.default_rng(0).standard_normal((5, 30, 2)))):
        scaled = replace(recording, counts=recording.counts * unit)
        np.testing.assert_allclose(residuals(scaled, whiten).values, residuals(recording, whiten).values, atol=1e-4)


def test_normal_scores_use_mid_ranks_of_what_was_observed():
    rng = np.random.default_rng(0)
    values, observed = rng.poisson(2, (3, 25, 2)).astype(float), rng.random((3, 25, 2)) > 0.2
    ranks = stats.rankdata(np.where(observed, values, np.nan), axis=1, nan_policy="omit")
    expected = stats.norm.ppf((ranks - 0.5) / observed.sum(axis=1, keepdims=True))
    np.testing.assert_allclose(normal_scores(values, observed), np.nan_to_num(expected), atol=1e-12)


def test_each_exclusion_has_its_reason():
    recording = null(neurons=7)

    def spoil(counts):
        counts[0], counts[1], counts[2], counts[3], counts[4] = 0, 3, np.nan, 0, recording.condition[:, None]
        counts[3, :2, 0] = 1

    assert exclusions(with_counts(recording, spoil)) == {
        0: "silent",
        1: "constant",
        2: "never observed twice in one condition",
        3: "active in only 2 of the trials; 5 are needed",
        4: "the same in every trial of a condition",
    }


def test_conditions_that_never_repeat_are_refused():
    with pytest.raises(InputError, match="condition column repeats"):
        residuals(Recording(np.ones((3, 6, 2)), np.arange(6)))


def test_sorted_trials_are_noticed():
    recording = null()
    assert not order_is_lost(recording)
    assert order_is_lost(recording.select(trials=np.argsort(recording.condition)))


def test_only_implausible_silences_count_as_lost():
    assert not lost_trials(null(rate=0.05)).any()

    def silence(counts):
        counts[2, 30:50] = counts[2, 120:] = 0

    lost = lost_trials(with_counts(null(), silence))
    assert np.flatnonzero(lost.any(axis=1)).tolist() == [2]
    assert np.flatnonzero(lost[2]).tolist() == [*range(30, 50), *range(120, 160)]
    blocked = null().select(trials=np.argsort(null().condition))
    assert not lost_trials(with_counts(blocked, lambda counts: counts[0, :40].fill(0))).any()
