"""A finished run opens on its answer."""

import re

import pytest
from playwright.sync_api import expect

from cofire.app.overview import finding
from cofire.core.simulate import Experiment, simulate

RING = Experiment(neurons=40, directions=2, repeats=80, bins=2, ring=0.4)


@pytest.fixture
def page(new_page):
    return new_page(viewport={"width": 1366, "height": 768})


@pytest.fixture(scope="module")
def ring(server):
    return server.recording(simulate(RING, 6).recording)


def assert_on_screen(page, *selectors):
    page.wait_for_selector("[data-name=map][aria-busy=false]")
    for selector in ("#finding", "[data-name=variance]", "[data-name=map] .plot", *selectors):
        expect(page.locator(selector)).to_be_in_viewport(ratio=0.99, timeout=10_000)


def test_the_demo_opens_on_its_finding_which_leads_on(server, demo_run, visit, page, figures):
    result = server.services.runs.result(server.actor, demo_run)
    visit()
    expect(page.locator("#finding")).to_have_text(" ".join(finding(result)))
    assert_on_screen(page, "#verdicts table")
    expect(page.locator("#verdicts .badge.good")).to_have_count(int(result.cluster_distinct.sum()))
    figures.click("map", 2, 0)
    expect(figures.title("joint")).to_have_text(re.compile(r"Neurons \d+ and \d+ are together"))
    page.go_back()
    page.get_by_role("link", name="Group 2").click()
    expect(figures.title("members")).to_have_text("Members of group 2")


def test_an_address_with_a_selection_and_no_tab_opens_that_selection(visit, page):
    visit("condition=2&bin=5")
    expect(page.get_by_role("heading", name="Condition 45, bin 5", exact=True)).to_be_visible()


def test_the_atlas_gives_each_strength_with_its_interval(server, demo_run, visit, page, figures):
    result = server.services.runs.result(server.actor, demo_run)
    visit("tab=atlas&cluster=2")
    expect(figures.title("strength")).to_have_text("Strength of group 2")
    height = figures.drawn("strength").locator(".plot").evaluate("(plot) => plot._fullData.at(-1).y[8 + 3]")
    expect(figures.hover("strength", 3, height)).to_contain_text(
        "Strength {:.2f} (95% interval {:.2f} to {:.2f})".format(
            result.cell_strength[1, 3, 1], *result.cell_strength_interval[1, 3, 1]
        )
    )
    page.get_by_role("link", name="Strength").click()
    expect(page.locator("[data-name=strength]")).to_have_count(len(result.cell_strength))


def test_no_groups_is_a_finding_too(server, ring, page):
    page.goto(f"{server.url}/runs/{server.run(ring, draws=60)}")
    expect(page.locator("#finding")).to_contain_text(re.compile(r"^No distinct groups.*smoothly, over \d dimensions"))
    assert_on_screen(page)
    expect(page.locator("[data-name=dimensions] h3")).to_be_in_viewport()


def test_stretches_and_unsure_neurons_are_called_so_on_every_tab(server, ring, new_page):
    run, page = server.run(ring, draws=60, population="off"), new_page(viewport={"width": 1366, "height": 2000})
    result = server.services.runs.result(server.actor, run)
    assert result.cluster.max() > 1 and not result.cluster_distinct.any() and "unsure" in result.status
    page.goto(f"{server.url}/runs/{run}")
    expect(page.locator("#verdicts .badge")).to_have_text(["Stretch of a gradient"] * result.cluster.max())
    for tab, where in (("Clusters", ".members"), ("Evidence", "#evidence-1"), ("Compare", "[aria-label=Overlap]")):
        page.locator(".tabs").get_by_text(tab, exact=True).click()
        expect(page.locator(where)).to_contain_text("Stretch 1")
        expect(page.locator("main")).not_to_contain_text(re.compile(r"[Gg]roup \d"))
        expect(page.locator("#run-tally")).to_contain_text(f"{result.cluster.max()} stretches")
    expect(page.get_by_role("table", name="Overlap")).to_contain_text("Unsure")

    page.locator(".tabs").get_by_text("Clusters", exact=True).click()
    page.locator(".ag-row").first.hover()
    page.mouse.wheel(0, 2000)
    neuron = result.neuron[result.status == "unsure"][0]
    expect(page.locator(f".ag-row[row-id='{neuron}'] [col-id=cluster]")).to_have_text("Unsure")
