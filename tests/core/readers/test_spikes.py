import numpy as np
import pandas as pd
import pytest
from writers import WRITERS, events_file, nwb_file, onsets, save_nwb, small, window

from cofire.core import InputError, read
from cofire.core.prepare import residuals
from cofire.core.readers import examine
from cofire.core.readers.report import NeedsAnswer

BASE = small()
ALIGNED = window(BASE) | {"align": "start_time"}


def test_all_open_questions_come_at_once(tmp_path):
    path = WRITERS["nwb"](BASE, tmp_path)["path"]
    assert [question.field for question in examine(path).report.questions] == ["align", "window", "bin_seconds"]


def test_binning_again_with_another_window(tmp_path):
    found = read(**WRITERS["spike_table"](BASE, tmp_path) | {"mapping": {"window": "-0.2,0.25", "bin_seconds": 0.2}})
    assert (found.times.tolist(), found.bin_seconds) == ([-0.2, 0], 0.2)
    assert not found.counts[:, :, 0].any()
    np.testing.assert_array_equal(found.counts[:, :, 1], BASE.counts[:, :, :2].sum(axis=2))


def test_unobserved_is_missing_not_zero(tmp_path):
    t = onsets(BASE)
    observed = [[[0, t[4] + 0.15]], [[0, t[1] + 0.05], [t[1] + 0.05, 99]], [[t[1], t[2]], [t[3], 99]], [[0.0, 99.0]]]
    file = nwb_file(BASE, observed=[np.array(rows, float) for rows in observed])
    file.add_invalid_time_interval(t[3] + 0.21, t[3] + 0.22)
    expected = BASE.counts.copy()
    expected[0, 4, 1:] = expected[0, 5] = expected[2, [0, 2]] = expected[:, 3, 2] = np.nan
    np.testing.assert_array_equal(read(save_nwb(file, tmp_path / "a.nwb"), ALIGNED).counts, expected)


def test_nwb_without_trials_says_how_to_supply_them(tmp_path):
    path = save_nwb(nwb_file(BASE, trials=False), tmp_path / "a.nwb")
    with pytest.raises(NeedsAnswer, match=r"no trials. Supply an events table.*--events"):
        read(path)
    np.testing.assert_array_equal(read(path, window(BASE), events=events_file(BASE, tmp_path)).counts, BASE.counts)


def test_an_event_on_another_clock_is_refused(tmp_path):
    file = nwb_file(BASE)
    file.add_trial_column("cue", "from the start", data=[10.51, 10.50, 10.53, 10.52, 10.50, 10.51])
    path = save_nwb(file, tmp_path / "a.nwb")
    with pytest.raises(InputError, match="cue does not seem to be on the recording's clock"):
        read(path, window(BASE) | {"align": "cue"})
    covariates = read(path, ALIGNED).covariates
    assert covariates["stop_time"] == pytest.approx(1)
    assert covariates["cue"][0] == 10.51


def test_a_wrong_unit_is_refused(tmp_path):
    arguments = WRITERS["spike_table"](BASE, tmp_path)
    with pytest.raises(InputError, match="check the units of time"):
        read(**arguments | {"mapping": window(BASE) | {"time_unit": "s", "event_unit": "s"}})


def test_trials_are_put_in_recording_order_and_need_their_event(tmp_path):
    arguments = WRITERS["spike_table"](BASE, tmp_path)
    events = pd.read_csv(arguments["events"])
    events.loc[2, "onset"] = np.nan
    events[::-1].to_csv(arguments["events"], index=False)
    recording, report = examine(**arguments)
    np.testing.assert_array_equal(recording.counts, BASE.counts[:, [0, 1, 3, 4, 5]])
    assert report.trial_numbers == [6, 5, 3, 2, 1]


