"""The job behind every further check. It runs on the workers."""

from typing import Any

from cofire.core.checks.catalogue import Subject, parse_check
from cofire.core.settings import parse_settings
from cofire.worker.context import Context


def perform(job: Context) -> dict[str, Any]:
    check = parse_check(job.job.name, {name: value for name, value in job.arguments.items() if name != "version"})
    settings = parse_settings(job.run.settings)
    finding = check.run(Subject(job.recording(), settings, job.result, job.progress, job.threads))
    finding.write(job.folder)
    return finding._asdict()
