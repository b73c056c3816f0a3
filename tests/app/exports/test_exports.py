"""Exports open in the programs that they are for, with the same values and with text kept as text."""

import hashlib
import html
import io
import json
import re
import subprocess
import zipfile
from dataclasses import replace

import numpy as np
import pytest
import xarray
from arviz_stats.base import array_stats
from python_calamine import CalamineWorkbook
from scipy.io import loadmat
from servers import COFIRE

from cofire.app.exports.arrays import to_mat, to_netcdf
from cofire.app.exports.bundle import write_bundle
from cofire.app.exports.methods import methods
from cofire.app.exports.tables import all_tables, to_xlsx
from cofire.app.figures.study import Study
from cofire.app.overview import finding
from cofire.app.view import View
from cofire.core import fit
from cofire.core.findings.evidence import evidence_cards
from cofire.core.models.base import MOST_TRIALS
from cofire.core.models.misfit import FEWEST_TRIALS
from cofire.core.readers import native
from cofire.core.simulate import Experiment, simulate

IDS = ["=1+1", "007", "1e5", "SEPT2", "http://example.org", "né", "-3", "{=A1}", "a b", "2-3", "@x", "12"]


@pytest.fixture(scope="module")
def study(small_recording):
    recording = replace(small_recording, neuron=np.array(IDS))
    return Study(fit(recording, by="overall", draws=100), recording)


def test_the_workbook_keeps_text_as_text(study):
    study = Study(study.result, study.recording)
    study.annotate({1: {"name": "=HYPERLINK(1)", "note": ""}})
    book = CalamineWorkbook.from_filelike(io.BytesIO(to_xlsx(all_tables(study, View()))))
    rows = book.get_sheet_by_name("membership", load_merged_cells=False).to_python()[1:]
    assert [row[:2] for row in rows] == [list(pair) for pair in zip(IDS, study.result.cluster.tolist(), strict=True)]
    assert book.get_sheet_by_name("clusters", load_merged_cells=False).to_python()[1][1] == "=HYPERLINK(1)"


def test_every_export_has_the_verdicts(study):
    result = replace(study.result, cluster_distinct=np.array([True, False]))
    tables = all_tables(Study(result, study.recording), View())
    assert tables["clusters"]["verdict"] == ["distinct group", "stretch of a gradient"]
    row = [column[-2] for column in tables["strength"].values()]
    assert row[:4] == [2, "stretch of a gradient", 180, 1]
    assert row[4:] == pytest.approx([result.cell_strength[1, 1, 0], *result.cell_strength_interval[1, 1, 0]], abs=1e-3)
    assert loadmat(io.BytesIO(to_mat(result)), simplify_cells=True)["cluster_distinct"].tolist() == [1, 0]
    with xarray.open_datatree(io.BytesIO(to_netcdf(result)), engine="h5netcdf") as tree:
        data = tree.constant_data
        assert data.cluster_distinct.sel(cluster_number=2) == 0 and data.status.values.tolist() == list(result.status)
        assert data.cell_strength.sel(cluster_number=2, condition=180, bin=0) == result.cell_strength[1, 1, 0]
    assert "It gave 1 distinct group and 1 stretch of a gradient." in methods(Study(result, study.recording))


@pytest.mark.parametrize(
    ("settings", "said", "unsaid"),
    [
        (
            {},
            ["by chance. ", f"{FEWEST_TRIALS:.0%} to {MOST_TRIALS:.0%} of every", "could be zero", "otherwise unsure"],
            ["without a learned"],
        ),
        ({"population": "on", "by": "overall"}, ["by chance, up to 1."], ["could be zero"]),
        ({"population": "off"}, ["was turned off"], ["sought above"]),
        ({"preset": "paper"}, ["without a learned background"], ["refits", "distinct group"]),
        ({"model": "profile"}, ["otherwise unsure"], ["background", "90%"]),
    ],
)
def test_the_methods_are_those_of_the_run(settings, said, unsaid):
    recording = simulate(Experiment(neurons=20, directions=2, bins=5, sizes=(5,), coupling=0.6), 1).recording
    text = methods(Study(fit(recording, chains=2, draws=20, **settings), recording))
    assert all(words in text for words in said) and not any(words in text for words in unsaid), text


def test_a_run_with_no_cluster_has_its_exports_and_a_report_that_opens_with_its_finding(tmp_path):
    recording = simulate(Experiment(neurons=30, directions=2, repeats=60, bins=3, cloud=0.35), 1).recording
    recording = replace(recording, condition=np.where(recording.condition, "left", "right"))
    study = Study(fit(recording, by="overall", refits=2), recording)
    assert not study.clusters
    assert loadmat(io.BytesIO(to_mat(study.result)))["cluster_distinct"].size == 0
    with xarray.open_datatree(io.BytesIO(to_netcdf(study.result)), engine="h5netcdf") as tree:
        assert np.array_equal(tree.constant_data.background_loading, study.result.background_loading)
    write_bundle(study, list, tmp_path, "cloud")
    opening = html.unescape((tmp_path / "report.html").read_text("utf-8").partition("<h2>")[0])
    assert all(sentence in opening for sentence in finding(study.result))
    assert re.findall(r'<figure class="(.*?)"', opening) == ["map", "variance", "dimensions"]


def test_mat(study):
    found = loadmat(io.BytesIO(to_mat(study.result)), simplify_cells=True)
    assert list(found["neuron"]) == IDS
    assert np.array_equal(found["coclustering"], study.result.coclustering)


@pytest.mark.parametrize("by", ["linked", "cell"])
def test_the_netcdf_is_laid_out_for_arviz(study, by):
    result = fit(study.recording, by=by, draws=100)
    with xarray.open_datatree(io.BytesIO(to_netcdf(result)), engine="h5netcdf") as tree:
        assert tree.posterior.label.sel(neuron="né").values.ravel().tolist() == result.draws[..., 5].ravel().tolist()
        assert tree.sample_stats.lp.dims == ("chain", "draw")
        assert np.isfinite(array_stats.rhat(tree.posterior.log_posterior.values, chain_axis=0, draw_axis=1)).all()


def test_the_command_line_writes_the_same_report(study, tmp_path):
    native.write(study.recording, tmp_path / "reach.npz")
    options = ["--out", "out", "--by", "overall", "--draws", "100", "--report", "--quiet"]
    subprocess.run([*COFIRE, "fit", "reach.npz", *options], cwd=tmp_path, check=True)
    write_bundle(study, lambda: evidence_cards(study.recording, study.result), tmp_path, "reach.npz")
    assert (tmp_path / "out" / "report.html").read_text("utf-8") == (tmp_path / "report.html").read_text("utf-8")
    with zipfile.ZipFile(tmp_path / "out" / "bundle.zip") as bundle:
        provenance = json.loads(bundle.read("provenance.json"))
        assert provenance["data_sha256"] == hashlib.sha256(bundle.read("recording.npz")).hexdigest()
        assert {"figures/overall-coclustering.pdf", "tables/evidence.csv", "methods.txt"} <= set(bundle.namelist())
        assert {"figures/cluster-1-strength.svg", "tables/strength.csv"} <= set(bundle.namelist())
