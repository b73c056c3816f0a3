"""The job that reads a recording's original files into the store. It runs in a process of its own."""

from importlib import import_module
from pathlib import Path
from typing import Any

from cofire.core.readers import examine, native
from cofire.core.readers.formats import READERS
from cofire.core.readers.mapping import Mapping, parse_mapping
from cofire.core.readers.report import Choice, Report
from cofire.core.recording import Recording
from cofire.worker.jobs.context import Context
from cofire.worker.queue import leases
from cofire.worker.store.files import size_of, writing
from cofire.worker.store.tables import new_id


def load_readers() -> None:
    """Load all that reading any file needs."""
    import pyarrow

    for name in (*READERS.values(), "tables.parquet", "spikes.cells", "spikes.spikeinterface"):
        import_module(f"cofire.core.readers.{name}")
    for model in (Mapping, Choice, Report):
        model.model_rebuild()
    pyarrow.array([0])  # at its first array, it loads pandas if that is installed


def import_recording(context: Context) -> None:
    """The row changes only if reading succeeds, and each import writes a new file, so earlier runs keep theirs."""
    folder = context.store.files.recording(context.job.recording_id)
    files, mapping = context.arguments["files"], context.arguments["mapping"]
    paths = {role: folder / name for role, name in files.items()}
    recording, report = examine(paths.pop("main"), parse_mapping(mapping), **paths, progress=context.progress)
    stored = save_data(folder, recording) if recording else {"state": "needs answers", "data": None, "shape": {}}
    stored |= {"files": files, "mapping": mapping, "report": report.model_dump(mode="json"), "error": ""}
    with leases.holding(context.store, context.job) as (_, job, row):
        leases.succeed(job)
        for column, value in stored.items():
            setattr(row, column, value)


def save_data(folder: Path, recording: Recording) -> dict[str, Any]:
    """Write a recording into its folder, and return the columns that its row then has."""
    name = f"data-{new_id()}.npz"
    with writing(folder / name) as partial:
        native.write(recording, partial)
    shape = dict(zip(("neurons", "trials", "bins"), recording.counts.shape, strict=True))
    shape |= {"conditions": len(recording.conditions), "simulated": bool(recording.simulated)}
    shape |= {"replicates": True} if recording.replicates else {}
    return {"state": "ready", "data": name, "shape": shape, "bytes": size_of(folder)}
