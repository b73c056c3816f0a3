"""The worker that `cofire serve` starts, restarts and stops when there is no separate broker."""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from cofire.worker.queue.leases import expire_worker
from cofire.worker.store import DATABASE_AWAY, Store

log = logging.getLogger(__name__)


@contextmanager
def supervised(store: Store, *command: str) -> Iterator[None]:
    """Keep `python -m <command>` running. Closing its standard input tells it to stop."""
    stopping, python, environment = threading.Event(), [sys.executable, "-P", "-m"], store.config.environment()

    def supervise() -> None:
        while not stopping.is_set():
            with subprocess.Popen(
                [*python, *command], stdin=subprocess.PIPE, env=environment, process_group=0
            ) as child:
                while child.poll() is None and not stopping.wait(0.2):
                    pass
                if not stopping.is_set():
                    log.warning("worker died; starting another", extra={"status": child.returncode})
                with suppress(subprocess.TimeoutExpired):
                    child.communicate(timeout=5)
                child.kill()
            with suppress(*DATABASE_AWAY):
                expire_worker(store, child.pid)
            stopping.wait(0.5)

    thread = threading.Thread(target=supervise, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def when_told_to_stop(stop: Callable[[], None]) -> None:
    """In the worker: its standard input also closes when the server ends, however that ends."""

    def watch() -> None:
        while os.read(sys.stdin.fileno(), 1024):
            pass
        stop()

    threading.Thread(target=watch, daemon=True).start()
