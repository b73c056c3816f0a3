"""Recordings: importing, re-reading with other answers, finding, renaming and sharing."""

import builtins
import secrets
import time
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from cofire.app.services.access import Actor, NotFound, allows, check_member, visible
from cofire.app.services.base import UNREADABLE, Service, clean_name, matches
from cofire.app.services.infos import RecordingInfo, Sharing, file_names
from cofire.app.services.loading import load_recording
from cofire.app.services.runs import stop
from cofire.app.services.uploads import Uploads
from cofire.core.errors import InputError
from cofire.core.parallel import cores
from cofire.core.readers.mapping import parse_mapping
from cofire.core.readers.saved import as_given
from cofire.core.settings import parse_settings
from cofire.worker.queue.leases import IMPORT
from cofire.worker.store.tables import ACTIVE, JobRow, RecordingRow, RunRow, new_id

if TYPE_CHECKING:
    from cofire.core.recording import Recording

Role = Literal["events", "metadata"]


class Recordings(Service):
    def create(
        self, actor: Actor, upload_id: str, mapping: dict[str, Any] | None = None, name: str = ""
    ) -> RecordingInfo:
        """Make a recording of a finished upload. A worker reads it; follow its `state`."""
        answers, recording_id = as_given(mapping or {}).answers(), new_id()
        name = name and clean_name(name)
        with self.store.write() as session:
            stored, size = self._take(session, actor, upload_id, recording_id)
            files = {"main": stored}
            row = RecordingRow(id=recording_id, owner_id=actor.user_id, files=files, mapping=answers, bytes=size)
            row.name = name or Path(stored).stem
            session.add(row)
            self._queue_import(session, row, files, answers)
        self.dispatcher.send()
        return self.get(actor, recording_id)

    def add(self, actor: Actor, recording: Recording, name: str) -> RecordingInfo:
        """Store a recording that is already in memory. Its native file stands as the original."""
        from cofire.core.readers import native
        from cofire.worker.jobs.importing import save_data
        from cofire.worker.store.files import writing

        check_member(actor)
        row = RecordingRow(id=new_id(), owner_id=actor.user_id, name=clean_name(name))
        with self.store.write() as session:
            self.check_storage(session, actor.user_id)
        folder, row.files = self.store.files.recording(row.id), {"main": f"{new_id()}/recording.npz"}
        with writing(folder / row.files["main"]) as partial:
            native.write(recording, partial)
        for column, value in save_data(folder, recording).items():
            setattr(row, column, value)
        with self.store.write() as session:
            session.add(row)
        return self.get(actor, row.id)

    def demo(self, actor: Actor) -> RecordingInfo:
        from cofire.core.simulate import demo

        return self.add(actor, demo().recording, "Reaching demo (simulated)")

    def profile_demo(self, actor: Actor) -> RecordingInfo:
        from cofire.core.simulate_profiles import profile_demo

        return self.add(actor, profile_demo().recording, "Profile demo (simulated)")

    def get(self, actor: Actor, recording_id: str) -> RecordingInfo:
        with self.store.read() as session:
            return self._info(session, actor, self.open(session, actor, "view", RecordingRow, recording_id))

    def list(self, actor: Actor, search: str = "") -> builtins.list[RecordingInfo]:
        """Newest first."""
        found = select(RecordingRow).where(
            visible(actor), RecordingRow.state != "failed", matches(search, RecordingRow.name)
        )
        with self.store.read() as session:
            rows = session.scalars(found.order_by(RecordingRow.created.desc())).all()
            return [self._info(session, actor, row) for row in rows]

    def report(self, actor: Actor, recording_id: str) -> dict[str, Any] | None:
        """How the file was read, as `core.readers.report.Report` in JSON."""
        with self.store.read() as session:
            return self.open(session, actor, "view", RecordingRow, recording_id).report

    def load(self, actor: Actor, recording_id: str) -> Recording:
        return load_recording(self._data(actor, recording_id))

    def estimate(self, actor: Actor, recording_id: str, settings: dict[str, Any]) -> float:
        """About how many seconds a run would take, with the workers to itself."""
        path = self._data(actor, recording_id)
        seconds, units = _cost(path, parse_settings(settings).model_dump_json())
        slots = sum(worker.slots for worker in self.live_workers())
        return seconds / min(units, slots or cores())

    def reimport(self, actor: Actor, recording_id: str, mapping: dict[str, Any]) -> RecordingInfo:
        """Read the kept originals again with other answers. Earlier runs keep what they were fitted on.

        A mapping of version 1 is a saved one, unless this recording's own answers are of that version too.
        """
        own = self.look(actor, "manage", RecordingRow, recording_id).mapping
        parse = parse_mapping if own.get("version") == 1 else as_given
        return self._reread(actor, recording_id, answers=parse(mapping).answers())

    def dismiss_error(self, actor: Actor, recording_id: str) -> None:
        """Forget why the last import failed, for a recording that stayed as it was."""
        with self.store.write() as session:
            row = self.open(session, actor, "manage", RecordingRow, recording_id)
            if row.state != "failed":
                row.error = ""

    def attach(self, actor: Actor, recording_id: str, role: Role, upload_id: str) -> RecordingInfo:
        """Add or replace the table of trials (events) or of neurons (metadata)."""
        return self._reread(actor, recording_id, role=role, upload_id=upload_id)

    def detach(self, actor: Actor, recording_id: str, role: Role) -> RecordingInfo:
        return self._reread(actor, recording_id, role=role)

    def rename(self, actor: Actor, recording_id: str, name: str) -> None:
        with self.store.write() as session:
            self.open(session, actor, "manage", RecordingRow, recording_id).name = clean_name(name)

    def delete(self, actor: Actor, recording_id: str) -> None:
        """Move it and its runs to the trash, and stop those that are under way."""
        with self.store.write() as session:
            self.open(session, actor, "manage", RecordingRow, recording_id).deleted = time.time()
            active = select(RunRow.id).where(RunRow.recording_id == recording_id, RunRow.state.in_(ACTIVE))
            for run_id in session.scalars(active).all():
                stop(self.store, session, run_id)

    def share(self, actor: Actor, recording_id: str, sharing: Sharing) -> None:
        with self.store.write() as session:
            self.open(session, actor, "manage", RecordingRow, recording_id).shared = sharing == "lab"

    def link(self, actor: Actor, recording_id: str) -> str | None:
        """The secret of the read-only link, if there is one."""
        return self.look(actor, "manage", RecordingRow, recording_id).link

    def set_link(self, actor: Actor, recording_id: str, wanted: bool) -> str | None:
        """Make the read-only link, or revoke it for good."""
        with self.store.write() as session:
            row = self.open(session, actor, "manage", RecordingRow, recording_id)
            row.link = (row.link or secrets.token_urlsafe(24)) if wanted else None
        return row.link

    def behind_link(self, secret: str) -> str:
        """The id of the recording that a link opens."""
        with self.store.read() as session:
            found = session.scalar(select(RecordingRow.id).where(visible(Actor(links=frozenset([secret])))))
        if not found:
            raise NotFound("This link is not valid, or has been revoked. Ask its sender for a new one.")
        return found

    def _data(self, actor: Actor, recording_id: str) -> Path:
        row = self.look(actor, "view", RecordingRow, recording_id)
        if not row.data:
            raise InputError(row.error or "This recording has not been read yet.")
        return self.store.files.recording(row.id) / row.data

    def _take(self, session: Session, actor: Actor, upload_id: str, recording_id: str) -> tuple[str, int]:
        uploads = Uploads(self.store, self.dispatcher)
        return uploads.take(session, actor, upload_id, self.store.files.recording(recording_id))

    def _reread(
        self,
        actor: Actor,
        recording_id: str,
        answers: dict[str, Any] | None = None,
        role: Role | None = None,
        upload_id: str | None = None,
    ) -> RecordingInfo:
        with self.store.write() as session:
            row = self.open(session, actor, "manage", RecordingRow, recording_id)
            if row.state == "failed" or role not in (None, "events", "metadata"):
                raise InputError(row.error or "A second file is either events or metadata.")
            self.check_storage(session, row.owner_id)
            pending = self._import_job(session, row)
            before = pending.arguments if pending else {"files": row.files, "mapping": row.mapping}
            files = {name: stored for name, stored in before["files"].items() if name != role}
            if role and upload_id:
                files[role], size = self._take(session, actor, upload_id, row.id)
                row.bytes += size
            self._queue_import(session, row, files, before["mapping"] if answers is None else answers)
        self.dispatcher.send()
        return self.get(actor, recording_id)

    def _queue_import(self, session: Session, row: RecordingRow, files: dict[str, str], answers: dict) -> None:
        """It replaces any import that is under way."""
        row.state, row.error, job_id = "importing", "", new_id()
        session.execute(delete(JobRow).where(JobRow.recording_id == row.id, JobRow.name == IMPORT))
        job = JobRow(id=job_id, queue_id=job_id, name=IMPORT, owner_id=row.owner_id, recording_id=row.id)
        job.arguments = {"files": files, "mapping": answers}
        session.add(job)

    def _import_job(self, session: Session, row: RecordingRow) -> JobRow | None:
        mine = select(JobRow).where(JobRow.recording_id == row.id, JobRow.name == IMPORT)
        return session.scalar(mine) if row.state == "importing" else None

    def _info(self, session: Session, actor: Actor, row: RecordingRow) -> RecordingInfo:
        job, doing = self._import_job(session, row), ""
        if job:
            waiting = "Waiting for a worker." if job.state == "queued" else "Reading the file."
            doing = (job.doing or waiting) if self.live_workers() else self.no_worker()
        plain = {name: getattr(row, name) for name in ("id", "name", "created", "bytes")}
        plain |= {
            "owner": row.owner.name if row.owner else "",
            "progress": job.progress if job else 1.0,
            "doing": doing,
            "sharing": "lab" if row.shared else "private",
            "has_link": bool(row.link),
            "can_edit": allows(actor, "edit", row),
            "can_manage": allows(actor, "manage", row),
        }
        try:
            stored = {name: getattr(row, name) for name in ("state", "error", "mapping")} | row.shape
            return RecordingInfo(**plain, **stored, files=file_names(row.files), version=row.data)
        except UNREADABLE:
            error = "This recording cannot be read. It is damaged, or a newer cofire made it."
            return RecordingInfo(**plain, state="failed", error=error, mapping={}, files={}, version=None)


@lru_cache(256)
def _cost(path: Path, settings: str) -> tuple[float, int]:
    """Seconds on one core, and the number of units."""
    from cofire.core.plan import make_plan
    from cofire.core.settings import Settings
    from cofire.core.verdict import typical_target

    plan = make_plan(load_recording(path), Settings.model_validate_json(settings))
    return plan.seconds(typical_target(plan)), len(plan.units)
