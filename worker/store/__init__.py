"""The only truth about recordings, runs and work: a database, and the files that its rows name."""

import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    Double,
    Engine,
    MetaData,
    bindparam,
    create_engine,
    event,
    func,
    inspect,
    make_url,
)
from sqlalchemy.exc import InterfaceError, InternalError, OperationalError
from sqlalchemy.orm import Session

from cofire.core.errors import InputError
from cofire.worker.config import Config
from cofire.worker.store.files import Files
from cofire.worker.store.tables import Base

DATABASE_AWAY = (OperationalError, InterfaceError, InternalError)

_remembered: ContextVar[dict[Hashable, Any] | None] = ContextVar("remembered", default=None)


class Store:
    def __init__(self, config: Config) -> None:
        self.config, self.files = config, Files(config.data_dir)
        self.engine, self._reader = _engine(config), _engine(config, transactions=False)
        self.postgres = self.engine.dialect.name == "postgresql"
        self._writer = self.engine.execution_options(writes=True)
        # By the database's clock, so that leases hold between hosts whose clocks differ.
        self.now: ColumnElement[float] = bindparam("now", callable_=time.time, type_=Double)
        if self.postgres:
            self.now = func.date_part("epoch", func.clock_timestamp(), type_=Double)

    def exists(self) -> bool:
        """Whether it has tables. Connecting would create a SQLite file that is missing, and asking this does not."""
        there = self.postgres or Path(str(self.engine.url.database)).exists()
        return there and inspect(self.engine).has_table("recordings")

    def read(self) -> Session:
        """Each query sees what is committed at that moment."""
        return Session(self._reader)

    @contextmanager
    def write(self) -> Iterator[Session]:
        """A transaction, which commits unless it raises. Keep it short: on SQLite it holds up all other writers."""
        with Session(self._writer, expire_on_commit=False) as session, session.begin():
            yield session
        (_remembered.get() or {}).clear()

    @contextmanager
    def remembering(self) -> Iterator[None]:
        """For the length of a request, `recall` reads each thing once, until something is written."""
        before = _remembered.set({})
        try:
            yield
        finally:
            _remembered.reset(before)

    def recall[Value](self, key: Hashable, read: Callable[[Session], Value]) -> Value:
        known = _remembered.get()
        known = {} if known is None else known
        if key not in known:
            with self.read() as session:
                known[key] = read(session)
        return known[key]

    def close(self) -> None:
        self.engine.dispose()
        self._reader.dispose()

    def migrate(self, revision: str = "head", afresh: bool = False) -> None:
        """Bring the tables up to date, or make them `afresh` and empty. Processes that start together take turns."""
        from alembic import command, util

        self.files.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._writer.connect() as connection, ExitStack() as after:
            if not self.postgres:
                # Alembic alters a SQLite table by copying and dropping it, which would delete all that refers to it.
                connection.connection.cursor().execute("PRAGMA foreign_keys = OFF")
                after.callback(connection.invalidate)
            after.enter_context(connection.begin())
            if self.postgres:
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
                connection.exec_driver_sql("SELECT pg_advisory_xact_lock(1)")
            if afresh:
                old = MetaData()
                old.reflect(connection, only=lambda name, _: name in (*Base.metadata.tables, "alembic_version"))
                old.drop_all(connection)
            try:
                command.upgrade(_alembic(connection=connection), revision)
            except util.CommandError as error:
                raise InputError(f"This database was made by a newer cofire. Upgrade to open it. ({error})") from None


def knows_revision(revision: str) -> bool:
    """Whether `Store.migrate` can start from tables of this revision."""
    from alembic.script import ScriptDirectory

    return any(script.revision == revision for script in ScriptDirectory.from_config(_alembic()).walk_revisions())


def _alembic(**attributes: Any) -> Any:
    from alembic.config import Config as AlembicConfig

    alembic = AlembicConfig(attributes=attributes)
    alembic.set_main_option("script_location", str(Path(__file__).parent / "migrations").replace("%", "%%"))
    return alembic


def _engine(config: Config, transactions: bool = True) -> Engine:
    default = URL.create("sqlite", database=str(config.data_dir / "cofire.sqlite"))
    url = make_url(config.database_url or default)
    pool: dict[str, Any] = {"pool_size": 8, "max_overflow": -1, "hide_parameters": True}
    pool |= {} if transactions else {"isolation_level": "AUTOCOMMIT"}
    if url.get_backend_name() == "postgresql":
        # The server drops a client that froze inside a transaction, so that its row locks hold up no one.
        options = {"connect_timeout": 3, "options": "-c idle_in_transaction_session_timeout=10000"}
        # A host that vanishes closes no connection, so silence must count as failure.
        options |= {"keepalives_idle": 3, "keepalives_interval": 2, "keepalives_count": 3, "tcp_user_timeout": 10_000}
        url = url.set(drivername="postgresql+psycopg", password=config.database_password or None)
        return create_engine(url, pool_pre_ping=True, connect_args=options, **pool)

    engine = create_engine(url, connect_args={"timeout": 30, "isolation_level": None}, **pool)

    @event.listens_for(engine, "connect")
    def prepare(connection: Any, _: Any) -> None:
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON")
        connection.create_function("lower", 1, str.lower, deterministic=True)  # SQLite's own knows only ASCII

    def begin(connection: Connection) -> None:
        # A writer takes the lock at once: one that began by reading could not wait for it.
        connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN")

    if transactions:
        event.listen(engine, "begin", begin)
    return engine
