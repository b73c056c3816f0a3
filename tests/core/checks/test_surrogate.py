from dataclasses import replace

import numpy as np
import pytest

from cofire.app.figures.chart import Empty
from cofire.app.figures.control import control_map
from cofire.core import InputError, Recording, fit
from cofire.core.census import Census
from cofire.core.checks.surrogate import conclusion, surrogate
from cofire.core.simulate import Experiment, simulate

QUICK = {"by": "overall", "chains": 2}


@pytest.fixture(scope="module")
def grouped():
    recording = simulate(Experiment(neurons=40, sizes=(7, 6), cloud=0.25), 0).recording
    return recording, fit(recording, **QUICK)


def test_true_groups_are_in_the_recording_alone(grouped):
    finding = surrogate(*grouped)
    sides = finding.tables["comparison"]
    assert (sides["distinct_groups"], sides["members"], sides["pairs_called"]) == ([2, 0], [13, 0], [36, 0])
    assert sides["dimensions"] == [5, 5]
    assert sides["shared_variance"][1] == pytest.approx(sides["shared_variance"][0], rel=0.03)
    assert finding.summary == (
        "The fit finds 2 distinct groups and 36 called pairs in the recording, against no cluster and no called pair "
        "in its copy without groups: shared variance alone did not make groups."
    )
    real, copy = (control_map(side, finding.tables) for side in sides["data"])
    assert real.heat.scale == copy.heat.scale
    assert (list(real.y.ticks.values()), copy.y.ticks) == (["G1", "G2"], {})
    assert np.nanmean(np.abs(real.heat.values[:7, :7])) > 2 * np.nanmean(np.abs(real.heat.values[:7, 7:]))


@pytest.mark.parametrize("settings", [{"population": "on"}, {"model": "hierarchical"}], ids=str)
def test_settings_that_slice_smooth_variability_are_exposed(settings):
    recording = simulate(Experiment(neurons=40, cloud=0.35), 0).recording
    finding = surrogate(recording, fit(recording, **QUICK, **settings))
    assert finding.tables["comparison"]["pairs_called"][1] > 20
    assert "did not make" not in finding.summary
    assert control_map("copy", finding.tables).series


def test_a_run_of_another_sampler_is_fitted_anew(grouped):
    recording, result = grouped
    old = replace(result, sampler=0, cluster=0 * result.cluster, cluster_distinct=None)
    finding = surrogate(recording, old)
    assert finding.tables["comparison"]["distinct_groups"] == [2, 0]
    assert "fitted anew" in finding.summary


def test_independent_neurons_have_nothing_to_map():
    recording = Recording(np.random.default_rng(0).poisson(4, (15, 100, 2)))
    finding = surrogate(recording, fit(recording, **QUICK))
    assert "the copy's neurons are independent" in finding.summary
    with pytest.raises(Empty, match="no shared dimension"):
        control_map("copy", finding.tables)


def test_a_model_of_mean_profiles_is_refused(grouped):
    with pytest.raises(InputError, match="compares mean profiles"):
        surrogate(grouped[0], fit(grouped[0], model="ward"))


def counts(groups, stretches, pairs, clusters=0):
    return Census(clusters if groups is None else groups + stretches, groups, stretches, 0, 0, 0, pairs, None)


@pytest.mark.parametrize(
    ("real", "copy", "words"),
    [
        ((0, 0, 0), (0, 0, 0), "no cluster and calls no pair"),
        ((3, 0, 9), (1, 2, 1), "1 distinct group, 2 stretches and 1 called pair in its copy without groups: these set"),
        ((1, 0, 9), (0, 1, 40), "1 stretch and 40 called pairs in its copy without groups: with these settings"),
        ((0, 2, 9), (0, 0, 0), "neither shows a distinct group"),
        ((None, None, 9, 2), (None, None, 4, 1), "report clusters where there are none"),
        ((None, None, 9, 2), (None, None, 0, 0), "did not make clusters"),
    ],
)
def test_the_sentence_follows_the_numbers(real, copy, words):
    assert words in conclusion(counts(*real), counts(*copy))
