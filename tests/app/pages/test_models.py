"""Each model, chosen in the form, fitted by a real worker and looked at in a browser."""

import re

import pytest
from playwright.sync_api import expect

from cofire.core.models import MODELS
from cofire.core.simulate import Experiment, simulate

PLANTED = Experiment(neurons=12, directions=2, repeats=30, bins=6, sizes=(5, 4), coupling=0.6)
VIEWS = {  # a figure that only this model draws
    "factor": "Sugar and James's jump statistic",
    "equal": "Fitted covariance",
    "vector": "Loadings of Group 1",
    "functional": "Loadings of Group 1",
    "block": "Block correlations",
    "hierarchical": "Dendrogram",
    "profile": "Cluster 1: ",
    "ward": "Dendrogram",
    "mixture": "Cluster 1: ",
}


@pytest.fixture(scope="module")
def recording(server):
    return server.recording(simulate(PLANTED, 1).recording)


def choose(page, label, option):
    page.get_by_label(label, exact=True).first.click()
    page.get_by_role("option", name=option).first.click()


def open_tab(page, name):
    page.locator("nav.tabs").get_by_text(name, exact=True).click()


@pytest.mark.parametrize("model", VIEWS)
def test_fit_and_own_views(server, new_page, recording, model):
    page = new_page(viewport={"width": 1366, "height": 2000})  # a figure is drawn once it is in view
    if MODELS[model].profiles:
        page.goto(server.url)
        page.get_by_role("button", name="Profiles instead").click()
    else:
        page.goto(f"{server.url}/recordings/{recording}")
    page.get_by_text("Model and settings").click()
    choose(page, "Model", MODELS[model].title)
    expect(page.locator("#fit-question")).to_have_text(MODELS[model].question)
    expect(page.get_by_text("Basis", exact=True)).to_be_visible(visible="basis" in MODELS[model].options)
    if model == "factor":
        choose(page, "Preset", "paper")
    page.get_by_role("button", name="Fit", exact=True).click()
    page.wait_for_url("**/runs/*")
    run = server.wait(re.search(r"/runs/([^?]+)", page.url)[1])
    assert (run.state, run.settings["model"]) == ("done", model)

    tested = "population" in MODELS[model].options and model != "factor"
    expect(page.locator("#finding")).to_contain_text("distinct groups hold" if tested else "was fitted without a")
    expect(page.locator("[data-name=map] .hm image")).to_be_visible()
    open_tab(page, "Clusters")
    expect(page.locator(".members .ag-row").first).to_be_visible()
    open_tab(page, "Model")
    figure = page.locator("figure", has_text=VIEWS[model]).first
    expect(figure.locator(".js-plotly-plot")).to_be_visible()
    if model == "profile":
        page.get_by_text("Best partition", exact=True).click()
        expect(page.get_by_text("Number 1 by contribution").first).to_be_visible()


def test_comparing_with_another_run_and_with_a_reference(server, page):
    recording = server.recording(simulate(PLANTED, 2).recording)
    first = server.run(recording, model="hierarchical", preset="paper", clusters=2)
    server.run(recording, model="hierarchical", preset="paper", clusters=1)
    page.goto(f"{server.url}/runs/{first}?tab=compare")
    scores = page.locator(".stats")
    expect(scores).to_contain_text("0.00adjusted Rand index")
    expect(page.locator("figure", has_text="Co-clustering")).to_have_count(2)
    expect(page.get_by_role("table", name="Moved").locator("tbody tr").first).to_be_visible()
    choose(page, "Compare with", "Reference: area")
    expect(page.get_by_role("table", name="Overlap")).to_contain_text("M1")
    expect(scores).not_to_contain_text("Stein")
