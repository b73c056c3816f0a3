import numpy as np
import pytest

from cofire.core import fit
from cofire.core.models.factor.chains import LinkedChain
from cofire.core.sampler.equilibrium import remaining_rise, settle
from cofire.core.simulate import Experiment, simulate


@pytest.mark.parametrize(("time_constant", "fewest", "most"), [(0.1, 12, 20), (4, 18, 60), (15, 60, 130)])
def test_a_warm_up_lasts_as_long_as_the_climb(time_constant, fewest, most):
    rng, lengths = np.random.default_rng(0), []
    for _ in range(50):
        climb = -30 * np.exp(-np.arange(1, 301) / time_constant) + rng.standard_normal(300)
        blocks = list(climb.reshape(-1, 3, 1))
        assert len(settle(lambda blocks=blocks: blocks.pop(0))) == 12
        lengths.append(300 - 3 * len(blocks))
    assert fewest <= np.mean(lengths) <= most


def test_a_rise_is_told_from_chance_and_from_differences_between_refits():
    rng = np.random.default_rng(0)
    level = 100 * rng.standard_normal((200, 24, 1)) + rng.standard_normal((200, 24, 10)).cumsum(axis=2)
    assert np.mean([remaining_rise(one) > 0 for one in level]) < 0.01
    assert min(remaining_rise(one + np.arange(10)) for one in level) > 2


def test_the_verdict_fails_when_kept_draws_are_still_warm_up(monkeypatch):
    recording = simulate(
        Experiment(neurons=16, directions=2, repeats=40, bins=2, sizes=(6,), coupling=0.6), 0
    ).recording
    assert fit(recording).verdict.status == "converged"
    warm_up = LinkedChain.warm_up

    def forgetful(chain, rng):
        trace = warm_up(chain, rng)
        chain.linked.own[:, 0], chain.linked.shared[:2] = 300.0, (8, 2)
        return trace

    monkeypatch.setattr(LinkedChain, "warm_up", forgetful)
    verdict = fit(recording).verdict
    assert verdict.status == "not converged" and "still rises" in verdict.message
