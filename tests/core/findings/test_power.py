from dataclasses import replace

import numpy as np
import pytest

from cofire.core import InputError, Recording
from cofire.core.findings.power import Curve, Power, analyse_power
from cofire.core.simulate import Experiment, simulate

PLAIN = Experiment(neurons=48, directions=4, repeats=10, bins=3)


def test_more_trials_reveal_weaker_clusters():
    recording = simulate(PLAIN, seed=0).recording
    recording.counts[:20] = np.random.default_rng(0).poisson(0.1, (20, 40, 3))
    found = analyse_power(recording, multiples=(1, 4))
    now, more = found.curves
    assert (found.size, found.quiet, now.trials, more.trials) == (6, 20, 40, 160)
    assert now.found[0] < 0.3 and now.found[-1] > 0.7
    assert 1.4 < now.weakest / more.weakest < 3
    assert "none was simulated" in found.summary and "the 20 neurons with the fewest spikes" in found.summary


def test_clusters_are_planted_on_the_background_and_credited_only_with_what_they_add():
    recording = simulate(replace(PLAIN, repeats=30, gain=0.4, cloud=0.25), seed=0).recording
    found = analyse_power(recording, multiples=(1,))
    assert found.dimensions == 4 and found.shared > 0.4
    assert "in 4 dimensions" in found.summary
    assert found.curves[0].correlation[0] < 0.12, "the gain alone correlates every pair by about 0.3"
    assert found.curves[0].weakest < 0.3


def test_the_power_analysis_does_not_depend_on_the_cores():
    values = np.random.default_rng(0).normal(size=(48, 60, 1))
    values[3, :9] = np.nan
    one, three = (analyse_power(Recording(values), threads=threads, multiples=(1,)) for threads in (1, 3))
    assert one == three and one.curves[0].weakest


def test_a_cluster_that_is_never_found_is_not_promised():
    curves = [Curve(20, [0.2, 0.5], [0, 0.1], None), Curve(40, [0.2, 0.5], [0, 1], 0.35)]
    assert Power(6, 0, curves, 30, 0.2, 1).summary.startswith(
        "These data would miss a cluster of 6 neurons even at a correlation of 0.5. With 40 trials, 0.35 would do."
    )


def test_silent_neurons_are_refused():
    with pytest.raises(InputError, match="Fewer than two neurons"):
        analyse_power(Recording(np.zeros((8, 30, 2))))
