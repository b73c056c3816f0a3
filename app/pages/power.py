"""Before a fit: how weak a cluster this recording could reveal."""

from typing import Any

from dash import Input, Output, State, ctx, html

from cofire.app.pages.context import callback, services
from cofire.app.pages.parts import button, card, figure, muted, notice, progress, row, stack, tiles
from cofire.app.pages.widgets import Listing, Poll
from cofire.app.server.guard import actor, rule
from cofire.app.services.infos import JobInfo, RecordingInfo


def section(info: RecordingInfo) -> Any:
    if info.state != "ready" or info.trials == 1:
        return None
    job = services().jobs.find(actor(), "power", recording=info.id)
    ask = row(
        button("Estimate", "power-start"),
        muted("Plants clusters in simulated data with these rates and trial counts, and fits them."),
        id="power-ask",
        hidden=_taken(job),
    )
    found = html.Div(_found(job), id="power-found")
    poll = Poll(id="power-poll", every=_pace(job))
    return card(stack(ask, found), poll, title="How weak a cluster could these data reveal?")


def _taken(job: JobInfo | None) -> bool:
    return job is not None and job.state != "failed"


def _pace(job: JobInfo | None) -> int:
    return 100 if job and job.state in ("queued", "running") else 0


def _found(job: JobInfo | None) -> Any:
    if job is None:
        return None
    if job.state != "done" or not job.output:
        return notice(job.error, "bad") if job.error else progress(job.progress, job.doing or "Waiting for a worker")
    curves, size = job.output["curves"], job.output["size"]
    rows = [[f"{c['trials']:,}", f"{c['weakest']:.3f}" if c["weakest"] else "none of those tried"] for c in curves]
    summary = stack(
        html.P(job.output["summary"]),
        Listing(label="Power", columns=["Trials", "Weakest correlation found"], rows=rows),
        muted(
            f"Found means that half the pairs in a simulated cluster of {size} get a probability above 0.8. Larger "
            "clusters are easier to find."
        ),
    )
    return tiles(summary, figure(f"/jobs/{job.id}", "power", 210))


@callback(
    Output("power-found", "children"),
    Output("power-ask", "hidden"),
    Output("power-poll", "answered"),
    Output("power-poll", "every"),
    Input("power-start", "n_clicks"),
    Input("power-poll", "tick"),
    State("recording-id", "data"),
)
@rule("view", recording="recording_id")
def follow(clicks: int | None, tick: int | None, recording_id: str) -> tuple[Any, bool, int, int]:
    if clicks and ctx.triggered_id == "power-start":
        services().jobs.request(actor(), "power", recording=recording_id, retry=True)
    job = services().jobs.find(actor(), "power", recording=recording_id)
    return _found(job), _taken(job), tick or 0, _pace(job)
