import h5py
import numpy as np
import pytest
import scipy.sparse
from writers import cells, neuron_frame, save_mat5, save_mat73, small, struct_array

from cofire.core import InputError, read
from cofire.core.readers import examine
from cofire.core.readers.report import NeedsAnswer

BASE = small()
both = pytest.mark.parametrize("save", [save_mat5, save_mat73])


def test_axes_are_asked_with_the_shape_that_each_answer_gives(tmp_path):
    np.save(tmp_path / "a.npy", BASE.counts)
    recording, report = examine(tmp_path / "a.npy")
    assert recording is None
    assert report.questions[0].options["trial,neuron,bin"] == "6 neurons x 4 trials x 3 bins"


def test_labels_settle_the_axes_only_if_their_lengths_differ(tmp_path):
    np.savez(tmp_path / "a.npz", counts=BASE.counts.transpose(1, 0, 2), condition=BASE.condition, neuron=BASE.neuron)
    np.testing.assert_array_equal(read(tmp_path / "a.npz").counts, BASE.counts)
    square = small(neurons=6)
    np.savez(tmp_path / "a.npz", x=square.counts, condition=square.condition, neuron=square.neuron)
    with pytest.raises(NeedsAnswer, match="--axes"):
        read(tmp_path / "a.npz")


def test_a_swapped_axis_does_not_pass(tmp_path):
    np.savez(tmp_path / "a.npz", counts=BASE.counts.transpose(1, 0, 2), condition=BASE.condition)
    with pytest.raises(NeedsAnswer, match="--axes"):
        read(tmp_path / "a.npz")
    with pytest.raises(InputError, match="condition has 6 values, expected one per trial"):
        read(tmp_path / "a.npz", {"axes": "neuron,trial,bin"})
    np.savez(tmp_path / "a.npz", counts=BASE.counts, condition=BASE.condition[:5])
    with pytest.raises(InputError, match="condition has 5 values"):
        read(tmp_path / "a.npz")


def test_one_of_several_arrays_is_asked_for(tmp_path):
    np.savez(tmp_path / "a.npz", spikes=BASE.counts, lfp=np.ones((3, 50)))
    with pytest.raises(NeedsAnswer, match=r"--variable:\n  lfp  \(3 x 50\)"):
        read(tmp_path / "a.npz")
    with pytest.raises(NeedsAnswer, match="'spike' does not fit this file"):
        read(tmp_path / "a.npz", {"variable": "spike"})


@both
def test_trials_of_unequal_length(tmp_path, save):
    trials = [np.full((4, length), length) for length in (5, 3, 4, 5)]
    save(tmp_path / "a.mat", {"D": struct_array(trials, ["left", "up", "left", "up"])})
    with pytest.raises(NeedsAnswer, match="from 3 to 5 bins"):
        read(tmp_path / "a.mat")
    cropped, padded = (read(tmp_path / "a.mat", {"unequal": how}) for how in ("crop", "pad"))
    assert cropped.counts[0].tolist() == [[5] * 3, [3] * 3, [4] * 3, [5] * 3]
    assert np.isnan(padded.counts[0]).sum(axis=1).tolist() == [0, 2, 1, 0]
    assert padded.condition.tolist() == ["left", "up", "left", "up"]
    with pytest.raises(InputError, match="from 3 to 5 neurons"):
        read(tmp_path / "a.mat", {"axes": "trial,bin,neuron"})


@both
def test_a_cell_per_condition(tmp_path, save):
    save(tmp_path / "a.mat", {"x": cells([BASE.counts[:, :2], BASE.counts[:, 2:]]), "direction": np.array([45, 10])})
    found = read(tmp_path / "a.mat", {"axes": "condition,neuron,trial,bin"})
    np.testing.assert_array_equal(found.counts, BASE.counts)
    assert found.condition.tolist() == [45, 45, 10, 10, 10, 10]


def test_sparse_trials_in_a_nested_struct(tmp_path):
    trials = [scipy.sparse.csc_array(trial) for trial in BASE.counts.transpose(1, 0, 2)]
    save_mat5(tmp_path / "a.mat", {"day": {"R": struct_array(trials, BASE.condition), "monkey": "L"}})
    found = read(tmp_path / "a.mat", {"axes": "trial,neuron,bin"})
    np.testing.assert_array_equal(found.counts, BASE.counts)
    assert found.condition.tolist() == BASE.condition.tolist()


def test_rising_counts_are_not_taken_for_spike_times(tmp_path):
    save_mat5(tmp_path / "a.mat", {"x": cells([np.array([0, 0, 1]), np.array([0, 1, 1, 2])])})
    with pytest.raises(NeedsAnswer, match="--axes"):
        read(tmp_path / "a.mat")


def test_an_array_of_records_is_a_table(tmp_path):
    frame = neuron_frame(BASE).reset_index()
    np.save(tmp_path / "a.npy", frame.to_records(index=False))
    np.testing.assert_array_equal(read(tmp_path / "a.npy").counts, BASE.counts)


def test_a_dataset_whose_name_is_not_utf8(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["x"], file["durée".encode("latin-1")] = BASE.counts, np.arange(6) / 10
    assert len(read(tmp_path / "a.h5", {"axes": "neuron,trial,bin"}).covariates) == 1


def test_labels_that_end_up_on_the_bins_are_pointed_out(tmp_path):
    recording = small(trials=12)
    np.savez(tmp_path / "a.npz", x=recording.counts, goal=recording.condition)
    assert "the axes are swapped" in examine(tmp_path / "a.npz", {"axes": "neuron,bin,trial"}).report.notes[0]
    assert not examine(tmp_path / "a.npz", {"axes": "neuron,trial,bin"}).report.notes
