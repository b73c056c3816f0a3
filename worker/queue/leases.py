"""Who does which job. A claim holds a token, and every write checks it, so a stale worker can do no harm.

Rows are locked in one order everywhere: recording, run, job.
"""

import logging
import socket
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from sqlalchemy import case, delete, func, select, update
from sqlalchemy.orm import Session, lazyload

from cofire.worker.store import Store
from cofire.worker.store.files import remove
from cofire.worker.store.tables import ACTIVE, JobRow, RecordingRow, RunRow, WorkerRow

IMPORT, COORDINATE, SAMPLE = "import", "steer", "sample"  # as the database has them
SUSPECT_LOSSES, MOST_LOSSES, MOST_CRASHES = 2, 12, 3
FREED: dict[str, Any] = {"token": None, "worker_id": None}

log = logging.getLogger(__name__)


class Lost(Exception):
    """The job was cancelled, or given to another worker."""


class Held(NamedTuple):
    session: Session
    job: JobRow
    parent: Any  # the locked row of the run that the job is part of, or of the recording that it imports


class Claim(NamedTuple):
    job: JobRow
    suspect: bool  # workers have died while they did this job, or another part of its run


def next_queue(store: Store, session: Session, only_idle: bool) -> str | None:
    """Whose turn it is: the user, and then the queue, with the least running, and of those the longest unserved."""
    running = func.count(case((JobRow.state == "running", 1)))
    ready = func.count(case(((JobRow.state == "queued") & (JobRow.not_before <= store.now), 1)))
    queues = session.execute(
        select(JobRow.queue_id, JobRow.owner_id, running, ready, func.max(JobRow.claimed), func.min(JobRow.created))
        .where(JobRow.state.in_(ACTIVE))
        .group_by(JobRow.queue_id, JobRow.owner_id)
    ).all()
    by_user: Counter[str | None] = Counter()
    for _, owner, busy, *_ in queues:
        by_user[owner] += busy
    turns = [
        (by_user[owner], busy, served, created, queue_id)
        for queue_id, owner, busy, waiting, served, created in queues
        if waiting and not (only_idle and busy)
    ]
    return min(turns)[-1] if turns else None


def claim(store: Store, worker_id: str, token: str, only_idle: bool = False) -> Claim | None:
    """Take the job whose turn it is, if there is one."""
    with store.write() as session:
        queue_id = next_queue(store, session, only_idle)
        if queue_id is None:
            return None
        first = (
            select(JobRow.id)
            .where(JobRow.queue_id == queue_id, JobRow.state == "queued", JobRow.not_before <= store.now)
            .order_by(JobRow.done, JobRow.rank)
            .limit(1)
            .with_for_update(skip_locked=True)
        )
        taken = {"state": "running", "token": token, "worker_id": worker_id, "claimed": store.now, "doing": ""}
        statement = update(JobRow).where(JobRow.id == first.scalar_subquery()).values(taken).returning(JobRow)
        job = session.scalar(statement.execution_options(synchronize_session=False))
        losses = session.scalar(select(func.max(JobRow.losses)).where(JobRow.queue_id == queue_id)) or 0
        return Claim(job, losses >= SUSPECT_LOSSES) if job else None


def locked(session: Session, table: Any, row_id: str | None) -> Any:
    """A row as it is now, which no one else can change until the transaction ends; None if it is gone."""
    return session.get(
        table, row_id, options=[lazyload("*")], populate_existing=True, with_for_update={"key_share": True}
    )


@contextmanager
def holding(store: Store, job: JobRow) -> Iterator[Held]:
    """A transaction in which the claim is known to stand. Raises Lost if it does not."""
    with store.write() as session:
        parent = None
        if job.name in (COORDINATE, SAMPLE):
            parent = locked(session, RunRow, job.run_id)
        elif job.name == IMPORT:
            parent = locked(session, RecordingRow, job.recording_id)
        row = locked(session, JobRow, job.id)
        if row is None or row.token != job.token:
            raise Lost
        yield Held(session, row, parent)


def release(row: JobRow, state: str) -> None:
    row.state, row.token, row.worker_id = state, None, None


