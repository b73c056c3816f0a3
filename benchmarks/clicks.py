"""How long a click on a run's page takes, until every figure in sight is drawn.

python benchmarks/clicks.py [NEURONS ...]      (default: 63, the demo, and 1000; both 8 directions x 6 bins)
"""

import os
import statistics
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from clients import browser_page
from playwright.sync_api import Page
from servers import Server

from cofire.core.simulate import DEMO, demo, simulate

ROUNDS = 5
# Resolves to the milliseconds from the next press of the mouse to the first frame after which nothing was pending.
STOPWATCH = """() => { window.answer = new Promise((resolve) => addEventListener("pointerdown", ({ timeStamp }) => {
  const inSight = (f) => f.getBoundingClientRect().top < innerHeight && f.getBoundingClientRect().bottom > 0;
  const pending = () => document.querySelector("[data-dash-is-loading]")
    || (document.querySelector(".members") && !document.querySelector(".ag-row"))
    || [...document.querySelectorAll("figure[aria-busy=true]")].some(inSight);
  let [end, was] = [timeStamp, true];
  const frame = () => {
    const [now, is] = [performance.now(), pending()];
    if (was || is) end = now;
    was = is;
    now - end > 300 ? resolve(end - timeStamp) : requestAnimationFrame(frame);
  };
  requestAnimationFrame(frame);
}, { once: true, capture: true })); }"""


def click(page: Page, selector: str, place: tuple[float, float] = (0.5, 0.5)) -> float:
    target = page.locator(selector).first
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    assert box
    page.mouse.move(box["x"] + place[0] * box["width"], box["y"] + place[1] * box["height"])
    page.wait_for_timeout(200)
    page.evaluate(STOPWATCH)
    before = page.url
    page.mouse.down()
    page.mouse.up()
    milliseconds = page.evaluate("window.answer")
    assert page.url != before, f"The click on {selector} did nothing."
    return milliseconds


def journey(page: Page, turn: int) -> Iterator[tuple[str, float]]:
    """Each turn opens other cells, pairs and clusters, so that little comes from a cache."""
    yield "Atlas tab", click(page, ".tabs >> text=Atlas")
    yield "open a cell", click(page, "[data-name=atlas] .nsewdrag", ((turn + 0.5) / 8, 0.25))
    yield "next cell", click(page, "text=Next bin")
    yield "a pair in the cell", click(page, "[data-name=cell-coclustering] .nsewdrag", (0.1 + turn / 10, 0.07))
    yield "clear the selection", click(page, ".selection >> text=Clear")
    yield "Clusters tab", click(page, ".tabs >> text=Clusters")
    yield "a row of the table", click(page, f".ag-row[row-index='{turn}'] .ag-cell")
    yield "another cluster", click(page, f"a.button:has-text(' {turn + 2} (')")
    yield "Pairs and groups tab", click(page, ".tabs >> text=Pairs and groups")
    yield "a group of the list", click(page, f".listing tbody tr:nth-child({turn + 2}) a")
    for name in ("Switching pairs", "Pairs apart", "For decoding", "Stable groups"):
        yield f"list: {name.lower()}", click(page, f".segments >> text={name}")
    yield "another cut-off", click(page, ".mantine-NumberInput-control[data-direction=down]")
    yield "Diagnostics tab", click(page, ".tabs >> text=Diagnostics")
    click(page, ".selection >> text=Clear")


def measure(page: Page, url: str) -> None:
    page.goto(f"{url}?tab=progress")
    page.wait_for_selector("[data-name=coclustering][aria-busy=false]")
    page.wait_for_timeout(3000)  # a reader's first look at the verdict
    times: dict[str, list[float]] = {}
    for turn in range(ROUNDS):
        for name, milliseconds in journey(page, turn):
            times.setdefault(name, []).append(milliseconds)
    print(f"  {'milliseconds':24}{'first':>7}{'median':>8}")
    for name, found in times.items():
        print(f"  {name:24}{found[0]:7.0f}{statistics.median(found):8.0f}")
    everything = [one for found in times.values() for one in found]
    print(f"  all clicks: median {statistics.median(everything):.0f} ms; load average {os.getloadavg()[0]:.1f}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server, browser_page() as page:
        for neurons in map(int, sys.argv[1:] or (63, 1000)):
            large = replace(DEMO, neurons=neurons, sizes=DEMO.sizes * (neurons // 63), switchers=neurons // 63)
            recording = (demo() if neurons == 63 else simulate(large, 1)).recording
            run = server.run(server.recording(recording))
            print(f"{neurons} neurons x 48 cells")
            measure(page, f"{server.url}/runs/{run}")


if __name__ == "__main__":
    main()
