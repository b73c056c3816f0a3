"""Running a job in a process of its own, so that a crash or a hoard of memory ends with it."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from sqlalchemy import select

from cofire.core.errors import InputError
from cofire.worker import leases
from cofire.worker.config import Config, load_config
from cofire.worker.context import Context
from cofire.worker.logs import set_up_logs
from cofire.worker.perform import DATABASE_AWAY, perform, settling
from cofire.worker.store import Store
from cofire.worker.store.tables import JobRow

SILENT_MINUTES: dict[str, float] = {leases.IMPORT: 15}  # a damaged file can send a library into an endless loop


def spawn(config: Config, *arguments: str) -> "subprocess.Popen[str]":
    """A Python child whose standard input closes when this process ends, however it ends; see `when_orphaned`."""
    command = [sys.executable, "-P", "-m", *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, env=config.environment(), text=True, process_group=0)


def when_orphaned(stop: Callable[[], None]) -> None:
    def watch() -> None:
        while os.read(sys.stdin.fileno(), 1024):
            pass
        stop()

    threading.Thread(target=watch, daemon=True).start()


class Isolation:
    """Once prepared, it keeps one child ready, so that an import does not wait for Python to start."""

    def __init__(self, store: Store) -> None:
        self.store, self._lock = store, threading.Lock()
        self._ready: subprocess.Popen[str] | None = None
        self._wanted = False

    def prepare(self) -> None:
        with self._lock:
            self._wanted = True
            if not self._ready or self._ready.poll() is not None:
                self._ready = spawn(self.store.config, __name__)

    def perform(self, job: JobRow, path: str) -> None:
        with settling(self.store, job):
            with self._lock:
                child, self._ready = self._ready, None
            if not child or child.poll() is not None:
                child = spawn(self.store.config, __name__)
            with child:
                try:
                    with suppress(BrokenPipeError):
                        print(job.id, job.token, path, file=child.stdin, flush=True)
                    code = self._wait(child, job)
                finally:
                    child.kill()
            if code:
                leases.crashed(self.store, job, _cause(code))
        if self._wanted:
            self.prepare()

    def _wait(self, child: "subprocess.Popen[str]", job: JobRow) -> int:
        minutes = SILENT_MINUTES.get(job.name, 360)
        state, seen, since = select(JobRow.token, JobRow.progress, JobRow.doing), None, time.monotonic()
        while time.monotonic() < since + 60 * minutes:
            with suppress(subprocess.TimeoutExpired):
                return child.wait(0.5)
            with suppress(*DATABASE_AWAY), self.store.read() as session:
                now = session.execute(state.where(JobRow.id == job.id)).first()
                if not now or now.token != job.token:
                    raise leases.Lost
                if now != seen:
                    seen, since = now, time.monotonic()
        raise InputError(f"The work got no further for {minutes:g} minutes, and was stopped. The file may be damaged.")


def _cause(code: int) -> str:
    if code == -9:
        return "the system killed it, which most often means that memory ran out."
    return f"{signal.strsignal(-code)}." if code < 0 else f"it exited with status {code}."


def _child() -> None:
    from threadpoolctl import threadpool_limits

    import cofire.worker.importing  # noqa: F401 (the likeliest job)

    config = load_config()
    set_up_logs(config)
    store = Store(config)
    if order := sys.stdin.readline().split():
        when_orphaned(lambda: os._exit(1))
        job_id, token, path = order
        with suppress(*DATABASE_AWAY):
            with store.read() as session:
                job = session.scalar(select(JobRow).where(JobRow.id == job_id, JobRow.token == token))
            if job:
                threadpool_limits(1)
                perform(Context(store, job), path)
    os._exit(0)


if __name__ == "__main__":
    _child()