def succeed(row: JobRow, state: str = "done") -> None:
    release(row, state)
    row.losses = row.crashes = 0


def fail(store: Store, job: JobRow, reason: str) -> None:
    with holding(store, job) as held:
        _fail(held, reason)
    _discard_unreadable(store, held)


def postpone(store: Store, job: JobRow, why: str, seconds: float) -> None:
    with holding(store, job) as held:
        release(held.job, "queued")
        held.job.doing, held.job.not_before = why, store.now + seconds
        if isinstance(held.parent, RunRow):
            held.parent.error = why


def crashed(store: Store, job: JobRow, how: str) -> None:
    """The process that ran nothing but this job died."""
    with holding(store, job) as held:
        held.job.crashes += 1
        release(held.job, "queued")
        if held.job.crashes >= MOST_CRASHES:
            _fail(held, f"The work crashed {MOST_CRASHES} times in a row, in a process of its own: {how}")
    _discard_unreadable(store, held)


def halt(session: Session, run: RunRow) -> None:
    """Void the claims on a run's parts and queue no more. Its slices stay, for when it is resumed."""
    session.execute(
        update(JobRow).where(JobRow.queue_id == run.id).values(state="done", doing="", losses=0, crashes=0, **FREED)
    )


def recover(store: Store, worker_id: str, mine: Callable[[], Collection[str]]) -> int:
    """Queue again the jobs of workers that are gone, and those that this one has dropped. Returns how many."""
    with store.read() as session:
        alive = select(WorkerRow.id).where(WorkerRow.until > store.now)
        doubtful = (JobRow.worker_id == worker_id) | JobRow.worker_id.not_in(alive)
        jobs = session.scalars(select(JobRow).where(JobRow.state == "running", doubtful)).all()
    tokens, count = mine(), 0  # asked after the query, so that no fresh claim looks dropped
    for job in (job for job in jobs if job.token not in tokens):
        try:
            with holding(store, job) as held:
                release(held.job, "queued")
                if job.worker_id != worker_id:
                    held.job.losses += 1
                if held.job.losses >= MOST_LOSSES:
                    _fail(held, f"{MOST_LOSSES} workers in a row died during this work. They may need more memory.")
        except Lost:
            continue
        count += 1
        log.info("job recovered", extra={"job": job.id, "kind": job.name, "run": job.run_id})
    return count


def worker_name(pid: int | str) -> str:
    return f"{socket.gethostname()}:{pid}"


def expire_worker(store: Store, pid: int) -> None:
    """End at once the leases of a worker on this host that is known to be dead."""
    with store.write() as session:
        session.execute(delete(WorkerRow).where(WorkerRow.name == worker_name(pid)))


def alive_on_this_host(store: Store) -> bool:
    here = WorkerRow.name.startswith(worker_name(""), autoescape=True)
    with store.read() as session:
        return session.scalar(select(WorkerRow.id).where(here, WorkerRow.until > store.now).limit(1)) is not None


def hand_back_jobs(store: Store, worker_id: str) -> None:
    """Give up a worker's jobs at once, when it is told to stop."""
    with store.write() as session:
        session.execute(delete(WorkerRow).where(WorkerRow.id == worker_id))
        session.execute(update(JobRow).where(JobRow.worker_id == worker_id).values(state="queued", **FREED))


def _discard_unreadable(store: Store, held: Held) -> None:
    """Of a file that could never be read, only the message stays."""
    if isinstance(held.parent, RecordingRow) and held.parent.state == "failed":
        remove(store.files.recording(held.parent.id))


def _fail(held: Held, reason: str) -> None:
    session, job, parent = held
    log.warning("job failed", extra={"job": job.id, "kind": job.name, "run": job.run_id, "reason": reason})
    release(job, "failed")
    job.error = reason
    if isinstance(parent, RunRow):
        parent.state, parent.error, parent.finished = "failed", reason, time.time()
        halt(session, parent)
    elif isinstance(parent, RecordingRow):
        parent.error = reason
        parent.state = "ready" if parent.data else "needs answers" if parent.report else "failed"
        if parent.state == "failed":
            parent.bytes = 0
