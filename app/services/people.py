"""What administrators do with accounts."""

import builtins

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from cofire.app.services import keys
from cofire.app.services.access import Actor, NotFound, check_admin
from cofire.app.services.accounts import add_user, hash_password, login_of
from cofire.app.services.base import Service, clean_name
from cofire.app.services.infos import KeyInfo, UserInfo
from cofire.core.errors import InputError
from cofire.worker.store.tables import KeyRow, UserRow


class People(Service):
    def create(self, actor: Actor, name: str, password: str, admin: bool = False) -> Actor:
        check_admin(actor)
        hashed = hash_password(password)
        with self.store.write() as session:
            user = add_user(session, name, hashed, admin)
        return Actor(user.id, user.name, True, admin)

    def list(self, actor: Actor) -> builtins.list[UserInfo]:
        check_admin(actor)
        with self.store.read() as session:
            return [
                UserInfo(id=u.id, name=u.name, admin=u.admin, disabled=u.disabled, bytes=self.used_bytes(session, u.id))
                for u in session.scalars(select(UserRow).order_by(UserRow.login)).all()
            ]

    def invite(self, actor: Actor, label: str = "") -> str:
        """The secret of a link with which one person can make an account."""
        check_admin(actor)
        with self.store.write() as session:
            if not session.scalar(select(UserRow.id).limit(1)):
                raise InputError("Make the first administrator before inviting others: cofire admin create NAME")
            return keys.issue(session, "invitation", None, label and clean_name(label))

    def invitations(self, actor: Actor) -> builtins.list[KeyInfo]:
        check_admin(actor)
        with self.store.read() as session:
            return keys.listed(session, "invitation", None)

    def revoke_invitation(self, actor: Actor, key_id: str) -> None:
        check_admin(actor)
        with self.store.write() as session:
            session.execute(delete(KeyRow).where(KeyRow.id == key_id, KeyRow.kind == "invitation"))

    def reset_password(self, actor: Actor, name: str) -> str:
        """The secret of a link with which this person sets a new password. Earlier such links stop working."""
        with self.store.write() as session:
            user = _named(session, actor, name)
            session.execute(delete(KeyRow).where(KeyRow.user_id == user.id, KeyRow.kind == "reset"))
            return keys.issue(session, "reset", user.id)

    def change(self, actor: Actor, name: str, admin: bool | None = None, disabled: bool | None = None) -> None:
        """A disabled account loses its sessions and tokens. Its recordings stay, shared as they were."""
        with self.store.write() as session:
            user = _named(session, actor, name)
            if user.id == actor.user_id:
                raise InputError("You cannot change your own standing. Ask another administrator.")
            user.admin = user.admin if admin is None else admin
            user.disabled = user.disabled if disabled is None else disabled
            if user.disabled:
                session.execute(delete(KeyRow).where(KeyRow.user_id == user.id))


def _named(session: Session, actor: Actor, name: str) -> UserRow:
    check_admin(actor)
    user = session.scalar(select(UserRow).where(UserRow.login == login_of(name)))
    if not user:
        raise NotFound(f"No account is named {name}.")
    return user
