"""The worker that `cofire serve` looks after."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from sqlalchemy import select

from cofire.app.services import LOCAL
from cofire.worker.runtime.embedded import supervised
from cofire.worker.store.tables import WorkerRow


@pytest.fixture(autouse=True)
def only_the_worker_sends_messages(services, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
    monkeypatch.setattr(services.jobs.dispatcher, "send", lambda count=1: None)


@pytest.mark.parametrize("thread", ["main", "sender"])
def test_work_gets_done_after_a_fault_at_the_start(services, upload, wait_until, thread):
    recording = services.recordings.create(LOCAL, upload(services, LOCAL, "a.csv", b"a,b"))
    with supervised(services.store, "faulty_start", thread):
        wait_until(lambda: services.recordings.get(LOCAL, recording.id).state != "importing", seconds=90)
    assert (services.config.data_dir / "failed once").exists()


def test_a_killed_worker_leaves_no_process_behind(services, small_recording, wait_until):
    def living(group):
        listed = subprocess.run(["ps", "-A", "-o", "pgid=,stat=,pid="], capture_output=True, text=True).stdout
        return {pid for its, state, pid in map(str.split, listed.splitlines()) if its == group and state[0] != "Z"}

    job = services.jobs.request(LOCAL, "power", recording=services.recordings.add(LOCAL, small_recording, "A").id)
    with supervised(services.store, "crashing_worker"):
        wait_until(lambda: services.jobs.get(LOCAL, job.id).doing.isdecimal())
        with services.store.read() as session:
            worker = session.scalar(select(WorkerRow.name)).rpartition(":")[2]
        assert Path(f"/proc/{worker}/cwd").resolve() == services.config.data_dir
        assert services.jobs.get(LOCAL, job.id).doing in living(worker) - {worker}
        os.kill(int(worker), signal.SIGKILL)
        wait_until(lambda: not living(worker))
