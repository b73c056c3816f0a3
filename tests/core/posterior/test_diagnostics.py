import numpy as np
import pytest
from arviz_stats.base import array_stats

from cofire.core.posterior.diagnostics import r_hat


@pytest.mark.parametrize("seed", range(20))
def test_r_hat_is_that_of_arviz_with_ties_and_odd_lengths(seed):
    rng = np.random.default_rng(seed)
    spread = rng.uniform(1, 4, (rng.integers(2, 6), 1))
    trace = np.round(spread * rng.standard_normal((len(spread), rng.integers(20, 300))), seed % 3)
    assert r_hat(trace) == pytest.approx(array_stats.rhat(trace))


def test_chains_that_differ_only_in_spread_disagree():
    trace = np.random.default_rng(0).standard_normal((4, 1000)) * np.c_[[1, 1, 1, 4]]
    assert array_stats.rhat(trace, method="z_scale") < 1.01 < 1.1 < r_hat(trace)


def test_two_values_that_fold_onto_one_agree():
    assert r_hat(np.tile([3.0, 4.0], (4, 50))) == 1
