"""Tables whose names mislead, or that hold more than values. All are simulated."""

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from labs import design, long, tuned, wide
from numpy.testing import assert_array_equal

from cofire.core import InputError, read
from cofire.core.audit import audit
from cofire.core.readers import examine, native
from cofire.core.readers.explained import explaining

LABELS = design(48, Direction=["up", "down", "left"])
NUMBERED = LABELS.assign(Trial=np.arange(48) + 1)
COUNTS = tuned(LABELS)


def assert_whole(recording):
    assert_array_equal(recording.counts, COUNTS[:, :, None])
    assert recording.condition.tolist() == LABELS.Direction.tolist()


@pytest.mark.parametrize("name", ["Reach direction", "goal"])
def test_a_constant_column_is_not_the_condition(save, name):
    assert_whole(read(save(wide(NUMBERED.rename(columns={"Direction": name}).assign(Condition="control"), COUNTS))))


def test_a_condition_that_never_repeats_is_asked_about(save, question):
    asked = question(save(wide(NUMBERED.rename(columns={"Direction": "goal"}).assign(stim=np.arange(48) / 7), COUNTS)))
    assert next(iter(asked.options)) == "goal"


def test_a_second_factor_stops_the_import_until_it_is_answered(save, question):
    labels = design(96, direction=[0, 45, 135], contrast=[0.1, 1])
    path = save(long(labels.assign(trial=range(96)), tuned(labels)))
    assert "depends on 'contrast'" in question(path).question
    assert read(path, {"condition": "direction,contrast"}).conditions.tolist()[1:3] == ["0 x 1", "45 x 0.1"]
    with pytest.warns(UserWarning, match="choose direction,contrast"):
        assert len(read(path, {"condition": "direction"}).conditions) == 3


def test_labels_that_explain_nothing_raise_no_alarm():
    rng = np.random.default_rng(0)
    for trials, rate in [(24, 5), (60, 0.2), (200, 3)] * 20:
        gain = rng.gamma(5, 0.2, trials) * np.linspace(0.7, 1.3, trials)
        counts = rng.poisson(rate * gain[:, None], (30, trials, 2))
        labels = {f"{levels}": rng.integers(levels, size=trials) for levels in (2, 3, 6)}
        assert not explaining(counts, np.arange(trials) % 2, labels | {"half": np.arange(trials) < trials / 2})


@pytest.mark.parametrize("labels", [LABELS, NUMBERED])
def test_a_time_per_trial_is_not_a_bin(save, labels):
    found = read(save(wide(labels.assign(**{"Time (s)": np.arange(48) * 3.1}), COUNTS)))
    assert_whole(found)
    assert "Time (s)" in found.covariates


def test_a_second_series_and_a_partly_filled_column_are_asked_about(save, question):
    frame = wide(NUMBERED, COUNTS).assign(**{"Lick 1": COUNTS[0], "Lick 2": COUNTS[1]})
    assert question(save(frame)).suggestion[-2:] == ["Lick 1", "Lick 2"]
    assert_whole(read(save(frame), {"other_columns": "Lick 1,Lick 2"}))
    path = save(wide(NUMBERED, COUNTS).assign(MUA=["x"] * 30 + COUNTS[0, 30:].tolist()))
    assert "In doubt: MUA" in question(path).question
    assert np.isnan(read(path, {"other_columns": "none", "missing": "x"}).counts[-1]).sum() == 30


def test_rows_of_sums_means_and_depths_are_not_trials(save):
    frame = wide(LABELS, COUNTS)
    means = frame.groupby("Direction").mean().reset_index()
    extra = pd.DataFrame(
        [["Depth (um)", *range(100, 900, 100)], ["Total spikes", *COUNTS.sum(axis=1)]], columns=frame.columns
    )
    frame = pd.concat([extra[:1], frame, means.assign(Direction="Mean " + means.Direction), extra[1:]])
    recording, report = examine(save(frame, "a.xlsx"))
    assert_whole(recording)
    assert recording.metadata["depth"][-1] == 800 and "rows 51-54" in " ".join(report.notes)


