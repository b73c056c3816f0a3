"""Five simulated files for each of the readers' rules, in the habits of different labs."""

import json
from datetime import UTC, datetime

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
from labs import SECOND, design, long, onsets, phy_folder, spike_rows, trains, tuned, wide
from numpy.testing import assert_array_equal
from pynwb import NWBFile
from writers import cells, save_nwb

from cofire.core import Recording, read
from cofire.core.audit import audit
from cofire.core.readers import examine
from cofire.core.readers.mapping import parse_mapping
from cofire.core.readers.saved import for_reuse

SIDES = design(stimulus=["grating", "dots", "blank"])
COUNTS = tuned(SIDES)
EVENTS = SIDES.assign(onset=onsets(60))


def totals(recording):
    return recording.counts.sum(axis=2)


def account(report):
    return "\n".join(report.notes)


def saved_from(path, answers=None, **second):
    recording, report = examine(path, answers, **second)
    assert recording
    return json.loads(for_reuse(parse_mapping(answers or {}), report).to_json())


def session(trials=EVENTS):
    file = NWBFile("simulated", "test", datetime(2020, 1, 1, tzinfo=UTC))
    for name in trials.columns.drop("onset"):
        file.add_trial_column(name, name)
    for row in trials.to_dict("records"):
        start = row.pop("onset")
        file.add_trial(start_time=start, stop_time=start + 1, **row)
    return file


