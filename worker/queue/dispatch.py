"""The Celery app. Its one message says that there is work; the database says which, so a lost message loses nothing."""

import logging
import socket
import threading
from typing import TYPE_CHECKING, Any

from cofire.worker.config import Config

if TYPE_CHECKING:
    from celery import Celery

QUEUE, TASK = "cofire", "cofire.work"
MOST_MESSAGES = 64  # per call; a worker that finds more work sends more
KEEPALIVE = {"TCP_KEEPIDLE": 3, "TCP_KEEPINTVL": 2, "TCP_KEEPCNT": 3}  # so that a vanished Redis is noticed

log = logging.getLogger(__name__)


def make_celery(config: Config) -> Celery:
    from celery import Celery

    options: dict[str, Any] = {"socket_timeout": 5, "socket_connect_timeout": 2, "socket_keepalive": True}
    options["socket_keepalive_options"] = {
        getattr(socket, name): value for name, value in KEEPALIVE.items() if hasattr(socket, name)
    }
    app = Celery("cofire", set_as_current=False, fixups=[])
    app.conf.update(
        broker_url=config.broker_url or f"sqlite:///{config.data_dir / 'broker.sqlite'}",
        broker_transport="cofire.worker.queue.sqlite_transport:Transport" if config.embedded else None,
        broker_transport_options={} if config.embedded else options,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        task_default_queue=QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_prefetch_multiplier=0,  # a message holds no work, so taking many deprives no one
    )
    return app


class Dispatcher:
    """Sends messages from a thread of its own, so that a broker which is down holds up no one."""

    def __init__(self, config: Config) -> None:
        self._config, self._due, self._changed = config, 0, threading.Condition()
        self._thread: threading.Thread | None = None

    def send(self, count: int = 1) -> None:
        with self._changed:
            self._due = min(self._due + count, MOST_MESSAGES)
            self._changed.notify()
            if not self._thread:
                self._thread = threading.Thread(target=self._send_forever, daemon=True)
                self._thread.start()

    def _send_forever(self) -> None:
        app = None
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._due)
                count, self._due = self._due, 0
            try:
                app = app or make_celery(self._config)  # in here, since a worker whose sender ends gets no work
                for _ in range(count):
                    app.send_task(TASK, retry=False)
            except Exception as error:  # each broker has errors of its own; idle workers send again
                log.warning("broker unreachable", extra={"reason": str(error)})


def broker_answers(config: Config) -> bool:
    try:
        with make_celery(config).connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
    except Exception:
        return False
    return True


def forget_delivered(config: Config) -> None:
    """The embedded broker keeps every message until it is purged. Idle workers send again what was not delivered."""
    if config.embedded:
        with make_celery(config).connection_for_write() as connection:
            connection.default_channel.queue_purge(QUEUE)
