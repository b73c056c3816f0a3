"""What the pages fetch besides their layout: figures in every format, and a run's downloads."""

import io
import json
from collections.abc import Callable
from functools import partial
from importlib.resources import files

from flask import Blueprint, Response, abort, request, send_file

from cofire.app.exports.arrays import to_mat, to_netcdf
from cofire.app.exports.tables import all_tables, one_table, to_xlsx
from cofire.app.figures import FIGURES, matrices, preview, traces
from cofire.app.figures import recording as before
from cofire.app.figures.chart import Chart, Empty, numbers
from cofire.app.figures.screen import to_screen
from cofire.app.pages.context import services
from cofire.app.pages.studies import study_of
from cofire.app.pages.tabs.evidence import cards_of
from cofire.app.rankings import offered
from cofire.app.server.guard import actor, rule
from cofire.app.view import View
from cofire.core.errors import InputError
from cofire.core.outputs import to_csv
from cofire.worker.cache import Cache

blueprint = Blueprint("pages", __name__)
_live = Cache[bytes](128)  # many viewers ask for the same

FORMAT = "<any(json, svg, pdf, png, csv):suffix>"
ARRAYS = {"result.mat": to_mat, "result.nc": to_netcdf}
OVERVIEW = {
    "by-trial": preview.by_trial,
    "by-bin": preview.by_bin,
    "cell-rates": before.cell_rates,
    "cell-trials": before.cell_trials,
    "neuron-rates": before.neuron_rates,
}


@blueprint.get("/plotly.js")
@rule("visitor")
def plotly() -> Response:
    return send_file(str(files("plotly") / "package_data" / "plotly.min.js"))


@blueprint.get(f"/runs/<run_id>/figures/<name>.{FORMAT}")
@rule("view", run="run_id")
def run_figure(run_id: str, name: str, suffix: str) -> Response:
    draw = (FIGURES.get(name) or abort(404)).draw
    run, view = services().runs.get(actor(), run_id), View.parse(request.query_string.decode())
    return figure_response(lambda: draw(study_of(run), view), name, suffix)


@blueprint.get("/runs/<run_id>/live/<name>.json")
@rule("view", run="run_id")
def live_figure(run_id: str, name: str) -> Response:
    live = services().runs.live(actor(), run_id)
    column = {quantity.replace(" ", "-"): place for place, quantity in enumerate(live.quantities)}.get(name)

    def draw() -> Chart:
        if name == "coclustering":
            return matrices.live(live.coclustering, services().runs.recording(actor(), run_id).neuron)
        rows = [trace[:, column] for trace in live.traces] if column is not None else abort(404)
        return traces.chains(rows, live.warm_up, name.replace("-", " "), legend=column == 0)

    content = _live.get((run_id, name, live.version), lambda: figure_response(draw, name, "json").get_data())
    return Response(content, mimetype="application/json")


@blueprint.get(f"/recordings/<recording_id>/figures/<name>.{FORMAT}")
@rule("view", recording="recording_id")
def recording_figure(recording_id: str, name: str, suffix: str) -> Response:
    if name == "power":
        job = services().jobs.find(actor(), "power", recording=recording_id)
        return figure_response(partial(before.power, job.output if job else None), name, suffix)
    draw = OVERVIEW.get(name) or abort(404)
    return figure_response(lambda: draw(services().recordings.load(actor(), recording_id)), name, suffix)


@blueprint.get("/runs/<run_id>/export/<name>")
@rule("view", run="run_id")
def export(run_id: str, name: str) -> Response:
    study, view = study_of(services().runs.get(actor(), run_id)), View.parse(request.query_string.decode())
    if name in ARRAYS:
        return _attachment(ARRAYS[name](study.result), name)
    if name == "tables.xlsx":
        cards = cards_of(services().jobs.find(actor(), "evidence", run=run_id))
        return _attachment(to_xlsx(all_tables(study, view, cards)), name)
    if name not in (f"{table}.csv" for table in ("clusters", *offered(study))):
        abort(404)
    return _attachment(to_csv(one_table(study, view, name.removesuffix(".csv"))).encode(), name)


def figure_response(draw: Callable[[], Chart], name: str, suffix: str) -> Response:
    try:
        chart = draw()
    except (Empty, InputError) as why:
        return Response(json.dumps({"empty": str(why)}), 200 if suffix == "json" else 404, mimetype="application/json")
    if suffix == "json":
        return Response(json.dumps(to_screen(chart)), mimetype="application/json")
    if suffix == "csv":
        return _attachment(to_csv(numbers(chart)).encode(), f"{name}.csv")
    from cofire.app.figures.paper import to_paper

    return _attachment(to_paper(chart, [suffix])[0], f"{name}.{suffix}")


def _attachment(content: bytes, name: str) -> Response:
    return send_file(io.BytesIO(content), as_attachment=True, download_name=name)
