"""Jobs in processes of their own."""

import os
import signal
import sys
import time
from pathlib import Path

import pytest

from cofire.app.services import LOCAL
from cofire.app.services.kinds import KINDS
from cofire.worker.jobs.context import Kind
from cofire.worker.runtime.isolation import Launcher
from cofire.worker.runtime.slots import Slots
from cofire.worker.store.tables import JobRow


def parents(job):
    print("0")
    end = os._exit
    os._exit = lambda status: (time.sleep(0.7), end(status))  # as on a busy machine: done, but not yet gone
    return {"process": os.getpid(), "launcher": os.getppid()}


def crash(job):
    os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot fork")
def test_one_launcher_serves_job_after_job_and_is_replaced_if_it_dies(services, small_recording, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
    for name in ("parents", "crash"):
        monkeypatch.setitem(KINDS, name, Kind(f"test_isolation:{name}", isolated=True))
    slots = Slots(services.store, KINDS, lambda count: None)
    slots.isolation.prepare()

    def done(kind):
        recording = services.recordings.add(LOCAL, small_recording, "A").id
        job = services.jobs.request(LOCAL, kind, recording=recording)
        while services.jobs.get(LOCAL, job.id).state == "queued":
            slots.work()
        return services.jobs.get(LOCAL, job.id)

    first, crashed, second = done("parents").output, done("crash"), done("parents").output
    assert "memory ran out" in crashed.error
    assert first["launcher"] == second["launcher"] != os.getpid() and first["process"] != second["process"]
    os.kill(first["launcher"], signal.SIGKILL)
    third = done("parents").output
    os.kill(third["launcher"], signal.SIGKILL)
    assert third["launcher"] != first["launcher"]


def test_the_launcher_has_no_second_thread_for_python_to_warn_of_at_a_fork(services, capfd):
    launcher = Launcher(services.config)
    launcher.start(JobRow(id="absent", token="none"), "unused")
    assert launcher.statuses.get(timeout=120) == 0
    launcher.kill()
    assert not capfd.readouterr().err
