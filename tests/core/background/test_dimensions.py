import numpy as np
import pytest

from cofire.core.background import learn_background
from cofire.core.background.dimensions import chance_eigenvalue, shared_dimensions, true_sizes


def standard(values):
    return (values / np.sqrt(np.mean(values**2, axis=1, keepdims=True))).astype(np.float32)


def cloud(neurons, columns, dimensions, seed):
    rng = np.random.default_rng(seed)
    loadings = rng.normal(0, 0.25, (neurons, dimensions))
    return standard(
        loadings @ rng.standard_normal((dimensions, columns)) + rng.standard_normal((neurons, columns))
    ), loadings


@pytest.mark.parametrize(("neurons", "columns", "dimensions"), [(60, 900, 3), (150, 2000, 25), (400, 150, 4)])
def test_the_number_and_size_of_the_dimensions_are_learned(neurons, columns, dimensions):
    data, loadings = cloud(neurons, columns, dimensions, 0)
    found = shared_dimensions(data @ data.T / columns, columns)
    assert len(found.values) == dimensions
    assert true_sizes(found.values, neurons / columns).sum() == pytest.approx(np.sum(loadings**2), rel=0.15)


def test_independent_neurons_seldom_get_a_dimension():
    noise = (cloud(40, 300, 0, seed)[0] for seed in range(100))
    assert sum(len(shared_dimensions(data @ data.T / 300, 300).values) for data in noise) <= 4


@pytest.mark.parametrize("most", [99, 2, 0])
def test_the_remainder_is_independent_only_if_the_background_may_have_all_its_dimensions(most):
    data, rng = cloud(80, 2000, 5, 1)[0], np.random.default_rng(0)
    left = learn_background(data, np.ones(80), most, rng).remove(data, rng)
    scores = (left.data @ left.data.T / np.sqrt(2000))[np.triu_indices(80, 1)]
    assert len(left.factors) == min(most, 5)
    assert (0.85 < scores.std() < 1.05) == (most > 5)
    np.testing.assert_allclose(left.loadings @ left.factors + left.scale[:, None] * left.data, data, atol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_no_eigenvalue_clearly_above_chance_is_missed(seed):
    rng = np.random.default_rng(seed)
    loadings = rng.standard_normal((90, 12)) * 0.4 * 0.8 ** np.arange(12)
    data = standard(loadings @ rng.standard_normal((12, 1500)) + rng.standard_normal((90, 1500)))
    found = shared_dimensions(data @ data.T / 1500, 1500)
    exact = np.linalg.eigvalsh(data @ data.T / 1500 / np.sqrt(np.outer(found.noise, found.noise)))[::-1]
    np.testing.assert_allclose(found.values, exact[: len(found.values)], rtol=0.01)
    assert exact[len(found.values)] < 1.01 * chance_eigenvalue(90, 1500)
