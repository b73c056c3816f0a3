"""The figures of a finished check, in every format."""

from functools import partial

from flask import Blueprint, Response, abort

from cofire.app.figures.checks import CHECK_FIGURES
from cofire.app.pages.context import services
from cofire.app.pages.files import FORMAT, figure_response
from cofire.app.server.guard import actor, rule

blueprint = Blueprint("checks", __name__)


@blueprint.get(f"/runs/<run_id>/checks/<job_id>/<name>.{FORMAT}")
@rule("view", run="run_id")
def check_figure(run_id: str, job_id: str, name: str, suffix: str) -> Response:
    (kind, draw), job = CHECK_FIGURES.get(name) or abort(404), services().jobs.get(actor(), job_id)
    if job.kind != kind or not job.output:
        abort(404)
    return figure_response(partial(draw, job.output["tables"]), name, suffix)
