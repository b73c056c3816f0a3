"""Exports open in the programs that they are for, with the same values and with text kept as text."""

import hashlib
import io
import json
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
from cofire.app.exports.tables import all_tables, to_xlsx
from cofire.app.figures.study import Study
from cofire.app.view import View
from cofire.core import fit
from cofire.core.findings.evidence import evidence_cards
from cofire.core.readers import native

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
