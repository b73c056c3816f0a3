"""The job behind every further check. It runs on the workers."""

from typing import Any

from cofire.core.checks.catalogue import Subject, parse_check
from cofire.core.stored_settings import from_stored
from cofire.worker.jobs.context import Context


def perform(job: Context) -> dict[str, Any]:
    asked = {name: value for name, value in job.arguments.items() if name not in ("version", "made_by")}
    check = parse_check(job.job.name, asked)
    settings = from_stored(job.run.settings)
    finding = check.run(Subject(job.recording(), settings, job.result, job.progress, job.threads))
    finding.write(job.folder)
    return finding._asdict()
