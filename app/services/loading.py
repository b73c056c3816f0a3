"""Recordings and results from the store's files. Those used last are kept in memory."""

from pathlib import Path
from typing import TYPE_CHECKING

from cofire.core.errors import InputError
from cofire.worker.store import Store
from cofire.worker.store.cache import Cache
from cofire.worker.store.files import writing
from cofire.worker.store.tables import RunRow

if TYPE_CHECKING:
    from cofire.core.recording import Recording
    from cofire.core.result import Result

_recordings: Cache[Recording] = Cache(8)
_results: Cache[Result] = Cache(8)


def load_recording(path: Path) -> Recording:
    from cofire.core.readers import native

    return _recordings.get(path, lambda: native.load(path))


def load_result(store: Store, run: RunRow) -> Result:
    from cofire.core.result import Result

    if not run.result:
        raise InputError(f"This run has no result: it is {run.state}. {run.error}".strip())
    path = store.files.run(run.id) / run.result
    return _results.get(path, lambda: Result.load(path))


def arrays_file(store: Store, run: RunRow) -> Path:
    """The run's result.npz. It can be large, so it is written once and then kept."""
    from cofire.core.outputs import write_arrays

    path = store.files.export(run.id, run.result)
    if not path.exists():
        result = load_result(store, run)
        with writing(path) as partial:
            write_arrays(result, partial)
    return path
