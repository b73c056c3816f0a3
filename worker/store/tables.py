"""The database's tables. A change here needs a file in migrations/versions; a test compares the two.

Times are seconds since the epoch. Columns that name a file are relative to the folder of their recording or run.
"""

import secrets
import time
from typing import Any, ClassVar

from sqlalchemy import JSON, BigInteger, Double, ForeignKey, Index, MetaData, Text, TypeDecorator
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

Json = dict[str, Any]

ACTIVE = ("queued", "running")  # of a run or a job


def new_id() -> str:
    return secrets.token_hex(6)


def _belongs_to(column: str) -> Any:
    return mapped_column(ForeignKey(column, ondelete="CASCADE"), index=True)


class AnyText(TypeDecorator[str]):
    """Text without what a database refuses: NUL and lone surrogates, which a file or a request may hold."""

    impl, cache_ok = Text, True

    def process_bind_param(self, value: str | None, dialect: Any) -> str | None:
        return value and value.replace("\0", "\ufffd").encode(errors="replace").decode()


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "ix": "ix_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
        }
    )
    type_annotation_map: ClassVar = {Json: JSON(none_as_null=True), float: Double, int: BigInteger, str: AnyText}


class Row(Base):
    __abstract__ = True
    id: Mapped[str] = mapped_column(primary_key=True, default=new_id, sort_order=-1)
    created: Mapped[float] = mapped_column(default=time.time)


class UserRow(Row):
    __tablename__ = "users"
    name: Mapped[str]
    login: Mapped[str] = mapped_column(unique=True)  # the name without regard to case
    password: Mapped[str]  # a salted hash
    admin: Mapped[bool] = mapped_column(default=False)
    disabled: Mapped[bool] = mapped_column(default=False)


class KeyRow(Row):
    """A secret that was handed out: a session, a personal token, an invitation or a password reset."""

    __tablename__ = "keys"
    kind: Mapped[str]
    digest: Mapped[str] = mapped_column(unique=True)
    user_id: Mapped[str | None] = _belongs_to("users.id")
    label: Mapped[str] = mapped_column(default="")
    expires: Mapped[float | None]


class AttemptRow(Row):
    """A recent try at a password that did not succeed."""

    __tablename__ = "attempts"
    login: Mapped[str]
    address: Mapped[str]


class ValueRow(Row):
    """Something that the server keeps for itself, such as the key that signs cookies."""

    __tablename__ = "server_values"
    value: Mapped[str]


class OwnedRow(Row):
    __abstract__ = True
    owner_id: Mapped[str | None] = mapped_column(ForeignKey("users.id"), index=True)  # None while there are no accounts
    name: Mapped[str]
    bytes: Mapped[int] = mapped_column(default=0)


class UploadRow(OwnedRow):
    __tablename__ = "uploads"


class MappingRow(OwnedRow):
    __tablename__ = "mappings"
    answers: Mapped[Json]


class RecordingRow(OwnedRow):
    __tablename__ = "recordings"
    state: Mapped[str] = mapped_column(default="importing")
    error: Mapped[str] = mapped_column(default="")
    files: Mapped[Json] = mapped_column(default=dict)  # role -> original file
    mapping: Mapped[Json] = mapped_column(default=dict)
    report: Mapped[Json | None] = mapped_column(deferred=True)
    data: Mapped[str | None]  # the file that the last import wrote
    shape: Mapped[Json] = mapped_column(default=dict)
    shared: Mapped[bool] = mapped_column(default=False)  # with the lab
    link: Mapped[str | None] = mapped_column(unique=True)
    deleted: Mapped[float | None]
    owner: Mapped[UserRow | None] = relationship(lazy="joined")


class RunRow(OwnedRow):
    __tablename__ = "runs"
    recording_id: Mapped[str] = _belongs_to("recordings.id")
    data: Mapped[str]  # these three are the recording's, as they were when the run was started
    files: Mapped[Json]
    mapping: Mapped[Json]
    settings: Mapped[Json]
    state: Mapped[str] = mapped_column(default="queued")
    error: Mapped[str] = mapped_column(default="")  # why it failed, or what holds it up
    layout: Mapped[Json | None]  # how the plan cuts the work; see `sampling.layout_of`
    target: Mapped[int] = mapped_column(default=0)  # draws per chain before the next verdict
    goal: Mapped[int] = mapped_column(default=0)  # slices per unit that this takes
    slices: Mapped[int] = mapped_column(default=0)  # made so far, over all units
    verdict: Mapped[Json | None]
    result: Mapped[str | None]
    notes: Mapped[str] = mapped_column(default="")
    clusters: Mapped[Json] = mapped_column(default=dict)  # number -> name and note
    started: Mapped[float] = mapped_column(default=time.time)  # or last extended or resumed
    finished: Mapped[float | None]
    deleted: Mapped[float | None]
    owner: Mapped[UserRow | None] = relationship(lazy="joined")
    recording: Mapped[RecordingRow] = relationship(lazy="joined", innerjoin=True)


class JobRow(OwnedRow):
    """Leased work. `name` is its kind: one of the three in `queue.leases`, or one that the app defines."""

    __tablename__ = "jobs"
    __table_args__ = (Index(None, "state", "lane"),)
    recording_id: Mapped[str] = _belongs_to("recordings.id")
    run_id: Mapped[str | None] = _belongs_to("runs.id")
    # Queues take turns: a run's parts share one, and other jobs have their own.
    queue_id: Mapped[str] = mapped_column("lane", index=True)
    arguments: Mapped[Json] = mapped_column(default=dict)
    rank: Mapped[int] = mapped_column(default=0)  # within the queue
    done: Mapped[int] = mapped_column(default=0)  # slices, of a unit
    state: Mapped[str] = mapped_column(default="queued")  # running, done, failed
    token: Mapped[str | None]
    worker_id: Mapped[str | None]
    claimed: Mapped[float] = mapped_column(default=0.0)
    not_before: Mapped[float] = mapped_column(default=0.0)
    losses: Mapped[int] = mapped_column(default=0)  # leases that ran out since it last got anywhere
    crashes: Mapped[int] = mapped_column(default=0)  # of a process that ran nothing else
    progress: Mapped[float] = mapped_column(default=0.0)
    doing: Mapped[str] = mapped_column(default="")
    error: Mapped[str] = mapped_column(default="")
    output: Mapped[Json | None] = mapped_column(deferred=True)
    folder: Mapped[str | None]


class WorkerRow(Row):
    """A worker process. The leases on its jobs last while it renews `until`."""

    __tablename__ = "workers"
    name: Mapped[str]
    slots: Mapped[int]
    until: Mapped[float]
    compiling: Mapped[bool] = mapped_column(default=False)
