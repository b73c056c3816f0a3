"""Opening a file in a command: quickly, with a progress bar, and with a message even if a library crashes."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from cofire.core.progress import Progress, silent
from cofire.core.readers import Reading, examine
from cofire.core.readers.kinds import kind_of
from cofire.core.readers.mapping import Mapping
from cofire.core.readers.report import UnusableFile

SILENT_SECONDS = 15 * 60


def open_file(path: Path, mapping: Mapping, events: Path | None, metadata: Path | None) -> Reading:
    """Damaged bytes can crash the HDF5 library or send it into an endless loop, so it gets a process of its own."""
    if kind_of(path) not in ("hdf5", "mat73"):
        with _progress_bar() as progress:
            return examine(path, mapping, events=events, metadata=metadata, progress=progress)
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    from cofire.worker.runtime.processes import PROCESSES

    try:
        with ProcessPoolExecutor(1, PROCESSES) as pool:
            reading = pool.submit(_examine_isolated, path, mapping, events, metadata, SILENT_SECONDS)
            import_module("cofire.core.audit")  # which comes next, and loads while the other process reads
            return reading.result()
    except BrokenProcessPool:
        raise UnusableFile(
            f"{path.name}: the HDF5 library crashed or got stuck on it. The file is probably damaged, unless memory "
            "ran out. Copy or export it again."
        ) from None


def _examine_isolated(path: Path, mapping: Mapping, events: Path | None, metadata: Path | None, limit: int) -> Reading:
    """The process ends when reading gets no further for `limit` seconds."""
    from cofire.worker.runtime.processes import end_with_parent

    end_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C must end it also in a loop that never returns to Python
    with _progress_bar() as show:

        def progress(share: float, doing: str) -> None:
            if hasattr(signal, "alarm"):
                signal.alarm(limit)
            show(share, doing)

        return examine(path, mapping, events=events, metadata=metadata, progress=progress)


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield silent
        return
    from tqdm import tqdm

    with tqdm(total=1, delay=1, leave=False, bar_format="{desc} {percentage:3.0f}%|{bar}|") as bar:

        def show(share: float, doing: str) -> None:
            bar.set_description_str(doing, refresh=False)
            bar.update(share - bar.n)

        yield show
