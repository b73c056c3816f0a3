"""A worker that meets an import deadlock at its first start, in the thread that its argument names."""

import sys
import threading
import time

from celery.worker import WorkController

from cofire.app.cli import main
from cofire.worker.config import Config
from cofire.worker.queue import dispatch
from cofire.worker.runtime import process

make_celery, marker = dispatch.make_celery, Config().data_dir / "failed once"


def fail(*_):
    marker.touch()
    threading.Thread(target=time.sleep, args=[600], daemon=False).start()  # as one of Celery's that is busy
    raise RuntimeError("deadlock detected by _ModuleLock('celery.events')")


if __name__ == "__main__":
    if sys.argv[1] == "sender":
        dispatch.make_celery = lambda config: make_celery(config) if marker.exists() else fail()
        process.tidy = lambda store: None  # or it might be the one to meet the fault
    elif not marker.exists():
        WorkController.start = fail
    main(["worker", "--supervised"])
