"""Names full of markup, quotes and formulas stay text in the dashboard and in its tables."""

import csv
import io
from dataclasses import replace

import numpy as np
import requests
from playwright.sync_api import expect

from cofire.app.pages.tabs import TABS

TEXT = """=1+1<img src=planted onerror="window.ran=1"><a href="/planted">'x'</a>[y](/planted) {{7*7}} %s"""


def test_in_the_dashboard_and_its_downloads(server, small_recording, page):
    recording = replace(
        small_recording,
        neuron=np.array([f"{TEXT}{n}" for n in range(12)]),
        condition=np.array([f"{TEXT}{c}" for c in small_recording.condition]),
        metadata={"area": np.full(12, TEXT), TEXT: np.full(12, TEXT)},
    )
    runs, actor = server.services.runs, server.actor
    run_id = server.run(recording_id := server.recording(recording, TEXT), draws=40)
    runs.rename(actor, run_id, TEXT)
    runs.set_notes(actor, run_id, TEXT)
    runs.name_cluster(actor, run_id, 1, TEXT, TEXT)
    page.set_viewport_size({"width": 1366, "height": 3000})  # figures are drawn once they are in sight

    def check():
        expect(page.get_by_text(TEXT).first).to_be_visible()
        assert page.evaluate("[window.ran, document.querySelector('[src=planted], [*|href$=planted]')]") == [None, None]

    for path in ("/", f"/recordings/{recording_id}", f"/runs/{run_id}"):
        page.goto(server.url + path, wait_until="networkidle")
        check()
    for name in ("atlas", "clusters", "pairs"):
        page.locator(".tabs").get_by_text(TABS[name].title).click()
        expect(page.locator(".tabs [aria-current]")).to_have_text(TABS[name].title)
        expect(page.locator(".js-plotly-plot .main-svg").first).to_be_visible()
        check()

    for name in ("membership.csv", "clusters.csv"):
        table = requests.get(f"{server.url}/api/v1/runs/{run_id}/files/{name}").content.decode("utf-8-sig")
        cells = [cell for row in csv.reader(io.StringIO(table)) for cell in row]
        assert any(TEXT in cell for cell in cells) and not any(cell.startswith("=") for cell in cells)
    assert [found.id for found in runs.list(actor, search="'X'</a> %S")] == [run_id]
    server.services.recordings.delete(actor, recording_id)
