"""Finding something in the demo, checking it, and taking it away."""

import re
import shlex
import subprocess
import zipfile
from dataclasses import replace

import numpy as np
from playwright.sync_api import expect
from servers import COFIRE


def listed(page, name):
    page.get_by_role("link", name=name).click()
    cells = page.get_by_role("table", name=name).locator("td:first-child")
    cells.first.wait_for()
    return [frozenset(text.split(", ")) for text in cells.all_inner_texts()]


def test_the_demo_is_one_click_away(server, page):
    page.goto(server.url)
    page.get_by_role("button", name="Open the demo").click()
    expect(page.locator("#fit")).to_be_visible()
    expect(page.get_by_text("Simulated", exact=True)).to_be_visible()


def test_from_the_atlas_to_the_switching_pair_and_its_trials(visit, page, figures):
    visit("tab=atlas")
    expect(figures.drawn("atlas")).to_contain_text("Neuron 4 is away from home")
    expect(figures.drawn("flow")).to_contain_text("Neurons that move")
    page.get_by_role("link", name=re.compile(r"Neuron 4 of group 1 joins group 2 in 1[4-7] of 48")).click()
    expect(figures.title("joint")).to_have_text(re.compile(r"Neurons 4 and \d+ are together in 1[4-7] of 48 cells"))
    expect(figures.drawn("scatter").locator(".swatch")).to_have_count(2)
    expect(figures.drawn("rates")).to_contain_text("Neuron 4, mean")
    figures.click("joint", 1, 4)
    expect(figures.title("scatter")).to_have_text("Residuals, condition 45, bin 5")


def test_hover_gives_ids_and_true_values_and_a_click_selects(server, demo_run, visit, page, figures):
    result = server.services.runs.result(server.actor, demo_run)
    visit("tab=atlas&condition=2&bin=5&order=id")
    tip = figures.hover("fitted-correlation", 6, 4)
    expect(tip.locator("div")).to_have_text(
        [f"Correlation: {round(float(result.correlation[4, 6]), 3)}", "neuron 5", "neuron 7"]
    )
    figures.click("fitted-correlation", 6, 4)
    expect(figures.title("joint")).to_contain_text("Neurons 5 and 7")
    page.get_by_role("link", name="Clusters", exact=True).click()
    expect(page.locator(".ag-row.chosen [col-id=neuron]")).to_have_text([re.compile("^[57]$")] * 2)
    page.go_back()
    expect(page.get_by_role("heading", name="Condition 45, bin 5", exact=True)).to_be_visible()


def test_the_lists_recover_what_was_planted(visit, page, truth):
    ids, cells = truth.recording.neuron, truth.cell_cluster
    visit("tab=pairs")
    assert set(listed(page, "Stable groups")[:6]) == {
        frozenset(ids[(cells == k).all(axis=(0, 1))]) for k in range(1, 7)
    }
    assert set().union(*listed(page, "Lone neurons")) == set(ids[truth.home == 0])
    assert frozenset.intersection(*listed(page, "Switching pairs")) == set(ids[(cells != truth.home).any(axis=(0, 1))])
    listed(page, "For decoding")
    page.get_by_label("Largest set").fill("5")
    expect(page.get_by_text("at most 5,")).to_be_visible()
    groups = listed(page, "For decoding")
    assert max(map(len, groups)) == 5 and set().union(*groups) == set(ids)


def test_keyboard_selection_and_a_copied_url(visit, page, figures, new_page):
    visit("tab=clusters")
    page.get_by_role("link", name="Pairs and groups").press("Enter")
    page.get_by_label("Together above").fill("0.9")
    for number, neuron in enumerate(("17", "28", "36"), 1):
        page.get_by_placeholder("Type an ID").fill(neuron)
        expect(page.locator("[role=option][data-combobox-selected]")).to_have_text(neuron)
        page.keyboard.press("Enter")
        expect(page.locator(".mantine-Pill-root")).to_have_count(number)
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Pairs together").press("Enter")
    expect(figures.title("joint")).to_have_text("These 3 neurons are all together in 48 of 48 cells")

    other = new_page(color_scheme="dark")
    other.goto(page.url)
    expect(other.locator("[data-name=joint] h3")).to_have_text("These 3 neurons are all together in 48 of 48 cells")
    expect(other.get_by_text("An overall probability above 0.9.")).to_be_visible()
    expect(other.get_by_label("Together above")).to_have_value("0.9")
    expect(other.locator(".mantine-Pill-root")).to_have_text(["17", "28", "36"])


