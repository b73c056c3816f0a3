"""The programs in the manual of release 0.1.0 still run. They are read from that manual, as the archive keeps it."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import requests
from pynwb import NWBHDF5IO, NWBFile

from cofire.app.cli import main
from cofire.app.figures import chart
from cofire.app.figures.study import Study
from cofire.app.view import View
from cofire.core import fit, read
from cofire.core.models import MODELS, Entry, model_class
from cofire.core.readers import native
from cofire.core.result import Result
from cofire.core.simulate import Experiment, simulate


@pytest.fixture
def manual(released, tmp_path, monkeypatch):
    """`manual(page)` gives its text, in a folder that holds the files which the examples name."""
    monkeypatch.chdir(tmp_path)
    shutil.unpack_archive(released / "bundle.zip")
    shutil.copy(released / "counts.csv", tmp_path)
    return lambda page: (released / "manual" / f"{page}.md").read_text()


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.S)


def run_commands(text):
    """The exit status of each example of fit, inspect and compare."""
    lines = re.findall(r"^ *cofire ((?:fit|inspect|compare) .*)", text.replace("\\\n", ""), re.M)
    return [main(shlex.split(line, comments=True)) for line in lines]


def write_nwb(*names):
    rng, file = np.random.default_rng(0), NWBFile("simulated", "1", datetime(2020, 1, 1, tzinfo=UTC))
    file.add_trial_column("go_cue", "s")
    file.add_trial_column("target", "label")
    file.add_trial_column("condition", "label")
    for trial in range(24):
        file.add_trial(2.0 * trial, 2.0 * trial + 1.5, go_cue=2.0 * trial + 0.5, target=trial % 2, condition=trial % 2)
    for _ in range(6):
        file.add_unit(spike_times=np.sort(rng.uniform(0, 48, 1500)))
    with NWBHDF5IO(names[0], "w") as io:
        io.write(file)
    for name in names[1:]:
        shutil.copy(names[0], name)


def test_the_commands(manual, released):
    write_nwb("session.nwb", "next-session.nwb")
    assert run_commands(manual("files")) == [2, 0, 0]  # the first shows the reader's questions
    assert run_commands(manual("papers") + manual("command-line")) == [0] * 4
    keys = set(
        re.findall(r"`(\w+)`", "".join(re.findall(r"^\| (`[^|]*) \| [^|]*N[^|]* \|", manual("command-line"), re.M)))
    )
    with np.load("results/result.npz") as written:
        assert len(keys) == 12 and keys <= set(written)
    assert json.loads(Path("results/summary.json").read_text()).keys() >= {"settings", "converged", "excluded"}

    shutil.copytree(released / "results", "results/factor")
    assert main(["fit", "counts.csv", "--out", "results/block", "--model", "block", "--draws", "20"]) == 0
    Path("known.csv").write_text("neuron,area\n" + "".join(f"{n},{'AB'[n % 2]}\n" for n in range(1, 14)))
    assert run_commands(manual("choosing-a-model")) == [0, 0]
    assert eval(re.search(r"`(read\(.*?)`", manual("files"))[1]).counts.shape == (6, 24, 10)


def test_the_readme(manual):
    assert run_commands(manual("README").replace("cofire inspect recording.nwb", "cofire inspect recording.npz")) == [
        0,
        0,
    ]
    assert Path("results/report.html").exists() and Path("results/bundle.zip").exists()
    exec(blocks(manual("README"), "python")[0], names := {})
    assert names["result"].coclustering.shape == (13, 13)


def test_the_python_for_comparing_checking_and_drawing(manual):
    recording, groups, _ = simulate(
        Experiment(neurons=21, directions=4, repeats=12, bins=2, sizes=(6, 5), coupling=0.6), 1
    )
    native.write(recording, Path("recording.npz"))
    result = fit(recording, chains=2, draws=20)
    names = {"recording": recording, "result": result, "other_result": result, "groups": groups}
    exec(blocks(manual("choosing-a-model"), "python")[0], names | {"true_correlation": np.eye(21)})

    checks = re.findall(r"\| `([\w-]+ FILE.*?)` \| `((\w+)\..*?)` \|", manual("checks"))
    assert len(checks) == 4
    for line, call, module in checks:
        finding = eval(call, names | {module: import_module(f"cofire.core.checks.{module}")})
        assert main(["check", *line.replace("FILE", "recording.npz").split(), "--draws", "20", "--out", module]) == 0
        assert finding.tables and Path(module, "finding.json").exists()

    exec(blocks(manual("adding-a-view"), "python")[0], names := vars(chart) | {"Study": Study, "View": View})
    assert len(names["sizes"](Study(result, recording), View()).series) == result.cluster.max()


def test_the_script_for_the_rest_api(manual, server):
    script = blocks(manual("api"), "python")[0].replace("http://127.0.0.1:8050", server.url) + "print(run['id'])"
    run_id = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True).stdout.split()[
        -1
    ]
    assert json.loads(Path("summary.json").read_text())["settings"]["seed"] == 1
    address = re.search(r'8050(/api/v1/runs/\$RUN.*)"', manual("api"))[1].replace("$RUN", run_id)
    assert requests.get(server.url + address.replace("neuron=9", "neuron=8"), timeout=120).content.startswith(b"%PDF")


def test_a_model_with_a_covariance_and_no_names_for_its_parameters(manual, monkeypatch):
    """As adding-a-model.md had one written."""
    assert "def covariance(parameters)" in manual("adding-a-model")
    base, module = import_module("cofire.core.models.base"), import_module(model_class("block").__module__)

    class Mine(model_class("block")):
        FORM, name_parameters = "", staticmethod(base.Model.name_parameters)

        @staticmethod
        def covariance(parameters):
            return 0.5 + np.diag(parameters.own[:, :, 0].mean(axis=0))

    monkeypatch.setattr(module, "Mine", Mine, raising=False)
    monkeypatch.setitem(MODELS, "block", Entry("Mine", "?", "block.model:Mine", ("condition",), options=()))
    fit(read("recording.npz"), model="block", chains=2, draws=10).save(Path("mine.npz"))
    stored = Result.load(Path("mine.npz"))
    cells = np.mean([stored.cell_correlation(condition, 0) for condition in range(2)], axis=0)
    np.testing.assert_allclose(cells, stored.correlation, rtol=1e-5)
