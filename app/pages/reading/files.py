"""Downloads: the templates, and a recording's mapping."""

from flask import Blueprint, Response, abort

from cofire.app.pages.context import services
from cofire.app.server.attachments import attachment
from cofire.app.server.guard import actor, rule
from cofire.core.readers.mapping import parse_mapping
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
    return attachment(parse_mapping(answers).to_json().encode(), "mapping.json")