def test_phy_units_and_rate(tmp_path):
    arguments = WRITERS["phy"](BASE, tmp_path)
    assert "99" not in read(**arguments).neuron
    everything = read(**arguments | {"mapping": window(BASE) | {"units": "all"}})
    assert (everything.neuron[-1], everything.metadata["quality"][-1]) == ("99", "mua")
    (arguments["path"] / "params.py").write_text("sample_rate = 30 * 1000\n")
    with pytest.raises(NeedsAnswer, match="--sample-rate"):
        read(**arguments)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\t", ";"),
        lambda text: text.replace("\t", ".0,").replace("cluster_id.0,group", "Cluster ID, Group"),
        lambda text: "Curated on day 3\n\n" + text.upper(),
    ],
    ids=["semicolons", "pandas", "title"],
)
def test_phy_labels_that_a_spreadsheet_saved_again(tmp_path, change):
    arguments = WRITERS["phy"](BASE, tmp_path)
    labels = arguments["path"] / "cluster_group.tsv"
    labels.write_text(change(labels.read_text()))
    assert sorted(read(**arguments).neuron) == sorted(BASE.neuron)


def test_phy_before_curation_takes_the_sorters_labels_and_places(tmp_path):
    arguments = WRITERS["phy"](BASE, tmp_path)
    first, second, *_ = sorted(map(int, BASE.neuron))
    (arguments["path"] / "cluster_group.tsv").write_text("cluster_id\tgroup\n")
    info = f"cluster_id\tKSLabel\tch\tdepth\tgroup\n{first}\tgood\t7\t\t\n{second}\tgood\t9\t20.5\t\n99\tmua\t1\t3\t\n"
    (arguments["path"] / "cluster_info.tsv").write_text(info)
    found = read(**arguments)
    assert (found.neuron.tolist(), found.metadata["electrode"].tolist()) == ([str(first), str(second)], [7, 9])
    np.testing.assert_array_equal(found.metadata["depth"], [np.nan, 20.5])


def reaches(tmp_path, rate, neurons=20, trials=200, seed=1):
    """Independent neurons that fire at `rate` until the movement starts, and thrice that during it."""
    rng = np.random.default_rng(seed)
    direction = np.arange(trials) % 2
    go = 5.0 * np.arange(1, trials + 1)
    move = go + rng.uniform(0.3, 0.7, trials) * (1 + direction)
    end = move + rng.uniform(0.3, 0.7, trials) * (2 - direction)
    rows = []
    for start, stop, hz in ((go, move, rate), (move, end, 3 * rate)):
        n, j = np.indices((neurons, trials)).reshape(2, -1).repeat(rng.poisson(hz * np.tile(stop - start, neurons)), 1)
        rows.append(pd.DataFrame({"neuron": n, "time_s": rng.uniform(start[j], stop[j])}))
    pd.concat(rows).to_csv(tmp_path / "a.csv", index=False)
    pd.DataFrame({"go": go, "move": move, "end": end, "direction": direction}).to_csv(tmp_path / "e.csv", index=False)
    return {"path": tmp_path / "a.csv", "events": tmp_path / "e.csv"}


def mean_correlation(recording):
    values = residuals(recording).values.reshape(len(recording.neuron), -1)
    return np.corrcoef(values)[np.triu_indices(len(values), 1)].mean()


@pytest.mark.parametrize("rate", [1, 30])
def test_unequal_durations_do_not_become_shared_variability(tmp_path, rate):
    files = reaches(tmp_path, rate)
    warped = read(**files, mapping={"landmarks": "go,move,end", "landmark_bins": 4})
    assert abs(mean_correlation(warped)) < 0.01
    assert warped.is_counts
    assert mean_correlation(read(**files, mapping={"align": "go", "window": "0,2", "bin_seconds": 0.5})) > 0.03


def test_landmarks_are_registered_per_direction(tmp_path):
    files = reaches(tmp_path, 30)
    mapping = {"landmarks": "go,move,end", "landmark_bins": 3}
    warped = read(**files, mapping=mapping)
    # The movement starts a third of the way through one direction, and two thirds through the other.
    for direction, hz in enumerate([(30, 90, 90), (30, 30, 90)]):
        means = warped.counts[:, warped.condition == direction].mean(axis=(0, 1))
        np.testing.assert_allclose(means, 0.3 * np.array(hz), rtol=0.15)
    np.testing.assert_array_equal(read(**files, mapping=mapping).counts, warped.counts)
    with pytest.raises(InputError, match="0 of 200 trials have move, go in that order"):
        read(**files, mapping=mapping | {"landmarks": "move,go"})
