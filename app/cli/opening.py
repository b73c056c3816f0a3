"""Opening a file in a command: quickly, with a progress bar, and with a message even if a library crashes."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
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
        return _examine(path, mapping, events, metadata)
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    import numpy  # noqa: F401 (once for both processes)

    context = get_context("fork" if sys.platform == "linux" else "spawn")
    try:
        # Ctrl-C must end it also in a loop that never returns to Python.
        with ProcessPoolExecutor(1, context, signal.signal, (signal.SIGINT, signal.SIG_DFL)) as pool:
            return pool.submit(_examine, path, mapping, events, metadata, watched=True).result()
    except BrokenProcessPool:
        raise UnusableFile(
            f"{path.name}: the HDF5 library crashed or got stuck on it. The file is probably damaged, unless memory "
            "ran out. Copy or export it again."
        ) from None


def _examine(
    path: Path, mapping: Mapping, events: Path | None, metadata: Path | None, watched: bool = False
) -> Reading:
    """If `watched`, the process ends when reading gets no further."""
    with _progress_bar() as show, _WithoutPandas():

        def progress(share: float, doing: str) -> None:
            if watched and hasattr(signal, "alarm"):
                signal.alarm(SILENT_SECONDS)
            show(share, doing)

        return examine(path, mapping, events=events, metadata=metadata, progress=progress)


class _WithoutPandas:
    """Hides pandas from pyarrow, which loads it if it can. That takes several times as long as an ordinary table."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "pandas" and "matio" not in sys.modules:  # MATLAB's tables do need it
            raise ModuleNotFoundError(name)

    def __enter__(self) -> None:
        sys.meta_path.insert(0, self)

    def __exit__(self, *_: object) -> None:
        sys.meta_path.remove(self)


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
