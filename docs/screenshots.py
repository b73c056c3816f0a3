"""Take the pictures of the walk-through again, from the simulated demo.

PYTHONPATH=benchmarks python docs/screenshots.py
"""

import tempfile
from pathlib import Path

from clients import browser_page
from playwright.sync_api import Page
from servers import Server

IMAGES = Path(__file__).parent / "images"


def shoot(page: Page, name: str, height: int, below: str = "") -> None:
    """The page down to `height`, from the top or from the element `below`."""
    page.set_viewport_size({"width": 1366, "height": height})
    page.mouse.move(0, 0)
    page.wait_for_timeout(1000)
    page.wait_for_function("!document.querySelector('progress')")
    box = page.locator(below).bounding_box() if below else None
    top = box["y"] - 4 if box else 0
    page.screenshot(path=IMAGES / f"{name}.png", clip={"x": 0, "y": top, "width": 1366, "height": height - top})


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server, browser_page() as page:
        server.run(server.services.recordings.demo(server.actor).id)  # compiles, so that the next run's time is usual
        server.services.runs.delete(server.actor, server.services.runs.list(server.actor)[0].id)
        page.goto(server.url)
        page.click("#demo")
        page.wait_for_selector("#fit-estimate >> text=About")
        shoot(page, "recording", 720)
        page.click("#fit")
        page.wait_for_selector("#finding")
        shoot(page, "overview", 745)
        for tab, height in (("Progress", 790), ("Atlas", 1080)):
            page.click(".tabs >> text=" + tab)
            shoot(page, tab.lower(), height, ".tabs")
        page.click("text=joins group")
        shoot(page, "pairs", 1020, ".tabs")
        for tab, height in (("Clusters", 1250), ("Evidence", 620)):
            page.click(".tabs >> text=" + tab)
            shoot(page, tab.lower(), height, ".tabs")


if __name__ == "__main__":
    main()