def test_a_condition_may_be_called_mean_and_a_gene_sum(save):
    labels = design(48, stimulus=["mean", "high", "low"])
    assert read(save(wide(labels, COUNTS))).counts.shape[1] == 48
    assert len(read(save("gene,0,1,2\nACT1,1,2,3\nSUM,3,1,2\nMAX,1,1,2\nTUB,2,2,1\n")).neuron) == 4


def test_codes_for_missing_values(save, question):
    coded = COUNTS.copy()
    coded[2, 5] = -999
    assert np.argwhere(np.isnan(read(save(wide(NUMBERED, coded))).counts)).tolist() == [[2, 5, 0]]
    coded[2, 5] = -1
    assert question(save(wide(NUMBERED, coded))).field == "missing"
    assert read(save(wide(NUMBERED, coded)), {"missing": "none"}).counts.min() == -1
    assert read(save(wide(NUMBERED, COUNTS - 10))).counts.min() == COUNTS.min() - 10


def test_trials_keep_the_numbers_of_the_file(save, tmp_path):
    counts = COUNTS.copy()
    counts[:, 9] *= 8
    path = save(wide(LABELS.assign(trial=np.arange(48) * 3 + 2), counts))
    native.write(read(path), tmp_path / "a.npz")
    (artefact,) = [finding for finding in audit(read(tmp_path / "a.npz")) if finding.kind == "artefacts"]
    assert artefact.items[0].startswith("trial 29 ")
    assert_array_equal(read(path, {"drop_trials": "trial=29"}).counts[..., 0], np.delete(counts, 9, 1))
    with pytest.warns(UserWarning, match="counts places.*trial=29"):
        read(path, {"drop_trials": "10"})


def test_channel_and_unit_name_a_neuron(save):
    neurons = pd.DataFrame({"channel": [1, 1, 2, 2, 3, 3, 4, 4], "unit": [1, 2] * 4})
    found = read(save(long(NUMBERED, COUNTS, neurons)))
    assert_whole(found)
    assert found.neuron[:3].tolist() == ["1/1", "1/2", "2/1"]
    assert read(save(long(NUMBERED, COUNTS, neurons.assign(unit=range(8))))).neuron[1] == "1"


def test_ids_that_look_alike_are_alike(save):
    assert read(save("neuron,trial,count\nunit\xa0a,1,3\nunit  a,2,4\n\u200bunit a,3,5\n")).neuron.tolist() == [
        "unit a"
    ]


@pytest.mark.parametrize("restart", [False, True])
def test_a_label_written_once_per_block(save, restart):
    labels = pd.DataFrame({"Trial": np.arange(48) % (16 if restart else 48), "Direction": ""})
    labels.loc[[0, 16, 32], "Direction"] = ["up", "down", "left"]
    found = read(save(wide(labels, COUNTS), "a.xlsx"))
    assert found.condition.tolist() == np.repeat(["up", "down", "left"], 16).tolist()


def test_a_sheet_per_condition(save, question):
    parts = [wide(pd.DataFrame({"trial": range(24)}), counts) for counts in np.split(COUNTS, 2, axis=1)]
    found = read(save(dict(zip(["0 deg", "90 deg"], parts, strict=True)), "a.xlsx"))
    assert_array_equal(found.counts[..., 0], COUNTS)
    assert found.condition.tolist() == ["0 deg"] * 24 + ["90 deg"] * 24
    assert question(save(dict(zip(["Mon", "Tue"], parts, strict=True)), "a.xlsx")).field == "sheet"


