"""Starting while PostgreSQL is away, as after a power cut."""

import logging
import time
from collections.abc import Callable

from cofire.worker.store import DATABASE_AWAY, Store

log = logging.getLogger(__name__)


def when_database_answers[Value](store: Store, step: Callable[[], Value]) -> Value:
    """Repeat the step itself until it succeeds, since a server that has just answered may be gone a moment later."""
    while True:
        try:
            return step()
        except DATABASE_AWAY as error:
            if not store.postgres:  # a file that cannot be opened does not come back
                raise
            log.warning("waiting for the database", extra={"reason": str(error.orig)})
            time.sleep(1)
