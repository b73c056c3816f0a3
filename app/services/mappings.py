"""Each person's saved mappings, which read every file of a rig the same way."""

from typing import Any

from sqlalchemy import delete, select

from cofire.app.services.access import Actor, check_member
from cofire.app.services.base import Service, clean_name
from cofire.core.readers.mapping import parse_mapping
from cofire.core.readers.saved import for_reuse
from cofire.worker.store.tables import MappingRow


class Mappings(Service):
    def list(self, actor: Actor) -> dict[str, dict[str, Any]]:
        mine = select(MappingRow).where(MappingRow.owner_id == actor.user_id).order_by(MappingRow.name)
        with self.store.read() as session:
            return {row.name: row.answers for row in session.scalars(mine)} if actor.member else {}

    def save(self, actor: Actor, name: str, mapping: dict[str, Any]) -> None:
        """Keep what holds for other recordings too. It replaces a mapping of the same name."""
        check_member(actor)
        answers = for_reuse(parse_mapping(mapping), None).answers()
        row = MappingRow(owner_id=actor.user_id, name=clean_name(name), answers=answers)
        with self.store.write() as session:
            session.execute(delete(MappingRow).where(MappingRow.owner_id == row.owner_id, MappingRow.name == row.name))
            session.add(row)

    def delete(self, actor: Actor, name: str) -> None:
        check_member(actor)
        with self.store.write() as session:
            session.execute(delete(MappingRow).where(MappingRow.owner_id == actor.user_id, MappingRow.name == name))
