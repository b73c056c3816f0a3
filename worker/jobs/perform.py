"""Doing one claimed job, and deciding what each way of failing means."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pkgutil import resolve_name
from typing import Any

from cofire.core.errors import InputError
from cofire.worker.jobs.context import Context
from cofire.worker.queue import leases
from cofire.worker.store import DATABASE_AWAY, Store
from cofire.worker.store.files import flush, is_disk_full, size_of
from cofire.worker.store.tables import JobRow

DISK_FULL = "The server's disk is full. The work goes on by itself once there is room."

log = logging.getLogger(__name__)


def perform(context: Context, path: str) -> None:
    with handling_failure(context.store, context.job):
        output = resolve_name(path)(context)
        if output is not None:
            _keep(context, output)


@contextmanager
def handling_failure(store: Store, job: JobRow) -> Iterator[None]:
    """Record what went wrong. If the database is away nothing can be, and `leases.recover` queues the job again."""
    with suppress(leases.Lost, *DATABASE_AWAY):
        try:
            yield
        except (leases.Lost, *DATABASE_AWAY):
            raise
        except Exception as error:
            if is_disk_full(error) or is_disk_full(error.__cause__ or error.__context__ or error):
                leases.postpone(store, job, DISK_FULL, seconds=2)
            elif isinstance(error, InputError):
                leases.fail(store, job, str(error))
            elif isinstance(error, MemoryError):
                leases.fail(store, job, "The worker ran out of memory. Try fewer neurons, bins or chains.")
            else:
                log.exception("job raised", extra={"job": job.id, "kind": job.name, "run": job.run_id})
                reason = f"cofire itself failed ({type(error).__name__}: {error}). The worker's log has the details."
                leases.fail(store, job, reason)


def _keep(context: Context, output: dict[str, Any]) -> None:
    # Through text, so that NumPy's numbers become plain, and NaN, which PostgreSQL refuses, becomes null.
    plain = json.loads(json.dumps(output, default=lambda value: value.tolist()), parse_constant=lambda _: None)
    for path in [*context.folder.rglob("*"), context.folder]:
        flush(path)
    size = size_of(context.folder)
    with leases.holding(context.store, context.job) as (_, job, _):
        leases.succeed(job)
        job.output, job.folder, job.bytes, job.progress = plain, context.folder.name, size, 1.0
