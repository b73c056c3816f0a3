"""MATLAB's strings, categoricals and tables."""

import sys
from unittest.mock import Mock

import h5py
import numpy as np
import pandas as pd
import pytest
from writers import cells, long_frame, neuron_frame, small

from cofire.core import read
from cofire.core.errors import InputError
from cofire.core.readers import examine

matio = pytest.importorskip("matio")

BASE = small()
SIDES = np.where(BASE.condition, "arrière", "left")
AXES = {"axes": "neuron,trial,bin"}


def strings(values):
    return np.array(values, np.dtypes.StringDType(na_object=np.nan))[:, None]


@pytest.fixture(params=["v7", "v7.3"])
def saved(request, tmp_path):
    def save(**variables):
        matio.save_to_mat(tmp_path / "a.mat", variables, version=request.param)
        return tmp_path / "a.mat"

    return save


@pytest.mark.parametrize(
    "labels",
    [
        {"condition": strings(SIDES)},
        {"condition": pd.Categorical(SIDES)},
        {"session": {"condition": strings(SIDES), "monkey": strings(["L"])}},
        {"info": pd.DataFrame({"condition": pd.Categorical(SIDES), "rt": np.arange(6) / 10})},
    ],
    ids=["string", "categorical", "in a struct", "in a table"],
)
def test_labels_beside_an_array(saved, labels):
    found = read(saved(x=BASE.counts, neuron=strings(BASE.neuron), **labels), AXES)
    np.testing.assert_array_equal(found.counts, BASE.counts)
    assert (found.condition.tolist(), found.neuron.tolist()) == (SIDES.tolist(), BASE.neuron.tolist())


@pytest.mark.parametrize("kind", [strings, pd.Categorical])
def test_a_missing_label_is_not_a_condition(saved, kind):
    path = saved(x=BASE.counts, condition=kind([np.nan, *SIDES[1:].tolist()]))
    assert read(path, AXES | {"unlabelled": "drop"}).condition.tolist() == SIDES[1:].tolist()


@pytest.mark.parametrize("table", [long_frame(BASE), neuron_frame(BASE).reset_index()], ids=["long", "wide"])
def test_a_table_of_activity(saved, table):
    found = read(saved(T=table))
    np.testing.assert_array_equal(found.counts, BASE.counts)
    assert (found.condition.tolist(), found.neuron.tolist()) == (BASE.condition.tolist(), BASE.neuron.tolist())


def test_a_table_can_be_chosen_over_an_array(saved):
    found = read(saved(T=long_frame(BASE), waveforms=np.ones((4, 30))), {"variable": "T"})
    np.testing.assert_array_equal(found.counts, BASE.counts)


def test_a_table_with_an_array_in_each_row(saved):
    table = pd.DataFrame({"spikes": cells(list(BASE.counts.transpose(1, 0, 2)))[0], "direction": BASE.condition})
    found = read(saved(T=table), {"axes": "trial,neuron,bin"})
    np.testing.assert_array_equal(found.counts, BASE.counts)
    assert found.condition.tolist() == BASE.condition.tolist()


@pytest.mark.parametrize("name", ["condition", "target"])
@pytest.mark.parametrize("answers", [AXES, AXES | {"condition": "none"}])
def test_without_the_library_the_file_stops_with_the_command_that_installs_it(saved, monkeypatch, name, answers):
    path = saved(x=BASE.counts, **{name: strings(SIDES)})
    monkeypatch.setitem(sys.modules, "matio", None)
    with pytest.raises(InputError, match=rf'a.mat: {name} may hold labels.* install "mat-io>=1.0.2"'):
        read(path, answers)


def test_a_file_without_objects_needs_no_library(saved, monkeypatch):
    path = saved(x=BASE.counts, condition=BASE.condition)
    monkeypatch.setitem(sys.modules, "matio", None)
    assert read(path, AXES).condition.tolist() == BASE.condition.tolist()


def test_when_the_library_fails_the_rest_is_read_and_the_condition_is_not_overlooked(saved, monkeypatch):
    path = saved(x=BASE.counts, condition=strings(SIDES))
    monkeypatch.setattr(matio, "load_from_mat", Mock(side_effect=ValueError))
    (question,) = examine(path, AXES).report.questions
    assert question.field == "condition" and "Cannot read condition" in question.question
    np.testing.assert_array_equal(read(path, AXES | {"condition": "none"}).counts, BASE.counts)


def test_a_link_into_another_file_is_not_followed(tmp_path):
    matio.save_to_mat(tmp_path / "other.mat", {"depth": np.arange(4.0)})
    matio.save_to_mat(tmp_path / "a.mat", {"x": BASE.counts, "monkey": strings(["L"])})
    with h5py.File(tmp_path / "a.mat", "r+") as file:
        file["depth"] = h5py.ExternalLink(str(tmp_path / "other.mat"), "depth")
    assert not read(tmp_path / "a.mat", AXES).metadata
