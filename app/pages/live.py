"""What only the pages fetch: Plotly, and the figures of a run that is still sampling."""

from importlib.resources import files

from flask import Blueprint, Response, abort, send_file

from cofire.app.api.figures import figure_response
from cofire.app.figures import matrices, traces
from cofire.app.figures.chart import Chart
from cofire.app.server.guard import actor, rule, services
from cofire.worker.store.cache import Cache

blueprint = Blueprint("pages", __name__)
_answers = Cache[bytes](128)  # many viewers ask for the same


@blueprint.get("/plotly.js")
@rule("visitor")
def plotly() -> Response:
    return send_file(str(files("plotly") / "package_data" / "plotly.min.js"))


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

    content = _answers.get((run_id, name, live.version), lambda: figure_response(draw, f"{name}.json").get_data())
    return Response(content, mimetype="application/json")
