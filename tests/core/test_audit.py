from dataclasses import replace

import numpy as np
import pytest

from cofire.core import Recording, Settings
from cofire.core.audit import audit
from cofire.core.plan import make_plan
from cofire.core.simulate import Experiment, simulate


def sound(seed=0, **more):
    return simulate(Experiment(neurons=30, repeats=20, sizes=(8, 2), gain=0.1, **more), seed).recording


def by_kind(recording, **more):
    return {finding.kind: finding for finding in audit(recording, **more)}


@pytest.mark.parametrize("rate", [0.3, 5, 30])
def test_sound_recordings_raise_no_alarm(rate):
    assert [audit(sound(seed, rate=rate)) for seed in range(5)] == [[]] * 5


def test_each_fault_is_found_by_name():
    recording, rng = sound(), np.random.default_rng(0)
    counts, condition = recording.counts.copy(), recording.condition.copy()
    counts[1] = rng.poisson(np.linspace(2, 12, 160)[:, None], (160, 6))
    source = rng.poisson(6, (160, 6))
    counts[3:6] = rng.binomial(source, 0.8, (3, 160, 6))
    counts[:, 40] *= 4
    counts[0], counts[2, 100:], counts[6, :16] = 0, 0, np.nan
    condition[:2] = 7
    faulty = replace(recording, counts=counts, condition=condition)
    found = by_kind(faulty, trial_numbers=list(range(101, 261)))
    assert found["excluded"].items == ["1 (silent)"]
    assert found["drift"].neurons == (1,)
    assert found["dropouts"].items == ["3 (silent in trials 201-260)"]
    assert found["duplicates"].items[0].startswith("4, 5, 6 (")
    assert set(found["duplicates"].neurons) == {3, 4, 5} - {3 + counts[3:6].sum(axis=(1, 2)).argmax()}
    assert found["artefacts"].items[0].startswith("trial 141 ")
    assert found["thin"].items == ["7 (2 trials)"]
    assert found["missing"].items == ["7 (10%)"]
    assert list(make_plan(faulty, Settings()).model.excluded) == [0]


def test_a_neuron_that_is_silent_in_one_block_of_trials_has_not_dropped_out():
    recording = sound()
    recording = recording.select(trials=np.argsort(recording.condition, kind="stable"))
    recording.counts[0, recording.condition >= 270] = 0
    assert list(by_kind(recording)) == ["order"]


def test_profiles_are_audited_by_their_own_model():
    counts = np.random.default_rng(0).normal(size=(6, 1, 8))
    counts[2] = 1
    assert by_kind(Recording(counts))["excluded"].items[0].startswith("3 (")
    assert audit(Recording(counts[:, :, :2]))[0].level == "stop"


def test_swapped_axes_narrow_bins_and_too_few_trials():
    counts = sound().counts
    assert "axes" in by_kind(Recording(counts.transpose(1, 0, 2)))
    assert "axes" not in by_kind(Recording(counts))
    assert "bins" in by_kind(Recording(np.random.default_rng(0).poisson(0.01, (5, 30, 400))))
    assert audit(Recording(counts[:, :3]))[0].level == "stop"
