import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.metrics import adjusted_rand_score

from cofire.core import InputError
from cofire.core.compare import compare, reference
from cofire.core.jump import jump_statistic
from cofire.core.posterior.scores import adjusted_rand, error_rate, stein_correlation, stein_loss


@pytest.mark.parametrize("seed", range(10))
def test_adjusted_rand_is_scikit_learns_with_lone_neurons_apart(seed):
    labels = np.random.default_rng(seed).integers(0, 4, (2, 20))
    assert adjusted_rand(*labels) == pytest.approx(adjusted_rand_score(*np.where(labels, labels, -np.arange(1, 21))))


def test_error_rate_averages_over_clusters_after_matching_them():
    membership = np.array([[0, 0.1, 0.9], [0, 0.3, 0.7], [0, 0.2, 0.8], [0, 0.6, 0.4]])
    assert error_rate(membership, np.array([1, 1, 1, 2])) == pytest.approx((0.2 + 0.4) / 2)
    assert error_rate(membership, np.array([1, 1, 1, 0])) == pytest.approx((0.2 + 1) / 2)


def test_stein_loss():
    assert stein_loss(np.eye(2), np.diag([2.0, 1.0])) == pytest.approx(1 - np.log(2))


def test_stein_correlation_has_the_least_expected_loss():
    draws = [np.array([[1, r], [r, 1]]) for r in (0.3, 0.9, 0.99)]
    best = minimize(
        lambda r: sum(stein_loss(d, np.array([[1, r[0]], [r[0], 1]])) for d in draws), 0.9, bounds=[(0, 0.999)]
    )
    assert stein_correlation(np.linalg.inv(draws).mean(axis=0))[0, 1] == pytest.approx(best.x[0], abs=0.002)


def test_neurons_are_matched_by_id_and_those_that_moved_are_named():
    first = reference(np.array(list("abcdefg")), np.array([1, 1, 1, 2, 2, 0, -1]))
    second = reference(np.array(list("gfedcbaz")), np.array(["M1", "alone", "M1", "M1", "M1", "V1", "V1", "V1"]))
    found = compare(first, second)
    assert found.neuron.tolist() == list("abcdef") and found.neuron[found.moved].tolist() == ["c"]
    assert found.error_rate == pytest.approx(1 / 9) and found.stein_loss is None
    with pytest.raises(InputError, match="IDs match"):
        compare(first, reference(np.array(["x", "y"]), np.array([1, 1])))


def test_an_unsure_neuron_has_not_moved_and_is_no_reference():
    sure = reference(np.array(list("abcdef")), np.array([1, 1, 1, 2, 2, 0]))
    chances = np.eye(4)[sure.cluster]
    chances[2] = 0.1, 0.45, 0.45, 0
    torn = reference(sure.neuron, np.array([1, 1, 0, 2, 2, 0]))._replace(membership=chances)
    found, back = compare(torn, sure), compare(sure, torn)
    assert found.neuron[found.first_unsure].tolist() == back.neuron[back.second_unsure].tolist() == ["c"]
    assert not found.moved.any() and not back.moved.any()
    assert (found.error_rate, back.error_rate) == pytest.approx((0.55 / 9, 0))


@pytest.mark.parametrize(("clusters", "columns"), [(1, 30), (3, 30), (3, 500), (7, 100), (7, 500)])
def test_jump_statistic_finds_the_planted_number(clusters, columns):
    rng = np.random.default_rng(clusters)
    signs = rng.choice([-1, 1], (63, 1))
    data = signs * rng.standard_normal((clusters, columns))[np.arange(63) % clusters] + rng.normal(size=(63, columns))
    assert jump_statistic(np.corrcoef(data)).clusters == clusters


def test_lone_neurons_add_at_most_one_cluster():
    rng = np.random.default_rng(0)
    data = rng.standard_normal((60, 500))
    data[:40] += rng.standard_normal((4, 500))[np.arange(40) % 4]
    assert jump_statistic(np.corrcoef(data)).clusters in (4, 5)
