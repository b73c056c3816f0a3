"""Downloads: the templates, and a recording's mapping."""

from flask import Blueprint, Response, abort

from cofire.app.pages.context import services
from cofire.app.pages.reading.actions import report_of
from cofire.app.server.attachments import attachment
from cofire.app.server.guard import actor, rule
from cofire.core.readers.mapping import parse_mapping
from cofire.core.readers.saved import for_reuse
from cofire.core.readers.templates import TEMPLATES

blueprint = Blueprint("reading", __name__)


@blueprint.get("/templates/<name>.csv")
@rule("member")
def template(name: str) -> Response:
    return attachment((TEMPLATES.get(name) or abort(404)).csv().encode(), f"{name}.csv")


@blueprint.get("/recordings/<recording_id>/mapping.json")
@rule("view", recording="recording_id")
def mapping(recording_id: str) -> Response:
    answers = services().recordings.get(actor(), recording_id).mapping
    return attachment(for_reuse(parse_mapping(answers), report_of(recording_id)).to_json().encode(), "mapping.json")