def test_a_coloured_cell_far_below_is_no_data(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet, frame = book.add_worksheet(), wide(NUMBERED, COUNTS)
        for place, row in enumerate([frame.columns.tolist(), *frame.to_numpy().tolist()]):
            sheet.write_row(place, 0, row)
        sheet.write_blank("ZZ1048576", None, book.add_format({"bg_color": "yellow"}))
    assert_whole(read(tmp_path / "a.xlsx"))


def test_trials_stacked_under_a_column_of_bins(save):
    rows = LABELS.merge(pd.DataFrame({"time_ms": [0, 50]}), how="cross")
    found = read(save(wide(rows, np.repeat(COUNTS, 2, axis=1))))
    assert_array_equal(found.counts[..., 1], COUNTS)
    assert (found.condition.tolist(), found.bin_seconds) == (LABELS.Direction.tolist(), 0.05)


def test_bin_columns_without_trials(save):
    frame = long(LABELS, COUNTS).rename(columns={"count": "0-50 ms"}).assign(**{"50-100 ms": 1})
    found = read(save(frame))
    assert_array_equal(found.counts[..., 0], COUNTS)
    assert (found.times.tolist(), found.bin_seconds) == ([0, 0.05], 0.05)
    with pytest.raises(InputError, match="cannot be matched by order"):
        read(save(frame[1:]))


@pytest.mark.parametrize(
    ("header", "times", "replicates"),
    [
        ("CT2.1,CT2.2,CT4.1,CT4.2,CT6.1,CT6.2", [2, 4, 6], 2),
        ("0,0,2,2,5,5", [0, 2, 5], 2),
        ("0,0.1,2,2.1,5,5.1", [0, 2, 5], 2),
        ("0,0.5,1,1.5,2,2.5", [0, 0.5, 1, 1.5, 2, 2.5], 1),
        ("0min,15min,30min,1h,2h,24h", [0, 15, 30, 60, 120, 1440], 1),
    ],
)
def test_times_and_replicates(save, header, times, replicates):
    found = read(save(f"gene,{header}\na,1,2,3,4,5,7\nb,6,5,4,3,2,0\n"))
    assert found.times.tolist() == times and found.is_profiles
    assert found.counts[0].T.ravel().tolist() == [1, 2, 3, 4, 5, 7] and found.counts.shape[1] == replicates


def test_rows_that_end_in_any_number_of_tabs(save):
    text = "gene\t0\t10\t20\t\t\r\n" + "".join(f"g{i}\t{i}\t2\t1" + "\t" * (i % 3) + "\r\n" for i in range(9))
    assert read(save(text, "a.txt")).counts[:, 0, 0].tolist() == list(range(9))


def test_a_file_that_stops_in_mid_line_says_so(save, question):
    text = wide(NUMBERED, COUNTS + 10).to_csv(index=False)
    assert "ends in row 49 without a line break" in examine(save(text[:-2])).report.notes[0]
    assert not examine(save(text)).report.notes
    frame = long(NUMBERED, COUNTS // 6)
    sparse = frame[frame["count"] > 0][:-20].to_csv(index=False).rstrip()
    assert "may be cut short" in question(save(sparse)).question


def test_text_that_is_not_unicode_is_asked_about_with_each_reading(tmp_path, question):
    (tmp_path / "a.csv").write_bytes("neuron,trial,count\nŁódź,1,3\nb,1,4\n".encode("cp1250"))
    assert question(tmp_path / "a.csv").options["cp1250"].endswith("Łódź")
    assert read(tmp_path / "a.csv", {"encoding": "cp1250"}).neuron[0] == "Łódź"


@pytest.mark.parametrize("time", ["Time (s)", "", None])
def test_continuous_traces_are_refused(save, time):
    traces = np.random.default_rng(0).normal(size=(5, 400)).cumsum(axis=1).round(3)
    frame = wide(pd.DataFrame({} if time is None else {time: np.arange(400) / 10}), traces, "cell {}")
    with pytest.raises(InputError, match="continuous recordings"):
        read(save(frame))
