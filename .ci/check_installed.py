"""Run by check-wheel, where `cofire fit` has written result/: the installed server must give the same table."""

import re
import sys
import urllib.request
from pathlib import Path

from servers import Server, wait_until

import cofire.app


def fetch(url: str) -> bytes:
    with urllib.request.urlopen(url) as answer:
        return answer.read()


assert Path(cofire.app.__file__).is_relative_to(sys.prefix)
with Server(Path("server")) as server, Path("demo.npz").open("rb") as file:
    services, actor, size = server.services, server.actor, Path("demo.npz").stat().st_size
    upload = services.uploads.begin(actor, "demo.npz", size)
    services.uploads.write(actor, upload.id, 0, file, size)
    recording = services.recordings.create(actor, upload.id)
    wait_until(lambda: services.recordings.get(actor, recording.id).state != "importing")
    table = fetch(f"{server.url}/api/v1/runs/{server.run(recording.id)}/files/membership.csv")
    assert table == Path("result/membership.csv").read_bytes()

    pages = b"".join(fetch(server.url + path) for path in ("/", "/status", "/api"))
    files = set(re.findall(r'(?:src|href)="(/[^"]+\.(?:js|css)[^"]*)"', pages.decode()))
    assert any(path.startswith("/assets/") for path in files)
    assert all(fetch(server.url + path) for path in files)
print("The installed package fits and serves.")
