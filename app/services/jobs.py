"""Work other than sampling that is done on the workers. Asking twice for the same thing gives the same job,
until an upgrade changes the answer: see `core.versions`."""

import hashlib
import json
from pathlib import Path
from typing import Any
from zlib import crc32

from sqlalchemy import select
from sqlalchemy.orm import Session

from cofire.app.services.access import Actor, NotFound, OverLimit, allows
from cofire.app.services.base import Service
from cofire.app.services.infos import JobInfo
from cofire.app.services.kinds import KINDS
from cofire.core.errors import InputError
from cofire.core.versions import analyses_version
from cofire.worker.jobs.compiling import COMPILING
from cofire.worker.store.tables import JobRow, RecordingRow, RunRow

MOST_FOR_GUESTS = 12  # jobs about one run or recording


class Jobs(Service):
    def request(
        self,
        actor: Actor,
        kind: str,
        *,
        run: str | None = None,
        recording: str | None = None,
        arguments: dict[str, Any] | None = None,
        retry: bool = False,
    ) -> JobInfo:
        """The job about this run's result or this recording, started if need be. `retry` restarts a failed one."""
        if kind == "bundle":
            arguments = self._bundle_arguments(actor, run, retry)
        found = self.find(actor, kind, run=run, recording=recording, arguments=arguments)
        if found and not (retry and found.state == "failed"):
            return found
        with self.store.write() as session:
            wanted = self._describe(session, actor, kind, run, recording, arguments)
            if wanted is None:
                raise InputError("This needs a finished run." if run else "This recording has not been read yet.")
            job = session.get(JobRow, wanted.id)
            if not job or job.state == "failed":
                self.check_work(session, wanted.owner_id)
                self._check_guest(session, actor, wanted)
                job = session.merge(wanted)
                job.state, job.error, job.progress, job.losses, job.crashes = "queued", "", 0.0, 0, 0
                session.flush()
            info = self._info(session, job)
        self.dispatcher.send()
        return info

    def find(
        self,
        actor: Actor,
        kind: str,
        *,
        run: str | None = None,
        recording: str | None = None,
        arguments: dict[str, Any] | None = None,
    ) -> JobInfo | None:
        """As `request`, but it starts nothing."""
        with self.store.read() as session:
            wanted = self._describe(session, actor, kind, run, recording, arguments)
            job = session.get(JobRow, wanted.id) if wanted else None
            return self._info(session, job) if job else None

    def get(self, actor: Actor, job_id: str) -> JobInfo:
        with self.store.read() as session:
            return self._info(session, self._visible(session, actor, job_id))

    def file(self, actor: Actor, job_id: str, name: str) -> Path:
        with self.store.read() as session:
            files = self._files(self._visible(session, actor, job_id))
        if name not in files:
            raise NotFound("This job has no such file.")
        return files[name]

    def _bundle_arguments(self, actor: Actor, run_id: str | None, retry: bool) -> dict[str, Any]:
        """The evidence is a job of its own, which runs beside the bundle's. New names or notes make a new bundle."""
        run = self.look(actor, "view", RunRow, run_id)
        texts = json.dumps([run.name, run.recording.name, run.notes, run.clusters], sort_keys=True)
        return {"evidence": self.request(actor, "evidence", run=run_id, retry=retry).id, "texts": crc32(texts.encode())}

    def _check_guest(self, session: Session, actor: Actor, wanted: JobRow) -> None:
        """A link holder's jobs count against the owner, so they must not be able to use up the owner's limits."""
        if wanted.owner_id != actor.user_id:
            alike = (JobRow.recording_id == wanted.recording_id) & (JobRow.run_id == wanted.run_id)
            asked = session.scalars(select(JobRow.arguments).where(alike, JobRow.queue_id == JobRow.id))
            if sum(arguments.get("made_by") == analyses_version() for arguments in asked) >= MOST_FOR_GUESTS:
                raise OverLimit("No more analyses of this can be asked for through a link. Ask its owner.")

    def _visible(self, session: Session, actor: Actor, job_id: str) -> JobRow:
        job = session.get(JobRow, job_id)
        if job and job.run_id:
            self.open(session, actor, "view", RunRow, job.run_id)
        else:
            self.open(session, actor, "view", RecordingRow, job and job.recording_id)
        assert job
        return job

    def _describe(
        self,
        session: Session,
        actor: Actor,
        kind: str,
        run_id: str | None,
        recording_id: str | None,
        arguments: dict[str, Any] | None,
    ) -> JobRow | None:
        """The row that such a job would have; None while there is nothing for it to work on."""
        run = self.open(session, actor, "view", RunRow, run_id) if run_id else None
        recording = run.recording if run else self.open(session, actor, "view", RecordingRow, recording_id)
        if kind not in KINDS:
            raise NotFound(f"There is no job “{kind}”. The kinds are: {', '.join(KINDS)}.")
        version = run.result if run else recording.data
        if not version:
            return None
        arguments = (arguments or {}) | {"version": version, "made_by": analyses_version()}
        key = json.dumps([kind, run_id, recording.id, arguments], sort_keys=True)
        job_id = hashlib.sha256(key.encode()).hexdigest()[:24]
        payer = actor.user_id if allows(actor, "edit", recording) else recording.owner_id
        about = {"recording_id": recording.id, "run_id": run_id or None}
        return JobRow(id=job_id, queue_id=job_id, name=kind, owner_id=payer, arguments=arguments, **about)

    def _files(self, job: JobRow) -> dict[str, Path]:
        folder = self.store.files.job(job.id) / str(job.folder)
        found = sorted(folder.rglob("*")) if job.state == "done" else []
        return {path.relative_to(folder).as_posix(): path for path in found if path.is_file()}

    def _info(self, session: Session, job: JobRow) -> JobInfo:
        doing = job.doing
        if job.state == "queued":
            doing = (doing or "Waiting for a worker.") if self.live_workers() else self.no_worker()
        elif job.state == "running" and any(w.compiling for w in self.live_workers() if w.id == job.worker_id):
            doing = COMPILING
        same = {name: getattr(job, name) for name in ("id", "state", "progress", "error", "output")}
        return JobInfo(**same, kind=job.name, doing=doing, files=list(self._files(job)))
