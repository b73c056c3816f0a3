"""Spike times and arrays as other programs write them. All are simulated."""

import json
import zipfile

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
from labs import SECOND, design, onsets, phy_folder, spike_rows, trains, tuned
from numpy.testing import assert_array_equal
from writers import cells, nwb_file, save_nwb, small, window

from cofire.core import InputError, read
from cofire.core.readers import examine

LABELS = design(40, direction=[0, 90])
COUNTS = tuned(LABELS)
EVENTS = LABELS.assign(onset=onsets(40))
ROWS = spike_rows(COUNTS)
AXES = {"axes": "neuron,trial,bin"}


@pytest.fixture
def events(save):
    return save(EVENTS, "e.csv")


def assert_whole(recording):
    assert_array_equal(recording.counts.sum(axis=2)[np.argsort(recording.neuron)], COUNTS)
    assert recording.condition.tolist() == LABELS.direction.tolist()


@pytest.mark.parametrize("header", [True, False])
def test_plexon(save, events, header):
    rows = spike_rows(COUNTS, pd.DataFrame({"Channel": [1, 1, 1, 2, 3, 3, 5, 6], "Unit": [1, 2, 3, 1, 1, 2, 1, 1]}))
    assert_whole(read(save(rows, header=header), SECOND, events=events))
    assert_whole(
        read(
            save(pd.concat([rows, rows.assign(time=rows.time + 200)]).sort_values(["Channel", "time"]), header=header),
            SECOND | {"event_unit": "s"},
            events=events,
        )
    )


def test_neuroexplorer(save, events, tmp_path):
    lists = {f"SPK0{unit}a": times for unit, times in enumerate(trains(COUNTS))}
    assert_whole(
        read(save(pd.DataFrame({name: pd.Series(times) for name, times in lists.items()})), SECOND, events=events)
    )
    pairs = "".join(f"{name}\t{time}\n" for name, times in lists.items() for time in times)
    assert_whole(read(save(pairs, "a.txt"), SECOND, events=events))
    scipy.io.savemat(tmp_path / "a.mat", lists | {"EVT01": onsets(40), "direction": LABELS.direction.to_numpy()})
    assert_whole(read(tmp_path / "a.mat", SECOND))


@pytest.mark.parametrize(
    "spikes", [{"st": cells(trains(COUNTS))}, {"spikes": ROWS.to_numpy()}, {"unit": ROWS.unit, "spikeTimes": ROWS.time}]
)
def test_a_matlab_file_with_its_own_events(tmp_path, spikes):
    scipy.io.savemat(tmp_path / "a.mat", spikes | {"stimOnset": onsets(40), "direction": LABELS.direction.to_numpy()})
    assert_whole(read(tmp_path / "a.mat", SECOND))


def test_loose_vectors_with_a_labs_own_names(tmp_path):
    times = {"onset": onsets(40), "feedback": onsets(30) + 1.5, "direction": LABELS.direction.to_numpy()}
    scipy.io.savemat(tmp_path / "a.mat", {"st": ROWS.time, "clu": ROWS.unit} | times)
    assert_whole(read(tmp_path / "a.mat", SECOND | {"intervals": "onset"}))


def test_a_condition_that_only_the_spikes_carry_is_not_lost(save):
    trial = np.searchsorted(onsets(40), ROWS.time)
    path = save(ROWS.assign(trial=trial, direction=LABELS.direction.to_numpy()[trial - 1]))
    assert_whole(read(path, SECOND, events=save(EVENTS[["onset"]], "e.csv")))


def test_what_describes_a_spike_or_a_trial_raises_no_question(save):
    rng = np.random.default_rng(0)
    events = save(EVENTS.assign(state=rng.choice(["run", "still"], 40)), "e.csv")
    rows = ROWS.rename(columns={"time": "spike_time"}).assign(amplitude=rng.poisson(10 * ROWS.unit))
    assert_whole(read(save(rows), SECOND, events=events))


def test_probes_are_read_together_each_at_its_own_rate(tmp_path, events, question):
    phy_folder(tmp_path / "day/g0_imec0/ks", COUNTS[:3], 30000.2)
    phy_folder(tmp_path / "day/g0_imec1/ks", COUNTS[3:], 25000)
    found = read(tmp_path / "day", SECOND, events=events)
    assert_whole(found)
    assert (found.neuron[3], found.metadata["probe"][3]) == ("imec1/0", "imec1")
    phy_folder(tmp_path / "day/g0_imec1/ks2", COUNTS[3:])
    assert question(tmp_path / "day", SECOND, events=events).field == "folder"


def test_a_zip_made_on_windows(tmp_path, events):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for path in phy_folder(tmp_path / "ks", COUNTS).iterdir():
            archive.writestr(f"sorted\\{path.name}", path.read_bytes())
    assert_whole(read(tmp_path / "a.zip", SECOND, events=events))


