import numpy as np
import pytest

from cofire.core import InputError, Recording, fit
from cofire.core.posterior.scores import adjusted_rand
from cofire.core.simulate_profiles import profile_demo, simulate_profiles

SHORT = {"model": "profile", "chains": 2, "draws": 200}
PHASES = np.repeat([1, 2, 3], [9, 8, 7])


def cycles(times, period, noise=0.25):
    values = np.cos(2 * np.pi * (times / period + PHASES[:, None] / 3))
    return values + noise * np.random.default_rng(0).standard_normal(values.shape)


def test_the_demo_has_its_shapes_and_its_noise():
    recording, truth = profile_demo()
    result = fit(recording, model="profile")
    assert result.converged and adjusted_rand(truth, result.cluster) > 0.95
    assert np.mean(result.cluster[truth == 0] == 0) > 0.85
    assert adjusted_rand(truth, result.extras["best_partition"]) > 0.95
    assert (np.diff(result.extras["contribution"]) <= 0).all()


def test_period_is_estimated_at_uneven_times():
    times = np.sort(np.random.default_rng(1).uniform(0, 120, 20))
    result = fit(Recording(cycles(times, 47)[:, None], times=times), basis="fourier", **SHORT)
    assert result.extras["period"] == pytest.approx(47, rel=0.03)
    assert result.cluster.tolist() == PHASES.tolist()


def test_noisy_and_clean_profiles_of_one_shape_stay_together():
    times = np.arange(16.0)
    values = cycles(times, 16, noise=np.tile([[0.05], [0.4]], (12, 1)))
    assert fit(Recording(values[:, None], times=times), **SHORT).cluster.tolist() == PHASES.tolist()


def test_rank_scale_forgets_the_spacing():
    days = np.array([0, 1, 2, 3, 4, 5, 6, 7, 14, 21, 42, 98.0])
    uneven, even = (simulate_profiles((9, 7), 2, times, 0).recording for times in (days, np.arange(12.0)))
    first, second = fit(uneven, time_scale="rank", **SHORT), fit(even, **SHORT)
    assert first.extras["mean_profiles"] == pytest.approx(second.extras["mean_profiles"], abs=1e-3)


def test_tuning_curves_of_a_recording():
    degrees = np.tile(np.arange(0, 360, 45), 10)
    rates = 5 * np.exp(np.cos(np.radians(degrees + 120 * PHASES[:, None])))
    recording = Recording(np.random.default_rng(0).poisson(rates[..., None]), degrees)
    result = fit(recording, basis="fourier", period=360, **SHORT)
    assert result.extras["profile_axis"] == "condition" and result.cluster.tolist() == PHASES.tolist()


@pytest.mark.parametrize("basis", ["polynomial", "spline"])
def test_published_blup_is_the_printed_formula(basis):
    times = np.arange(12.0)
    values = cycles(times, 14, noise=0.6)
    options = {"knots": 2} if basis == "spline" else {}
    result = fit(Recording(values[:, None], times=times), preset="paper", basis=basis, clusters=3, **SHORT, **options)
    assert adjusted_rand(PHASES, result.extras["best_partition"]) == 1
    members, t = values[result.extras["best_partition"] == 1], times - 5.5
    x = np.vander(t, 3)
    z = np.maximum(t[:, None] - [-11 / 6, 11 / 6], 0) ** 2 if basis == "spline" else np.eye(12)
    n, mean = len(members), members.mean(axis=0)
    inverse = np.linalg.inv(np.eye(12) + n * z @ z.T)
    fitted = x @ np.linalg.solve(x.T @ inverse @ x, x.T @ inverse @ mean)
    b = n * np.linalg.solve(np.eye(z.shape[1]) + n * z.T @ z, z.T @ (mean - fitted))
    assert result.extras["best_profiles"][0] == pytest.approx(fitted + z @ b, abs=1e-6)


def test_flat_and_nearly_empty_profiles_are_excluded_by_name():
    values = cycles(np.arange(10.0), 10)
    values[0], values[1, 2:] = 3.0, np.nan
    result = fit(Recording(values[:, None]), **SHORT)
    assert result.excluded == {"1": "flat", "2": "has only 2 points; 4 are needed"}
    assert result.cluster[:2].tolist() == [-1, -1] and np.isnan(result.correlation[0]).all()


def test_a_period_that_the_times_cannot_show_is_refused():
    with pytest.raises(InputError, match="cannot show a period of 1"):
        fit(Recording(cycles(np.arange(10.0), 10)[:, None]), basis="fourier", period=1, **SHORT)
