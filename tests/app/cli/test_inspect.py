import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from servers import COFIRE
from writers import WRITERS, long_frame, small

from cofire.app.cli import main
from cofire.core import read

BASE = small(trials=12)

# The command, with a faulty HDF5 library. A child process runs its parent's script too, so it has the same fault.
FAULTY = """
import os, signal, time, h5py
from cofire.app.cli import main, opening

h5py.File = lambda *_, **__: {fault}
opening.SILENT_SECONDS = 1
if __name__ == "__main__":
    raise SystemExit(main())
"""


@pytest.fixture
def cofire(capsys):
    def run(*arguments):
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
        return code or 0, "".join(capsys.readouterr())

    return run


def test_questions_name_their_options_and_a_saved_mapping_answers_them(cofire, tmp_path):
    files = WRITERS["spike_table"](BASE, tmp_path)
    code, text = cofire("inspect", files["path"])
    assert code and "Answer with --events" in text
    given = [files["path"], "--events", files["events"]]
    code, text = cofire("inspect", *given, "--save-mapping", tmp_path / "rig.json")
    assert code and "--window" in text and "--bin-seconds" in text
    assert not (tmp_path / "rig.json").exists()

    answers = ["--window", "-0.1,0.3", "--bin-seconds", 0.1, "--save-mapping", tmp_path / "rig.json"]
    code, text = cofire("inspect", *given, *answers)
    assert not code and "4 neurons x 12 trials x 4 bins in 2 conditions" in text
    assert f"{BASE.counts.sum():.0f} spikes" in text

    saved = ["--mapping", tmp_path / "rig.json", "--keep-bins", "2-4"]
    assert not cofire("inspect", *given, *saved, "--out", tmp_path / "out.npz")[0]
    np.testing.assert_array_equal(read(tmp_path / "out.npz").counts, BASE.counts)
    assert not cofire("fit", *given, *saved, "--by", "overall", "--draws", 20, "--out", tmp_path / "fit")[0]
    assert np.load(tmp_path / "fit/result.npz")["neuron"].tolist() == BASE.neuron.tolist()


@pytest.mark.parametrize("name", ["long_csv", "long_xlsx", "indexed_parquet", "matlab"])
def test_tables_in_a_process_that_has_not_loaded_pandas(tmp_path, name):
    if name == "matlab":
        pytest.importorskip("matio").save_to_mat(path := tmp_path / "a.mat", {"T": long_frame(BASE)})
    else:
        path = WRITERS[name](BASE, tmp_path)["path"]
    subprocess.run([*COFIRE, "inspect", path, "--out", tmp_path / "out.npz"], check=True)
    np.testing.assert_array_equal(read(tmp_path / "out.npz").counts, BASE.counts)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no alarm signal")
@pytest.mark.parametrize("fault", ["os.kill(os.getpid(), signal.SIGKILL)", "time.sleep(600)"])
def test_a_crash_or_hang_of_the_hdf5_library_gets_a_message(tmp_path, fault):
    (script := tmp_path / "faulty.py").write_text(FAULTY.format(fault=fault))
    path = WRITERS["hdf5"](BASE, tmp_path)["path"]
    done = subprocess.run([sys.executable, script, "inspect", path], capture_output=True, text=True, timeout=120)
    assert done.returncode == 2 and "a.h5: the HDF5 library crashed or got stuck" in done.stderr


def test_the_process_that_reads_hdf5_passes_questions_on_and_imports_nothing_of_the_users(tmp_path):
    path = WRITERS["hdf5"](BASE, tmp_path)["path"]
    (tmp_path / "signal.py").write_text("raise SystemExit('a script of the lab')")
    command = [Path(sys.executable).with_name("cofire"), "inspect", path]
    for options, expected in ([], "4 neurons x 12 trials x 3 bins"), (["--axes", "neuron,trial"], "Answer with --axes"):
        done = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
        assert expected in done.stdout + done.stderr


def test_a_saved_mapping_leaves_the_next_recording_whole(cofire, tmp_path):
    path, rig = WRITERS["long_csv"](BASE, tmp_path)["path"], tmp_path / "rig.json"
    first = ["--drop-neurons", BASE.neuron[0], "--drop-trials", "3", "--merge", 3, "--save-mapping", rig]
    assert "3 neurons x 11 trials x 1 bin" in cofire("inspect", path, *first)[1]
    assert json.loads(rig.read_text())["saved"]["condition"] == "guessed"
    assert "4 neurons x 12 trials x 1 bin" in cofire("inspect", path, "--mapping", rig)[1]
    assert "4 neurons x 11 trials x 1 bin" in cofire("inspect", path, "--mapping", rig, "--drop-trials", "5")[1]


def test_the_audit_is_printed(cofire, tmp_path):
    np.savez(tmp_path / "a.npz", counts=BASE.counts * np.array([1, 0, 1, 1])[:, None, None])
    text = cofire("inspect", tmp_path / "a.npz")[1]
    assert "2 (silent)" in text and "The fit excludes them" in text


def test_a_terminal_that_lacks_a_letter(tmp_path, monkeypatch):
    np.savez(tmp_path / "a.npz", counts=BASE.counts, neuron=np.array(["é", "b", "c", "d"]))
    with (tmp_path / "printed").open("w", encoding="ascii") as terminal, monkeypatch.context() as patch:
        patch.setattr("sys.stdout", terminal)
        assert not main(["inspect", str(tmp_path / "a.npz")])
    assert r"\xe9, b, c, d" in (tmp_path / "printed").read_text()


def test_mistakes_lose_nothing(cofire, tmp_path):
    path = WRITERS["npz"](BASE, tmp_path)["path"]
    before = path.read_bytes()
    for options, message in [
        (["--out", path], "would overwrite"),
        (["--save-mapping", path], "would overwrite"),
        (["--mapping", path], "not a saved mapping"),
        (["--merge", "two"], "merge = 'two'"),
    ]:
        code, text = cofire("inspect", path, *options)
        assert code and message in text
    assert path.read_bytes() == before
