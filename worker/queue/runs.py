"""How a run comes into being, and what becomes of one whose draws today's sampler cannot continue."""

import time
from typing import Any

from sqlalchemy.orm import Session

from cofire.core.versions import sampler_version
from cofire.worker.queue.leases import COORDINATE, halt
from cofire.worker.store.tables import JobRow, RecordingRow, RunRow, new_id


def add_run(
    session: Session, data_of: RecordingRow | RunRow, owner_id: str | None, name: str, settings: dict[str, Any]
) -> RunRow:
    """Queue a run on a recording as it is now, or on what another run was fitted on."""
    recording_id = data_of.recording_id if isinstance(data_of, RunRow) else data_of.id
    run = RunRow(id=new_id(), owner_id=owner_id, recording_id=recording_id, name=name, settings=settings)
    run.data, run.files, run.mapping = str(data_of.data), data_of.files, data_of.mapping
    session.add(run)
    session.flush()
    session.add(JobRow(name=COORDINATE, queue_id=run.id, run_id=run.id, owner_id=owner_id, recording_id=recording_id))
    return run


def is_of_another_sampler(run: RunRow) -> bool:
    """Whether it has a result that today's sampler would replace, and not extend."""
    return bool(run.result) and (run.layout or {}).get("sampler") != sampler_version()


def add_successor(session: Session, run: RunRow, settings: dict[str, Any]) -> RunRow:
    """The new run that stands in for the extension of one that `is_of_another_sampler`."""
    successor = add_run(session, run, run.owner_id, f"{run.name} (extended)", settings)
    successor.notes = f"Sampled from the start, because another version of the sampler made “{run.name}”."
    return successor


def end_extension(session: Session, run: RunRow, draws: int | None) -> None:
    """Make a run again what it was before it was extended. `draws` is the setting that its result has."""
    run.state, run.error, run.finished, run.settings = "done", "", time.time(), run.settings | {"draws": draws}
    halt(session, run)
