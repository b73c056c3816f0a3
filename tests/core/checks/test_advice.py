import numpy as np
import pytest

from cofire.core import Recording
from cofire.core.checks.advice import advice

SHAPE = (5, 200, 4)


@pytest.mark.parametrize(
    ("draw", "words"),
    [
        (lambda rng: rng.poisson(0.3, SHAPE), "fires 0.3 spikes per bin. The default is safe, but"),
        (lambda rng: rng.poisson([[[120]]] * 2 + [[[0]]] * 3, SHAPE), "fires 120 spikes per bin. At that rate"),
        (lambda rng: np.where(rng.random(SHAPE) < 0.1, np.nan, rng.random(SHAPE) < 0.1), "Spike or no spike"),
    ],
)
def test_the_advice_follows_the_rate_of_the_neurons_that_fire(draw, words):
    assert words in advice(Recording(draw(np.random.default_rng(0))))


@pytest.mark.parametrize("values", [np.full(SHAPE, 0.5), np.zeros(SHAPE), np.ones((5, 1, 4))])
def test_there_is_none_without_spikes_in_trials(values):
    assert advice(Recording(values)) == ""
