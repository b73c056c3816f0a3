from dataclasses import replace

import numpy as np
import pytest

from cofire.core import fit
from cofire.core.audit import audit
from cofire.core.bursts import burst_trials, crowded_bins
from cofire.core.simulate import Experiment, simulate


@pytest.mark.parametrize("rate", [0.05, 1, 20])
def test_ordinary_firing_has_next_to_no_bursts(rate):
    recording = simulate(Experiment(rate=rate, sizes=(20, 20), gain=0.2, drift=0.3, excitability=0.2), 0).recording
    assert burst_trials(recording).mean() < 0.001
    assert not crowded_bins(recording).any()


@pytest.mark.parametrize("shift", [0, -2.5], ids=["counts", "continuous"])
def test_an_artefact_is_found_in_the_neurons_that_it_struck(shift):
    recording = simulate(Experiment(), 1).recording
    counts = recording.counts.copy()
    counts[:20, 7] *= 6
    counts[30, 3:9] = np.nan
    assert np.argwhere(burst_trials(replace(recording, counts=counts + shift))).tolist() == [[i, 7] for i in range(20)]


def struck(trials, bin_=2):
    """Quiet, independent neurons, of which the first 25 all spike in one bin of these trials."""
    recording = simulate(Experiment(rate=0.02, repeats=20), 2).recording
    counts = recording.counts.copy()
    counts[:25, trials(recording), bin_] = 1
    return replace(recording, counts=counts)


def test_a_few_artefacts_across_quiet_neurons_are_named_and_make_no_cluster():
    recording = struck(lambda recording: [3, 40, 77, 90, 141])
    assert np.argwhere(crowded_bins(recording).any(axis=0)).tolist() == [[j, 2] for j in (3, 40, 77, 90, 141)]
    assert [one.trials for one in audit(recording) if one.kind == "crowds"] == [(3, 40, 77, 90, 141)]
    assert not fit(recording, by="overall", draws=100).cluster.clip(0).any()


def test_a_response_to_the_task_and_a_recurring_assembly_are_no_artefacts():
    assert not crowded_bins(struck(lambda recording: recording.condition == 45)).any()
    recording = struck(lambda recording: np.arange(0, 160, 9))
    assert not crowded_bins(recording).any()
    assert (fit(recording, by="overall", draws=100, population="off").cluster[:25] == 1).all()
