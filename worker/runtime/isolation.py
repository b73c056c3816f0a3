"""Running a job in a process of its own, so that a crash or a hoard of memory ends with it."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, Full, Queue
from typing import Any

from sqlalchemy import select

from cofire.core.errors import InputError
from cofire.worker.config import Config
from cofire.worker.jobs.perform import settling
from cofire.worker.queue import leases
from cofire.worker.store import DATABASE_AWAY, Store
from cofire.worker.store.tables import JobRow

SILENT_MINUTES: dict[str, float] = {leases.IMPORT: 15}  # a damaged file can send a library into an endless loop
_PATIENCE = 0.5  # seconds to wait for a busy launcher: most imports end sooner than another could start
_GRACE = 3  # seconds that a job without its token has to end by itself


def spawn(config: Config, *arguments: str, **options: Any) -> subprocess.Popen[str]:
    """A Python child whose standard input closes when this process ends, however it ends; see `when_orphaned`."""
    command, environment = [sys.executable, "-P", "-m", *arguments], config.environment()
    # Arrow's allocator would start a thread as it loads, and a process that forks should have only one.
    environment["JE_ARROW_MALLOC_CONF"] = "background_thread:false"
    return subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, text=True, process_group=0, **options)


def when_orphaned(stop: Callable[[], None]) -> None:
    def watch() -> None:
        while os.read(sys.stdin.fileno(), 1024):
            pass
        stop()

    threading.Thread(target=watch, daemon=True).start()


class Launcher:
    """A running `cofire.worker.runtime.launcher`."""

    def __init__(self, config: Config) -> None:
        self.process = spawn(config, "cofire.worker.runtime.launcher", stdout=subprocess.PIPE)
        self.statuses = Queue[int]()  # one for each job that ends, and one when the launcher itself does
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def start(self, job: JobRow, path: str) -> None:
        with suppress(BrokenPipeError, ValueError):  # it has just died, which its status will tell
            print(job.id, job.token, path, file=self.process.stdin, flush=True)

    def kill(self) -> None:
        """With its job, which may be stuck where Python cannot stop it."""
        if self.alive:
            with suppress(OSError):
                os.killpg(self.process.pid, signal.SIGKILL) if hasattr(os, "killpg") else self.process.kill()

    def _listen(self) -> None:
        with suppress(BrokenPipeError), self.process:
            for line in self.process.stdout or ():
                self.statuses.put(int(line))
        self.statuses.put(self.process.wait())


class Isolation:
    """Once prepared, it keeps one launcher ready, so that an import does not wait for Python to start."""

    def __init__(self, store: Store) -> None:
        self.store, self._ready, self._prepared = store, Queue[Launcher](1), False

    def prepare(self) -> None:
        self._prepared = True
        if self._ready.empty():
            self._keep(Launcher(self.store.config))

    def perform(self, job: JobRow, path: str) -> None:
        with settling(self.store, job):
            launcher = self._take()
            try:
                launcher.start(job, path)
                status = self._wait(launcher, job)
            except BaseException:
                launcher.kill()
                raise
            self._keep(launcher)
            if status:
                leases.crashed(self.store, job, _cause(status))
        if self._prepared:
            self.prepare()

    def _take(self) -> Launcher:
        with suppress(Empty):
            if (launcher := self._ready.get(self._prepared, _PATIENCE)).alive:
                return launcher
        return Launcher(self.store.config)

    def _keep(self, launcher: Launcher) -> None:
        with suppress(Full):
            if self._prepared and launcher.alive:
                return self._ready.put_nowait(launcher)
        launcher.kill()

    def _wait(self, launcher: Launcher, job: JobRow) -> int:
        minutes = SILENT_MINUTES.get(job.name, 360)
        state, seen, since = select(JobRow.token, JobRow.progress, JobRow.doing), None, time.monotonic()
        while time.monotonic() < since + 60 * minutes:
            with suppress(Empty):
                return launcher.statuses.get(timeout=0.5)
            with suppress(*DATABASE_AWAY), self.store.read() as session:
                now = session.execute(state.where(JobRow.id == job.id)).first()
                if not now or now.token != job.token:
                    with suppress(Empty):  # a job gives up its token just before it ends
                        return launcher.statuses.get(timeout=_GRACE)
                    raise leases.Lost
                if now != seen:
                    seen, since = now, time.monotonic()
        raise InputError(f"The work got no further for {minutes:g} minutes, and was stopped. The file may be damaged.")


def _cause(code: int) -> str:
    if code == -9:
        return "the system killed it, which most often means that memory ran out."
    return f"{signal.strsignal(-code)}." if code < 0 else f"it exited with status {code}."
