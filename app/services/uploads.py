"""Files arriving in chunks. The file on disk is the record of how much has come, so any interruption can resume."""

import errno
import os
import shutil
from pathlib import Path
from typing import IO

from sqlalchemy.orm import Session

from cofire.app.services.access import Actor, NotFound, check_member
from cofire.app.services.base import Service, clean_name
from cofire.app.services.infos import UploadInfo
from cofire.core.errors import InputError
from cofire.worker.config import GB
from cofire.worker.store.files import flush
from cofire.worker.store.tables import UploadRow, new_id

CHUNK_BYTES = 8 * 2**20


class Uploads(Service):
    def begin(self, actor: Actor, name: str, size: int) -> UploadInfo:
        check_member(actor)
        name = _file_name(name)
        if size <= 0:
            raise InputError(f"{name} is empty. Save or export it again, and upload that.")
        if size > self.config.upload_gb * GB:
            raise InputError(f"{name} has {size / GB:.3g} GB; the limit is {self.config.upload_gb:g} GB per file.")
        with self.store.write() as session:
            self.check_storage(session, actor.user_id, size)
            if size + self.config.reserve_gb * GB > self.store.files.free():
                raise OSError(errno.ENOSPC, "no room for the upload")
            row = UploadRow(id=new_id(), owner_id=actor.user_id, name=name, bytes=size)
            session.add(row)
        return self._info(row)

    def get(self, actor: Actor, upload_id: str) -> UploadInfo:
        with self.store.read() as session:
            return self._info(self._own(session, actor, upload_id))

    def write(self, actor: Actor, upload_id: str, offset: int, chunk: IO[bytes], length: int) -> UploadInfo:
        info = self.get(actor, upload_id)
        if not 0 <= offset <= info.received or offset + length > info.size:
            raise InputError(
                f"Got bytes {offset} to {offset + length} of {info.name}, which has {info.size}. "
                f"Continue from byte {info.received}."
            )
        path = self.store.files.upload(info.id)
        path.parent.mkdir(exist_ok=True)
        path.touch()
        with path.open("r+b") as file:
            file.seek(offset)
            shutil.copyfileobj(chunk, file, 2**20)
            file.flush()
            os.fsync(file.fileno())
        return info.model_copy(update={"received": path.stat().st_size})

    def abandon(self, actor: Actor, upload_id: str) -> None:
        with self.store.write() as session:
            session.delete(self._own(session, actor, upload_id))
        self.store.files.upload(upload_id).unlink(missing_ok=True)

    def take(self, session: Session, actor: Actor, upload_id: str, folder: Path) -> tuple[str, int]:
        """Move a finished upload into a recording's folder. Returns its name there, and its size.

        If an earlier try moved it and then failed to commit, it is fetched from there.
        """
        row, source = self._own(session, actor, upload_id, lock=True), self.store.files.upload(upload_id)
        if not source.exists():
            for moved in self.store.files.root.glob(f"recordings/*/{row.id}/*"):
                moved.replace(source)
        info = self._info(row)
        if info.received != info.size:
            raise InputError(
                f"Only {info.received:,} of the {info.size:,} bytes of {info.name} arrived. Send it again."
            )
        target = folder / info.id / info.name
        target.parent.mkdir(parents=True, exist_ok=True)
        source.replace(target)
        flush(target.parent)
        session.delete(row)
        return f"{info.id}/{info.name}", info.size

    def _own(self, session: Session, actor: Actor, upload_id: str, lock: bool = False) -> UploadRow:
        check_member(actor)
        row = session.get(UploadRow, str(upload_id), with_for_update=lock or None)
        if row is None or row.owner_id != actor.user_id:
            raise NotFound("There is no such upload. Unfinished ones are kept for a day; send the file again.")
        return row

    def _info(self, row: UploadRow) -> UploadInfo:
        path = self.store.files.upload(row.id)
        received = path.stat().st_size if path.exists() else 0
        return UploadInfo(id=row.id, name=row.name, size=row.bytes, received=received, chunk_bytes=CHUNK_BYTES)


def _file_name(given: str) -> str:
    """The last part of a path from any system, in a form that any file system takes."""
    name = clean_name(given, "A file name").replace("\\", "/").rpartition("/")[2]
    unfit = '<>:"|?*' if os.name == "nt" else ""
    name = "".join(c if c.isprintable() and c not in unfit else "_" for c in name)
    while len(name.encode()) > 240:
        name = name[1:]
    return name if name.strip(".") else f"file{name}"
