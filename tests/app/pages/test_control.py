"""The control without groups, in the browser, over REST and on the command line."""

import json

import pytest
import requests
from clients import Rest
from playwright.sync_api import expect

from cofire.app.cli import main
from cofire.core.readers import native
from cofire.core.simulate import Experiment, simulate

START = {"role": "button", "name": "Run the control"}


def test_one_click_sets_the_demo_beside_its_copy(visit, page, figures, save):
    visit("tab=overview")
    page.get_by_role(**START).click()
    expect(page.locator("#finding-surrogate")).to_contain_text("against no cluster and no called pair in its copy")
    expect(page.get_by_role(**START)).to_be_hidden()
    cells = page.get_by_role("table", name="Control").get_by_role("row", name="Distinct groups").get_by_role("cell")
    _, real, copy = cells.all_inner_texts()
    assert int(real) >= 5 and copy == "0"
    expect(figures.drawn("recording-map")).to_contain_text("Solid outlines")
    expect(figures.title("copy-map")).to_contain_text("simulated")
    assert len(save(page.get_by_role("link", name="copy.csv")).read_text().splitlines()) == 64
    page.reload()
    expect(page.locator("#finding-surrogate")).to_be_visible()


def test_rest_and_the_command_line_agree_and_an_extension_needs_a_new_control(server, page, tmp_path):
    recording = simulate(Experiment(neurons=30, directions=4, bins=3, cloud=0.4), 0).recording
    rest, settings = Rest(server), {"population": "on", "by": "overall", "draws": 20}
    run = server.run(server.recording(recording), **settings)
    job = rest.wait(f"/jobs/{rest.post(f'/runs/{run}/jobs/surrogate')['id']}")
    assert job["output"]["tables"]["comparison"]["stretches"][1] > 0
    assert rest.download(f"/jobs/{job['id']}/figures/copy-map.svg").startswith(b"<?xml")
    assert requests.get(f"{server.url}/api/v1/jobs/{job['id']}/figures/fano.svg", timeout=60).status_code == 404

    native.write(recording, tmp_path / "day.npz")
    options = [f"--{name}={value}" for name, value in settings.items()]
    assert main(["check", "surrogate", str(tmp_path / "day.npz"), *options, "--out", str(tmp_path)]) == 0
    assert json.loads((tmp_path / "finding.json").read_text()) == job["output"]

    page.goto(f"{server.url}/runs/{run}?tab=overview")
    expect(page.locator("#finding-surrogate")).to_have_text(job["output"]["summary"])
    page.get_by_role("button", name="Extend").click()
    expect(page.get_by_role(**START)).to_be_visible()
    expect(page.locator("#finding-surrogate")).to_have_count(0)


def test_a_model_of_mean_profiles_has_no_control(server, page):
    recording = simulate(Experiment(neurons=12, repeats=3), 0).recording
    rest, run = Rest(server), server.run(server.recording(recording), model="ward")
    page.goto(f"{server.url}/runs/{run}?tab=overview")
    expect(page.locator("#finding")).to_be_visible()
    expect(page.get_by_role(**START)).to_have_count(0)
    with pytest.raises(RuntimeError, match="compares mean profiles"):
        rest.wait(f"/jobs/{rest.post(f'/runs/{run}/jobs/surrogate')['id']}")
