"""From a dropped file to a downloaded table, in Chromium, through a real worker."""

import csv
import re
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect
from servers import Server

from cofire.core.readers import native

LAST_DRAW = "() => document.querySelector('[data-name=log-posterior] .plot')?._fullData?.at(-1).x.at(-1) ?? -1"


@pytest.fixture(params=["embedded", "redis"])
def any_server(request, tmp_path):
    if request.param == "embedded":
        yield request.getfixturevalue("server")
        return
    with Server(tmp_path / "lab", broker_url=f"{request.getfixturevalue('redis_server').url}/9") as server:
        server.add_worker(slots=2)
        yield server


def enter(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Tab")


def upload(page, server, recording, path):
    native.write(recording, path)
    page.goto(server.url)
    page.set_input_files("#upload input", path)
    expect(page.locator("#fit-estimate")).to_contain_text("About")


def test_upload_fit_watch_reload_open_a_cell_and_download(any_server, page, figures, save, small_recording, tmp_path):
    counts = small_recording.counts.copy()
    counts[2] = 0
    upload(page, any_server, replace(small_recording, counts=counts), tmp_path / "reach.npz")
    recording_url = page.url

    page.get_by_text("Model and settings").click()
    enter(page, "Chains", "8")
    enter(page, "Draws", "100000")  # far more than there will be time for
    expect(page.locator("#fit-estimate")).not_to_contain_text("stops by itself")
    page.click("#fit")
    page.wait_for_function(f"({LAST_DRAW})() > 0")
    page.wait_for_function(f"({LAST_DRAW})() > {page.evaluate(LAST_DRAW)}")
    seen = page.evaluate(LAST_DRAW)
    page.reload()
    page.wait_for_function(f"({LAST_DRAW})() > {seen}")
    expect(figures.drawn("coclustering").locator(".hm image")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("button", name="Resume")).to_be_visible()

    page.goto(recording_url)
    page.click("#fit")
    expect(page.locator("#finding h2")).to_contain_text("2 distinct groups hold")
    page.get_by_role("link", name="Atlas").click()
    expect(page.locator("#run-verdict .badge")).to_have_text("Converged")
    figures.click("atlas", 15, 3)
    expect(figures.title("cell-coclustering")).to_have_text("Co-clustering, condition 0, bin 2")

    page.get_by_role("link", name="Clusters", exact=True).click()
    rows = list(csv.DictReader(save(page.get_by_role("link", name="Download CSV")).read_text().splitlines()))
    assert [row["neuron"] for row in rows] == small_recording.neuron.tolist()
    assert {row["cluster"] for row in rows} == {"-1", "0", "1", "2"}
    page.get_by_text("Excluded neurons (1)").click()
    expect(page.get_by_role("table", name="Excluded neurons").locator("td")).to_have_text(["3", "silent"])


def test_a_page_follows_its_run_through_a_restart(page, small_recording, tmp_path):
    with Server(tmp_path, slots=1) as server:
        run = server.services.runs.start(server.actor, server.recording(small_recording), {"draws": 100_000})
        page.goto(f"{server.url}/runs/{run.id}")
        page.wait_for_function(f"({LAST_DRAW})() > 0")
        server.stop()
        seen = page.evaluate(LAST_DRAW)
        server.start()
        page.wait_for_function(f"({LAST_DRAW})() > {seen}")
        server.services.runs.cancel(server.actor, run.id)
        expect(page.locator("#run-verdict .badge")).to_have_text("Cancelled")
        page.goto("about:blank")
    page.problems.clear()  # of the requests that found no server


def test_a_bad_file_gets_its_place_and_remedy(server, page, tmp_path):
    lines = [f"{n},{t},0,1,{'many' if (n, t) == (2, 3) else t}" for n in (1, 2) for t in range(1, 9)]
    (tmp_path / "bad.csv").write_text("\n".join(["neuron,trial,direction,bin,count", *lines]))
    page.goto(server.url)
    page.set_input_files("#upload input", tmp_path / "bad.csv")
    expect(page.get_by_role("alert")).to_contain_text(re.compile(r"12.*many", re.DOTALL))
    page.goto(f"{server.url}/runs/nothing")
    expect(page.get_by_text("There is no such page")).to_be_visible()


def test_settings_covariates_power_extend_rename_and_delete(server, page, figures, small_recording, tmp_path):
    speed = np.random.default_rng(0).normal(size=48)
    upload(page, server, replace(small_recording, covariates={"speed": speed}), tmp_path / "speed.npz")
    page.get_by_role("button", name="Estimate").click()
    page.get_by_text("Model and settings").click()
    enter(page, "Clusters", "some")
    expect(page.locator("#fit-estimate")).to_contain_text("clusters = 'some'")
    enter(page, "Clusters", "4")
    expect(page.locator("#fit-estimate")).to_contain_text("About")
    background = page.get_by_label("Background", exact=True).first
    expect(background).to_have_value("Learned from the data (auto)")
    background.click()
    page.get_by_role("option", name="At most 2 dimensions").click()
    page.get_by_placeholder("None").click()
    page.get_by_role("option", name="speed").click()
    page.keyboard.press("Escape")
    expect(page.locator("#power-found")).to_contain_text(re.compile("cluster of 4 neurons .* in 2 dimensions"))
    expect(figures.drawn("power").locator(".swatch")).to_have_text(["48 trials (now)", "96 trials", "192 trials"])

    page.click("#fit")
    page.wait_for_url("**/runs/**")
    run_id = page.url.split("/")[-1].split("?")[0]
    first = server.wait(run_id)
    assert [first.settings[name] for name in ("covariates", "clusters", "population")] == [["speed"], 4, 2]
    expect(page.get_by_text("background: at most 2 dimensions")).to_be_visible()
    page.get_by_role("link", name="Progress").click()
    page.get_by_role("button", name="Extend").click()
    page.wait_for_function(f"({LAST_DRAW})() > 1.9 * {first.verdict['draws']}")
    expect(page.get_by_role("button", name="Extend")).to_be_visible()

    server.services.runs.set_notes(server.actor, run_id, "From a colleague")
    page.get_by_role("button", name="Edit").click()
    page.get_by_label("Name").fill("Without speed")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("h1")).to_have_text("Without speed")
    assert server.services.runs.get(server.actor, run_id).notes == "From a colleague"
    page.get_by_role("button", name="Edit").click()
    page.get_by_role("button", name="Move to the trash").click()
    expect(page.locator("h1")).to_have_text("speed")
    assert run_id not in [run.id for run in server.services.runs.list(server.actor)]
