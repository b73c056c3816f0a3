from dataclasses import replace

import numpy as np
import pytest

from cofire.core import InputError, Recording, fit
from cofire.core.no_groups import copy_without_groups
from cofire.core.simulate import Experiment, demo, simulate

CLOUD = Experiment(neurons=60, directions=4, repeats=40, bins=3, cloud=0.35, dimensions=4)
SPARSE = replace(CLOUD, rate=0.2, repeats=120, cloud=0.7)


def roots_correlation(recording):
    """Without the product's own preparation."""
    values = np.sqrt(recording.counts) if recording.is_counts else recording.counts
    for condition in recording.conditions:
        trials = recording.condition == condition
        values = np.where(trials[:, None], values - values[:, trials].mean(axis=1, keepdims=True), values)
    return np.corrcoef(values.reshape(len(values), -1)) - np.eye(len(values))


@pytest.mark.parametrize("seed", range(8))
def test_every_condition_and_bin_keeps_its_values_and_its_gaps(seed):
    rng = np.random.default_rng(seed)
    neurons, trials, bins = rng.integers((2, 16, 1), (20, 50, 4))
    counts = rng.poisson(np.exp(rng.normal(0, 0.5, (trials, bins)) + rng.normal(0, 1, (neurons, 1, 1))))
    values = [counts, counts > 0, counts / 0.3, counts + rng.normal(0, 1, counts.shape)][seed % 4]
    values = np.where(rng.random(values.shape) < 0.1, np.nan, values)
    values = np.r_[values, np.zeros((1, trials, bins)), np.full((1, trials, bins), np.nan)]
    recording = Recording(values, np.r_[["once"], rng.choice(["a", "b"], trials - 1)])
    copy = copy_without_groups(recording, seed=seed).recording
    assert copy.simulated and not np.array_equal(copy.counts, values, equal_nan=True)
    np.testing.assert_array_equal(np.isnan(copy.counts), np.isnan(values))
    for condition in recording.conditions:
        np.testing.assert_array_equal(*(np.sort(v[:, copy.condition == condition], 1) for v in (copy.counts, values)))


@pytest.mark.parametrize("kind", ["counts", "sparse", "binary", "continuous"])
def test_as_much_is_shared_in_as_many_dimensions_and_by_the_same_neurons(kind):
    counts = simulate(SPARSE if kind in ("sparse", "binary") else CLOUD, 3).recording
    changed = {"binary": counts.counts > 0, "continuous": np.log(counts.counts + 1) - 1}
    recording = replace(counts, counts=changed.get(kind, counts.counts))
    copy = copy_without_groups(recording)
    assert copy.achieved.dimensions == copy.original.dimensions >= 3
    assert copy.achieved.share == pytest.approx(copy.original.share, rel=0.03)
    before, after = (roots_correlation(one) for one in (recording, copy.recording))
    assert np.linalg.norm(after) == pytest.approx(np.linalg.norm(before), rel=0.12)
    assert np.corrcoef((before**2).sum(axis=1), (after**2).sum(axis=1))[0, 1] > 0.75
    assert np.corrcoef(before.ravel(), after.ravel())[0, 1] < 0.3


@pytest.mark.parametrize("sizes", [(10,), (10, 8), (8, 8, 6, 6)], ids=str)
def test_groups_are_gone_even_where_they_are_all_that_is_shared(sizes):
    recording = simulate(Experiment(neurons=50, sizes=sizes), 1).recording
    copy = copy_without_groups(recording)
    before, after = (fit(one, by="overall", chains=2, refits=4) for one in (recording, copy.recording))
    assert (before.cluster_distinct.sum(), after.cluster_distinct.sum()) == (len(sizes), 0)
    assert after.background_loading.shape[1] == len(sizes)


def test_what_a_covariate_explains_is_not_shared_in_the_copy():
    rng = np.random.default_rng(0)
    speed = rng.normal(size=200)
    recording = Recording(speed[:, None] + rng.normal(size=(20, 200, 2)), covariates={"speed": speed})
    assert copy_without_groups(recording).achieved.share > 0.3
    assert copy_without_groups(recording, ("speed",)).achieved.share == 0


def test_the_seed_decides_the_copy():
    recording = demo().recording
    first, again, other = (copy_without_groups(recording, seed=seed).recording.counts for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_a_recording_with_nothing_to_analyse_is_refused():
    with pytest.raises(InputError, match="Fewer than two neurons"):
        copy_without_groups(Recording(np.zeros((4, 20, 2))))
