from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from arviz_stats.base import array_stats
from exact import partitions
from scipy.signal import lfilter

from cofire.core import fit
from cofire.core.posterior.coclustering import coclustering, pair_errors, together
from cofire.core.posterior.diagnostics import effective_size, r_hat
from cofire.core.posterior.estimate import agreed_estimate, align, membership, number_by_size, point_estimate


def same(labels):
    return (labels[..., :, None] == labels[..., None, :]) & (labels > 0)[..., None]


def test_neurons_that_are_both_alone_share_nothing():
    labels = np.random.default_rng(0).integers(0, 4, (777, 6)).astype(np.uint8)
    expected = same(labels).mean(axis=0)
    np.fill_diagonal(expected, 1)
    np.testing.assert_allclose(coclustering(labels), expected, atol=1e-6)
    assert together(labels, np.array([1, 4])) == pytest.approx(expected[1, 4])
    assert together(np.array([[2, 2, 2], [2, 2, 1], [0, 0, 0], [5, 5, 5]]), np.arange(3)) == 0.5


def test_pair_errors_are_taken_across_replicates():
    labels = np.random.default_rng(0).integers(0, 3, (9, 20, 4)).astype(np.uint8)
    by_replicate = same(labels).mean(axis=1)[:, *np.triu_indices(4, 1)]
    mean, error = pair_errors(labels)
    np.testing.assert_allclose(mean, by_replicate.mean(axis=0), atol=1e-6)
    np.testing.assert_allclose(error, by_replicate.std(axis=0, ddof=1) / 3, atol=1e-5)


@pytest.mark.parametrize("seed", range(10))
def test_the_point_estimate_has_the_least_binder_loss(seed):
    matrix = coclustering(np.random.default_rng(seed).integers(1, 3, (5, 7)))

    def loss(labels):
        return np.triu(np.abs(same(labels) - matrix), 1).sum(axis=(-1, -2))

    assert loss(point_estimate(matrix)) == pytest.approx(loss(np.array(partitions(7, alone=False))).min())


def test_clusters_are_numbered_by_size_and_a_cluster_of_one_is_alone():
    assert number_by_size(np.array([7, 3, 3, 0, 0, 0, 9, 9, 9, 5, 5])).tolist() == [0, 2, 2, 0, 0, 0, 1, 1, 1, 3, 3]


def test_membership_does_not_depend_on_the_labels_of_a_draw():
    reference = np.array([1, 1, 1, 2, 2, 0, 0])
    draws = np.array([[5, 5, 5, 3, 3, 0, 9], [2, 2, 1, 1, 1, 0, 0], [4, 4, 4, 8, 8, 6, 6], [1, 1, 0, 2, 2, 0, 0]])
    table = membership(draws, reference)
    assert table[0].tolist() == [0, 1, 0, 0]
    assert table[2].tolist() == [0.25, 0.5, 0.25, 0]
    assert table[6].tolist() == [0.75, 0, 0, 0.25]


def test_a_cluster_keeps_its_number_in_every_cell():
    reference = np.array([1, 1, 1, 2, 2, 0, 0, 0, 0])
    cells = np.array([[2, 2, 1, 1, 1, 3, 3, 0, 0], [1, 1, 1, 0, 0, 3, 3, 2, 2]])
    assert align(cells, reference, remember=True).tolist() == [[1, 1, 2, 2, 2, 3, 3, 0, 0], [1, 1, 1, 0, 0, 3, 3, 4, 4]]


@pytest.mark.parametrize(("memory", "offset"), [(0, 0), (0.9, 0), (0.5, 0.6)])
def test_diagnostics_agree_with_arviz(memory, offset):
    trace = lfilter([1], [1, -memory], np.random.default_rng(0).standard_normal((4, 2000))) + offset * np.c_[0:4]
    assert r_hat(trace) == pytest.approx(array_stats.rhat(trace))
    assert effective_size(trace) == pytest.approx(array_stats.ess(trace, method="bulk"), rel=0.05)


def test_a_constant_trace_is_normal_but_chains_stuck_apart_are_not():
    assert r_hat(np.full((4, 100), 7.0)) == 1
    assert r_hat(np.repeat([[7.0], [8.0]], 100, axis=1)) > 2


def test_a_neuron_that_is_surely_in_one_of_three_clusters_is_unsure_and_not_alone(small_recording):
    draws = np.array([[1, 1, 1, 2, 2, 2, 3, 3, 3, 1 + draw % 3, 0] for draw in range(30)], np.uint8)
    cluster, table = agreed_estimate(point_estimate(coclustering(draws)), partial(membership, draws))
    result = replace(fit(small_recording, refits=1), cluster=cluster, membership=table)
    assert result.status.tolist() == ["member"] * 9 + ["unsure", "alone"]
    assert result.likeliest[9] > 0 and result.probability[9] == pytest.approx(1 / 3)


@pytest.mark.parametrize("seed", range(20))
def test_members_are_just_those_that_are_probably_in_their_cluster(seed):
    rng = np.random.default_rng(seed)
    draws = np.where(rng.random((60, 25)) < rng.random(25), rng.integers(5, size=25), rng.integers(5, size=(60, 25)))
    cluster, table = agreed_estimate(point_estimate(coclustering(draws)), partial(membership, draws))
    np.testing.assert_array_equal(table, membership(draws, cluster))
    np.testing.assert_array_equal(table[:, 1:-1] > 0.5, cluster[:, None] == np.arange(1, cluster.max() + 1))
