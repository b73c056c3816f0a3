"""Clients of a `servers.Server`, as users have them: the REST API and a browser."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import requests
from playwright.sync_api import Page, sync_playwright
from servers import Server, wait_until

CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
UNDER_WAY = ("importing", "queued", "running")


class Rest:
    """Paths start after /api/v1. Keyword arguments are the JSON body, and a refusal raises."""

    def __init__(self, server: Server) -> None:
        self.url, self.session = f"{server.url}/api/v1", requests.Session()
        self.session.trust_env = False  # no proxy for loopback

    def request(self, method: str, path: str, **options: Any) -> requests.Response:
        answer = self.session.request(method, self.url + path, timeout=600, **options)
        if not answer.ok:
            raise RuntimeError(f"{method} {path}: {answer.status_code} {answer.text}")
        return answer

    def get(self, path: str) -> Any:
        return self.request("GET", path).json()

    def post(self, path: str, /, **body: Any) -> Any:
        return self.request("POST", path, json=body).json()

    def put(self, path: str, /, **body: Any) -> Any:
        answer = self.request("PUT", path, json=body)
        return answer.json() if answer.content else None

    def download(self, path: str) -> bytes:
        return self.request("GET", path).content

    def upload(self, file: Path) -> str:
        """The id of the finished upload."""
        upload = self.post("/uploads", name=file.name, size=file.stat().st_size)
        with file.open("rb") as source:
            while chunk := source.read(upload["chunk_bytes"]):
                upload = self.request("PUT", f"/uploads/{upload['id']}?offset={upload['received']}", data=chunk).json()
        return upload["id"]

    def wait(self, path: str, seconds: float = 600) -> Any:
        """The recording, run or job at `path`, such as /runs/ID, once it has ended. Raises if it failed."""
        found = wait_until(lambda: (now := self.get(path))["state"] not in UNDER_WAY and now, seconds)
        if found["state"] == "failed":
            raise RuntimeError(f"{path}: {found.get('error') or found['message']}")
        return found


@contextmanager
def browser_page() -> Iterator[Page]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS)
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(120_000)
        yield page
        browser.close()
