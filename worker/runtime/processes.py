"""How cofire starts a process for work that may crash. It never forks its own, which has threads."""

import multiprocessing
import os
import threading

PROCESSES = multiprocessing.get_context("spawn") if os.name == "nt" else multiprocessing.get_context("forkserver")


def end_with_parent() -> None:
    """Make a child end when the process that asked for it does, however that ends."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
