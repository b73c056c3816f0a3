"""The count and multi-factor models, and the further checks, in the browser and over REST and the command line."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
import requests
from playwright.sync_api import expect
from test_interactions import parity
from test_multifactor import planted

from cofire.app.cli import main
from cofire.core import Recording
from cofire.core.models import MODELS
from cofire.core.readers import native
from cofire.core.simulate import Experiment, simulate


def fit_from_the_form(server, page, recording, title):
    page.goto(f"{server.url}/recordings/{server.recording(recording)}")
    page.get_by_text("Model and settings").click()
    page.get_by_label("Model", exact=True).first.click()
    page.get_by_role("option", name=title).click()
    expect(page.locator("#fit-question")).to_have_text(next(e.question for e in MODELS.values() if e.title == title))
    page.locator("#fit").click()
    page.wait_for_url(re.compile("/runs/"))
    run = re.search(r"/runs/(\w+)", page.url)[1]
    server.wait(run)
    return run


@pytest.mark.parametrize(("title", "link"), [("Poisson counts", "log rate"), ("Spike or no spike", "logit")])
def test_a_count_model_from_the_form_to_its_views(server, page, figures, title, link):
    sparse = Experiment(neurons=9, directions=2, repeats=100, bins=2, sizes=(5,), coupling=1.0, rate=0.4)
    run = fit_from_the_form(server, page, simulate(sparse, 1).recording, title)
    page.goto(f"{server.url}/runs/{run}?tab=clusters")
    expect(page.get_by_text("1 distinct group holds 5 of 9 neurons")).to_be_visible()
    page.get_by_role("link", name="Model", exact=True).click()
    expect(figures.title("spreads")).to_contain_text(link)
    page.get_by_role("link", name="Atlas", exact=True).click()
    figures.drawn("atlas")
    page.goto(f"{server.url}/runs/{run}?tab=checks&test=prediction")
    expect(page.locator("#finding-predictive")).to_contain_text("as large as the fit predicts")


def test_a_two_factor_cluster_is_shown_as_one(server, page, figures):
    run = fit_from_the_form(server, page, planted(1)[0], "Several factors per cluster")
    page.goto(f"{server.url}/runs/{run}?tab=model")
    expect(figures.drawn("factor-numbers")).to_contain_text("2 factors")
    expect(figures.title("factor-plane")).to_have_text("Group 1: loadings")


def test_the_liechty_baseline_runs_from_the_form(server, page, figures, small_recording):
    run = fit_from_the_form(server, page, small_recording, "Correlation clustering")
    page.goto(f"{server.url}/runs/{run}?tab=clusters")
    expect(page.get_by_text("2 clusters hold")).to_be_visible()
    figures.drawn("coclustering")


@pytest.mark.parametrize(("rate", "words"), [(0.2, "choose Poisson counts"), (8, "will do as well")])
def test_the_form_advises_on_the_recording_at_hand(server, page, rate, words):
    page.goto(f"{server.url}/recordings/{server.recording(simulate(Experiment(neurons=9, rate=rate), 0).recording)}")
    expect(page.locator("#fit-advice")).to_contain_text(words)


def test_tuning_takes_angles_where_the_labels_are_words(server, page, figures, save):
    recording = simulate(
        Experiment(neurons=12, directions=4, repeats=20, bins=2, sizes=(5,), coupling=0.6), 2
    ).recording
    words = np.array(["right", "up", "left", "down"])[recording.condition_index]
    page.goto(f"{server.url}/runs/{server.run(server.recording(replace(recording, condition=words)))}?tab=checks")
    expect(page.get_by_role("alert")).to_contain_text("down, left, right, up")
    page.get_by_label("Angles of the conditions").fill("270, 180, 0, 90")
    page.keyboard.press("Enter")
    expect(page.locator("#finding-tuning")).to_contain_text("neurons are cosine tuned")
    expect(figures.drawn("preferred-directions")).to_contain_text("Cluster 1")
    expect(page.get_by_role("table", name="Clusters")).to_contain_text("Group 1")
    assert len(save(page.get_by_role("link", name="neurons.csv")).read_text().splitlines()) == 13


def test_a_planted_triple_is_the_same_on_the_page_over_rest_and_on_the_command_line(server, page, figures, tmp_path):
    recording = Recording(parity(np.random.default_rng(0)))
    run = server.run(server.recording(recording))
    page.goto(f"{server.url}/runs/{run}?tab=checks")
    expect(page.get_by_text("Choose 3 to 10 neurons")).to_be_visible()
    page.goto(f"{server.url}/runs/{run}?tab=checks&neuron=1&neuron=2&neuron=3&neuron=5")
    expect(page.locator("#finding-interactions")).to_contain_text("above all that of neurons 1, 2, 3")
    expect(figures.drawn("patterns")).to_contain_text("From pairs")
    figures.drawn("on-together")

    address = f"{server.url}/api/v1/runs/{run}/jobs/interactions"
    served = requests.post(address, json={"arguments": {"neurons": ["1", "2", "3", "5"]}}, timeout=60).json()
    native.write(recording, tmp_path / "day.npz")
    assert (
        main(["check", "interactions", str(tmp_path / "day.npz"), "--neurons", "1,2,3,5", "--out", str(tmp_path)]) == 0
    )
    assert served["output"] == json.loads((tmp_path / "finding.json").read_text())


def test_models_are_compared_on_request(server, page, figures, small_recording):
    page.goto(f"{server.url}/runs/{server.run(server.recording(small_recording))}?tab=checks&test=prediction")
    expect(figures.title("fano")).to_have_text("Fano factors")
    page.get_by_role("button", name="Compare models").click()
    expect(page.locator("#finding-held-out")).to_contain_text("counts are best predicted by poisson", timeout=240_000)
    expect(page.get_by_role("table", name="Scores")).to_contain_text("Ledoit-Wolf")
