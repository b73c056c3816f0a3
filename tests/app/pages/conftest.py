"""One fitted demo for all browser tests, and ways to point at its figures."""

import pytest

from cofire.core.simulate import demo

# Where a point in a figure's own coordinates lies on the screen.
LOCATE = """(plot, [x, y]) => {
  const [{ xaxis, yaxis }, box] = [plot._fullLayout, plot.getBoundingClientRect()];
  return [box.left + xaxis._offset + xaxis.l2p(x), box.top + yaxis._offset + yaxis.l2p(y)];
}"""
# A figure is drawn only while it is in sight, and the page may move or replace it meanwhile.
DRAWN = """(selector) => {
  const figure = document.querySelector(selector);
  figure?.scrollIntoViewIfNeeded();
  return figure?.ariaBusy === "false";
}"""


class Figures:
    def __init__(self, page):
        self.page = page

    def drawn(self, name):
        self.page.wait_for_function(DRAWN, arg=f"figure[data-name={name}]", polling=50)
        return self.page.locator(f"figure[data-name={name}]")

    def title(self, name):
        return self.drawn(name).locator("h3")

    def hover(self, name, x, y):
        """Plotly ignores a pointer that arrives while it draws, so it is moved until the tip answers."""
        for _ in range(100):
            across, down = self.drawn(name).locator(".plot").evaluate(LOCATE, [x, y])
            self.page.mouse.move(across, down + 0.1)
            self.page.mouse.move(across, down)
            self.page.wait_for_timeout(60)
            if self.page.locator(".tip").is_visible():
                break
        return self.page.locator(".tip")

    def click(self, name, x, y):
        self.hover(name, x, y)
        self.page.mouse.down()
        self.page.mouse.up()


@pytest.fixture
def figures(page):
    return Figures(page)


@pytest.fixture(scope="session")
def truth():
    return demo()


@pytest.fixture(scope="session")
def demo_run(server):
    return server.run(server.services.recordings.demo(server.actor).id)


@pytest.fixture
def visit(server, demo_run, page):
    def go(query=""):
        page.goto(f"{server.url}/runs/{demo_run}?{query}")
        page.wait_for_selector(".tabs")

    return go


@pytest.fixture
def save(page):
    """Clicks a link, and gives the path of what it downloads."""

    def download(link):
        with page.expect_download() as found:
            link.click()
        return found.value.path()

    return download
