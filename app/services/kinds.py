"""The kinds of job that pages can ask the workers for. A new kind is one function and one row here."""

from cofire.core.checks.catalogue import CHECKS
from cofire.worker.jobs.context import Kind

KINDS: dict[str, Kind] = {
    "evidence": Kind("cofire.app.services.findings:evidence"),
    "power": Kind("cofire.app.services.findings:power"),
    "bundle": Kind("cofire.app.services.findings:bundle", isolated=True),
    **dict.fromkeys(CHECKS, Kind("cofire.app.services.checks:perform")),
}
