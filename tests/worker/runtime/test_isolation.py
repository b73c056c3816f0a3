"""Jobs in processes of their own."""

import os
import signal
import threading
from pathlib import Path

import pytest
from sqlalchemy import delete

from cofire.app.services import LOCAL
from cofire.app.services.kinds import KINDS
from cofire.worker.jobs.context import Kind
from cofire.worker.store.tables import JobRow

pytestmark = pytest.mark.skipif(not Path("/proc").is_dir(), reason="these look at processes through /proc")


def parents(job):
    return {"process": os.getpid(), "server": os.getppid(), "threads": len(list(tasks(os.getppid())))}


def crash(job):
    os.kill(os.getpid(), signal.SIGKILL)


def tasks(pid):
    return Path(f"/proc/{pid}/task").glob("*")


@pytest.fixture
def ask(services, small_recording, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    monkeypatch.setitem(KINDS, "hang", Kind("crashing_worker:hang", isolated=True))
    for name in ("parents", "crash"):
        monkeypatch.setitem(KINDS, name, Kind(f"test_isolation:{name}", isolated=True))
    return lambda kind: services.jobs.request(
        LOCAL, kind, recording=services.recordings.add(LOCAL, small_recording, "A").id
    )


def test_one_fork_server_without_threads_serves_all_jobs_and_is_replaced_if_it_dies(services, ask, work):
    def done(kind):
        job = ask(kind)
        work(services)
        return services.jobs.get(LOCAL, job.id)

    first, crashed, second = done("parents").output, done("crash"), done("parents").output
    assert "memory ran out" in crashed.error
    assert first["server"] == second["server"] != os.getpid() and first["process"] != second["process"]
    assert first["threads"] == 1
    os.kill(first["server"], signal.SIGKILL)
    assert done("parents").output["server"] != first["server"]


def test_a_job_that_is_no_longer_wanted_is_killed(services, ask, work, wait_until):
    job = ask("hang")
    (worker := threading.Thread(target=work, args=[services], daemon=True)).start()
    wait_until(lambda: services.jobs.get(LOCAL, job.id).doing.isdecimal())
    pid = services.jobs.get(LOCAL, job.id).doing
    assert any(tasks(pid))
    with services.store.write() as session:
        session.execute(delete(JobRow))
    wait_until(lambda: not worker.is_alive() and not any(tasks(pid)))
