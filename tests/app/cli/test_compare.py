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


def test_verdicts_and_unsure_neurons_are_named(tmp_path, capsys):
    chances = np.eye(4)[[1, 1, 1, 2, 2, 0]]
    chances[5] = 0.2, 0.4, 0.4, 0
    both = {"neuron": np.array(list("abcdef")), "cluster_distinct": np.array([True, False])}
    np.savez(tmp_path / "1.npz", cluster=[1, 1, 1, 2, 2, 0], membership=chances, **both)
    np.savez(tmp_path / "2.npz", cluster=[1, 1, 2, 2, 2, 1], **both)
    command = ["compare", str(tmp_path / "1.npz"), str(tmp_path / "2.npz")]
    assert main(command) == 0
    told = capsys.readouterr().out
    assert "moved: 1\n  c: 1 (distinct group) -> 2 (stretch of a gradient)\nUnsure" in told and told.endswith(": f\n")
    assert main([*command, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["unsure"], found["moved"][0]["second_verdict"]) == (["f"], "stretch of a gradient")


def test_what_is_no_result_is_refused(folder, capsys):
    assert main(["compare", str(folder / "data.npz"), str(folder / "1")]) == 2
    assert "is not a result" in capsys.readouterr().err
