"""A worker's slots: how many jobs it does at once, and in which process."""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from sqlalchemy import func, select

from cofire.worker.jobs.context import Context, Kind
from cofire.worker.jobs.perform import perform
from cofire.worker.queue import leases
from cofire.worker.runtime.isolation import perform_isolated
from cofire.worker.store import DATABASE_AWAY, Store
from cofire.worker.store.tables import JobRow, WorkerRow, new_id

OWN_KINDS = {
    leases.IMPORT: Kind("cofire.worker.jobs.importing:import_recording", isolated=True),
    leases.COORDINATE: Kind("cofire.worker.jobs.sampling:coordinate"),
    leases.SAMPLE: Kind("cofire.worker.jobs.sampling:sample"),
}
EXTRA_JOBS = 3  # further jobs that may start while every slot is taken up by a long one
LONG_SECONDS = 1.5


class Slots:
    def __init__(self, store: Store, kinds: Mapping[str, Kind], send: Callable[[int], None]) -> None:
        self.store, self.kinds, self.send = store, {**kinds, **OWN_KINDS}, send
        self.worker_id, self.closed = new_id(), False
        self._began: dict[str, float] = {}  # token -> when
        self._busy: set[str] = set()  # those of the tokens that have a job
        self._lock = threading.Lock()

    def tokens(self) -> set[str]:
        return set(self._began)

    def work(self) -> None:
        """The Celery task: do jobs, one claim after another, while there are any and there is room."""
        with suppress(*DATABASE_AWAY):
            while self._do_one():
                pass

    def wants_work(self) -> bool:
        """Whether a job waits that this worker has room for."""
        if not self._has_room():
            return False
        with self.store.read() as session:
            return leases.next_queue(self.store, session, self._is_full()) is not None

    def wake_others(self, jobs: int) -> None:
        with suppress(*DATABASE_AWAY), self.store.read() as session:
            slots = session.scalar(select(func.sum(WorkerRow.slots)).where(WorkerRow.until > self.store.now))
            self.send(min(jobs, int(slots or 1)))

    def _do_one(self) -> bool:
        token = new_id()
        with self._lock:
            if not self._has_room():
                return False
            only_idle = self._is_full()  # a spare place is for a run or job that has nothing going anywhere
            self._began[token] = time.monotonic()
        try:
            claim = leases.claim(self.store, self.worker_id, token, only_idle)
            if claim:
                self._busy.add(token)
                self._perform(*claim)
            return claim is not None
        finally:
            self._busy.discard(token)
            del self._began[token]

    def _perform(self, job: JobRow, suspect: bool) -> None:
        kind = self.kinds.get(job.name)
        if not kind:
            leases.fail(self.store, job, f"This worker knows no job “{job.name}”. Upgrade the workers with the server.")
        elif kind.isolated or suspect:  # apart, a suspect cannot take others down with it
            perform_isolated(self.store, job, kind.path)
        else:
            idle = max(self.store.config.slots - len(self._busy), 0)
            perform(Context(self.store, job, self.wake_others, threads=1 + idle), kind.path)

    def _is_full(self) -> bool:
        return len(self._began) >= self.store.config.slots

    def _has_room(self) -> bool:
        ages = [time.monotonic() - began for began in list(self._began.values())]
        slots = self.store.config.slots
        return not self.closed and len(ages) < slots + EXTRA_JOBS and sum(age < LONG_SECONDS for age in ages) < slots
