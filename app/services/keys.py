"""Secrets that are handed out. Only their digests are stored, so a copy of the database opens nothing."""

import hashlib
import secrets
import time
from typing import Any, Literal

from sqlalchemy import ColumnElement, bindparam, select
from sqlalchemy.orm import Session

from cofire.app.services.infos import KeyInfo
from cofire.worker.store.tables import KeyRow, UserRow

KeyKind = Literal["session", "token", "invitation", "reset"]

DAYS: dict[KeyKind, int | None] = {"session": 30, "token": None, "invitation": 7, "reset": 2}

_UNEXPIRED = KeyRow.expires.is_(None) | (KeyRow.expires > bindparam("now", callable_=time.time))
_HOLDER = (
    select(UserRow.id, UserRow.name, UserRow.admin)
    .join(KeyRow)
    .where(KeyRow.digest == bindparam("digest"), KeyRow.kind == bindparam("kind"), _UNEXPIRED, ~UserRow.disabled)
)


def issue(session: Session, kind: KeyKind, user_id: str | None, label: str = "") -> str:
    secret, days = ("cofire_" if kind == "token" else "") + secrets.token_urlsafe(32), DAYS[kind]
    expires = time.time() + 86400 * days if days else None
    session.add(KeyRow(kind=kind, digest=_digest(secret), user_id=user_id, label=label, expires=expires))
    return secret


def is_key(secret: str, *kinds: KeyKind) -> ColumnElement[bool]:
    return (KeyRow.digest == _digest(secret)) & KeyRow.kind.in_(kinds) & _UNEXPIRED


def holder(session: Session, secret: str, kind: KeyKind) -> Any:
    """The id, name and `admin` of the enabled account whose key this is, or None."""
    return session.connection().execute(_HOLDER, {"digest": _digest(secret), "kind": kind}).first()


def listed(session: Session, kind: KeyKind, user_id: str | None) -> list[KeyInfo]:
    rows = select(KeyRow).where(KeyRow.kind == kind, KeyRow.user_id == user_id, _UNEXPIRED).order_by(KeyRow.created)
    return [KeyInfo.model_validate(row, from_attributes=True) for row in session.scalars(rows)]


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
