"""In Chromium, through a real worker."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
from labs import design, long, tuned
from playwright.sync_api import expect
from writers import WRITERS, long_frame, small

from cofire.core import read

BASE = small(trials=12)


def upload(page, server, path):
    page.goto(server.url)
    page.locator("#upload input").set_input_files(path)
    page.wait_for_url("**/recordings/*")
    return page.url.rpartition("/")[2]


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def test_spike_times_are_questioned_binned_again_and_the_answers_reused(page, server, tmp_path):
    files = WRITERS["spike_table"](BASE, tmp_path)
    first = upload(page, server, files["path"])
    expect(page.get_by_text("spike times but no trials")).to_be_visible()
    page.locator("#events-file input").set_input_files(files["events"])
    page.get_by_label("Which seconds around").fill("0, 0.3")
    press(page, "Read the file")
    expect(page.get_by_text("4 neurons × 12 trials × 3 bins")).to_be_visible()
    expect(page.get_by_text("Each neuron in each trial")).to_be_visible()
    np.testing.assert_array_equal(server.services.recordings.load(server.actor, first).counts, BASE.counts)

    page.get_by_text("Change how it is read").click()
    page.get_by_label("Bin width").fill("5")
    press(page, "Read again")
    expect(page.get_by_role("alert")).to_contain_text("holds no bin of 5 s")
    page.get_by_label("Bin width").fill("0.05")
    press(page, "Read again")
    expect(page.get_by_text("12 trials × 6 bins")).to_be_visible()

    page.get_by_text("Saved mappings").click()
    page.get_by_label("Name of the mapping").fill("<b>rig</b>")
    press(page, "Save these answers")
    expect(page.locator("#mappings")).to_contain_text("<b>rig</b>")
    with page.expect_download() as download:
        page.locator("#reading").get_by_role("link", name="Download", exact=True).click()
    saved = json.loads(download.value.path().read_text())
    assert read(**files | {"mapping": saved}).counts.shape == (4, 12, 6)

    upload(page, server, files["path"])
    page.locator("#events-file input").set_input_files(files["events"])
    expect(page.get_by_label("Which seconds around")).to_be_visible()
    press(page, "<b>rig</b>")
    expect(page.get_by_text("12 trials × 6 bins")).to_be_visible()


def test_axes_are_asked_and_a_mapping_file_and_metadata_are_taken(page, server, tmp_path):
    files = WRITERS["npy"](BASE, tmp_path)
    recording = upload(page, server, files["path"])
    page.get_by_placeholder("Choose").click()
    page.get_by_role("option", name="trial,neuron,bin").click()
    press(page, "Read the file")
    expect(page.get_by_text("3 neurons × 12 trials × 4 bins")).to_be_visible()
    (tmp_path / "m.json").write_text(json.dumps(files["mapping"]))
    page.locator("#mapping-file input").set_input_files(tmp_path / "m.json")
    expect(page.get_by_text("4 neurons × 12 trials × 3 bins")).to_be_visible()
    page.locator("#metadata-file input").set_input_files(files["metadata"])
    expect(page.locator(".facts")).to_contain_text("area")
    assert server.services.recordings.load(server.actor, recording).neuron.tolist() == BASE.neuron.tolist()
    page.get_by_text("Add a table").click()
    press(page, "Remove")
    expect(page.get_by_text("Drop the metadata table here")).to_be_attached()


def test_the_audit_names_duplicates_and_leaves_them_out(page, server, tmp_path):
    recording = replace(small(trials=30), neuron=np.array(["a, <i>", "b", "a, copy", "d"]))
    recording.counts[2] = recording.counts[0]
    long_frame(recording).to_csv(tmp_path / "a.csv", index=False)
    stored = upload(page, server, tmp_path / "a.csv")
    expect(page.locator("#audit")).to_contain_text("a, <i>, a, copy (correlation 1.00)")
    press(page, "Keep one of each")
    expect(page.get_by_text("3 neurons × 30 trials")).to_be_visible()
    page.get_by_text("Select neurons").click()
    page.get_by_label("Keep trials").fill("1-20")
    press(page, "Read again")
    expect(page.get_by_text("3 neurons × 20 trials")).to_be_visible()
    assert server.services.recordings.load(server.actor, stored).neuron.tolist() == ["a, <i>", "b", "d"]


def test_a_template_downloads_and_a_damaged_file_leaves_nothing(page, server, tmp_path):
    page.goto(server.url)
    with page.expect_download() as download:
        page.get_by_role("link", name="long", exact=True).click()
    assert list(pd.read_csv(download.value.path())) == ["neuron", "trial", "direction", "bin", "count"]
    path = WRITERS["mat5_struct"](BASE, tmp_path)["path"].rename(tmp_path / "cut short.mat")
    path.write_bytes(path.read_bytes()[:300])
    failed = upload(page, server, path)
    expect(page.get_by_role("alert")).to_contain_text("cut short.mat: the file is damaged or cut short")
    assert failed not in [one.id for one in server.services.recordings.list(server.actor)]
    assert not list(server.config.data_dir.rglob("cut short.mat"))


def test_a_second_factor_is_asked_about_and_what_is_left_out_can_come_back(page, server, tmp_path):
    labels = design(80, direction=[0, 90], contrast=[0.1, 1])
    counts = tuned(labels)
    counts[:, 9] *= 8
    long(labels.assign(trial=np.arange(80) * 2 + 1), counts).to_csv(tmp_path / "a.csv", index=False)
    stored = upload(page, server, tmp_path / "a.csv")
    page.get_by_role("radio", name="direction,contrast").check()
    press(page, "Read the file")
    expect(page.get_by_text("4 conditions")).to_be_visible()
    expect(page.locator("#audit")).to_contain_text("trial 19 ")
    press(page, "Leave out")
    expect(page.locator("#audit")).to_contain_text("Left outUndoTrial 19")
    found = server.services.recordings.load(server.actor, stored)
    np.testing.assert_array_equal(found.counts[..., 0], np.delete(counts, 9, 1))
    press(page, "Undo")
    expect(page.get_by_text("8 neurons × 80 trials")).to_be_visible()


def test_bins_are_merged_and_what_is_typed_is_saved_without_replacing_unasked(page, server, tmp_path):
    np.savez(tmp_path / "a.npz", counts=small(trials=12, bins=6).counts, bin_seconds=0.1)
    upload(page, server, tmp_path / "a.npz")
    page.get_by_text("Change how it is read").click()
    page.get_by_label("Bin width").fill("0.3")
    press(page, "Read again")
    expect(page.get_by_text("12 trials × 2 bins")).to_be_visible()

    for fold in ("Change how it is read", "Saved mappings"):
        page.get_by_text(fold).click()
    page.get_by_label("Bin width").fill("0.2")
    page.get_by_label("Name of the mapping").fill("wide bins")
    press(page, "Save these answers")
    expect(page.locator("#mappings")).to_contain_text("Bin width (s): 0.2")
    page.get_by_label("Bin width").fill("0.6")
    press(page, "Save these answers")
    expect(page.locator("#mappings")).to_contain_text("You have a mapping named")
    assert server.services.mappings.list(server.actor)["wide bins"]["bin_seconds"] == 0.2
    press(page, "Replace")
    expect(page.locator("#mappings")).to_contain_text("Bin width (s): 0.6")


def test_landmarks_that_no_longer_fit_are_cleared_and_a_refusal_is_dismissed(page, server, tmp_path):
    files = WRITERS["spike_table"](BASE, tmp_path)
    stored = upload(page, server, files["path"])
    page.locator("#events-file input").set_input_files(files["events"])
    expect(page.get_by_label("Which seconds around")).to_be_visible()
    answers = files["mapping"] | {"landmarks": "onset,move", "landmark_bins": 3}
    server.services.recordings.reimport(server.actor, stored, answers)
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("Clear the landmarks")
    page.get_by_label("Landmarks").fill("")
    press(page, "Read again")
    expect(page.get_by_text("4 neurons × 12 trials × 3 bins")).to_be_visible()

    (tmp_path / "units.csv").write_text("<!DOCTYPE html>")
    page.locator("#metadata-file input").set_input_files(tmp_path / "units.csv")
    expect(page.get_by_role("alert")).to_contain_text("failed download")
    press(page, "Dismiss")
    expect(page.get_by_role("alert")).to_be_hidden()
    assert not server.services.recordings.get(server.actor, stored).error
