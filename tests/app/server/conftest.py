import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from cofire.app.server import create_app
from cofire.app.services import LOCAL, Services
from cofire.worker.config import Config

PASSWORD = "a long enough password"


class Lab:
    """A server with accounts, in this process. The owner has a private and a shared recording, each with a link
    and a finished run. All their texts hold the word in `secret`."""

    def __init__(self, folder, recording, work):
        self.services = services = Services(Config(data_dir=folder))
        self.app, self.password, self._cookies = create_app(services), PASSWORD, {}
        self.people = {
            name: services.people.create(LOCAL, name, PASSWORD, admin=name == "admin")
            for name in ("admin", "owner", "member")
        }
        self.private, self.shared = (self._fill(sharing, recording, work) for sharing in ("private", "lab"))
        for name in self.people:
            client = self.app.test_client()
            client.post("/login", data={"name": name, "password": PASSWORD})
            self._cookies[name] = client.get_cookie(self.app.config["SESSION_COOKIE_NAME"])
        self._saved = sqlite3.connect(":memory:")
        with self._database() as live:
            live.backup(self._saved)

    def _fill(self, sharing, recording, work):
        services, owner, secret = self.services, self.people["owner"], f"Zq7{sharing}"
        recording_id = services.recordings.add(owner, recording, f"{secret} recording").id
        services.recordings.share(owner, recording_id, sharing)
        run_id = services.runs.start(owner, recording_id, {"chains": 2, "draws": 20}, f"{secret} run").id
        services.runs.set_notes(owner, run_id, f"{secret} notes")
        with services.store.read() as session:
            job_id = session.connection().exec_driver_sql("SELECT id FROM jobs WHERE run_id = ?", (run_id,)).scalar()
        work(services)
        link = services.recordings.set_link(owner, recording_id, True)
        return SimpleNamespace(recording=recording_id, run=run_id, job=job_id, link=link, secret=secret)

    def client(self, who, link=None):
        """A new browser: signed in as one of `people`, or a stranger's, which may have opened a link."""
        client = self.app.test_client()
        if cookie := self._cookies.get(who):
            client.set_cookie(cookie.key, cookie.value)
        if link:
            client.get(f"/link/{link}")
        return client

    def _database(self):
        return closing(sqlite3.connect(self.services.config.data_dir / "cofire.sqlite"))

    def rows(self, *tables):
        with self._database() as live:
            return [live.execute(f"SELECT * FROM {table}").fetchall() for table in tables]

    def reset(self):
        with self._database() as live:
            self._saved.backup(live)


@pytest.fixture(scope="session")
def shared_lab(tmp_path_factory, small_recording, work):
    return Lab(tmp_path_factory.mktemp("lab"), small_recording, work)


@pytest.fixture
def lab(shared_lab):
    yield shared_lab
    shared_lab.reset()
