"""Deleted recordings and runs, which can be restored until they expire."""

import builtins
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from cofire.app.services.access import Actor, allows, check_member, visible
from cofire.app.services.base import Service
from cofire.app.services.infos import TrashedInfo
from cofire.worker.runtime.tidying import purge
from cofire.worker.store.tables import RecordingRow, RunRow


class Trash(Service):
    def list(self, actor: Actor) -> builtins.list[TrashedInfo]:
        """Last deleted first. The runs of a deleted recording are not listed: they come back with it."""
        check_member(actor)
        recordings = select(RecordingRow).where(RecordingRow.owner_id == actor.user_id, RecordingRow.deleted > 0)
        runs = select(RunRow).join(RecordingRow).where(visible(actor), RunRow.deleted > 0)
        with self.store.read() as session:
            rows: builtins.list[RecordingRow | RunRow] = [*session.scalars(recordings), *session.scalars(runs)]
        return sorted((_info(row) for row in rows if allows(actor, "manage", row)), key=lambda item: -item.deleted)

    def restore(self, actor: Actor, item_id: str) -> None:
        with self.store.write() as session:
            self._trashed(session, actor, item_id).deleted = None

    def erase(self, actor: Actor, item_id: str) -> None:
        """Delete for good."""
        with self.store.read() as session:
            table = type(self._trashed(session, actor, item_id))
        purge(self.store, table, (table.id == item_id) & table.deleted.is_not(None))

    def _trashed(self, session: Session, actor: Actor, item_id: str) -> RecordingRow | RunRow:
        table: Any = RunRow if session.get(RunRow, item_id) else RecordingRow
        return self.open(session, actor, "manage", table, item_id, trashed=True)


def _info(row: RecordingRow | RunRow) -> TrashedInfo:
    return TrashedInfo(
        kind="run" if isinstance(row, RunRow) else "recording",
        id=row.id,
        name=f"{row.name} ({row.recording.name})" if isinstance(row, RunRow) else row.name,
        deleted=row.deleted or 0,
        bytes=row.bytes,
    )
