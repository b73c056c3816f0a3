"""A worker process: Celery takes messages into the slots, while other threads renew leases, recover and tidy."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Mapping
from multiprocessing.util import get_temp_dir
from pathlib import Path
from typing import Any

from celery.worker.consumer import Consumer
from sqlalchemy import func, select
from threadpoolctl import threadpool_limits

from cofire.worker.jobs import sampling
from cofire.worker.jobs.compiling import Compilation, warm_up
from cofire.worker.jobs.context import Kind
from cofire.worker.queue import leases
from cofire.worker.queue.dispatch import TASK, Dispatcher, make_celery
from cofire.worker.runtime.processes import PROCESSES
from cofire.worker.runtime.slots import EXTRA_JOBS, Slots
from cofire.worker.runtime.tidying import tidy
from cofire.worker.store import DATABASE_AWAY, Store
from cofire.worker.store.files import remove
from cofire.worker.store.tables import WorkerRow
from cofire.worker.store.waiting import when_database_answers

log = logging.getLogger(__name__)


class PromptConsumer(Consumer):
    def ensure_connected(self, connection: Any) -> Any:
        """Try every second. Celery's own pauses grow to half a minute, and work would wait that long."""

        def complain(error: Exception, pause: float) -> None:
            log.warning("broker unreachable", extra={"reason": str(error)})

        connection.ensure_connection(complain, None, interval_start=1, interval_step=0, interval_max=1)
        self.first_connection_attempt = False
        return connection


class Worker:
    def __init__(self, store: Store, kinds: Mapping[str, Kind]) -> None:
        self.store, self.dispatcher = store, Dispatcher(store.config)
        self.slots = Slots(store, kinds, self.dispatcher.send)
        self.compilation = Compilation()

    def run(self) -> None:
        """Work until `stop`. After a fault it ends at once, to be replaced: Python would wait for its threads."""
        try:
            self._work()
        except Exception:
            log.exception("worker failed")
        finally:
            self.stop(1)

    def _work(self) -> None:
        config = self.store.config
        os.chdir(config.data_dir)  # isolated jobs start in the current folder, which could be deleted or closed to us
        threadpool_limits(1)
        for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):  # for libraries yet to load
            os.environ[name] = "1"
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: threading.Thread(target=self.stop).start())

        app = make_celery(config)

        @app.task(name=TASK)
        def work() -> None:
            self.slots.work()

        # One thread more than can be busy, so that messages which find no room are dropped at once.
        threads = config.slots + EXTRA_JOBS + 1
        quiet = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
        # Made before any thread sends a message: both import parts of Celery, in orders that can deadlock.
        controller = app.WorkController(pool_cls="threads", concurrency=threads, consumer_cls=PromptConsumer, **quiet)

        when_database_answers(self.store, self._renew)
        _repeat(self._renew, min(1, config.lease_seconds / 4))
        _repeat(self._recover, 0.3)
        _repeat(self._free_memory, 20)
        _repeat(lambda: tidy(self.store), 600)
        threading.Thread(target=warm_up, daemon=True).start()
        threading.Thread(target=PROCESSES.Process().start, daemon=True).start()  # an empty job starts the fork server

        log.info("worker started", extra={"worker": self.slots.worker_id, "slots": config.slots})
        controller.start()

    def stop(self, code: int = 0) -> None:
        """Hand back the jobs and exit without waiting: a compiled kernel cannot be interrupted."""
        self.slots.closed = True
        try:
            remove(Path(get_temp_dir()))  # with the fork server's socket, as an ordinary exit would
            leases.hand_back_jobs(self.store, self.slots.worker_id)
        finally:
            os._exit(code)

    def _free_memory(self) -> None:
        if not self.slots.tokens():
            sampling.plans.clear()

    def _renew(self) -> None:
        if not self.slots.closed:
            config, name = self.store.config, leases.worker_name(os.getpid())
            row = WorkerRow(id=self.slots.worker_id, name=name, slots=config.slots, compiling=self.compilation.active)
            with self.store.write() as session:
                session.merge(row).until = self.store.now + config.lease_seconds

    def _recover(self) -> None:
        """Recover lost jobs and lost messages. Any worker may get a message, so one is sent for each."""
        leases.recover(self.store, self.slots.worker_id, self.slots.tokens)
        if self.slots.wants_work():
            with self.store.read() as session:
                workers = session.scalar(select(func.count()).where(WorkerRow.until > self.store.now)) or 1
            self.dispatcher.send(workers + self.store.config.slots - 1)


def _repeat(step: Callable[[], None], seconds: float) -> None:
    def forever() -> None:
        while True:
            try:
                step()
            except DATABASE_AWAY as error:
                log.warning("database unreachable", extra={"reason": str(error.orig)})
                time.sleep(1)
            except Exception:
                log.exception("upkeep failed")
            time.sleep(seconds)

    threading.Thread(target=forever, daemon=True).start()
