from dataclasses import replace

import numpy as np
import pytest

from cofire.core import InputError, Recording
from cofire.core.checks.tuning import tuning

CLUSTER = np.repeat([1, 2, 0], [8, 8, 14])
DIRECTION = np.arange(96) % 8


def tuned(preferred, seed=0, period=360):
    angle = 2 * np.pi * (DIRECTION / 8 - preferred[:, None] / period)
    counts = np.random.default_rng(seed).poisson((5 + 3 * np.cos(angle))[..., None], (len(preferred), 96, 3))
    return Recording(counts, DIRECTION * period / 8, bin_seconds=0.1)


def aligned(period=360):
    rng = np.random.default_rng(1)
    return np.where(CLUSTER == 1, rng.normal(0, 10, 30), rng.uniform(0, 360, 30)) % 360 * period / 360


@pytest.mark.parametrize("period", [360, 180])
def test_cosines_are_recovered_and_only_the_aligned_cluster_stands_out(period):
    neurons, clusters = tuning(tuned(aligned(period), period=period), CLUSTER, period=period).tables.values()
    assert np.abs((neurons["preferred"] - aligned(period) + period / 2) % period - period / 2).max() < 12
    assert (np.mean(neurons["baseline"]), np.mean(neurons["depth"])) == pytest.approx((50, 30), rel=0.05)
    assert clusters["p"][0] < 0.01 < 0.05 < clusters["p"][1]


def test_a_bias_of_the_whole_population_is_no_evidence():
    worlds = [tuned(np.random.default_rng(seed).normal(90, 30, 30), seed) for seed in range(20)]
    assert sum(min(tuning(world, CLUSTER).tables["clusters"]["p"]) < 0.05 for world in worlds) <= 3


def test_every_way_of_labelling_directions_agrees():
    recording = tuned(aligned())
    expected = tuning(recording, CLUSTER).tables
    for labels in (DIRECTION, DIRECTION + 1, np.pi * DIRECTION / 4, (45 * DIRECTION).astype(str)):
        assert tuning(replace(recording, condition=labels), CLUSTER).tables == expected
    named = replace(recording, condition=np.array(list("abcdefgh"))[DIRECTION])
    assert tuning(named, CLUSTER, angles=list(range(0, 360, 45))).tables == expected
    with pytest.raises(InputError, match="no angles"):
        tuning(named, CLUSTER)
    with pytest.raises(InputError, match="Expected 8 angles"):
        tuning(named, CLUSTER, angles=[0, 90])


def test_nothing_to_test_is_said():
    assert "No cluster can be tested" in tuning(tuned(aligned()), 0 * CLUSTER).summary
    with pytest.raises(InputError, match="at least 3 different directions"):
        tuning(replace(tuned(aligned()), condition=DIRECTION % 2), CLUSTER)
