"""What all services share: the store, the access check and the per-user limits."""

from typing import Any

from sqlalchemy import ColumnElement, and_, bindparam, func, select, true
from sqlalchemy.orm import Session

from cofire.app.services.access import Actor, Need, OverLimit, check
from cofire.core.errors import InputError
from cofire.worker.config import GB
from cofire.worker.jobs.perform import DISK_FULL
from cofire.worker.queue.dispatch import Dispatcher
from cofire.worker.queue.leases import locked
from cofire.worker.store import Store
from cofire.worker.store.tables import ACTIVE, JobRow, RecordingRow, RunRow, UploadRow, UserRow, WorkerRow

LONGEST_NAME = 200
UNREADABLE = (AttributeError, LookupError, TypeError, ValueError)  # what decoding a row's JSON may raise


# What every poll asks is built once, since building a statement costs more than running it.
_BY_ID: Any = {table: select(table).where(table.id == bindparam("id")) for table in (RecordingRow, RunRow)}


class Service:
    def __init__(self, store: Store, dispatcher: Dispatcher) -> None:
        self.store, self.dispatcher, self.config = store, dispatcher, store.config
        self._alive = select(WorkerRow).where(WorkerRow.until > store.now)

    def open[Guarded: (RecordingRow, RunRow)](
        self, session: Session, actor: Actor, need: Need, table: type[Guarded], row_id: Any, trashed: bool = False
    ) -> Guarded:
        """The recording or run, if the actor may. In a transaction that writes, it is locked too."""
        row = None
        if isinstance(row_id, str):
            if session.get_bind().get_execution_options().get("writes"):
                row = locked(session, table, row_id)
            else:
                row = session.get(table, row_id)
        check(actor, need, row, trashed)
        assert row
        return row

    def look[Guarded: (RecordingRow, RunRow)](
        self, actor: Actor, need: Need, table: type[Guarded], row_id: Any
    ) -> Guarded:
        """`open`, for when the row is all that is wanted."""
        row = None
        if isinstance(row_id, str):
            row = self.store.recall((table, row_id), lambda session: session.scalar(_BY_ID[table], {"id": row_id}))
        check(actor, need, row)
        assert row
        return row

    def used_bytes(self, session: Session, user_id: str | None) -> int:
        tables = (UploadRow, RecordingRow, RunRow, JobRow)
        return sum(int(session.scalar(select(func.sum(t.bytes)).where(t.owner_id == user_id)) or 0) for t in tables)

    def check_storage(self, session: Session, user_id: str | None, more: int = 0) -> None:
        """Limits apply to accounts; the user of a laptop has the whole disk."""
        if user_id:
            locked(session, UserRow, user_id)  # two requests at once must not both fit under the limit
            used = self.used_bytes(session, user_id)
            if used + more > self.config.user_storage_gb * GB:
                raise OverLimit(
                    f"That would exceed the {self.config.user_storage_gb:g} GB that each person may store "
                    f"({used / GB:.3g} GB are used). Delete something and empty the trash, or ask an administrator."
                )

    def check_work(self, session: Session, user_id: str | None) -> None:
        self.check_storage(session, user_id)
        busy = select(func.count(JobRow.queue_id.distinct())).where(
            JobRow.owner_id == user_id, JobRow.state.in_(ACTIVE)
        )
        if user_id and (session.scalar(busy) or 0) >= self.config.user_jobs:
            raise OverLimit(
                f"Each person may have {self.config.user_jobs} runs and other jobs under way at once. "
                "Wait for one to finish, or cancel one."
            )

    def live_workers(self) -> list[WorkerRow]:
        return self.store.recall(WorkerRow, lambda session: list(session.scalars(self._alive)))

    def no_worker(self) -> str:
        if self.store.files.free() < 2**20:  # a worker that cannot write to the database looks absent
            return DISK_FULL
        if self.config.embedded:
            return "No worker is running yet. The server is starting one."
        return "No worker is running. Work goes on as soon as an administrator starts one (cofire worker)."


def clean_name(name: Any, what: str = "A name") -> str:
    """One line of text, otherwise just as it was typed."""
    text = " ".join(name.split()) if isinstance(name, str) else ""
    if not 0 < len(text) <= LONGEST_NAME:
        raise InputError(f"{what} must have from 1 to {LONGEST_NAME} characters.")
    return text


def matches(search: str, *columns: Any) -> ColumnElement[bool]:
    """Every word of the search occurs in one of the columns, in any letter case."""
    text: ColumnElement[str] = func.lower(columns[0])
    for column in columns[1:]:
        text = text.concat(" ").concat(func.lower(column))
    return and_(true(), *(text.contains(word, autoescape=True) for word in (search or "").lower().split()[:20]))
