"""Runs: starting, following, stopping, extending, annotating, and reading what they found."""

import builtins
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from cofire.app.services.access import Actor, allows, visible
from cofire.app.services.base import UNREADABLE, Service, clean_name, matches
from cofire.app.services.infos import RunInfo, file_names
from cofire.app.services.loading import arrays_file, load_recording, load_result
from cofire.core.errors import InputError
from cofire.core.models import MODELS
from cofire.core.settings import parse_settings
from cofire.core.stored_settings import from_stored, to_stored
from cofire.worker.jobs.compiling import COMPILING
from cofire.worker.queue.leases import COORDINATE, halt, locked
from cofire.worker.queue.runs import add_run, add_successor, end_extension, is_of_another_sampler
from cofire.worker.store import Store
from cofire.worker.store.tables import ACTIVE, JobRow, RecordingRow, RunRow

if TYPE_CHECKING:
    from cofire.app.services.live import Live
    from cofire.core.recording import Recording
    from cofire.core.result import Result

LONGEST_NOTE = 20_000


class Runs(Service):
    def start(self, actor: Actor, recording_id: str, settings: dict[str, Any], name: str = "") -> RunInfo:
        with self.store.write() as session:
            recording = self.open(session, actor, "edit", RecordingRow, recording_id)
            chosen = parse_settings(settings)
            if recording.state != "ready":
                raise InputError(f"This recording cannot be fitted yet: its state is “{recording.state}”.")
            self.check_work(session, actor.user_id)
            name = clean_name(name or f"{MODELS[chosen.model].title}, {chosen.scope}")
            run = add_run(session, recording, actor.user_id, name, to_stored(chosen))
        self.dispatcher.send()
        return self.get(actor, run.id)

    def get(self, actor: Actor, run_id: str) -> RunInfo:
        return self._info(actor, self.look(actor, "view", RunRow, run_id))

    def list(self, actor: Actor, recording_id: str | None = None, search: str = "") -> builtins.list[RunInfo]:
        """Newest first. The search looks at the run's name and notes, and the recording's name."""
        found = select(RunRow).join(RecordingRow).where(visible(actor), RunRow.deleted.is_(None))
        found = found.where(matches(search, RunRow.name, RunRow.notes, RecordingRow.name))
        if recording_id:
            found = found.where(RunRow.recording_id == recording_id)
        with self.store.read() as session:
            rows = session.scalars(found.order_by(RunRow.created.desc())).all()
        return [self._info(actor, row) for row in rows]

    def live(self, actor: Actor, run_id: str) -> Live:
        """The traces and the co-clustering so far."""
        from cofire.app.services.live import follow, from_result

        run = self.look(actor, "view", RunRow, run_id)
        return from_result(load_result(self.store, run)) if run.state == "done" else follow(self.store, run)

    def result(self, actor: Actor, run_id: str) -> Result:
        return load_result(self.store, self.look(actor, "view", RunRow, run_id))

    def recording(self, actor: Actor, run_id: str) -> Recording:
        """What the run was fitted on, which later imports do not change."""
        run = self.look(actor, "view", RunRow, run_id)
        return load_recording(self.store.files.recording(run.recording_id) / run.data)

    def arrays_file(self, actor: Actor, run_id: str) -> Path:
        """The result.npz that `cofire fit` would write."""
        return arrays_file(self.store, self.look(actor, "view", RunRow, run_id))

    def cancel(self, actor: Actor, run_id: str) -> None:
        with self.store.write() as session:
            stop(self.store, session, self.open(session, actor, "manage", RunRow, run_id).id)

    def resume(self, actor: Actor, run_id: str) -> None:
        """Go on with a cancelled or failed run, from where it was."""
        with self.store.write() as session:
            run = self.open(session, actor, "manage", RunRow, run_id)
            if run.state not in ("cancelled", "failed"):
                raise InputError(f"Only a cancelled or failed run can be resumed; this one is {run.state}.")
            self._queue(session, run)
        self.dispatcher.send()

    def extend(self, actor: Actor, run_id: str, draws: int | None = None) -> RunInfo:
        """Go on to so many draws per chain, by default twice as many. The old result is shown until then.

        Returns the run that samples them, which is a new one if another version of the sampler made this one.
        """
        with self.store.write() as session:
            run = self.open(session, actor, "manage", RunRow, run_id)
            if run.state != "done" or not run.verdict:
                raise InputError(f"Only a finished run can be extended; this one is {run.state}.")
            draws = 2 * run.verdict["draws"] if draws is None else draws
            settings = to_stored(from_stored(run.settings | {"draws": draws}))
            if settings["draws"] <= run.verdict["draws"]:
                raise InputError(f"The run already has {run.verdict['draws']:,} draws per chain. Ask for more.")
            if is_of_another_sampler(run):
                self.check_work(session, run.owner_id)
                run = add_successor(session, run, settings)
            else:
                run.settings, run.target = settings, 0
                self._queue(session, run)
        self.dispatcher.send()
        return self.get(actor, run.id)

    def rename(self, actor: Actor, run_id: str, name: str) -> None:
        with self.store.write() as session:
            self.open(session, actor, "manage", RunRow, run_id).name = clean_name(name)

    def delete(self, actor: Actor, run_id: str) -> None:
        """Stop it and move it to the trash."""
        with self.store.write() as session:
            self.open(session, actor, "manage", RunRow, run_id).deleted = time.time()
            stop(self.store, session, run_id)

    def set_notes(self, actor: Actor, run_id: str, text: str) -> None:
        with self.store.write() as session:
            self.open(session, actor, "edit", RunRow, run_id).notes = _note(text)

    def name_cluster(self, actor: Actor, run_id: str, number: int, name: str, note: str = "") -> None:
        """An empty name and note remove the entry."""
        with self.store.write() as session:
            run = self.open(session, actor, "edit", RunRow, run_id)
            if not run.result or not 0 < number < 10_000:
                raise InputError(f"This run has no cluster {number}.")
            entry = {"name": clean_name(name) if name and name.strip() else "", "note": _note(note)}
            others = {key: value for key, value in run.clusters.items() if key != str(number)}
            run.clusters = others | ({str(number): entry} if any(entry.values()) else {})

    def _queue(self, session: Session, run: RunRow) -> None:
        self.check_work(session, run.owner_id)
        run.state, run.error, run.started, run.finished = "queued", "", time.time(), None
        session.execute(
            update(JobRow).where(JobRow.queue_id == run.id, JobRow.name == COORDINATE).values(state="queued")
        )

    def _info(self, actor: Actor, run: RunRow) -> RunInfo:
        """A run that cannot be read is told as failed, so that it breaks no list and can still be deleted."""
        plain = {name: getattr(run, name) for name in ("id", "name", "recording_id", "created", "finished", "notes")}
        plain |= {
            "recording_name": run.recording.name,
            "owner": run.owner.name if run.owner else "",
            "seconds": (run.finished or time.time()) - run.started,
            "can_edit": allows(actor, "edit", run),
            "can_manage": allows(actor, "manage", run),
        }
        try:
            return RunInfo(**plain, **self._decoded(run))
        except UNREADABLE as error:
            message = f"This run cannot be read. It is damaged, or a newer cofire made it. {error}"
            empty: dict[str, Any] = {name: {} for name in ("settings", "clusters", "files", "mapping")}
            return RunInfo(
                **plain, **empty, state="failed", active=False, progress=0, message=message, verdict=None, version=None
            )

    def _decoded(self, run: RunRow) -> dict[str, Any]:
        planned = max(run.goal, run.layout["typical"]) * len(run.layout["chains"]) if run.layout and run.target else 0
        return {name: getattr(run, name) for name in ("state", "verdict", "clusters", "mapping")} | {
            "settings": from_stored(run.settings).model_dump(mode="json"),
            "active": run.state in ACTIVE,
            "progress": 1.0 if run.state == "done" else min(run.slices / planned, 0.99) if planned else 0.0,
            "message": self._message(run),
            "version": run.result,
            "files": file_names(run.files),
        }

    def _message(self, run: RunRow) -> str:
        verdict = run.verdict or {}
        if run.state in ("done", "cancelled"):
            return verdict["message"] if run.state == "done" else "Cancelled."
        if run.error:
            return run.error
        if not (workers := self.live_workers()):
            return self.no_worker()
        if not run.slices and any(worker.compiling for worker in workers):
            return COMPILING
        if run.state == "queued" or not run.layout:
            return "Preparing the data."
        if run.slices >= run.goal * len(run.layout["chains"]):
            return "Comparing the chains."
        if verdict.get("status") == "sampling":
            return verdict["message"]
        return "Sampling." if run.slices >= len(run.layout["chains"]) else "Warming up the chains."


def stop(store: Store, session: Session, run_id: str) -> None:
    """Cancel a run, if it is under way. One that was being extended is again what it was before."""
    run = locked(session, RunRow, run_id)
    if run.state in ACTIVE and run.result:
        end_extension(session, run, load_result(store, run).settings.draws)
    elif run.state in ACTIVE:
        run.state, run.finished = "cancelled", time.time()
        halt(session, run)


def _note(text: str | None) -> str:
    if len(text or "") > LONGEST_NOTE:
        raise InputError(f"A note may have {LONGEST_NOTE:,} characters at most.")
    return text or ""