def test_a_files_own_sample_rate_beats_a_saved_one_and_yields_to_a_typed_one(tmp_path, events):
    folder, rate = phy_folder(tmp_path / "ks", COUNTS), SECOND | {"sample_rate": 29000}
    with pytest.warns(UserWarning, match="says 30000, which is taken"):
        assert_whole(read(folder, rate | {"version": 1}, events=events))
    assert "but 29000 is taken" in examine(folder, rate, events=events).report.warnings[0]


def test_alf_with_its_own_trials(tmp_path):
    (probe := tmp_path / "alf/probe00/pykilosort").mkdir(parents=True)
    np.save(probe / "spikes.times.npy", ROWS.time)
    np.save(probe / "spikes.clusters.npy", ROWS.unit)
    np.save(probe / "clusters.depths.npy", np.arange(9) * 20)
    EVENTS.rename(columns={"onset": "stimOn_times"}).to_parquet(tmp_path / "alf/_ibl_trials.table.pqt")
    found = read(tmp_path / "alf", SECOND)
    assert_whole(found)
    assert found.metadata["depth"][0] == 20


def test_spikeinterface(tmp_path, events):
    samples, ids = np.rint(ROWS.time * 20000).to_numpy(int), np.array(list("abcdefgh"))
    np.savez(
        tmp_path / "a.npz",
        unit_ids=ids,
        sampling_frequency=[2e4],
        spike_indexes_seg0=samples,
        spike_labels_seg0=ids[ROWS.unit - 1],
    )
    assert_whole(read(tmp_path / "a.npz", SECOND, events=events))
    (folder := tmp_path / "sorting").mkdir()
    np.save(
        folder / "spikes.npy",
        np.rec.fromarrays([samples, ROWS.unit - 1, 0 * samples], names="sample_index,unit_index,segment_index"),
    )
    (folder / "numpysorting_info.json").write_text(json.dumps({"sampling_frequency": 2e4, "unit_ids": ids.tolist()}))
    assert_whole(read(folder, SECOND, events=events))


@pytest.mark.parametrize("code", [0, -1])
def test_an_event_that_did_not_happen(save, code):
    found = read(
        save(ROWS), SECOND, events=save(EVENTS.assign(onset=EVENTS.onset.mask(EVENTS.index == 7, code)), "e.csv")
    )
    assert found.trial_names[6:8].tolist() == ["7", "9"] and len(found.condition) == 39


@pytest.mark.parametrize("columns", [["trial", "event", "onset", "direction"], ["event", "onset", "direction"]])
def test_a_log_with_a_row_per_event(save, question, columns):
    cues = EVENTS.assign(trial=range(40), event="cue")
    log = save(
        pd.concat([cues, cues.assign(event="go", onset=cues.onset + 0.4)]).sort_values("onset")[columns], "e.csv"
    )
    assert list(question(save(ROWS), SECOND, events=log).options)[:2] == ["cue", "go"]
    assert_whole(read(save(ROWS), SECOND | {"align": "cue"}, events=log))


def test_two_columns_with_gaps_make_one_condition(save):
    level = np.arange(40) // 2 % 2 + 1.0
    sides = {
        "contrastLeft": np.where(LABELS.direction, level, np.nan),
        "contrastRight": np.where(LABELS.direction, np.nan, level),
    }
    events = save(pd.DataFrame({"onset": onsets(40), **sides}), "e.csv")
    found = read(save(ROWS), SECOND | {"condition": "contrastLeft,contrastRight"}, events=events)
    assert found.conditions.tolist() == ["1 x none", "2 x none", "none x 1", "none x 2"]


def test_bins_after_a_trial_has_ended_are_missing(save):
    rng = np.random.default_rng(0)
    trial = rng.integers(20, size=3000)
    rows = pd.DataFrame(
        {"unit": rng.integers(5, size=3000), "trial": trial, "time_s": rng.random(3000) * (1 + trial % 2) / 2}
    )
    found = read(save(rows), {"window": "-0.25,1.25", "bin_seconds": 0.25})
    assert np.isnan(found.counts[0, :2]).tolist() == [[1, 0, 0, 1, 1, 1], [1, 0, 0, 0, 0, 1]]
    assert np.nansum(found.counts) == 3000


