"""How the server is doing: workers, queue and disk."""

import shutil
from importlib.metadata import version

from sqlalchemy import func, select

from cofire.app.services.access import Actor, check_member
from cofire.app.services.base import Service
from cofire.app.services.infos import StatusInfo, WorkerInfo
from cofire.worker.config import GB
from cofire.worker.queue.dispatch import broker_answers
from cofire.worker.store.tables import ACTIVE, JobRow, RunRow


class Status(Service):
    def get(self, actor: Actor) -> StatusInfo:
        check_member(actor)
        disk, answers = shutil.disk_usage(self.store.files.root), self.config.embedded or broker_answers(self.config)
        with self.store.read() as session:
            active = select(JobRow.worker_id, func.count()).where(JobRow.state.in_(ACTIVE)).group_by(JobRow.worker_id)
            jobs = {worker: count for worker, count in session.execute(active)}  # noqa: C416
            workers = [
                WorkerInfo(name=w.name, slots=w.slots, busy=jobs.get(w.id, 0), compiling=w.compiling, started=w.created)
                for w in self.live_workers()
            ]
            running = sum(worker.busy for worker in workers)
            return StatusInfo(
                version=version("cofire"),
                database="PostgreSQL" if self.store.postgres else "SQLite",
                broker="embedded" if self.config.embedded else "Redis",
                broker_answers=answers,
                workers=workers,
                active_runs=session.scalar(select(func.count()).where(RunRow.state.in_(ACTIVE))) or 0,
                queued_jobs=sum(jobs.values()) - running,
                running_jobs=running,
                disk_bytes=disk.total,
                free_bytes=disk.free,
                your_bytes=self.used_bytes(session, actor.user_id),
                your_limit_bytes=int(self.config.user_storage_gb * GB) if actor.user_id else None,
            )
