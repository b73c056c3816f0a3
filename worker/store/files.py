"""Where artifacts lie in the data folder, and how they are written whole or not at all."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cofire.core.versions import ANALYSES
from cofire.worker.store.tables import new_id

KEPT = ("recordings", "runs", "jobs")  # each holds one folder per row of the table of that name


class Files:
    def __init__(self, root: Path) -> None:
        self.root = root

    def upload(self, upload_id: str) -> Path:
        return self.root / "uploads" / upload_id

    def recording(self, recording_id: str) -> Path:
        return self.root / "recordings" / recording_id

    def run(self, run_id: str) -> Path:
        return self.root / "runs" / run_id

    def slice(self, run_id: str, engine: str, unit: int, number: int) -> Path:
        return self.run(run_id) / engine / f"{unit}-{number}.npz"

    def export(self, run_id: str, result: str | None) -> Path:
        return self.run(run_id) / f"export-{ANALYSES}-{result}"

    def job(self, job_id: str) -> Path:
        return self.root / "jobs" / job_id

    def free(self) -> int:
        return shutil.disk_usage(self.root).free


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Give a temporary name to write to, which becomes `path` once all of it is on the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{new_id()}.part")
    try:
        yield partial
        flush(partial)
        partial.replace(path)
        flush(path.parent)
    finally:
        partial.unlink(missing_ok=True)


def flush(path: Path) -> None:
    """Make a file, or a folder's list of names, outlast a power cut. Windows cannot open a folder."""
    if path.is_file() or os.name == "posix":
        descriptor = os.open(path, os.O_RDWR if path.is_file() else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.suffix != ".part" and path.is_file())


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