class TestNwb:
    BASE = small(trials=12)
    ALIGNED = window(BASE) | {"align": "start_time"}

    def test_units_in_a_processing_module_and_trials_as_events(self, tmp_path):
        with h5py.File(save_nwb(nwb_file(self.BASE), tmp_path / "a.nwb"), "r+") as file:
            file.move("units", "processing/ecephys/units")
            file.move("intervals/trials", "events/stimulus")
            del file["intervals"]
        assert_array_equal(read(tmp_path / "a.nwb", self.ALIGNED).counts, self.BASE.counts)

    def test_tags_and_positions_label_trials(self, tmp_path):
        file = nwb_file(self.BASE)
        file.add_trial_column("target", "x, y", data=np.eye(2)[np.arange(12) % 2])
        file.add_trial_column("kind", "tags", data=[["go", "far"], ["stop"], ["go"]] * 4, index=True)
        path = save_nwb(file, tmp_path / "a.nwb")
        assert read(path, self.ALIGNED | {"condition": "target"}).conditions.tolist() == ["0/1", "1/0"]
        assert read(path, self.ALIGNED | {"condition": "kind"}).conditions.tolist() == ["far+go", "go", "stop"]

    def test_the_sorters_names_areas_and_noise(self, tmp_path):
        file = nwb_file(self.BASE)
        group = file.create_electrode_group("probeA", "", "brain", file.create_device("rig"))
        for channel, area in enumerate(["VISp", "CA1"]):
            file.add_electrode(id=850 + channel, group=group, location=area)
        file.add_unit_column("peak_channel_id", "", data=[851, 850, 850, 851])
        file.add_unit_column("quality", "", data=["good", "noise", "good", "mua"])
        file.add_unit_column("unit_name", "", data=["1", "2", "5", "9"])
        with h5py.File(save_nwb(file, tmp_path / "a.nwb"), "r+") as stored:
            stored["units/id"][:] = range(4)
        found = read(tmp_path / "a.nwb", self.ALIGNED)
        assert (found.neuron.tolist(), found.metadata["area"].tolist()) == (["1", "5", "9"], ["CA1", "VISp", "CA1"])


class TestArrays:
    CUBE = np.repeat(COUNTS[:, :, None], 3, axis=2)

    @pytest.fixture
    def mat(self, tmp_path):
        def write(**variables):
            scipy.io.savemat(tmp_path / "a.mat", variables)
            return tmp_path / "a.mat"

        return write

    def test_a_letter_per_trial_and_a_complex_vector(self, mat):
        recording, report = examine(mat(x=self.CUBE, condition="LR" * 20, target=np.full(40, 1j)), AXES)
        assert recording.condition.tolist() == ["L", "R"] * 20 and "target" in report.notes[0]

    def test_a_struct_per_neuron_that_repeats_the_conditions(self, mat):
        units = np.empty((1, 8), [("counts", object), ("direction", object)])
        units["counts"], units["direction"] = cells(list(self.CUBE)), cells([LABELS.direction.to_numpy()] * 8)
        assert read(mat(unit=units), AXES).condition.tolist() == LABELS.direction.tolist()
        units["direction"][0, 3] = units["direction"][0, 3][::-1]
        with pytest.raises(InputError, match="the same for every neuron"):
            read(mat(unit=units), AXES)

    def test_stacked_trials_of_two_areas(self, mat):
        rows = self.CUBE.reshape(8, -1).T
        path = mat(X=rows[:, :5], Y=rows[:, 5:], direction=LABELS.direction.to_numpy())
        found = read(path, {"variable": "X,Y", "axes": "trial-bin,neuron"})
        assert_array_equal(found.counts, self.CUBE)
        assert found.metadata["variable"].tolist() == list("XXXXXYYY")

    def test_one_neurons_raster_is_not_many_neurons(self, mat, question):
        path = mat(raster=np.random.default_rng(0).poisson(0.03, (40, 300)), stimulus=LABELS.direction.to_numpy())
        assert question(path).suggestion == "trial,bin"
        with pytest.raises(InputError, match="is one neuron"):
            read(path, {"axes": "trial,bin"})

    def test_continuous_recordings_are_refused(self, mat, events):
        values = np.random.default_rng(0).poisson(1, (6, 3000))
        for variables in ({"spikes": values, "time": np.arange(3000) / 20}, {"F": values, "iscell": np.ones((6, 2))}):
            with pytest.raises(InputError, match="continuous recordings"):
                read(mat(**variables), events=events)

    def test_a_wider_bin_merges_those_of_the_file(self, tmp_path):
        np.savez(tmp_path / "a.npz", counts=self.CUBE, bin_seconds=0.1)
        found = read(tmp_path / "a.npz", {"bin_seconds": 0.3})
        assert_array_equal(found.counts[..., 0], 3 * COUNTS)
        assert found.bin_seconds == 0.3
        with pytest.raises(InputError, match=r"whole multiple of 0\.1 s"):
            read(tmp_path / "a.npz", {"bin_seconds": 0.25})

    def test_labels_that_are_not_unicode_are_not_garbled(self, tmp_path):
        np.savez(tmp_path / "a.npz", counts=self.CUBE, neuron=[f"é{i}".encode("latin-1") for i in range(8)])
        with pytest.raises(InputError, match="not valid UTF-8"):
            read(tmp_path / "a.npz")
