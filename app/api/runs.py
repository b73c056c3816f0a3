"""Runs: fitting, following, cancelling, and fetching results."""

from typing import Literal

from flask import Response, request
from pydantic import Field

from cofire.app.api.routing import Body, route
from cofire.app.exports.files import run_files
from cofire.app.overview import finding
from cofire.app.server.attachments import attachment
from cofire.app.server.guard import actor, rule, services
from cofire.app.server.studies import study_of
from cofire.app.services import NotFound
from cofire.app.services.infos import Info, RunInfo
from cofire.app.view import View
from cofire.core.census import cluster_verdicts, variance_shares
from cofire.core.errors import InputError
from cofire.core.findings.cards import stored_cards
from cofire.core.settings import Settings


class NewRun(Body):
    name: str = ""
    settings: Settings = Field(default_factory=lambda: Settings.model_validate({}))


class RunChange(Body):
    name: str | None = None
    notes: str | None = None


class Extension(Body):
    draws: int | None = Field(None, description="Per chain, in all. By default twice as many as now.")


class ClusterChange(Body):
    name: str = ""
    note: str = ""


class Traces(Info):
    quantities: tuple[str, ...]
    warm_up: int = Field(description="How many of a chain's first rows are warm-up.")
    chains: list[list[list[float]]] = Field(description="Chain x row x quantity, from the row `start`.")


class ClusterInfo(Info):
    number: int
    name: str
    verdict: Literal["distinct group", "stretch of a gradient"] | None = Field(
        description="A distinct group has an edge, and a stretch is no group. Null if the fit made no test for an edge."
    )
    members: list[str] = Field(description="The neurons that are in it with a probability above 1/2, the surest first.")


class Overview(Info):
    finding: list[str] = Field(description="Three sentences: the clusters, the variance, and the other neurons.")
    clusters: list[ClusterInfo]
    unsure: list[str] = Field(description="The neurons that have no place with a probability above 1/2.")
    alone: list[str]
    variance_shares: dict[str, float] | None = Field(
        description="Of groups, stretches, background and own. Null if the fit had no learned background."
    )


@route("POST", "/recordings/<recording_id>/runs", 201)
@rule("edit", recording="recording_id")
def start_run(recording_id: str, body: NewRun) -> RunInfo:
    """Fit a model. Ask for the run until it is no longer active."""
    return services().runs.start(actor(), recording_id, body.settings.model_dump(exclude_unset=True), body.name)


@route("GET", "/runs")
@rule("visitor")
def list_runs(recording: str = "", search: str = "") -> list[RunInfo]:
    """List the runs that you may see, newest first."""
    return services().runs.list(actor(), recording, search)


@route("GET", "/runs/<run_id>")
@rule("view", run="run_id")
def get_run(run_id: str) -> RunInfo:
    """Get a run's state and progress, and whether it has converged."""
    return services().runs.get(actor(), run_id)


@route("GET", "/runs/<run_id>/overview")
@rule("view", run="run_id")
def get_overview(run_id: str) -> Overview:
    """Get what a finished run found, with each cluster's verdict: a distinct group, or a stretch of a gradient."""
    study = study_of(services().runs.get(actor(), run_id))
    result, verdicts = study.result, cluster_verdicts(study.result.cluster_distinct)
    clusters = [
        {
            "number": number,
            "name": study.names.get(number, ""),
            "verdict": verdicts.get(number),
            "members": result.neuron[study.members(number)].tolist(),
        }
        for number in study.clusters
    ]
    others = {status: result.neuron[study.status == status].tolist() for status in ("unsure", "alone")}
    told = {"finding": finding(result, study.noun), "clusters": clusters, "variance_shares": variance_shares(result)}
    return Overview.model_validate(told | others)


@route("GET", "/runs/<run_id>/traces")
@rule("view", run="run_id")
def get_traces(run_id: str, start: int = 0) -> Traces:
    """Get each chain's trace so far, at most 5,000 rows at a time."""
    live = services().runs.live(actor(), run_id)
    if start < 0:
        raise InputError("start: rows are counted from 0.")
    chains = [trace[start : start + 5000].tolist() for trace in live.traces]
    return Traces.model_construct(quantities=live.quantities, warm_up=live.warm_up, chains=chains)


@route("GET", "/runs/<run_id>/files/<name>")
@rule("view", run="run_id")
def download_result(run_id: str, name: str) -> Response:
    """Download a table or a result, such as membership.csv. The lists take together, apart and size from the query."""
    if name == "result.npz":
        return attachment(services().runs.arrays_file(actor(), run_id), name)
    study, view = study_of(services().runs.get(actor(), run_id)), View.parse(request.query_string.decode())
    evidence = services().jobs.find(actor(), "evidence", run=run_id)
    files = run_files(study, view, stored_cards(evidence.output if evidence else None))
    if name not in files:
        raise NotFound(f"This run's files are {', '.join(files)} and result.npz.")
    return attachment(files[name](), name)


@route("POST", "/runs/<run_id>/cancel")
@rule("manage", run="run_id")
def cancel_run(run_id: str) -> RunInfo:
    """Stop a run. Its draws are kept."""
    services().runs.cancel(actor(), run_id)
    return services().runs.get(actor(), run_id)


@route("POST", "/runs/<run_id>/resume")
@rule("manage", run="run_id")
def resume_run(run_id: str) -> RunInfo:
    """Go on with a cancelled or failed run."""
    services().runs.resume(actor(), run_id)
    return services().runs.get(actor(), run_id)


@route("POST", "/runs/<run_id>/extend")
@rule("manage", run="run_id")
def extend_run(run_id: str, body: Extension) -> RunInfo:
    """Add draws to a finished run. If another version of the sampler made it, the answer is a new run."""
    return services().runs.extend(actor(), run_id, body.draws)


@route("PATCH", "/runs/<run_id>")
@rule("edit", run="run_id")
def change_run(run_id: str, body: RunChange) -> RunInfo:
    """Rename a run of your own, or replace a run's notes."""
    if body.name is not None:
        services().runs.rename(actor(), run_id, body.name)
    if body.notes is not None:
        services().runs.set_notes(actor(), run_id, body.notes)
    return services().runs.get(actor(), run_id)


@route("PUT", "/runs/<run_id>/clusters/<int:number>")
@rule("edit", run="run_id")
def name_cluster(run_id: str, number: int, body: ClusterChange) -> None:
    """Give a cluster a name and a note."""
    services().runs.name_cluster(actor(), run_id, number, body.name, body.note)


@route("DELETE", "/runs/<run_id>")
@rule("manage", run="run_id")
def delete_run(run_id: str) -> None:
    """Move a run to the trash."""
    services().runs.delete(actor(), run_id)
