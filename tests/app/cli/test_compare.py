import json

import numpy as np
import pytest

from cofire.app.cli import main


@pytest.fixture(scope="module")
def folder(tmp_path_factory, small_recording):
    folder = tmp_path_factory.mktemp("compare")
    np.savez(folder / "data.npz", counts=small_recording.counts, condition=small_recording.condition)
    for name in ("1", "2"):
        options = ["--model", "hierarchical", "--preset", "paper", "--clusters", name, "--quiet"]
        assert main(["fit", str(folder / "data.npz"), "--out", str(folder / name), *options]) == 0
    return folder


def test_two_fits(folder, capsys):
    assert main(["compare", str(folder / "2"), str(folder / "1"), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["adjusted_rand"] == 0 and found["stein_loss"] == pytest.approx(0, abs=1e-4)
    assert len(found["moved"]) == np.sum(np.load(folder / "2" / "result.npz")["cluster"] != 1) > 0


def test_a_reference_table_in_another_order(folder, capsys):
    cluster = np.load(folder / "2" / "result.npz")["cluster"]
    rows = [f"{i + 1};{['alone', 'M1', 'PMd'][cluster[i]]};{i}" for i in reversed(range(12))]
    (folder / "known.csv").write_text("\n".join(["Neuron;Area;Depth", *rows]))
    command = ["compare", str(folder / "2"), str(folder / "known.csv")]
    assert main(command) == 2 and "--column" in capsys.readouterr().err
    assert main([*command, "--column", "area"]) == 0
    assert "Error rate: 0.000\nNeurons that moved: 0" in capsys.readouterr().out


def test_what_is_no_result_is_refused(folder, capsys):
    assert main(["compare", str(folder / "data.npz"), str(folder / "1")]) == 2
    assert "is not a result" in capsys.readouterr().err
