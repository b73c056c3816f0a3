"""The worker that `cofire serve` starts, restarts and stops when there is no separate broker."""

import logging
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from cofire.worker.queue.leases import bury
from cofire.worker.runtime.isolation import spawn
from cofire.worker.store import DATABASE_AWAY, Store

log = logging.getLogger(__name__)


@contextmanager
def supervised(store: Store, *command: str) -> Iterator[None]:
    """Keep `python -m <command>` running. Closing its standard input tells it to stop."""
    stopping = threading.Event()

    def supervise() -> None:
        while not stopping.is_set():
            with spawn(store.config, *command) as child:
                while child.poll() is None and not stopping.wait(0.2):
                    pass
                if not stopping.is_set():
                    log.warning("worker died; starting another", extra={"status": child.returncode})
                with suppress(subprocess.TimeoutExpired):
                    child.communicate(timeout=5)
                child.kill()
            with suppress(*DATABASE_AWAY):
                bury(store, child.pid)
            stopping.wait(0.5)

    thread = threading.Thread(target=supervise, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()
