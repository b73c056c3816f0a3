"""Figures are tested on their data, and every one is drawn for runs of every shape."""

import json
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from cofire.app.exports.methods import methods
from cofire.app.figures import FIGURES
from cofire.app.figures.chart import Axis, Chart, Empty, colour, numbers
from cofire.app.figures.paper import to_paper
from cofire.app.figures.screen import to_screen
from cofire.app.figures.study import Study
from cofire.app.rankings import RANKINGS, offered
from cofire.app.view import View
from cofire.core import Recording, fit
from cofire.core.simulate import Experiment, demo, simulate

SMALL = Experiment(neurons=12, directions=3, repeats=14, bins=3, sizes=(5, 3), coupling=0.6)


def study_of(recording, **settings):
    return Study(fit(recording, **settings), recording)


@pytest.fixture(scope="module")
def study():
    return study_of(demo().recording)


def gappy():
    recording = simulate(SMALL, 1).recording
    recording.counts[0] = 0
    recording.counts[1, :20] = recording.counts[:, ::2, 2] = recording.counts[2, recording.condition_index == 0] = (
        np.nan
    )
    return replace(recording, condition=np.array(["left", "<b>up</b>", "$x^"])[recording.condition_index])


def profiles():
    rng = np.random.default_rng(0)
    return Recording(np.sin(np.arange(10) / 2 + np.arange(16)[:, None, None] % 2 * 3) + rng.normal(0, 0.2, (16, 1, 10)))


SHAPES = {
    "gaps": (gappy, {}),
    "gaps by cell": (gappy, {"by": "cell"}),
    "by bin": (gappy, {"by": "bin"}),
    "by condition": (gappy, {"by": "condition", "chains": 1}),
    "overall": (gappy, {"by": "overall"}),
    "null": (lambda: simulate(replace(SMALL, sizes=()), 2).recording, {}),
    "one cell": (lambda: simulate(replace(SMALL, directions=1, bins=1, repeats=40), 2).recording, {}),
    "two neurons": (lambda: Recording(np.random.default_rng(0).normal(size=(2, 12, 2))), {}),
    "baseline": (gappy, {"model": "hierarchical"}),
    "profiles": (profiles, {"model": "ward"}),
}
VIEWS = [
    "",
    "neuron=4&neuron=5&cluster=1&condition=1&bin=3&order=area&quantity=2&show=change",
    "neuron=1&neuron=2&neuron=3&condition=1&bin=1&order=id&quantity=3",
    "neuron=3&neuron=1&neuron=nobody&cluster=99&condition=99&bin=0&order=what&together=7&quantity=9",
]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("shape", SHAPES)
def test_every_figure_and_list_suits_every_shape_of_run(shape):
    make, settings = SHAPES[shape]
    study, drawn = study_of(make(), draws=50, **settings), 0
    for view in map(View.parse, VIEWS):
        for entry in FIGURES.values():
            with suppress(Empty):
                if entry.applies(study):
                    chart = entry.draw(study, view)
                    json.dumps(to_screen(chart), allow_nan=False)
                    assert len(set(map(len, numbers(chart).values()))) == 1
                    drawn += 1
        for name in offered(study):
            json.dumps(RANKINGS[name][1](study, view, 10).table(study), allow_nan=False)
    assert drawn >= 16 and "None" not in methods(study)


def test_a_figure_reads_no_field_that_it_does_not_declare(study):
    view = View.parse(VIEWS[1] + "&together=0.6&apart=0.1&among=all&size=3")
    for name, entry in FIGURES.items():
        if not entry.applies(study):
            continue
        assert to_screen(entry.draw(study, view)) == to_screen(
            entry.draw(study, View.parse(view.query(*entry.fields)))
        ), name


def test_the_atlas_holds_each_cells_true_values_under_their_names(study):
    table = numbers(FIGURES["atlas"].draw(study, View(order="area")))
    values = {(x, y): value for x, y, value in zip(*table.values(), strict=True)}
    assert len(values) == 48 * 63 * 63
    for condition, bin_ in ((1, 0), (1, 4), (6, 4)):
        matrix, name = study.result.cell_coclustering(condition, bin_), study.result.condition[condition]
        found = [values[f"neuron 4 · condition {name}", f"neuron {other} · bin {bin_ + 1}"] for other in study.ids]
        assert found == pytest.approx(matrix[3], abs=1e-5)


def test_raw_correlation_is_that_of_the_square_roots(study):
    chart = FIGURES["raw-correlation"].draw(study, View(order="id", condition=3, bin=2))
    counts = study.recording.counts[:, study.recording.condition == 90, 1]
    assert chart.heat.values == pytest.approx(np.corrcoef(np.sqrt(counts)), abs=1e-4)


def test_rates_are_in_spikes_per_second(study):
    (line,) = FIGURES["rates"].draw(study, View(neuron=("9",))).series
    assert line.y[:6] == pytest.approx(study.recording.counts[8, study.recording.condition == 0].mean(axis=0) / 0.16)


def test_a_thinned_heatmap_keeps_the_selection_and_the_switcher(study):
    shown = study.shown(View(neuron=("14",)), 20)
    assert len(shown) == 20 and {3, 13} <= set(shown)
    assert set(study.shown(View(cluster=3), 20)) == set(study.members(3))


def test_an_uncertain_member_is_not_told_as_a_switch():
    weak = simulate(Experiment(neurons=30, sizes=(8, 6), coupling=0.13), seed=4).recording
    assert study_of(weak, draws=120).switches == {}


@pytest.mark.parametrize("name", ["atlas", "flow", "scatter", "members", "map", "strength"])
def test_print_formats(study, name):
    chart = FIGURES[name].draw(study, View(neuron=("4", "2")))
    svg, pdf, png = to_paper(chart, ("svg", "pdf", "png"))
    assert chart.title in svg.decode() and pdf.startswith(b"%PDF") and png.startswith(b"\x89PNG")


def test_a_pdf_keeps_letters_beyond_latin():
    latin, greek = (to_paper(Chart(title, Axis(), Axis()), ["pdf"])[0] for title in ("Area", "Area Ω"))
    assert b"/FontFile2" in latin and greek.count(b"/FontFile2") == latin.count(b"/FontFile2") + 1
    assert b"LastResort" not in greek


def test_twenty_clusters_have_twenty_colours():
    assert len({colour(cluster) for cluster in range(21)}) == 21
