"""Running a job in a process of its own, so that a crash or a hoard of memory ends with it."""

import signal
import time
from contextlib import suppress
from multiprocessing.process import BaseProcess

from sqlalchemy import select

from cofire.core.errors import InputError
from cofire.worker.config import Config
from cofire.worker.jobs.context import Context
from cofire.worker.jobs.perform import handling_failure, perform
from cofire.worker.logs import set_up_logs
from cofire.worker.queue import leases
from cofire.worker.runtime.processes import PROCESSES, end_with_parent
from cofire.worker.store import DATABASE_AWAY, Store
from cofire.worker.store.tables import JobRow

SILENT_MINUTES: dict[str, float] = {leases.IMPORT: 15}  # a damaged file can send a library into an endless loop
_GRACE = 3  # seconds that a job without its token has to end by itself

PROCESSES.set_forkserver_preload(["__main__", "cofire.worker.runtime.preload"])


def perform_isolated(store: Store, job: JobRow, path: str) -> None:
    with handling_failure(store, job):
        process = PROCESSES.Process(target=_perform, args=(store.config, job, path), daemon=True)
        try:
            process.start()
        except ConnectionError, EOFError:  # the fork server has died, and the next try starts another
            return leases.crashed(store, job, "it could not be started.")
        try:
            status = _wait(store, job, process)
        finally:
            process.kill()  # it may be stuck where Python cannot stop it
        if status:
            leases.crashed(store, job, _cause(status))


def _perform(config: Config, job: JobRow, path: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the worker, which hands the job back
    end_with_parent()
    set_up_logs(config)
    perform(Context(Store(config), job), path)


def _wait(store: Store, job: JobRow, process: BaseProcess) -> int:
    minutes = SILENT_MINUTES.get(job.name, 360)
    state, seen, since = select(JobRow.token, JobRow.progress, JobRow.doing), None, time.monotonic()
    while time.monotonic() < since + 60 * minutes:
        process.join(0.5)
        if process.exitcode is not None:
            return process.exitcode
        with suppress(*DATABASE_AWAY), store.read() as session:
            now = session.execute(state.where(JobRow.id == job.id)).first()
            if not now or now.token != job.token:
                process.join(_GRACE)  # a job gives up its token just before it ends
                raise leases.Lost
            if now != seen:
                seen, since = now, time.monotonic()
    raise InputError(f"The work got no further for {minutes:g} minutes, and was stopped. The file may be damaged.")


def _cause(code: int) -> str:
    if code == -9:
        return "the system killed it, which most often means that memory ran out."
    return f"{signal.strsignal(-code)}." if code < 0 else f"it exited with status {code}."
