"""Removing what has expired, and the files that no row names any more."""

import time
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from sqlalchemy import ColumnElement, delete, select, update

from cofire.worker.queue.dispatch import forget_delivered
from cofire.worker.queue.leases import IMPORT
from cofire.worker.store import Store
from cofire.worker.store.files import remove, size_of
from cofire.worker.store.tables import (
    ACTIVE,
    AttemptRow,
    JobRow,
    KeyRow,
    RecordingRow,
    RunRow,
    UploadRow,
    WorkerRow,
)

HOUR, DAY = 3600, 86400


def tidy(store: Store, grace: float = DAY) -> None:
    """A file is written before its row, and a backup may be copying it, so it stays for `grace` seconds regardless."""
    now = time.time()
    for trashed in (RunRow, RecordingRow):
        purge(store, trashed, trashed.deleted < now - store.config.trash_days * DAY)
    purge(store, RecordingRow, (RecordingRow.state == "failed") & (RecordingRow.created < now - DAY))
    with store.write() as session:
        for table, expired in (
            (UploadRow, UploadRow.created < now - DAY),
            (KeyRow, KeyRow.expires < now),
            (AttemptRow, AttemptRow.created < now - DAY),
            (WorkerRow, WorkerRow.until < now - HOUR),
        ):
            session.execute(delete(table).where(expired))
    forget_delivered(store.config)
    _remove_unnamed(store, now - grace)


def purge(store: Store, table: type[RecordingRow] | type[RunRow], condition: ColumnElement[bool]) -> None:
    """Delete recordings or runs for good, with all that hangs on them."""
    with store.write() as session:
        ids = session.scalars(select(table.id).where(condition).with_for_update()).all()
        runs = session.scalars(select(RunRow.id).where(RunRow.id.in_(ids) | RunRow.recording_id.in_(ids))).all()
        about = JobRow.run_id.in_(runs) | JobRow.recording_id.in_(ids)
        jobs = session.scalars(select(JobRow.id).where(about, JobRow.queue_id == JobRow.id)).all()
        session.execute(delete(table).where(table.id.in_(ids)))
    for folder in (*map(store.files.recording, ids), *map(store.files.run, runs), *map(store.files.job, jobs)):
        remove(folder)


def _remove_unnamed(store: Store, before: float) -> None:
    named: dict[str, dict[str, set[str | None]]] = defaultdict(dict)  # table -> row -> names in its folder
    with store.read() as session:
        uploads = set(session.scalars(select(UploadRow.id)))
        for recording in session.scalars(select(RecordingRow)):
            named["recordings"][recording.id] = {recording.data, *_folders(recording.files)}
        for run in session.scalars(select(RunRow)):
            export = store.files.export(run.id, run.result).name
            named["runs"][run.id] = {run.result, export, (run.layout or {}).get("engine")}
            named["recordings"].get(run.recording_id, set()).update({run.data, *_folders(run.files)})
        for job in session.scalars(select(JobRow).where(JobRow.queue_id == JobRow.id)):
            named["jobs"][job.id] = {job.folder, job.token}
            if job.state in ACTIVE:
                used = _folders(job.arguments["files"]) if job.name == IMPORT else {job.arguments["version"]}
                named["recordings"].get(job.recording_id, set()).update(used)
    # A folder without a row stays: the worker may have been pointed at the wrong database.
    _keep_only(store.files.root / "uploads", uploads, before)
    for table, rows in {"recordings": RecordingRow, "runs": RunRow, "jobs": JobRow}.items():
        for row_id, names in named[table].items():
            folder = store.files.root / table / row_id
            if _keep_only(folder, names, before):
                size = size_of(folder)
                with store.write() as session:
                    session.execute(update(rows).where(rows.id == row_id).values(bytes=size))


def _folders(files: dict[str, str]) -> set[str]:
    return {name.partition("/")[0] for name in files.values()}


def _keep_only(folder: Path, names: Collection[str | None], before: float) -> bool:
    stale = [path for path in folder.glob("*") if path.name not in names and path.stat().st_mtime < before]
    for path in stale:
        remove(path)
    return bool(stale)
