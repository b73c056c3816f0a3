"""Figures: as files for a paper, and as the JSON that the pages draw."""

import json
from collections.abc import Callable, Mapping
from functools import partial

from flask import Response, request

from cofire.app.api.routing import route
from cofire.app.exports.files import FIGURE_FORMATS, figure_file
from cofire.app.figures import FIGURES, preview, recording
from cofire.app.figures.chart import Chart, Empty
from cofire.app.figures.checks import CHECK_FIGURES
from cofire.app.figures.screen import to_screen
from cofire.app.server.attachments import attachment
from cofire.app.server.guard import actor, rule, services
from cofire.app.server.studies import study_of
from cofire.app.services import NotFound
from cofire.app.view import View
from cofire.core.errors import InputError

RECORDING_FIGURES = {
    "by-trial": preview.by_trial,
    "by-bin": preview.by_bin,
    "cell-rates": recording.cell_rates,
    "cell-trials": recording.cell_trials,
    "neuron-rates": recording.neuron_rates,
}


@route("GET", "/runs/<run_id>/figures/<name>")
@rule("view", run="run_id")
def download_run_figure(run_id: str, name: str) -> Response:
    """Download a figure, such as atlas.svg, .pdf, .png or .csv. The query is the selection, as in a page's address."""
    study = study_of(services().runs.get(actor(), run_id))
    entry = _named({key: entry for key, entry in FIGURES.items() if entry.applies(study)}, name)
    return figure_response(partial(entry.draw, study, View.parse(request.query_string.decode())), name)


@route("GET", "/recordings/<recording_id>/figures/<name>")
@rule("view", recording="recording_id")
def download_recording_figure(recording_id: str, name: str) -> Response:
    """Download a figure of a recording, such as cell-rates.svg."""
    draw = _named(RECORDING_FIGURES, name)
    return figure_response(lambda: draw(services().recordings.load(actor(), recording_id)), name)


@route("GET", "/jobs/<job_id>/figures/<name>")
@rule("visitor")
def download_job_figure(job_id: str, name: str) -> Response:
    """Download a figure of a finished power analysis or further test, such as power.svg."""
    job = services().jobs.get(actor(), job_id)
    if not job.output:
        raise InputError(f"This job has no figure: it is {job.state}.")
    if job.kind == "power":
        return figure_response(partial(_named({"power": recording.power}, name), job.output), name)
    draw = _named({key: draw for key, (kind, draw) in CHECK_FIGURES.items() if kind == job.kind}, name)
    return figure_response(partial(draw, job.output["tables"]), name)


def figure_response(draw: Callable[[], Chart], name: str) -> Response:
    """In the format that the name ends with. On a page, the reason why there is no figure stands in its place."""
    suffix = name.rpartition(".")[2]
    try:
        chart = draw()
    except (Empty, InputError) as why:
        if suffix != "json":
            raise NotFound(str(why)) from None
        return Response(json.dumps({"empty": str(why)}), mimetype="application/json")
    if suffix == "json":
        return Response(json.dumps(to_screen(chart)), mimetype="application/json")
    return attachment(figure_file(chart, suffix), name)


def _named[Found](offered: Mapping[str, Found], name: str) -> Found:
    stem, _, suffix = name.rpartition(".")
    if stem not in offered or suffix not in (*FIGURE_FORMATS, "json"):
        names = ", ".join(offered) or "none"
        raise NotFound(f"The figures here are: {names}. Add .{', .'.join(FIGURE_FORMATS)} to the name.")
    return offered[stem]
