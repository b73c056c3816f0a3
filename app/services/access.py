"""Who may do what. Every page, callback, upload, download and REST call comes down to `check`."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import ColumnElement, false, true

from cofire.core.errors import InputError
from cofire.worker.store.tables import RecordingRow, RunRow

Need = Literal["view", "edit", "manage"]


class Denied(InputError):
    """The actor may not do this."""


class NotFound(Denied):
    """There is no such thing, or none that the actor may know of."""


class OverLimit(InputError):
    """A user's share of storage or work is used up, or too many passwords were tried."""


@dataclass(frozen=True)
class Actor:
    """Who is asking. The default is a stranger."""

    user_id: str | None = None
    name: str = ""
    member: bool = False
    admin: bool = False  # manages accounts, and sees no more recordings than any member
    links: frozenset[str] = frozenset()  # the read-only links that they have opened


LOCAL = Actor(member=True, admin=True)  # the one user of a server without accounts


def allows(actor: Actor, need: Need, row: RecordingRow | RunRow) -> bool:
    """The owner manages a recording and all its runs. If it is shared, members view it, fit it and write notes,
    and manage the runs that they started. A link gives a view."""
    recording = row.recording if isinstance(row, RunRow) else row
    if actor.member and recording.owner_id == actor.user_id:
        return True
    if actor.member and recording.shared:
        return need != "manage" or row.owner_id == actor.user_id
    return need == "view" and recording.link in actor.links


def check(actor: Actor, need: Need, row: RecordingRow | RunRow | None, trashed: bool = False) -> None:
    """Raise unless allowed. What is in the trash is hidden, except from calls about the trash."""
    gone = row is None or bool(row.deleted) != trashed or (isinstance(row, RunRow) and row.recording.deleted)
    if row is None or gone or not allows(actor, "view", row):
        raise NotFound("There is nothing here that you may see. It may have been deleted, or no longer be shared.")
    if not allows(actor, need, row):
        raise Denied("Only its owner may do that." if allows(actor, "edit", row) else "Your link is read-only.")


def check_member(actor: Actor) -> None:
    if not actor.member:
        raise Denied("Sign in to do that.")


def check_admin(actor: Actor) -> None:
    if not actor.admin:
        raise Denied("Only an administrator may do that.")


def visible(actor: Actor) -> ColumnElement[bool]:
    """`allows(actor, "view", recording)` as SQL, for lists."""
    as_member = (RecordingRow.owner_id == actor.user_id) | (RecordingRow.shared == true()) if actor.member else false()
    return (as_member | RecordingRow.link.in_(actor.links)) & RecordingRow.deleted.is_(None)
