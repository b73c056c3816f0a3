import numpy as np
import pytest

from cofire.app.figures import FIGURES
from cofire.app.figures.chart import Empty, numbers
from cofire.app.figures.paper import to_paper
from cofire.app.figures.study import Study
from cofire.app.view import View
from cofire.core import fit
from cofire.core.simulate import Experiment, simulate
from cofire.core.simulate_profiles import simulate_profiles


def draw(name, study, query=""):
    chart = FIGURES[name].draw(study, View.parse(query))
    assert to_paper(chart, ("svg",))[0].startswith(b"<?xml") and all(numbers(chart).values())
    return chart


def test_block_figures_follow_the_chosen_cell():
    recording = simulate(
        Experiment(neurons=12, directions=2, repeats=60, bins=2, sizes=(5, 4), coupling=0.6), 1
    ).recording
    study = Study(fit(recording, model="block", by="condition", chains=2, draws=100), recording)
    with pytest.raises(Empty, match="Choose a condition"):
        draw("block-correlation", study)
    table = numbers(draw("block-correlation", study, "condition=2"))
    members = np.flatnonzero(study.result.cell_cluster[1, 0] == table["block"][0])
    fitted = study.result.cell_correlation(1, 0)[np.ix_(members, members)][np.triu_indices(len(members), 1)].mean()
    assert table["2.5%"][0] < fitted < table["97.5%"][0]
    assert draw("block-intervals", study, "condition=2").series[2].y[0] == pytest.approx(
        table["correlation"][0], abs=1e-3
    )


def test_profile_figures():
    recording = simulate_profiles((9, 6), 0, np.array([0, 1, 2, 3, 5, 9, 30, 90.0]), 0, missing=0.05).recording
    study = Study(fit(recording, model="ward", clusters=2, chains=2, draws=10), recording)
    *members, mean = draw("mean-profile", study, "cluster=2").series
    assert [one.name for one in members] == [f"Neuron {study.ids[i]}" for i in np.sort(study.members(2))]
    assert mean.y.tolist() == study.result.extras["mean_profiles"][1].tolist()
    order = [study.result.cluster[study.ids.index(name)] for name in draw("dendrogram", study).x.names]
    assert np.count_nonzero(np.diff(order)) == 1

    study = Study(fit(recording, model="profile", time_scale="rank", chains=2, draws=50), recording)
    assert draw("mean-profile", study, "partition=best").x.names[-1] == "90"
    assert draw("contribution", study).series[0].notes == ["9 profiles", "6 profiles"]
