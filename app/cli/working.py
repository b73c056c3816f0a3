"""What the commands that compute in this process have in common: their cores and their progress bar."""

import sys
import threading
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from cofire.core.errors import InputError
from cofire.core.progress import Progress, silent

if TYPE_CHECKING:
    from cofire.core.recording import Recording
    from cofire.core.result import Result
    from cofire.core.settings import Settings


def add_threads(parser: ArgumentParser) -> None:
    parser.add_argument("--threads", type=int, metavar="N", help="how many cores to use (default: all)")


def threads_from(args: Namespace) -> int | None:
    if args.threads is not None and args.threads < 1:
        raise InputError("--threads must be at least 1.")
    return args.threads


@contextmanager
def progress_bar(quiet: bool = False) -> Iterator[Progress]:
    """The bar shows only on a terminal. A wait for the compiler is told anywhere, once."""
    if quiet:
        yield silent
        return
    from tqdm import tqdm

    from cofire.worker.jobs.compiling import COMPILING, Compilation

    tqdm.set_lock(threading.RLock())  # its own lock is for processes too, and starts one to clean up after it
    untold = [COMPILING]
    Compilation(lambda: tqdm.write(untold.pop(), file=sys.stderr) if untold else None)
    with tqdm(total=1, bar_format="{desc} {percentage:3.0f}%|{bar}| {elapsed}", leave=False, disable=None) as bar:

        def progress(share: float, doing: str) -> None:
            bar.set_description_str(doing, refresh=False)
            bar.update(share - bar.n)

        yield progress


def sample(recording: Recording, settings: Settings, progress: Progress, threads: int | None) -> Result:
    from cofire.core.local import fit

    return fit(
        recording, settings, progress=lambda done, planned: progress(done / planned, "Sampling"), threads=threads
    )
