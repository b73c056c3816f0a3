"""Secrets that are handed out. Only their digests are stored, so a copy of the database opens nothing."""

import hashlib
import secrets
import time
from typing import Literal

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from cofire.app.services.infos import KeyInfo
from cofire.worker.store.tables import KeyRow

KeyKind = Literal["session", "token", "invitation", "reset"]

DAYS: dict[KeyKind, int | None] = {"session": 30, "token": None, "invitation": 7, "reset": 2}


def issue(session: Session, kind: KeyKind, user_id: str | None, label: str = "") -> str:
    secret, days = ("cofire_" if kind == "token" else "") + secrets.token_urlsafe(32), DAYS[kind]
    expires = time.time() + 86400 * days if days else None
    session.add(KeyRow(kind=kind, digest=_digest(secret), user_id=user_id, label=label, expires=expires))
    return secret


def is_key(secret: str, *kinds: KeyKind) -> ColumnElement[bool]:
    return (KeyRow.digest == _digest(secret)) & KeyRow.kind.in_(kinds) & _unexpired()


def listed(session: Session, kind: KeyKind, user_id: str | None) -> list[KeyInfo]:
    rows = select(KeyRow).where(KeyRow.kind == kind, KeyRow.user_id == user_id, _unexpired()).order_by(KeyRow.created)
    return [KeyInfo.model_validate(row, from_attributes=True) for row in session.scalars(rows)]


def _unexpired() -> ColumnElement[bool]:
    return KeyRow.expires.is_(None) | (KeyRow.expires > time.time())


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
