"""Fixtures with real parts. A test whose part is absent is skipped with the reason, except in CI, where it fails."""

import io
import os
import shutil
from urllib.parse import urlsplit

import pytest
import servers
from clients import CHROMIUM_FLAGS
from playwright.sync_api import expect, sync_playwright
from threadpoolctl import threadpool_limits

from cofire.app.services import Services
from cofire.app.services.kinds import KINDS
from cofire.core.simulate import Experiment, simulate
from cofire.worker.config import Config
from cofire.worker.runtime.slots import Slots


def forbid_skipping_in_ci():
    report = yield
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"No test may be skipped in CI: {report.longrepr[2]}"
    return report


# A test's skip and a whole module's are reported through different hooks.
pytest_runtest_makereport = pytest_make_collect_report = pytest.hookimpl(wrapper=True)(forbid_skipping_in_ci)


def pytest_configure(config):
    """A developer's own settings must not lead the tests to a real server's data."""
    for name in [name for name in os.environ if name.upper().startswith("COFIRE_")]:
        del os.environ[name]


def found(path, what):
    return path or pytest.skip(f"{what} is not installed")


@pytest.fixture(scope="session")
def wait_until():
    return servers.wait_until


@pytest.fixture(scope="session")
def small_recording():
    """Twelve simulated neurons, with clear clusters of five and of four."""
    return simulate(Experiment(neurons=12, directions=2, repeats=24, bins=2, sizes=(5, 4), coupling=0.6), 1).recording


@pytest.fixture
def services(tmp_path):
    """An empty store, with no worker."""
    services = Services(Config(data_dir=tmp_path / "data"))
    yield services
    services.store.close()


@pytest.fixture(scope="session")
def work():
    """`work(services)` does all that is queued, in this process, with a worker's own code."""

    def work(services):
        with threadpool_limits(1):
            Slots(services.store, KINDS, send=lambda count: None).work()

    return work


@pytest.fixture(scope="session")
def upload():
    """`upload(services, actor, name, content)` gives the id of a finished upload."""

    def upload(services, actor, name, content):
        begun = services.uploads.begin(actor, name, len(content))
        return services.uploads.write(actor, begun.id, 0, io.BytesIO(content), len(content)).id

    return upload


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """`cofire serve` as on a laptop, shared by all tests."""
    with servers.Server(tmp_path_factory.mktemp("server"), slots=2) as server:
        yield server


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    found(shutil.which("redis-server"), "redis-server")
    with servers.Redis(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="session")
def postgres_server():
    found(servers.postgres_program("postgres"), "PostgreSQL")
    with servers.Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = found(next(filter(None, map(shutil.which, names)), None), "Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def new_page(browser):
    """Makes pages that share no cookies. A console error or a request that would leave the machine fails the test.

    A test that means to cause an error takes it out of `page.problems`.
    """
    pages = []
    expect.set_options(timeout=120_000)

    def make(**options):
        context = browser.new_context(**{"viewport": {"width": 1366, "height": 900}} | options)
        context.set_default_timeout(120_000)
        page = context.new_page()
        page.problems = []

        def check_host(request):
            if request.url.startswith("http") and urlsplit(request.url).hostname not in ("127.0.0.1", "localhost"):
                page.problems.append(f"request to {request.url}")

        page.on("console", lambda message: message.type == "error" and page.problems.append(message.text))
        page.on("pageerror", lambda error: page.problems.append(str(error)))
        page.on("request", check_host)
        pages.append(page)
        return page

    yield make
    problems = [problem for page in pages for problem in page.problems]
    for page in pages:
        page.context.close()
    assert not problems


@pytest.fixture
def page(new_page):
    return new_page()