class TestAGuessIsChecked:
    def test_a_matrix_of_spike_times_padded_with_zeros(self, tmp_path):
        lists = trains(COUNTS)
        matrix = np.array([np.pad(times, (0, max(map(len, lists)) - len(times))) for times in lists]).T
        scipy.io.savemat(
            tmp_path / "a.mat", {"ts": matrix, "TrialStart": onsets(60), "cond": SIDES.stimulus.factorize()[0]}
        )
        assert_array_equal(totals(read(tmp_path / "a.mat", SECOND)), COUNTS)

    def test_a_sum_in_german_under_the_trials_and_beside_the_neurons(self, save):
        frame = wide(SIDES, COUNTS, "Zelle {}")
        frame.loc[60] = ["Summe", *COUNTS.sum(axis=1)]
        frame["Zelle 99"] = frame.iloc[:, 1:].sum(axis=1)
        recording, report = examine(save(frame, sep=";"), {"layout": "neuron-columns"})
        if recording is None:
            assert report.questions[0].options["62"] == "Summe"
            recording = read(save(frame, sep=";"), {"layout": "neuron-columns", "other_rows": "62"})
        assert_array_equal(totals(recording), COUNTS)

    def test_bins_on_the_clock_of_the_session(self, save):
        halves = np.stack([COUNTS // 2, COUNTS - COUNTS // 2], axis=2)
        labels = SIDES.assign(trial=np.arange(60) + 1, t=onsets(60)).merge(pd.DataFrame({"d": [0, 0.5]}), how="cross")
        found = read(save(wide(labels.assign(t=labels.t + labels.pop("d")), halves.reshape(8, -1), "ch{}_u1")))
        assert_array_equal(found.counts, halves)
        assert found.times.tolist() == [0, 0.5]

    def test_an_export_that_was_appended_to_itself(self, save, question):
        path, events = save(pd.concat([spike_rows(COUNTS)] * 2)), save(EVENTS, "e.csv")
        assert "listed twice" in question(path, SECOND, events=events).question
        found = read(path, SECOND | {"repeated_spikes": "drop"}, events=events)
        assert_array_equal(totals(found)[np.argsort(found.neuron)], COUNTS)

    def test_a_busy_neuron_that_was_lost_gets_no_zeros(self, save, question):
        frame = long(SIDES.assign(rep=np.arange(60)), COUNTS + 1)
        path = save(frame[(frame.neuron != 3) | (frame.rep < 35)])
        assert question(path).field == "absent"
        assert np.isnan(read(path, {"absent": "missing"}).counts).sum() == 25


class TestNothingIsDroppedInSilence:
    def test_a_laser_that_is_marked_only_where_it_was_on(self, save, question):
        labels = design(80, orientation=[0, 45, 90, 135], opto=["", "x"])
        path = save(wide(labels.assign(trial=range(80)), tuned(labels), "cell_{}"), "a.xlsx")
        assert set(next(iter(question(path).options)).split(",")) == {"orientation", "opto"}
        assert len(read(path, {"condition": ["orientation", "opto"]}).conditions) == 8

    def test_a_second_factor_beside_a_matlab_array(self, tmp_path, question):
        labels = design(96, stim=[1, 2, 3], attend=[0, 1])
        variables = {"R": tuned(labels, 10).T, "stim": labels.stim.to_numpy(), "attend": labels.attend.to_numpy()}
        scipy.io.savemat(tmp_path / "a.mat", variables)
        assert next(iter(question(tmp_path / "a.mat").options)) == "stim,attend"

    def test_a_tone_level_among_the_events(self, save, question):
        labels = design(90, Condition=["tone", "noise"], dB=[30, 50, 70])
        events = save(labels.assign(onset=onsets(90), rig="B", lick=np.arange(90) % 7 == 0), "e.csv")
        assert next(iter(question(save(spike_rows(tuned(labels))), SECOND, events=events).options)) == "Condition,dB"

    def test_sheets_and_comments_are_named(self, save):
        frame = wide(SIDES.assign(Trial=range(60), Comment=["sneezed"] + [""] * 59), COUNTS)
        sheets = {"spikes": frame, "README": pd.DataFrame({"a": ["by", "on"], "b": ["AB", "Monday"]})}
        text = account(examine(save(sheets, "a.xlsx"), {"sheet": "spikes"}).report)
        assert "sheet README" in text and "column Comment" in text

    def test_datasets_of_an_hdf5_file_are_named(self, tmp_path):
        with h5py.File(tmp_path / "a.h5", "w") as file:
            file["ephys/counts"], file["task/stimulus"] = COUNTS, SIDES.stimulus.tolist()
            file["video/pupil"], file["ephys/lfp"] = np.sin(np.arange(900)), np.ones((4, 900))
            file["task/handler"] = ["AB", "CD"] * 30
        recording, report = examine(tmp_path / "a.h5")
        assert_array_equal(totals(recording), COUNTS)
        assert all(name in account(report) for name in ("video/pupil", "ephys/lfp", "task/handler"))


class TestAnIdentityHasParts:
    def test_tetrode_and_cell(self, save):
        neurons = pd.DataFrame({"TT": [1, 1, 1, 2, 4, 4, 7, 7], "Cell#": [1, 2, 3, 1, 1, 2, 1, 2]})
        rows = spike_rows(COUNTS, neurons)
        path = save(rows.assign(**{"Timestamp (us)": (rows.pop("time") * 1e6).round().astype(int)}))
        found = read(path, SECOND, events=save(EVENTS, "e.csv"))
        assert_array_equal(totals(found)[np.argsort(found.neuron)], COUNTS)

    def test_hemisphere_and_unit(self, save, question):
        neurons = pd.DataFrame({"hemi": list("LLLLRRRR"), "unit": [1, 2, 3, 4] * 2})
        path, events = save(spike_rows(COUNTS, neurons)), save(EVENTS, "e.csv")
        assert next(iter(question(path, SECOND, events=events).options)) == "hemi,unit"
        assert len(read(path, SECOND | {"neuron": "hemi,unit"}, events=events).neuron) == 8

    def test_probe_and_cluster_join_a_table_of_areas(self, save):
        neurons = pd.DataFrame({"probe_name": ["A"] * 5 + ["B"] * 3, "cluster_id": [0, 1, 2, 5, 9, 0, 2, 3]})
        areas = save(neurons.assign(region=list("abcdefgh"))[::-1], "m.csv")
        found = read(save(long(SIDES.assign(trial=range(60)), COUNTS, neurons)), metadata=areas)
        assert_array_equal(totals(found), COUNTS)
        assert found.metadata["area"].tolist() == list("abcdefgh")

    def test_lettered_replicates_of_hours(self, save):
        names = [f"ZT{hour:02}_{letter}" for letter in "AB" for hour in (0, 4, 8, 12, 20)]
        values = np.random.default_rng(0).normal(size=(9, 10)).round(3)
        found = read(save(pd.DataFrame(values, columns=names).assign(symbol=list("abcdefghi"))[["symbol", *names]]))
        assert_array_equal(found.counts, values.reshape(9, 2, 5))
        assert found.times.tolist() == [0, 4, 8, 12, 20] and found.is_profiles

    def test_hours_and_days_with_replicates(self, save):
        names = [f"{time}_rep{rep}" for time in ("0h", "6h", "12h", "1d", "3d", "1wk") for rep in (1, 2, 3)]
        frame = pd.DataFrame(np.random.default_rng(0).normal(size=(9, 18)), columns=names)
        found = read(save(frame.assign(Protein=list("abcdefghi"))[["Protein", *names]], "a.tsv", sep="\t"))
        assert found.times.tolist() == [0, 6, 12, 24, 72, 168] and found.counts.shape == (9, 3, 6)


class TestTheFilesOwnWordsAreKept:
    def test_trial_numbers_of_the_events(self, save):
        events = save(EVENTS.assign(TrialNumber=np.arange(60) * 2 + 301), "e.csv")
        found = read(save(spike_rows(COUNTS)), SECOND | {"drop_trials": "TrialNumber=303"}, events=events)
        assert found.trial_names[:3].tolist() == ["301", "305", "307"]

    def test_a_curator_overrules_the_sorter_in_both_directions(self, tmp_path, save):
        folder = phy_folder(tmp_path / "ks4", COUNTS, ids=[3, 8, 11, 40, 41, 57, 102, 230])
        labels = {
            "KSLabel": ["good", "good", "mua", "mua", "good", "good", "mua", "good"],
            "group": ["noise", "", "good", "", "mua", "", "", ""],
        }
        save(pd.DataFrame({"cluster_id": [3, 8, 11, 40, 41, 57, 102, 230], **labels}), "ks4/cluster_info.tsv", sep="\t")
        assert read(folder, SECOND, events=save(EVENTS, "e.csv")).neuron.tolist() == ["8", "11", "57", "230"]

    def test_noise_in_a_table_of_units(self, save):
        units = pd.DataFrame({"cluster_id": range(1, 9), "group": ["good", "noise", "mua", "good"] * 2})
        found = read(save(long(SIDES.assign(trial=range(60)), COUNTS)), metadata=save(units, "m.tsv", sep="\t"))
        assert found.neuron.tolist() == list("134578")

    def test_invalid_time_of_one_electrode_group(self, tmp_path):
        file = session()
        device = file.create_device("rig")
        groups = [
            file.create_electrode_group(name, "", area, device) for name, area in (("left", "ALM"), ("right", "SC"))
        ]
        for unit, times in enumerate(trains(COUNTS)):
            file.add_unit(id=100 + unit, spike_times=times, electrode_group=groups[unit // 4])
        file.add_invalid_time_interval(0.0, 19.9, tags=["right", "drift"])
        found = read(save_nwb(file, tmp_path / "a.nwb"), SECOND | {"align": "start_time"})
        assert np.isnan(totals(found)).sum(axis=1).tolist() == [0] * 4 + [5] * 4
        assert found.metadata["area"].tolist() == ["ALM"] * 4 + ["SC"] * 4 and found.neuron[0] == "100"

    def test_names_and_areas_in_matlab_structs(self, tmp_path, save):
        units = np.empty((1, 8), [("label", object), ("region", object), ("times", object)])
        names = [f"A{i}-u{i % 3}" for i in range(8)]
        units["label"], units["region"], units["times"] = cells(names), cells(["CA1", "CA3"] * 4), cells(trains(COUNTS))
        scipy.io.savemat(tmp_path / "a.mat", {"units": units})
        found = read(tmp_path / "a.mat", SECOND, events=save(EVENTS, "e.csv"))
        assert found.neuron.tolist() == names and found.metadata["area"].tolist() == ["CA1", "CA3"] * 4


class TestASavedMappingHoldsHowToRead:
    DAY = wide(SIDES.assign(trial=np.arange(60) + 1, correct=np.arange(60) % 5 > 0), COUNTS)

    def test_a_rule_is_saved_and_a_list_is_not(self, save):
        answers = {"keep_trials": "1-40,correct=True", "drop_neurons": "Unit 2"}
        assert read(save(self.DAY), saved_from(save(self.DAY), answers)).counts.shape == (8, 48, 1)

    def test_a_new_column_does_not_change_the_condition(self, save):
        mapping = saved_from(save(self.DAY))
        found = read(save(self.DAY.assign(condition=["a", "b"] * 30)), mapping)
        assert found.condition.tolist() == SIDES.stimulus.tolist()

    def test_a_new_factor_is_not_hidden_by_the_recorded_condition(self, save, question):
        labels = design(stimulus=["grating", "dots"], drug=["saline", "muscimol"])
        second = save(wide(labels.assign(trial=range(60)), tuned(labels)), "b.csv")
        assert question(second, saved_from(save(self.DAY))).suggestion == "stimulus,drug"

    def test_the_rig_now_writes_its_unit_of_time(self, save):
        rows, events = spike_rows(COUNTS), save(EVENTS, "e.csv")
        mapping = saved_from(save(rows), SECOND | {"time_unit": "s"}, events=events)
        with pytest.warns(UserWarning, match="the file says ms"):
            found = read(save(rows.assign(time_ms=rows.pop("time") * 1000)), mapping, events=events)
        assert_array_equal(totals(found)[np.argsort(found.neuron)], COUNTS)

    def test_a_saved_width_does_not_relabel_other_bins(self, tmp_path):
        counts = np.repeat(COUNTS[:, :, None], 4, axis=2)
        np.savez(tmp_path / "a.npz", counts=counts)
        np.savez(tmp_path / "b.npz", counts=counts, bin_seconds=0.25)
        with pytest.warns(UserWarning, match="the file says 0.25"):
            assert read(tmp_path / "b.npz", saved_from(tmp_path / "a.npz", {"bin_seconds": 0.1})).bin_seconds == 0.25


class TestTheAuditAdvisesWhatIsTrue:
    @staticmethod
    def regular(rng, means, order):
        """Counts of gamma renewal processes."""
        return (rng.poisson(means * order) + rng.integers(0, order, np.shape(means))) // order

    @staticmethod
    def duplicates(counts):
        found = audit(Recording(counts if counts.ndim == 3 else counts[:, :, None]))
        return [item.partition(" (")[0] for finding in found if finding.kind == "duplicates" for item in finding.items]

    def test_two_purkinje_cells_with_a_common_gain(self):
        rng = np.random.default_rng(0)
        means = np.full((12, 300), 60.0)
        means[:2] *= rng.gamma(70, 1 / 70, 300)
        assert self.duplicates(self.regular(rng, means, 8)) == []

    def test_motor_units_under_one_drive(self):
        rng = np.random.default_rng(1)
        means = rng.uniform(8, 14, (4, 1, 1)) * rng.gamma(12, 1 / 12, (200, 1)) * np.ones(3)
        assert self.duplicates(self.regular(rng, means, 20)) == []

    def test_regular_interneurons_among_irregular_cells(self):
        rng = np.random.default_rng(2)
        regular = self.regular(rng, np.full((3, 1), 20.0) * rng.gamma(40, 1 / 40, 400), 6)
        assert self.duplicates(np.vstack([regular, rng.poisson(rng.gamma(6, 1, (25, 400)))])) == []

    def test_a_regular_cell_on_two_channels_is_still_found(self):
        rng = np.random.default_rng(3)
        counts = self.regular(rng, np.full((10, 250), 15.0), 4)
        counts[7] = rng.binomial(counts[2], 0.98)
        assert self.duplicates(counts) == ["3, 8"]

    def test_a_cell_that_was_split_and_counted_twice_is_still_found(self):
        rng = np.random.default_rng(4)
        counts = rng.poisson(rng.uniform(1, 6, (15, 1, 1)) * rng.gamma(30, 1 / 30, (150, 1)) * np.ones(4))
        counts[9] = rng.binomial(counts[4], 0.7) + rng.poisson(0.2, (150, 4))
        assert self.duplicates(counts) == ["5, 10"]
