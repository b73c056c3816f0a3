import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from writers import bin_frame, long_frame, neuron_frame, small

from cofire.core import InputError, read
from cofire.core.readers import examine
from cofire.core.readers.report import NeedsAnswer

BASE = small()
RATES = replace(
    BASE,
    counts=BASE.counts * 612.25 - 3,
    neuron=np.array(["007", "7", "n2", "1e3"]),
    condition=np.where(BASE.condition, "arrière", "up, left"),
)
FRAMES = [long_frame(RATES), bin_frame(RATES).reset_index()]


@pytest.fixture
def saved(tmp_path):
    def save(table, name="a.csv"):
        (tmp_path / name).write_text(table if isinstance(table, str) else table.to_csv(index=False), "utf-8")
        return tmp_path / name

    return save


def asked(*arguments, **more):
    with pytest.raises(NeedsAnswer) as caught:
        read(*arguments, **more)
    return [question.field for question in caught.value.questions]


@settings(max_examples=120, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck))
@given(
    st.sampled_from(FRAMES),
    st.sampled_from(",;\t|"),
    st.sampled_from(".,"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([str, str.upper, str.title, " {} ".format]),
    st.sampled_from([[], ["Monkey L, day 3"], ["# exported", "", "Subject{0}L"], ["Title{0}{0}{0}{0}", ""]]),
    st.sampled_from([None, "", "  ", "{0}{0}{0}{0}"]),
    st.booleans(),
)
def test_everyday_variations_read_the_same(tmp_path, frame, sep, decimal, encoding, end, case, title, gap, index):
    lines = frame.rename(columns=case).to_csv(sep=sep, decimal=decimal, index=index).splitlines()
    gaps = [] if gap is None else [gap.format(sep)]
    lines = [line.format(sep) for line in title] + lines[:5] + gaps + lines[5:] + gaps
    (tmp_path / "a.csv").write_bytes(end.join(lines).encode(encoding))
    found = read(tmp_path / "a.csv", {"encoding": "cp1252"} if encoding == "cp1252" else {})
    np.testing.assert_array_equal(found.counts, RATES.counts)
    assert found.neuron.tolist() == ["007", "7", "n2", "1e3"]
    assert found.condition.tolist() == RATES.condition.tolist()


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(",", "   "),
        lambda text: text.replace(",", ", "),
        lambda text: text.replace("\n", ",\n"),
        lambda text: text + "Total,21,90,3,150\n",
        lambda text: re.sub(r"(?m)^(?=\w+,3,\d+,0,)", text.partition("\n")[0] + "\n", text),
        lambda text: text.replace("neuron,trial,direction,bin,count", "Unit ID,trial_no,Direction (deg),Bin,n_spikes"),
        lambda text: "".join(f'"{i}",' * bool(i) + line for i, line in enumerate(text.splitlines(True))),
        lambda text: re.sub(r"(?m)^(\d+),(\d+)", r"\1,t\2", text),
    ],
    ids=["aligned", "spaced", "trailing", "total", "joined", "names", "R", "text trials"],
)
def test_other_habits(saved, change):
    found = read(saved(change(long_frame(BASE).to_csv(index=False))))
    np.testing.assert_array_equal(found.counts, BASE.counts)
    assert found.condition.tolist() == BASE.condition.tolist()


def test_rows_in_any_order_give_trials_by_number(saved):
    recording = small(trials=12, bins=11)
    found = read(saved(long_frame(recording).sample(frac=1, random_state=0)))
    np.testing.assert_array_equal(
        found.counts[np.argsort(found.neuron)], recording.counts[np.argsort(recording.neuron)]
    )


def test_an_ambiguous_number_is_asked_about(saved):
    path = saved("neuron;trial;count\na;1;1.234\na;2;2.500\nb;1;7\nb;2;0\n")
    assert asked(path) == ["decimal"]
    assert read(path, {"decimal": "comma"}).counts[0, 0, 0] == 1234
    assert read(path, {"decimal": "point"}).counts[0, 0, 0] == 1.234
    assert read(saved("neuron,trial,count\na,1,−3\na,2,1 200\n")).counts.ravel().tolist() == [-3, 1200]
    assert read(saved("neuron;trial;count\na;1;10\xa0300,5\na;2;1 200,0\n")).counts.ravel().tolist() == [10300.5, 1200]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda lines: [*lines, "", lines[3]], r"rows 4, 75 are duplicates.*trial 1, bin 2"),
        (lambda lines: ["Title", *lines[:9], lines[9] + "x", *lines[10:]], r"row 11, column 'count' holds '\dx'"),
        (lambda lines: [*lines[:-1], lines[-1][:5]], "row 73 .* cut short"),
        (lambda lines: [*lines[:4], lines[4] + ",5", *lines[5:]], "row 5 .* decimal commas"),
        (lambda lines: [*lines[:2], re.sub(r",\d+(,\d,\d)$", r",45\1", lines[2]), *lines[3:]], "but 45 in row 3"),
        (lambda lines: [*lines[:2], lines[2][lines[2].index(",") :], *lines[3:]], "'neuron' is empty in row 3"),
        (lambda lines: lines[:1], "no rows of values"),
    ],
)
def test_faults_are_named_with_their_rows(saved, change, message):
    with pytest.raises(InputError, match=message):
        read(saved("\n".join(change(long_frame(BASE).to_csv(index=False).splitlines()))))


