"""The process that starts isolated jobs. It loads the readers once and forks for each job, which then starts at once.

Each line of its input names a job; each line of its output is that job's exit status. It never opens a user's file or
the database itself. On Windows, which cannot fork, it does one job and ends.
"""

import gc
import os
import sys
from contextlib import suppress

from sqlalchemy import select
from sqlalchemy.orm import configure_mappers
from threadpoolctl import threadpool_limits

from cofire.worker.config import load_config
from cofire.worker.jobs.context import Context
from cofire.worker.jobs.importing import load_readers
from cofire.worker.jobs.perform import perform
from cofire.worker.logs import set_up_logs
from cofire.worker.runtime.isolation import when_orphaned
from cofire.worker.store import DATABASE_AWAY, Store
from cofire.worker.store.tables import JobRow


def main() -> None:
    statuses = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what a job prints must not pass for a status
    config = load_config()
    set_up_logs(config)
    store = Store(config)
    load_readers()
    configure_mappers()
    threadpool_limits(1)
    gc.freeze()  # or a job's first collection would copy all the memory that it shares with this process
    for order in sys.stdin:
        if hasattr(os, "fork"):
            if pid := os.fork():
                print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), file=statuses, flush=True)
                continue
            statuses.close()
        _perform(store, *order.split())
        os._exit(0)


def _perform(store: Store, job_id: str, token: str, path: str) -> None:
    when_orphaned(lambda: os._exit(1))
    with suppress(*DATABASE_AWAY):
        with store.read() as session:
            job = session.scalar(select(JobRow).where(JobRow.id == job_id, JobRow.token == token))
        if job:
            perform(Context(store, job), path)


if __name__ == "__main__":
    with suppress(BrokenPipeError):  # the worker has ended
        main()
