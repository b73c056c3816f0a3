"""Uploads: a file goes up in chunks, and can be resumed after any interruption."""

from flask import request
from pydantic import Field

from cofire.app.api.routing import Body, route
from cofire.app.server.guard import actor, rule, services
from cofire.app.services.infos import UploadInfo


class NewUpload(Body):
    name: str = Field(description="The file's name, with its suffix.")
    size: int = Field(description="In bytes.")


@route("POST", "/uploads", 201)
@rule("member")
def begin_upload(body: NewUpload) -> UploadInfo:
    """Announce a file. One that is too large is refused here, before any of it is sent."""
    return services().uploads.begin(actor(), body.name, body.size)


@route("PUT", "/uploads/<upload_id>", raw=True)
@rule("member")
def send_chunk(upload_id: str, offset: int = 0) -> UploadInfo:
    """Send the bytes from the offset on, at most 128 MiB at a time. Sending a chunk again is harmless."""
    return services().uploads.write(actor(), upload_id, offset, request.stream, request.content_length or 0)


@route("GET", "/uploads/<upload_id>")
@rule("member")
def get_upload(upload_id: str) -> UploadInfo:
    """Learn where to resume."""
    return services().uploads.get(actor(), upload_id)


@route("DELETE", "/uploads/<upload_id>")
@rule("member")
def abandon_upload(upload_id: str) -> None:
    """Give up an upload and free its space."""
    services().uploads.abandon(actor(), upload_id)
