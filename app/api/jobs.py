"""Jobs: further analyses on the workers, and the files that they make."""

from pathlib import Path
from typing import Any

from flask import Response
from pydantic import Field

from cofire.app.api.routing import Body, route
from cofire.app.server.attachments import attachment
from cofire.app.server.guard import actor, rule, services
from cofire.app.services.infos import JobInfo, StatusInfo


class NewJob(Body):
    arguments: dict[str, Any] = Field(default_factory=dict)


@route("POST", "/recordings/<recording_id>/jobs/power")
@rule("view", recording="recording_id")
def request_power(recording_id: str) -> JobInfo:
    """Ask the workers how weak a cluster a recording could reveal."""
    return services().jobs.request(actor(), "power", recording=recording_id, retry=True)


@route("POST", "/runs/<run_id>/jobs/<kind>")
@rule("view", run="run_id")
def request_job(run_id: str, kind: str, body: NewJob) -> JobInfo:
    """Ask the workers for a further analysis of a finished run. The same request gives the same job."""
    return services().jobs.request(actor(), kind, run=run_id, arguments=body.arguments, retry=True)


@route("GET", "/jobs/<job_id>")
@rule("visitor")
def get_job(job_id: str) -> JobInfo:
    """Get a job's state and output."""
    return services().jobs.get(actor(), job_id)


@route("GET", "/jobs/<job_id>/files/<path:name>")
@rule("visitor")
def download_job_file(job_id: str, name: str) -> Response:
    """Download a file that a job made."""
    return attachment(services().jobs.file(actor(), job_id, name), Path(name).name)


@route("GET", "/status")
@rule("member")
def get_status() -> StatusInfo:
    """Get the state of the workers, the queue and the disk."""
    return services().status.get(actor())
