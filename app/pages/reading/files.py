"""Downloads: the templates, and a recording's mapping."""

import io

from flask import Blueprint, Response, abort, send_file

from cofire.app.pages.context import services
from cofire.app.server.guard import actor, rule
from cofire.core.readers.mapping import parse_mapping
from cofire.core.readers.templates import TEMPLATES

blueprint = Blueprint("reading", __name__)


@blueprint.get("/templates/<name>.csv")
@rule("member")
def template(name: str) -> Response:
    return send_file(
        io.BytesIO((TEMPLATES.get(name) or abort(404)).csv().encode()), as_attachment=True, download_name=f"{name}.csv"
    )


@blueprint.get("/recordings/<recording_id>/mapping.json")
@rule("view", recording="recording_id")
def mapping(recording_id: str) -> Response:
    answers = services().recordings.get(actor(), recording_id).mapping
    return send_file(
        io.BytesIO(parse_mapping(answers).to_json().encode()), as_attachment=True, download_name="mapping.json"
    )
