"""Before a fit: how weak a cluster this recording could reveal."""

from typing import Any

from dash import State, html

from cofire.app.pages.context import callback
from cofire.app.pages.on_request import OnRequest
from cofire.app.pages.parts import card, figure, muted, stack, tiles
from cofire.app.pages.widgets import Listing
from cofire.app.server.guard import rule
from cofire.app.services.infos import JobInfo, RecordingInfo
from cofire.core.posterior.coclustering import CALLED


def section(info: RecordingInfo) -> Any:
    if info.state != "ready" or info.trials == 1 or info.replicates:
        return None
    return card(*POWER.layout({"recording": info.id}), title="How weak a cluster could these data reveal?")


def _found(job: JobInfo) -> Any:
    output = job.output or {}
    rows = [
        [f"{curve['trials']:,}", f"{curve['weakest']:.3f}" if curve["weakest"] else "none of those tried"]
        for curve in output["curves"]
    ]
    summary = stack(
        html.P(output["summary"]),
        Listing(label="Power", columns=["Trials", "Weakest correlation found"], rows=rows),
        muted(
            f"Found means that half the pairs in a simulated cluster of {output['size']} are called, with a "
            f"probability above {CALLED}. The correlation is what the cluster adds to the background's."
        ),
    )
    return tiles(summary, figure(f"/jobs/{job.id}", "power", 210))


POWER = OnRequest(
    "power", "Estimate", "Plants clusters in copies with these rates, trials and background, and fits them.", _found
)


@callback(*POWER.dependencies(), State("recording-id", "data"))
@rule("view", recording="recording_id")
def follow(clicks: int | None, tick: int | None, recording_id: str) -> tuple[Any, ...]:
    return POWER.follow(clicks, tick, {"recording": recording_id})