def test_absent_rows(saved):
    frame = long_frame(BASE)
    sparse = saved(frame[frame["count"] > 0])
    recording, report = examine(sparse)
    np.testing.assert_array_equal(recording.counts, BASE.counts)
    assert "read as zero" in report.notes[0]
    assert np.isnan(read(sparse, {"absent": "missing"}).counts).sum() == (BASE.counts == 0).sum()
    assert np.isnan(read(saved(frame.drop(index=4))).counts[0, 1, 1])
    assert read(saved(frame.drop(index=4)), {"absent": "zero"}).counts[0, 1, 1] == 0
    with pytest.raises(NeedsAnswer, match="cut short"):
        read(saved(frame[:-5]))


def test_trial_numbers_that_start_again_in_each_condition(saved):
    frame = long_frame(BASE)
    frame["trial"] = frame.groupby("direction")["trial"].rank("dense").astype(int)
    found = read(saved(frame))
    np.testing.assert_array_equal(found.counts, BASE.counts)
    assert found.condition.tolist() == BASE.condition.tolist()


def test_a_likely_condition_is_never_overlooked(saved):
    path = saved(long_frame(BASE).rename(columns={"direction": "goal"}))
    assert asked(path) == ["condition"]
    assert read(path, {"condition": "GOAL"}).conditions.tolist() == [0, 90]
    assert len(read(path, {"condition": "none"}).conditions) == 1


def test_labels_that_differ_in_case_or_are_missing_are_asked_about(saved):
    frame = long_frame(replace(BASE, condition=np.array(["Left", "left", "up", "up", "left", ""])))
    assert asked(saved(frame)) == ["letter_case"]
    assert asked(saved(frame), {"letter_case": "same"}) == ["unlabelled"]
    found = read(saved(frame), {"letter_case": "same", "unlabelled": "drop"})
    assert found.condition.tolist() == ["Left", "Left", "up", "up", "Left"]


def test_other_columns_come_along(saved):
    frame = long_frame(BASE)
    found = read(saved(frame.assign(Region="a" + frame.neuron, rt=frame.trial / 7, bin_seconds=0.05)))
    assert found.metadata["area"].tolist() == ["a" + name for name in BASE.neuron]
    np.testing.assert_allclose(found.covariates["rt"], np.arange(1, 7) / 7)
    assert (found.bin_seconds, found.times.tolist()) == (0.05, [0, 0.05, 0.1])


def test_a_covariate_does_not_pass_for_a_neuron(saved):
    frame = neuron_frame(BASE).reset_index()
    path = saved(frame.assign(speed=frame.trial * 3, Total=9))
    assert asked(path) == ["other_columns"]
    found = read(path, {"other_columns": "speed"})
    np.testing.assert_array_equal(found.counts, BASE.counts)
    assert "speed" in found.covariates
    lettered = frame.set_axis(["trial", "direction", "bin", *"abcd"], axis=1)
    np.testing.assert_array_equal(read(saved(lettered)).counts, BASE.counts)
    assert asked(saved(lettered.assign(lever=frame.trial % 2))) == ["other_columns"]


def test_a_bare_matrix_is_not_guessed(saved):
    frame = pd.DataFrame(BASE.counts[:, :, 0].T)
    assert asked(saved(frame.to_csv())) == ["layout"]
    path = saved(frame.to_csv(header=False, index=False))
    assert asked(path) == ["layout"]
    assert asked(path, {"layout": "matrix"}) == ["axes"]
    np.testing.assert_array_equal(read(path, {"layout": "matrix", "axes": "trial,neuron"}).counts, BASE.counts[..., :1])


def test_a_column_per_trial(saved):
    found = read(saved("unit,trial10,trial2,trial1\na,1,2,3\nb,4,5,6\n"))
    assert found.counts[:, :, 0].tolist() == [[3, 2, 1], [6, 5, 4]]


def test_profiles(saved):
    found = read(saved("gene;0;0,5;10\n007;1,5;NA;2\nB;;3;-1\n"))
    np.testing.assert_array_equal(found.counts[:, 0], [[1.5, np.nan, 2], [np.nan, 3, -1]])
    assert (found.neuron.tolist(), found.times.tolist()) == (["007", "B"], [0, 0.5, 10])
    found = read(saved("orientation,channel,0,1\n0,1,5,6\n90,1,7,8\n0,2,1,2\n"))
    assert (found.neuron.tolist(), found.counts[1, 0].tolist()) == (["0/1", "90/1", "0/2"], [7, 8])
    assert read(saved("Yeast,2004,x\nid,0,5,10\na,1,2,3\nb,2,3,4\n")).times.tolist() == [0, 5, 10]
    with pytest.raises(InputError, match="Add a header row"):
        read(saved("A,1.5,0.2,3\nB,1,2,3\nC,4,5,6\n"))


def test_a_workbook_with_several_sheets(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx", engine="xlsxwriter") as book:
        long_frame(small(1)).to_excel(book, sheet_name="Monday", index=False)
        long_frame(RATES).to_excel(book, sheet_name="Tuesday", index=False, startrow=3, startcol=2)
        book.sheets["Tuesday"].write(0, 0, "Rates of monkey L")
    assert asked(tmp_path / "a.xlsx") == ["sheet"]
    found = read(tmp_path / "a.xlsx", {"sheet": "tuesday"})
    np.testing.assert_array_equal(found.counts, RATES.counts)
    assert found.neuron.tolist() == RATES.neuron.tolist()
