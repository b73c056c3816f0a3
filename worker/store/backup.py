"""A backup is a tar file: the tables as JSON, the files that they name, and last a list of checksums.

It can be made while the server works, and restored into either kind of database.
"""

import hashlib
import io
import json
import shutil
import tarfile
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, Any

from sqlalchemy import JSON, Connection, MetaData, Table, select

from cofire.core.errors import InputError
from cofire.worker.store import Store, knows_revision
from cofire.worker.store.files import KEPT, writing
from cofire.worker.store.tables import Base, RecordingRow, UserRow

FORMAT = 1
TABLES, CHECKSUMS = "tables.json", "checksums.json"
TRANSIENT = ("workers", "uploads", "attempts")  # tables that mean nothing after a restore

Rows = dict[str, list[dict[str, Any]]]


def back_up(store: Store, out: IO[bytes]) -> str:
    """The tables are read first, at one instant. Files are whole before a row names them, so all of theirs exist."""
    if not store.exists():
        raise InputError(f"There is nothing to back up in {store.files.root}. Check --data-dir and the environment.")
    level = {"isolation_level": "REPEATABLE READ"} if store.postgres else {}
    with store.engine.connect().execution_options(**level) as connection:
        rows = {
            table.name: [] if table.name in TRANSIENT else [row._asdict() for row in connection.execute(select(table))]
            for table in _tables(connection)
        }
    checksums = {}
    with tarfile.open(fileobj=out, mode="w|", copybufsize=2**20) as archive:  # type: ignore[call-overload]
        checksums[TABLES] = _add(archive, TABLES, io.BytesIO(json.dumps({"format": FORMAT, "rows": rows}).encode()))
        folders = (store.files.root / table / row["id"] for table in KEPT for row in rows[table])
        for path in (path for folder in folders for path in sorted(folder.rglob("*")) if not _is_partial(path)):
            name = path.relative_to(store.files.root).as_posix()
            try:
                with path.open("rb") as file:
                    checksums[name] = _add(archive, name, file)
            except IsADirectoryError, FileNotFoundError:  # a file that was tidied away meanwhile
                continue
        if missing := _needed(rows) - set(checksums):
            raise InputError(
                f"{min(missing)} is missing, so the backup is not whole. If it was just erased, try again."
            )
        _add(archive, CHECKSUMS, io.BytesIO(json.dumps(checksums).encode()))
    return _counts(rows)


def restore(store: Store, source: IO[bytes]) -> str:
    """Nothing enters the store until the whole backup is checked, and the rows go in last and all at once."""
    if store.exists():
        with store.read() as session:
            if any(session.scalar(select(table.id).limit(1)) for table in (UserRow, RecordingRow)):
                raise InputError("This server already holds accounts or recordings. Restore into an empty one.")
    root = store.files.root
    nearest = next(folder for folder in (root, *root.parents) if folder.exists())  # so that moving copies nothing
    with TemporaryDirectory(prefix=".restoring-", dir=nearest) as unpacked:
        try:
            rows, names = _unpack(source, Path(unpacked))
        except InputError:
            raise
        except tarfile.TarError, ValueError, LookupError, TypeError:
            raise InputError(
                "This is not a whole cofire backup: it is cut short, damaged or another kind of file."
            ) from None
        store.migrate(rows.pop("alembic_version")[0]["version_num"], afresh=True)
        for name in names:
            with writing(root / name) as partial:
                Path(unpacked, name).move(partial)
    with store.write() as session:
        for table in (table for table in _tables(session.connection()) if rows.get(table.name)):
            session.execute(table.insert(), rows[table.name])
    store.migrate()
    return _counts(rows)


def _unpack(source: IO[bytes], folder: Path) -> tuple[Rows, set[str]]:
    """The rows, and the names of the files that are now in the folder."""
    found, texts = {}, {}
    with tarfile.open(fileobj=source, mode="r|*") as archive:
        for member in archive:
            parts, file = PurePosixPath(member.name).parts, archive.extractfile(member) if member.isfile() else None
            if file and member.name in (TABLES, CHECKSUMS) and member.name not in texts:
                texts[member.name] = file.read()
                found[member.name] = hashlib.sha256(texts[member.name]).hexdigest()
                if member.name == TABLES:
                    _check_format(texts[TABLES])
            elif file and TABLES in texts and parts[0] in KEPT and ".." not in parts and "\\" not in member.name:
                (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
                with (folder / member.name).open("w+b") as copy:
                    shutil.copyfileobj(file, copy)
                    found[member.name] = _checksum(copy)
            else:
                raise ValueError(member.name)
    if json.loads(texts[CHECKSUMS]) | {CHECKSUMS: found[CHECKSUMS]} != found:
        raise ValueError(CHECKSUMS)
    return json.loads(texts[TABLES])["rows"], found.keys() - texts.keys()


def _check_format(tables: bytes) -> None:
    """The tables come first in the archive, so this is known before any file is written."""
    header = json.loads(tables)
    if header["format"] > FORMAT or not knows_revision(header["rows"]["alembic_version"][0]["version_num"]):
        raise InputError("This backup was made by a newer cofire. Upgrade to restore it.")


def _tables(connection: Connection) -> list[Table]:
    """As the database has them, which may be as an earlier release made them."""
    metadata = MetaData()
    metadata.reflect(connection, only=lambda name, _: name in (*Base.metadata.tables, "alembic_version"))
    for column in (column for table in metadata.tables.values() for column in table.columns):
        if isinstance(column.type, JSON):
            column.type = JSON(none_as_null=True)
    return metadata.sorted_tables


def _needed(rows: Rows) -> set[str]:
    needed = {f"recordings/{row['id']}/{row['data']}" for row in rows["recordings"] if row["data"]}
    needed |= {f"recordings/{run['recording_id']}/{run['data']}" for run in rows["runs"]}
    return needed | {f"runs/{run['id']}/{run['result']}" for run in rows["runs"] if run["result"]}


def _is_partial(path: Path) -> bool:
    return path.suffix == ".part" and len(path.stem) == 12


def _add(archive: tarfile.TarFile, name: str, file: IO[bytes]) -> str:
    checksum, member = _checksum(file), tarfile.TarInfo(name)
    member.size = file.seek(0, io.SEEK_END)
    file.seek(0)
    archive.addfile(member, file)
    return checksum


def _checksum(file: Any) -> str:
    file.seek(0)
    return hashlib.file_digest(file, "sha256").hexdigest()


def _counts(rows: Rows) -> str:
    return f"accounts: {len(rows['users'])}, recordings: {len(rows['recordings'])}, runs: {len(rows['runs'])}"
