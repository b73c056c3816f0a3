"""Real clusters pass their cards, and each kind of artefact fails the check meant for it."""

from dataclasses import replace

import numpy as np
import pytest

from cofire.core import fit
from cofire.core.findings.evidence import evidence_cards
from cofire.core.findings.shared import drift_preserving_test
from cofire.core.simulate import Experiment, simulate

WORLD = Experiment(neurons=24, directions=4, repeats=24, bins=4, sizes=(6, 5), coupling=0.4)


def outcomes(recording, neuron, **settings):
    result = fit(recording, by="overall", draws=200, **settings)
    assert result.cluster[neuron] > 0
    card = evidence_cards(recording, result)[result.cluster[neuron] - 1]
    return card.outcome, {check.name: check.outcome for check in card.checks}


@pytest.fixture
def world():
    recording, home, _ = simulate(WORLD, seed=5)
    return replace(recording, metadata={"electrode": np.arange(24)}), home


def test_a_real_cluster_holds(world):
    recording, home = world
    outcome, checks = outcomes(recording, np.flatnonzero(home == 1)[0])
    assert outcome == "pass" and set(checks.values()) == {"pass"}


@pytest.mark.parametrize("shared", [1.0, 0.7])
def test_a_duplicate_unit_fails_without_knowing_electrodes(world, shared):
    recording, home = world
    unit, copy = np.flatnonzero(home == 0)[:2]
    recording.counts[copy] = np.random.default_rng(0).binomial(recording.counts[unit].astype(int), shared)
    outcome, checks = outcomes(replace(recording, metadata={}), unit)
    assert (outcome, checks["More than duplicates"], checks["One unit per electrode"]) == ("fail", "fail", "untested")


def test_a_cluster_on_one_electrode_fails(world):
    recording, home = world
    recording.metadata["electrode"][home == 2] = 99
    assert outcomes(recording, np.flatnonzero(home == 2)[0])[1]["One unit per electrode"] == "fail"


def test_a_cluster_of_the_early_trials_is_in_doubt(world):
    recording, home = world
    late, rng = recording.counts[:, 48:], np.random.default_rng(1)
    for neuron in np.flatnonzero(home == 1):
        for condition in range(4):
            trials = np.flatnonzero(recording.condition_index[48:] == condition)
            late[neuron, trials] = late[neuron, rng.permutation(trials)]
    assert outcomes(recording, np.flatnonzero(home == 1)[0])[1]["Early and late"] == "doubt"


def test_one_artefact_trial_fails(world):
    recording, home = world
    hit = np.flatnonzero(home == 0)[:5]
    recording.counts[hit, 17] += 150
    assert outcomes(recording, hit[0], preset="paper", noise="neuron", clusters=12)[1]["More than one trial"] == "fail"


@pytest.mark.parametrize("smooth", [{"cloud": 0.35}, {"ring": 0.35}, {"gain": 0.3}])
def test_slices_of_smooth_variability_fail_with_or_without_a_verdict(smooth):
    recording = simulate(Experiment(neurons=40, directions=4, repeats=24, bins=4, **smooth), seed=7).recording
    result = fit(recording, by="overall", population="off", refits=2)
    cards = evidence_cards(recording, result)
    assert cards and all(card.checks[0][:2] == ("A group with an edge", "fail") for card in cards)
    for card in evidence_cards(recording, replace(result, cluster_distinct=None, cluster_edge=None)):
        checks = {check.name: check.outcome for check in card.checks}
        assert checks["A group with an edge"] == "untested" and checks["Beats drift on held-out trials"] != "pass"


def test_groups_on_a_background_have_an_edge_and_beat_it():
    recording = simulate(replace(WORLD, neurons=40, cloud=0.25, gain=0.2), seed=5).recording
    cards = evidence_cards(recording, fit(recording, by="overall", refits=4))
    for name in ("A group with an edge", "Beats drift on held-out trials"):
        assert [check.outcome for card in cards for check in card.checks if check.name == name] == ["pass", "pass"]


def test_drift_does_not_beat_the_null_and_a_shared_signal_does():
    rng, drift = np.random.default_rng(0), np.linspace(-1.5, 1.5, 90)[:, None]
    drifting = [drift_preserving_test(drift + rng.standard_normal((5, 90, 3)), rng) for _ in range(40)]
    assert min(test.correlation for test in drifting) > 0.3
    assert sum(test.p < 0.05 for test in drifting) <= 6
    shared = drift + 0.5 * rng.standard_normal((90, 3)) + rng.standard_normal((5, 90, 3))
    assert drift_preserving_test(shared, rng).p == 0.005
