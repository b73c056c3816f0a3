"""Recordings: what was uploaded, how it was read, and who may see it."""

from typing import Any

from pydantic import Field

from cofire.app.api.routing import Body, route
from cofire.app.server.guard import actor, rule, services
from cofire.app.server.links import absolute_url
from cofire.app.services.infos import Info, RecordingInfo, Sharing, TrashedInfo
from cofire.app.services.recordings import Role
from cofire.core.readers.mapping import Mapping


class NewRecording(Body):
    upload: str = Field(description="The id of a finished upload.")
    name: str = Field("", description="By default the file's.")
    mapping: Mapping | None = None


class RecordingChange(Body):
    name: str | None = None
    sharing: Sharing | None = None


class SecondFile(Body):
    upload: str


class Link(Info):
    url: str


@route("POST", "/recordings", 201)
@rule("member")
def create_recording(body: NewRecording) -> RecordingInfo:
    """Have an upload read. Ask for the recording until its state is no longer “importing”."""
    answers = body.mapping.answers() if body.mapping else None
    return services().recordings.create(actor(), body.upload, answers, body.name)


@route("POST", "/recordings/demo", 201)
@rule("member")
def add_demo() -> RecordingInfo:
    """Add the simulated demo recording."""
    return services().recordings.demo(actor())


@route("GET", "/recordings")
@rule("visitor")
def list_recordings(search: str = "") -> list[RecordingInfo]:
    """List the recordings that you may see, newest first."""
    return services().recordings.list(actor(), search)


@route("GET", "/recordings/<recording_id>")
@rule("view", recording="recording_id")
def get_recording(recording_id: str) -> RecordingInfo:
    """Get a recording's state and shape."""
    return services().recordings.get(actor(), recording_id)


@route("GET", "/recordings/<recording_id>/report")
@rule("view", recording="recording_id")
def get_report(recording_id: str) -> dict[str, Any]:
    """See how the file was read, and the open questions if its state is “needs answers”."""
    return services().recordings.report(actor(), recording_id) or {}


@route("PUT", "/recordings/<recording_id>/mapping")
@rule("manage", recording="recording_id")
def set_mapping(recording_id: str, body: Mapping) -> RecordingInfo:
    """Read the kept file again with these answers. Earlier runs do not change."""
    return services().recordings.reimport(actor(), recording_id, body.answers())


@route("PUT", "/recordings/<recording_id>/files/<role>")
@rule("manage", recording="recording_id")
def attach_file(recording_id: str, role: Role, body: SecondFile) -> RecordingInfo:
    """Add or replace the table of trials (events) or of neurons (metadata)."""
    return services().recordings.attach(actor(), recording_id, role, body.upload)


@route("DELETE", "/recordings/<recording_id>/files/<role>")
@rule("manage", recording="recording_id")
def detach_file(recording_id: str, role: Role) -> RecordingInfo:
    """Remove such a table."""
    return services().recordings.detach(actor(), recording_id, role)


@route("PATCH", "/recordings/<recording_id>")
@rule("manage", recording="recording_id")
def change_recording(recording_id: str, body: RecordingChange) -> RecordingInfo:
    """Rename a recording, or share it and its runs with the lab."""
    if body.name is not None:
        services().recordings.rename(actor(), recording_id, body.name)
    if body.sharing:
        services().recordings.share(actor(), recording_id, body.sharing)
    return services().recordings.get(actor(), recording_id)


@route("PUT", "/recordings/<recording_id>/link")
@rule("manage", recording="recording_id")
def make_link(recording_id: str) -> Link:
    """Get the read-only link, which is made if there is none."""
    return Link(url=absolute_url(f"/link/{services().recordings.set_link(actor(), recording_id, True)}"))


@route("DELETE", "/recordings/<recording_id>/link")
@rule("manage", recording="recording_id")
def revoke_link(recording_id: str) -> None:
    """Revoke the link, also for those who have already opened it."""
    services().recordings.set_link(actor(), recording_id, False)


@route("DELETE", "/recordings/<recording_id>")
@rule("manage", recording="recording_id")
def delete_recording(recording_id: str) -> None:
    """Move a recording and its runs to the trash."""
    services().recordings.delete(actor(), recording_id)


@route("GET", "/trash")
@rule("member")
def list_trash() -> list[TrashedInfo]:
    """List your deleted recordings and runs."""
    return services().trash.list(actor())


@route("POST", "/trash/<item_id>/restore")
@rule("member")
def restore_item(item_id: str) -> None:
    """Bring a recording or run back."""
    services().trash.restore(actor(), item_id)


@route("DELETE", "/trash/<item_id>")
@rule("member")
def erase_item(item_id: str) -> None:
    """Delete a recording or run for good."""
    services().trash.erase(actor(), item_id)
