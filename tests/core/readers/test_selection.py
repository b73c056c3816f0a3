from dataclasses import replace

import numpy as np
import pytest
from writers import WRITERS, small

from cofire.core import InputError, read
from cofire.core.readers import examine, native

BASE = replace(
    small(bins=5),
    neuron=np.array(["007", "12", "3", "x"]),
    metadata={"area": np.array(["M1", "PMd", "M1", "S1"]), "depth": np.array([1, 2, 3, 4])},
    covariates={"rt": np.arange(6) / 10},
)


@pytest.fixture
def path(tmp_path):
    native.write(replace(BASE, bin_seconds=0.1, times=np.arange(5) / 10), tmp_path / "a.npz")
    return tmp_path / "a.npz"


@pytest.mark.parametrize(
    ("mapping", "kept"),
    [
        ({"keep_neurons": "x,007"}, ["007", "x"]),
        ({"keep_neurons": "1-7"}, ["007", "3"]),
        ({"keep_neurons": "area=m1,area=S1,depth>1"}, ["3", "x"]),
        ({"drop_neurons": "12,area=S1"}, ["007", "3"]),
    ],
)
def test_neurons(path, mapping, kept):
    found = read(path, mapping)
    assert found.neuron.tolist() == kept
    np.testing.assert_array_equal(found.counts, BASE.counts[np.isin(BASE.neuron, kept)])


def test_trials_keep_their_numbers(path):
    found, report = examine(path, {"keep_trials": "2-", "drop_trials": "3,rt>=0.5"})
    assert report.trial_numbers == [2, 4, 5]
    np.testing.assert_array_equal(found.counts, BASE.counts[:, [1, 3, 4]])
    assert read(path, {"keep_conditions": "90"}).condition.tolist() == [90] * 3


def test_merged_counts_add_up_and_other_values_average(path):
    found = read(path, {"keep_bins": "2-5", "merge": 2})
    np.testing.assert_array_equal(found.counts, BASE.counts[:, :, 1::2] + BASE.counts[:, :, 2::2])
    assert (found.bin_seconds, found.times.tolist()) == (0.2, [0.1, 0.3])
    native.write(replace(BASE, counts=BASE.counts + 0.5), path)
    np.testing.assert_allclose(read(path, {"merge": 5}).counts[..., 0], BASE.counts.mean(axis=2) + 0.5)


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ({"keep_neurons": "y"}, "'y' matches nothing"),
        ({"keep_neurons": "layer=5"}, "names no column"),
        ({"drop_trials": "1-6"}, "leaves no trial"),
        ({"keep_bins": "1,3", "merge": 2}, "not neighbours"),
        ({"merge": 9}, "only 5"),
    ],
)
def test_a_bad_selection_is_reported_so_that_it_can_be_mended(path, mapping, message):
    recording, report = examine(path, mapping)
    assert recording is None
    assert message in report.problem


def test_metadata_joins_by_id(path, tmp_path):
    (tmp_path / "m.csv").write_text("Unit;Brain area;Channel\nx;V1;4\n7;V2;5\n3;V4;6\n88;MT;7\n")
    found, report = examine(path, metadata=tmp_path / "m.csv")
    assert found.metadata["area"].tolist() == ["V2", "", "V4", "V1"]
    np.testing.assert_array_equal(found.metadata["electrode"], [5, np.nan, 6, 4])
    assert "m.csv has no row for neuron 12." in report.notes


def test_trials_counted_from_0_are_not_joined_one_off(tmp_path):
    (tmp_path / "e.csv").write_text("trial,rt\n" + "".join(f"{j},{j / 10}\n" for j in reversed(range(6))))
    by_place = read(**WRITERS["npz"](BASE, tmp_path), events=tmp_path / "e.csv")
    np.testing.assert_array_equal(by_place.covariates["rt"], BASE.covariates["rt"])
    with pytest.raises(InputError, match="counted from the same number"):
        read(**WRITERS["long_csv"](BASE, tmp_path), events=tmp_path / "e.csv")


def test_a_stray_word_among_measurements_is_named(path, tmp_path):
    (tmp_path / "e.csv").write_text("speed\n1.5\n#DIV/0!\n3\n4\n5\n6\n")
    assert "since it holds #DIV/0!" in examine(path, events=tmp_path / "e.csv").report.notes[1]
