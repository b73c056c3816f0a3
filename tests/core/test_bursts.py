from dataclasses import replace

import numpy as np
import pytest

from cofire.core.bursts import burst_trials
from cofire.core.simulate import Experiment, simulate


@pytest.mark.parametrize("rate", [0.05, 1, 20])
def test_ordinary_firing_has_next_to_no_bursts(rate):
    recording = simulate(Experiment(rate=rate, sizes=(20, 20), gain=0.2, drift=0.3, excitability=0.2), 0).recording
    assert burst_trials(recording).mean() < 0.001


@pytest.mark.parametrize("shift", [0, -2.5], ids=["counts", "continuous"])
def test_an_artefact_is_found_in_the_neurons_that_it_struck(shift):
    recording = simulate(Experiment(), 1).recording
    counts = recording.counts.copy()
    counts[:20, 7] *= 6
    counts[30, 3:9] = np.nan
    assert np.argwhere(burst_trials(replace(recording, counts=counts + shift))).tolist() == [[i, 7] for i in range(20)]