def test_the_table_sorts_filters_and_leads_to_a_cluster(visit, page, figures):
    visit("tab=clusters")
    first = page.locator(".ag-row[row-index='0'] [col-id=neuron]")
    for top in ("1", "63"):
        page.get_by_role("columnheader", name="Neuron").locator(".ag-header-cell-text").click()
        expect(first).to_have_text(top)
    page.get_by_role("columnheader", name="Neuron").locator(".ag-header-cell-filter-button").click()
    page.get_by_label("Filter Value").first.fill("47")
    expect(first).to_have_text("47")
    page.keyboard.press("Escape")
    first.press("Enter")
    for name in ("members", "psth", "tuning", "areas", "residuals"):
        expect(figures.title(name)).to_contain_text(re.compile("of (group|stretch) 7"))


def test_diagnostics_follow_a_cell(visit, page, figures):
    visit("tab=diagnostics&condition=3&bin=2")
    expect(figures.drawn("distribution")).to_contain_text("R-hat")
    expect(figures.title("autocorrelation")).to_be_visible()
    page.get_by_role("link", name="Neurons alone").click()
    expect(figures.title("trace")).to_have_text("Neurons alone, condition 90, bin 2")
    expect(figures.drawn("number-of-clusters").locator(".swatch")).to_have_text(["Posterior", "Prior"])


def test_evidence_names_and_the_bundle(server, page, figures, save, small_recording, tmp_path):
    """A duplicate unit fails its card; users' text stays text; the bundle's command gives the same result."""
    hostile = "<img src=x><b>=1+1</b> $x$"
    counts = np.concatenate([small_recording.counts, np.random.default_rng(0).poisson(6, (1, 48, 2)).repeat(2, axis=0)])
    names = np.array([*small_recording.neuron[:-1], hostile, "unit", "copy"])
    run = server.run(
        server.recording(replace(small_recording, counts=counts, neuron=names, metadata={}), hostile), seed=3
    )
    server.services.runs.extend(server.actor, run)
    server.wait(run)
    page.goto(f"{server.url}/runs/{run}?tab=evidence")
    expect(page.locator("#evidence-1 .row .badge")).to_have_text(["Distinct group", "Holds"])
    expect(page.locator("#evidence-3 .row .badge").last).to_have_text("Fails")
    expect(page.locator("#evidence-3")).to_contain_text("counted more than once: unit, copy")

    page.locator("#evidence-1").get_by_role("link").click()
    page.get_by_label("Name of cluster 1").fill(hostile)
    page.get_by_label("Note", exact=True).fill("Seen on day 2")
    page.keyboard.press("Enter")
    expect(figures.title("members")).to_have_text(f"Members of group 1 · {hostile}")
    figures.drawn("members").get_by_label("Download this figure").click()
    assert "&lt;img src=x&gt;" in save(page.get_by_role("link", name="SVG")).read_text()
    assert page.locator("main img").count() == 0

    page.get_by_role("link", name="Export").click()
    for name, start in (("XLSX", b"PK"), ("MAT)", b"MATLAB"), ("NetCDF", b"\x89HDF"), ("Stable groups", b"Neurons,")):
        assert save(page.get_by_role("link", name=name)).read_bytes().startswith(start)
    zipfile.ZipFile(save(page.get_by_role("link", name="Download the bundle"))).extractall(tmp_path)
    command = page.locator("#command").inner_text()
    subprocess.run([*COFIRE, *shlex.split(command)[1:], "--quiet"], cwd=tmp_path, check=True)
    for name in ("result.npz", "membership.csv"):
        assert (tmp_path / "reproduced" / name).read_bytes() == (tmp_path / "result" / name).read_bytes()

    page.goto((tmp_path / "report.html").as_uri())
    for text in (command, "Seen on day 2", f"1 · {hostile}", "Fails"):
        expect(page.locator("body")).to_contain_text(text)
    assert page.evaluate("[...document.images].every((one) => one.src.startsWith('data:') && one.naturalWidth)")


def test_a_figure_that_is_left_while_it_is_drawn_is_released_only_afterwards(visit, page, figures):
    visit("tab=clusters")
    figures.drawn("coclustering")
    page.evaluate("""() => {
      const { react, purge } = Plotly;
      let slow;
      window.steps = [];
      Plotly.react = async (plot, ...given) => {
        await react(plot, ...given);
        if (slow || !plot.closest("[data-name=atlas]")) return;
        slow = plot;
        cofire.go("?tab=export");
        while (plot.isConnected) await new Promise(requestAnimationFrame);
        await new Promise((later) => setTimeout(later, 1500));
        steps.push("drawn");
      };
      Plotly.purge = (plot) => (plot === slow && steps.push("released"), purge(plot));
      cofire.go("?tab=atlas");
    }""")
    page.wait_for_function("steps.length === 2")
    assert page.evaluate("steps") == ["drawn", "released"]
