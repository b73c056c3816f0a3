"""The ranked lists, on recordings whose answer is known."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from cofire.core import fit
from cofire.core.findings.counts import cluster_counts, prior_clusters
from cofire.core.findings.decoding import decoding_groups
from cofire.core.findings.groups import cut_off, stable_groups
from cofire.core.findings.pairs import apart_pairs, call_pairs, lone_neurons, switching_pairs, tally_cells
from cofire.core.findings.switches import sure_switches
from cofire.core.settings import Settings
from cofire.core.simulate import Experiment, demo, simulate


@pytest.fixture(scope="module")
def fitted():
    truth = demo()
    result = fit(truth.recording)
    return truth, result, tally_cells(result, 0.8, 0.2)


def test_groups_are_the_planted_ones(fitted):
    truth, result, tally = fitted
    groups = stable_groups(result, tally.mean, 0.8)
    cells = truth.cell_cluster.reshape(48, -1)
    always = {tuple(np.flatnonzero((cells == k).all(axis=0))) for k in range(1, 8)}
    assert {group.neurons for group in groups if group.cells >= 44} == always
    for group in groups:
        assert group.cells == np.sum(result.together(list(group.neurons)) > cut_off(len(group.neurons), 0.8))
        planted = (cells[:, group.neurons] == cells[:, group.neurons[:1]]).all(axis=1)
        assert abs(group.cells - planted.sum()) <= 4


def test_lone_neurons_and_apart_pairs_are_the_planted_ones(fitted):
    truth, result, tally = fitted
    assert sorted(lone_neurons(tally, result.pair_prior)) == np.flatnonzero(truth.home == 0).tolist()
    first, second = apart_pairs(tally, result.pair_prior).T
    cells = truth.cell_cluster
    assert len(first) > 1500
    assert not ((cells[..., first] == cells[..., second]) & (cells[..., first] > 0)).any()


def test_every_switching_pair_holds_the_switcher(fitted):
    truth, result, tally = fitted
    (switcher,) = np.flatnonzero((truth.cell_cluster != truth.home).any(axis=(0, 1)))
    partners = {*np.flatnonzero(np.isin(truth.home, (1, 2)))} - {switcher}
    assert {frozenset(pair) for pair in switching_pairs(tally, result.pair_prior)} == {
        frozenset((switcher, one)) for one in partners
    }


def switchers(recording, **settings):
    """Those that the atlas names, and the switching pairs."""
    result = fit(recording, refits=2, **settings)
    pairs = switching_pairs(tally_cells(result, 0.8, 0.2), result.pair_prior)
    return result, [switch.neuron for switch in sure_switches(result)], pairs.tolist()


@pytest.mark.parametrize("by", ["linked", "bin"])
def test_a_cluster_that_vanishes_has_not_switched(by):
    truth = simulate(Experiment(neurons=30, directions=4, repeats=40, bins=4, sizes=(6, 5), coupling=0.5, late=1), 1)
    result, named, pairs = switchers(truth.recording, by=by)
    together = result.together(np.flatnonzero(truth.home == 1)[:2].tolist())
    assert together[:, :2].mean() < 0.2 and together[:, 2:].min() > 0.8
    assert (named, pairs) == ([], [])


def test_a_neuron_switches_even_where_its_own_cluster_also_vanishes():
    world = Experiment(neurons=30, directions=4, repeats=30, sizes=(6, 5), coupling=0.5, late=1, switchers=1)
    truth = simulate(world, 1)
    (switcher,) = np.flatnonzero((truth.home == 1) & (truth.cell_cluster == 2).any(axis=(0, 1)))
    _, named, pairs = switchers(truth.recording)
    assert named == [switcher] and len(pairs) >= 5 and all(switcher in pair for pair in pairs)


def test_a_tight_pair_that_goes_loose_has_not_switched():
    truth = simulate(Experiment(neurons=24, directions=4, repeats=30, bins=4, sizes=(5,), coupling=0.5), 2)
    counts, (unit, copy) = truth.recording.counts, np.flatnonzero(truth.home == 0)[:2]
    copied = np.random.default_rng(0).binomial(counts[unit].astype(int), [0.95, 0.95, 0.15, 0])
    counts[copy] = copied + np.random.default_rng(1).poisson(
        counts[unit].mean() * np.array([0.05, 0.05, 0.85, 1]), copied.shape
    )
    result, named, pairs = switchers(truth.recording)
    assert result.coclustering[unit, copy] > 0.8 and (named, pairs) == ([], [])


def test_an_unsure_neuron_is_not_listed_as_lone(fitted):
    truth, result, tally = fitted
    neuron, chances = lone_neurons(tally, result.pair_prior)[0], result.membership.copy()
    chances[neuron, [0, -1]] = 0.4, 0.6
    lone = lone_neurons(tally_cells(replace(result, membership=chances), 0.8, 0.2), result.pair_prior)
    assert neuron not in lone and len(lone) == np.sum(truth.home == 0) - 1


@pytest.mark.parametrize("by", ["linked", "cell"])
def test_a_null_recording_lists_no_group_and_no_switch(by):
    null = simulate(Experiment(neurons=30, directions=4, bins=3, gain=0.1, drift=0.2, excitability=0.1), seed=3)
    result = fit(null.recording, by=by, draws=200)
    tally = tally_cells(result, 0.8, 0.2)
    assert stable_groups(result, tally.mean, 0.8) == []
    assert len(switching_pairs(tally, result.pair_prior)) == 0
    assert call_pairs(result.coclustering, result.pair_prior, 0.8, 0.2).together == 0


def test_too_little_data_does_not_read_as_independence():
    tiny = simulate(Experiment(neurons=8, directions=1, repeats=6, bins=1, sizes=(4,), coupling=0.15), seed=1)
    result = fit(tiny.recording, draws=400)
    calls, tally = call_pairs(result.coclustering, result.pair_prior, 0.8, 0.2), tally_cells(result, 0.8, 0.2)
    assert calls.untested > 20 and calls.apart == 0
    assert len(apart_pairs(tally, result.pair_prior)) == len(lone_neurons(tally, result.pair_prior)) == 0


def test_calls_and_their_false_discovery_rate():
    matrix = np.full((5, 5), np.nan)
    matrix[np.triu_indices(4, 1)] = [1.0, 0.9, 0.5, 0.15, 0.01, 0.0]
    assert call_pairs(matrix, 0.1, 0.8, 0.2) == pytest.approx((2, 1, 2, 1, 0.05))


def test_cells_without_a_neuron_do_not_count_as_apart():
    recording = simulate(Experiment(neurons=8, directions=3, repeats=20, bins=1, sizes=(4,)), seed=2).recording
    recording.counts[0, recording.condition_index == 0] = 0
    tally = tally_cells(fit(recording, by="cell", draws=100), 0.8, 0.2)
    assert (tally.cells[0, 1:] == 2).all() and (tally.together + tally.apart <= tally.cells).all()


@pytest.mark.parametrize("seed", range(6))
def test_decoding_groups_come_close_to_the_best_partition(seed):
    rng = np.random.default_rng(seed)
    correlation = np.corrcoef(rng.standard_normal((8, 3)) @ rng.standard_normal((3, 40)) + rng.standard_normal((8, 40)))
    weight = correlation**2 - np.eye(8)
    labels = np.array([one for one in product(range(3), repeat=8) if np.bincount(one).max() <= 3])
    best = ((labels[:, :, None] == labels[:, None]) * weight).sum(axis=(1, 2)).max() / weight.sum()
    found = decoding_groups(correlation, 3)
    assert np.bincount(found.group)[1:].max() <= 3
    assert 0.95 * best <= found.kept <= best + 1e-9


def test_decoding_keeps_the_demo_clusters_whole(fitted):
    truth, result, _ = fitted
    group = decoding_groups(result.correlation, 12).group
    assert all(len(set(group[truth.home == k])) == 1 for k in range(1, 8))


def test_counts_of_clusters():
    assert cluster_counts(np.array([[1, 1, 2, 0], [3, 3, 7, 7]], np.uint8)).tolist() == [[1, 2], [2, 0]]
    # Two neurons, one component: both must be members, and a Beta(1, 1) share makes that a third.
    assert prior_clusters(Settings(clusters=1), 2) == pytest.approx([2 / 3, 1 / 3], abs=0.02)
