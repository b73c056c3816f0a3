"""The map, the variance, the strengths, and the verdicts in names and lists."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import spearmanr

from cofire.app.figures import FIGURES, overview
from cofire.app.figures.chart import numbers
from cofire.app.figures.seriation import seriate
from cofire.app.figures.study import Study
from cofire.app.rankings import RANKINGS
from cofire.app.view import View
from cofire.core import fit
from cofire.core.simulate import Experiment, simulate

ON_A_RING = Experiment(neurons=50, directions=3, repeats=50, bins=4, sizes=(8, 6), coupling=0.5, ring=0.3, late=1)


@pytest.fixture(scope="module")
def study():
    recording = simulate(ON_A_RING, 1).recording
    return Study(fit(recording, draws=40), recording)


@pytest.fixture(scope="module")
def stretched(study):
    """The same, had the first cluster been found to have no edge."""
    return Study(replace(study.result, cluster_distinct=np.array([False, True])), study.recording)


def draw(name, study, **view):
    return FIGURES[name].draw(study, View(**view))


@pytest.mark.parametrize("neurons", [60, 1500])
@pytest.mark.parametrize("seed", range(3))
def test_a_ring_and_a_probe_are_put_in_their_order(neurons, seed):
    rng = np.random.default_rng(seed)
    place, centres = rng.permutation(neurons) / neurons, np.linspace(0, 1, 9)[:-1] + 1 / 16

    def position(bumps):
        turned = bumps @ np.linalg.qr(rng.normal(size=(8, 8)))[0]
        order = seriate(turned * rng.uniform(0.5, 1.5, (neurons, 1)) + rng.normal(0, 0.03, turned.shape))
        assert sorted(order) == list(range(neurons))
        return np.argsort(order) / neurons

    on_probe = position(np.exp(-(((place[:, None] - centres) / 0.25) ** 2)))
    assert abs(spearmanr(on_probe, place).statistic) > 0.97
    on_ring = position(np.exp(2 * np.cos(2 * np.pi * (place[:, None] - centres)) - 2))
    assert max(abs(np.exp(2j * np.pi * (on_ring + way * place)).mean()) for way in (1, -1)) > 0.97


@pytest.mark.parametrize("loadings", [np.zeros((0, 3)), np.zeros((5, 0)), np.zeros((5, 2)), np.ones((9, 2)), np.eye(4)])
@pytest.mark.filterwarnings("error")
def test_loadings_that_tell_nothing_still_give_an_order(loadings):
    assert sorted(seriate(loadings)) == list(range(len(loadings)))


def test_the_map_has_groups_as_blocks_and_the_rest_as_a_band(study):
    chart, result = draw("map", study), study.result
    order = study.selected(View(neuron=tuple(chart.x.picks[1])))
    assert result.cluster[order].tolist() == [1] * 8 + [2] * 6 + [0] * 36
    apart = ~np.eye(50, dtype=bool)
    assert chart.heat.values[apart] == pytest.approx(result.correlation[np.ix_(order, order)][apart])
    rest = chart.heat.values[14:, 14:]
    assert np.diag(rest, 1).mean() > np.diag(rest, 6).mean() > np.diag(rest, 16).mean() + 0.05


def test_a_large_map_pools_neighbours_and_leaves_nobody_out(study, monkeypatch):
    whole = draw("map", study).heat.values
    monkeypatch.setattr(overview, "MOST_ROWS", 20)
    chart = draw("map", study)
    assert chart.heat.values.shape == (17, 17) and chart.heat.values[1, 16] == pytest.approx(whole[3:6, 48:].mean())
    assert sorted(", ".join(name.split(" ", 1)[1] for name in chart.x.names).split(", ")) == sorted(study.ids)


def test_without_a_background_the_map_does_not_draw_the_fits_own_blocks(study):
    settings = study.result.settings.model_copy(update={"population": "off"})
    assert draw("map", Study(replace(study.result, settings=settings), study.recording)).title.startswith("Raw")


def test_the_dimensions_add_up_to_the_backgrounds_share(study):
    table = numbers(draw("variance", study))
    assert table["share"] == pytest.approx(study.result.variance_parts.mean(axis=0), abs=1e-4)
    background = table["share"][table["part"].index("Smooth background")]
    assert draw("dimensions", study).series[0].y.sum() == pytest.approx(100 * background, abs=0.1)


def test_strengths_stand_under_their_condition_and_bin(study):
    chart, result = draw("strength", study, cluster=1), study.result
    rows = {row[:2]: row[2:] for row in zip(*numbers(chart).values(), strict=True)}
    assert rows["120", "4"] == pytest.approx(
        (result.cell_strength[0, 1, 3], *result.cell_strength_interval[0, 1, 3]), abs=1e-4
    )
    dots = chart.series[-1]
    heights = (np.rint(dots.y) - dots.y).reshape(3, 4)
    assert heights[:, :2].max() + 0.3 < heights[:, 2:].min()  # it shares nothing in the first half of the trial
    assert (chart.x.names[3], chart.y.names[1]) == ("bin 4", "condition 120")


def test_a_stretch_is_no_block_no_group_and_named_as_what_it_is(study, stretched):
    assert [stretched.name(k) for k in (1, 2, 3)] == ["Stretch 1", "Group 2", "Cluster 3"]
    assert stretched.result.cluster[stretched.map_order[:6]].tolist() == [2] * 6
    assert {"S1", "G2"} <= set(draw("coclustering", stretched).x.ticks.values())
    assert draw("members", stretched, cluster=1).title == "Members of stretch 1"

    def places(study, name):
        return set(RANKINGS[name][1](study, View(), 1000).table(study)["In"])

    assert places(study, "groups") == {"group 1", "group 2"} and places(stretched, "groups") == {"group 2"}
    assert places(stretched, "together") == {"stretch 1", "group 2"}
