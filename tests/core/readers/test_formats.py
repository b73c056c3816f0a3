import pickle
import tempfile
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from writers import WRITERS, small

from cofire.core import InputError, read
from cofire.core.readers import examine, limits
from cofire.core.readers.templates import TEMPLATES

BINARY = ["long_xlsx", "long_parquet", "own", "npz", "npy", "hdf5", "mat5_struct", "mat5_array", "mat73_cell", "nwb"]


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=6, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 999), st.integers(2, 6), st.integers(4, 9), st.integers(1, 4))
def test_every_format_gives_the_same_array(name, seed, neurons, trials, bins):
    saved = small(seed, neurons, trials, bins)
    with tempfile.TemporaryDirectory() as folder:
        found = read(**WRITERS[name](saved, Path(folder)))
    order = np.argsort(saved.neuron.astype(int)) if name.startswith("phy") else slice(None)
    np.testing.assert_array_equal(found.counts, saved.counts[order], strict=True)
    assert found.neuron.tolist() == saved.neuron[order].tolist()
    assert found.condition.tolist() == saved.condition.tolist()


@pytest.mark.parametrize("name", [*BINARY, "phy_zip"])
@pytest.mark.parametrize("share", [0.003, 0.3, 0.6, 0.97])
def test_a_truncated_file_is_refused(tmp_path, name, share):
    arguments = WRITERS[name](small(), tmp_path)
    content = arguments["path"].read_bytes()
    arguments["path"].write_bytes(content[: int(len(content) * share) + 9])
    before = set(tmp_path.iterdir())
    with pytest.raises(InputError, match=r"^a\.\w+: .*(damaged|cut short|content is a text)"):
        read(**arguments)
    assert set(tmp_path.iterdir()) == before


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "npy", "npz", "h5", "mat", "nwb", "zip"])
def test_empty_and_mislabelled_files_are_refused(tmp_path, suffix):
    path = tmp_path / f"b.{suffix}"
    other = WRITERS["npy" if suffix == "csv" else "long_csv"](small(), tmp_path)["path"].read_bytes()
    for content, message in {
        b"": "is empty",
        other: f"name ends in .{suffix}, but the content is a",
        b"<!DOCTYPE html><title>404</title>": "failed download",
        pickle.dumps([1]): "pickle.*numpy.savez",
        bytes(range(256)): "not in a known format",
    }.items():
        path.write_bytes(content)
        with pytest.raises(InputError, match=message):
            examine(path)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_object_arrays_are_never_unpickled(tmp_path):
    trap = np.array([Trap(tmp_path / "ran")])
    np.save(tmp_path / "a.npy", trap)
    np.savez(tmp_path / "a.npz", counts=small().counts, condition=trap)
    for name in ("a.npy", "a.npz"):
        with pytest.raises(InputError, match=r"pickle.*numpy.savez"):
            read(tmp_path / name)
    assert not (tmp_path / "ran").exists()


def test_data_kept_in_another_file_is_not_read(tmp_path):
    (tmp_path / "private").write_bytes(bytes(range(24)))
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("x", (2, 3, 4), "u1", external=[(str(tmp_path / "private"), 0, 24)])
    with pytest.raises(InputError, match="stored in another file"):
        read(tmp_path / "a.h5", {"axes": "neuron,trial,bin"})


def test_sizes_are_refused_from_the_header_alone(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive, archive.open("counts.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, {"descr": "<f8", "fortran_order": False, "shape": (10**4,) * 3})
    with pytest.raises(InputError, match=r"8,000.0 GB; the limit is 4 GB"):
        read(tmp_path / "a.npz")
    arguments = WRITERS["spike_table"](small(), tmp_path)
    with pytest.raises(InputError, match="bins; the limit is"):
        read(**arguments | {"mapping": {"window": "0,1", "bin_seconds": 1e-12}})


@pytest.mark.parametrize("name", ["long_csv", "long_xlsx", "long_parquet", "mat5_cell", "mat73_cell", "own", "phy_zip"])
def test_the_unpacked_size_is_limited(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "TABLE_BYTES", 300)
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 300)
    with pytest.raises(InputError, match="the limit is"):
        read(**WRITERS[name](small(), tmp_path))


def test_the_templates_read_without_questions(tmp_path):
    for name, template in TEMPLATES.items():
        (tmp_path / f"{name}.csv").write_text(template.csv())
    second = {"events": tmp_path / "events.csv", "metadata": tmp_path / "metadata.csv"}
    expected = read(tmp_path / "long.csv")
    for name in ("long", "neuron-columns", "bin-columns", "spikes"):
        found = read(tmp_path / f"{name}.csv", {"window": "0,0.3", "bin_seconds": 0.1}, **second)
        np.testing.assert_array_equal(found.counts, expected.counts)
        assert found.metadata["area"].tolist() == ["M1", "M1", "PMd"]
        assert found.covariates["reaction_time"][0] == 0.25
    assert read(tmp_path / "profiles.csv").counts.shape == (3, 1, 8)


def test_a_stray_cell_far_out_in_a_sheet_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "neuron")
        sheet.write("XFD1048576", "x")
    with pytest.raises(InputError, match="cells, up to XFD1048576; the limit"):
        read(tmp_path / "a.xlsx")


def test_a_damaged_second_file_is_refused_rather_than_kept(tmp_path):
    arguments = WRITERS["spike_table"](small(), tmp_path)
    arguments["events"].write_bytes(b"")
    with pytest.raises(InputError, match=r"ev\.csv: the file is empty"):
        examine(**arguments)
