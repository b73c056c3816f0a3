"""A person's own account: signing in, the password, personal tokens, and joining by invitation."""

import secrets
import time
from functools import cache

from sqlalchemy import delete, func, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session
from werkzeug.security import check_password_hash, generate_password_hash

from cofire.app.services import keys
from cofire.app.services.access import LOCAL, Actor, Denied, NotFound, OverLimit
from cofire.app.services.base import Service, clean_name
from cofire.app.services.infos import KeyInfo
from cofire.core.errors import InputError
from cofire.worker.store.tables import AttemptRow, KeyRow, OwnedRow, RecordingRow, UserRow, ValueRow

SHORTEST_PASSWORD = 10
WINDOW_SECONDS = 900
TRIES_PER_PAIR, TRIES_PER_NAME, TRIES_PER_ADDRESS = 5, 30, 50  # a pair is one name from one address
EXPIRED = "This link has been used, revoked or has expired. Ask an administrator for a new one."
_ANY_USER = select(UserRow.id).limit(1)


class Accounts(Service):
    _seen_users = False

    def required(self) -> bool:
        """Whether people must sign in. Accounts are never deleted, so once true it stays so."""
        if not (self.config.require_login or self._seen_users):
            self.exist()
        return self.config.require_login or self._seen_users

    def exist(self) -> bool:
        self._seen_users = self.store.recall(UserRow, lambda session: session.scalar(_ANY_USER)) is not None
        return self._seen_users

    def cookie_secret(self) -> str:
        with self.store.write() as session:
            row = session.get(ValueRow, "cookie secret") or ValueRow(id="cookie secret", value=secrets.token_hex(32))
            session.add(row)
        return row.value

    def identify(self, secret: str | None, kind: keys.KeyKind, links: frozenset[str] = frozenset()) -> Actor:
        """Who holds this session or token."""
        if not self.required():
            return LOCAL
        with self.store.read() as session:
            user = keys.holder(session, secret, kind) if secret else None
            if links:
                links = frozenset(
                    map(str, session.scalars(select(RecordingRow.link).where(RecordingRow.link.in_(links))))
                )
        return Actor(user.id, user.name, True, user.admin, links) if user else Actor(links=links)

    def sign_in(self, name: str, password: str, address: str) -> str:
        """A new session's secret."""
        user = self._verify(name, password, address)
        with self.store.write() as session:
            return keys.issue(session, "session", user.id)

    def sign_out(self, secret: str) -> None:
        with self.store.write() as session:
            session.execute(delete(KeyRow).where(keys.is_key(secret, "session")))

    def change_password(self, actor: Actor, old: str, new: str, address: str) -> str:
        """Ends every session, and returns a new one."""
        user_id, hashed = _user_id(actor), hash_password(new)
        self._verify(actor.name, old, address)
        with self.store.write() as session:
            return _set_password(session, user_id, hashed)

    def invited_name(self, secret: str) -> str | None:
        """For a reset link the account's name, and None for an invitation."""
        with self.store.read() as session:
            key = session.scalar(select(KeyRow).where(keys.is_key(secret, "invitation", "reset")))
            if not key:
                raise NotFound(EXPIRED)
            return session.get_one(UserRow, key.user_id).name if key.user_id else None

    def redeem(self, secret: str, name: str, password: str) -> str:
        """Use an invitation or a reset link, once. Returns a session."""
        self.invited_name(secret)
        hashed = hash_password(password)
        with self.store.write() as session:
            used = delete(KeyRow).where(keys.is_key(secret, "invitation", "reset")).returning(KeyRow.user_id)
            key = session.execute(used).first()
            if not key:
                raise NotFound(EXPIRED)
            return _set_password(session, key.user_id or add_user(session, name, hashed, admin=False).id, hashed)

    def tokens(self, actor: Actor) -> list[KeyInfo]:
        with self.store.read() as session:
            return keys.listed(session, "token", _user_id(actor))

    def create_token(self, actor: Actor, label: str) -> str:
        with self.store.write() as session:
            return keys.issue(session, "token", _user_id(actor), clean_name(label))

    def revoke_token(self, actor: Actor, key_id: str) -> None:
        with self.store.write() as session:
            session.execute(delete(KeyRow).where(KeyRow.id == key_id, KeyRow.user_id == _user_id(actor)))

    def _verify(self, name: str, password: str, address: str) -> UserRow:
        """The try is recorded before the password is looked at, so that many at once are all counted."""
        login = login_of(name)[:200]
        by_name, by_address = AttemptRow.login == login, AttemptRow.address == address
        with self.store.write() as session:
            session.add(attempt := AttemptRow(login=login, address=address))
        with self.store.write() as session:
            recent = select(func.count()).where(AttemptRow.created > time.time() - WINDOW_SECONDS)
            limits = (
                (by_name & by_address, TRIES_PER_PAIR),
                (by_name, TRIES_PER_NAME),
                (by_address, TRIES_PER_ADDRESS),
            )
            throttled = any((session.scalar(recent.where(same)) or 0) > most for same, most in limits)
            if throttled:
                session.execute(delete(AttemptRow).where(AttemptRow.id == attempt.id))
            user = session.scalar(select(UserRow).where(UserRow.login == login, ~UserRow.disabled))
        if throttled:
            raise OverLimit(f"Too many wrong passwords. Try again in {WINDOW_SECONDS // 60} minutes.")
        # An unknown name takes as long as a known one.
        if not check_password_hash(user.password if user else _decoy(), password) or not user:
            raise Denied("The name or the password is wrong.")
        with self.store.write() as session:
            session.execute(delete(AttemptRow).where(by_name & by_address))
        return user


def login_of(name: str) -> str:
    return " ".join(name.split()).casefold()


def hash_password(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise InputError(f"A password needs at least {SHORTEST_PASSWORD} characters.")
    return generate_password_hash(password)


def add_user(session: Session, name: str, hashed: str, admin: bool) -> UserRow:
    """The first account takes over all that was stored while there were none."""
    user = UserRow(name=clean_name(name), login=login_of(name), password=hashed, admin=admin)
    session.add(user)
    try:
        session.flush()
    except IntegrityError:
        raise InputError(f"The name {clean_name(name)} is taken. Choose another.") from None
    if session.scalar(select(func.count(UserRow.id))) == 1:
        for table in OwnedRow.__subclasses__():
            session.execute(update(table).where(table.owner_id.is_(None)).values(owner_id=user.id))
    return user


def _set_password(session: Session, user_id: str, hashed: str) -> str:
    user = session.get_one(UserRow, user_id)
    user.password = hashed
    session.execute(delete(KeyRow).where(KeyRow.user_id == user_id, KeyRow.kind.in_(("session", "reset"))))
    session.execute(delete(AttemptRow).where(AttemptRow.login == user.login))
    return keys.issue(session, "session", user_id)


def _user_id(actor: Actor) -> str:
    if not actor.user_id:
        raise Denied("This needs an account. The first is made with: cofire admin create NAME")
    return actor.user_id


@cache
def _decoy() -> str:
    return generate_password_hash(secrets.token_hex())
