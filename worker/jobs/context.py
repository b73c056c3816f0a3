"""What a job's function is given."""

import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import select, update

from cofire.worker.queue.leases import Lost
from cofire.worker.store import Store
from cofire.worker.store.tables import JobRow, RunRow

if TYPE_CHECKING:
    from cofire.core.recording import Recording
    from cofire.core.result import Result


class Kind(NamedTuple):
    """A kind of job."""

    path: str  # "module:function". It takes a Context and returns JSON, or None if it has settled the job itself.
    isolated: bool = False  # in a process of its own, because it may crash or keep much memory


class Context:
    """A claimed job. It may be interrupted and begun again, so it should write nowhere but in `folder`.

    Attributes:
        threads: how many cores it may use: its own slot, and those that were idle when it began.
    """

    def __init__(
        self, store: Store, job: JobRow, more_work: Callable[[int], None] = lambda count: None, threads: int = 1
    ) -> None:
        self.store, self.job, self.more_work, self.threads = store, job, more_work, threads
        self._reported = 0.0

    @property
    def arguments(self) -> dict[str, Any]:
        return self.job.arguments

    @cached_property
    def run(self) -> RunRow:
        """The run that the job is about."""
        with self.store.read() as session:
            run = session.get(RunRow, self.job.run_id)
        if run is None:
            raise Lost
        return run

    @cached_property
    def folder(self) -> Path:
        """Files written here can be downloaded once the job is done."""
        folder = self.store.files.job(self.job.id) / str(self.job.token)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def recording(self) -> Recording:
        """As it was when the job was asked for or, if the job is about a run, when that was fitted."""
        from cofire.core.readers import native

        data = self.run.data if self.job.run_id else self.arguments["version"]
        return native.load(self.store.files.recording(self.job.recording_id) / data)

    def result(self) -> Result:
        from cofire.core.result import Result

        return Result.load(self.store.files.run(self.run.id) / str(self.run.result))

    def output_of(self, job_id: str, doing: str) -> dict[str, Any] | None:
        """Another job's output, waited for while that is running. A queued job is not: it may need this very slot."""
        wanted = select(JobRow.state, JobRow.progress, JobRow.output).where(JobRow.id == job_id)
        while True:
            with self.store.read() as session:
                other = session.execute(wanted).first()
            if not other or other.state != "running":
                return other.output if other else None
            self.progress(other.progress, doing)
            time.sleep(0.05)

    def progress(self, share: float, doing: str = "") -> None:
        """Tell how far the job is, from 0 to 1. Raises Lost if it is no longer wanted."""
        if time.monotonic() - self._reported < 0.2:
            return
        self._reported = time.monotonic()
        mine = update(JobRow).where(JobRow.id == self.job.id, JobRow.token == self.job.token)
        with self.store.write() as session:
            if not session.scalar(mine.values(progress=float(share), doing=doing).returning(JobRow.id)):
                raise Lost
