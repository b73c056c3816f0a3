"""A run beside its control: the same fit on a copy of the recording that has no groups."""

from typing import Any

from dash import State, html

from cofire.app.pages.context import callback
from cofire.app.pages.on_request import OnRequest
from cofire.app.pages.parts import card, download, figure, muted, row, stack, tiles
from cofire.app.pages.scene import Scene
from cofire.app.pages.widgets import Listing
from cofire.app.server.guard import rule
from cofire.app.services.infos import JobInfo
from cofire.core.models import MODELS

ROWS = {
    "clusters": "Clusters",
    "distinct_groups": "Distinct groups",
    "stretches": "Stretches of a gradient",
    "members": "Members",
    "pairs_called": "Pairs called",
    "shared_variance": "Shared variance",
    "dimensions": "Shared dimensions",
}


def section(scene: Scene) -> html.Section | None:
    """A card for any tab of a finished run, with its own callback. Models of mean profiles have no such control."""
    if MODELS[scene.study.result.settings.model].profiles:
        return None
    return card(
        *CONTROL.layout({"run": scene.run.id}),
        title="What would this fit find if there were no groups?",
        key=f"control-{scene.run.version}",  # so that the card is sent again once an extension has changed the result
    )


def _found(job: JobInfo) -> Any:
    output = job.output or {}
    sides = output["tables"]["comparison"]
    untold = ("distinct_groups", "stretches") if None in sides["stretches"] else ("clusters",)
    rows = [
        [words, *(f"{value:.1%}" if name == "shared_variance" else f"{value:,}" for value in sides[name])]
        for name, words in ROWS.items()
        if name not in untold
    ]
    numbers = stack(
        Listing(label="Control", columns=["", "Recording", "Copy"], rows=rows),
        muted(
            "The copy is simulated: each neuron's own values are dealt to other trials. Shared variance, dimensions "
            "and the maps come from a factor analysis, which takes groups and background together. "
            "A cluster that is too weak to be a dimension looks pale."
        ),
        row(*(download(name, f"/api/v1/jobs/{job.id}/files/{name}") for name in job.files)),
    )
    maps = (figure(f"/jobs/{job.id}", f"{side}-map", 330) for side in sides["data"])
    return stack(html.P(html.B(output["summary"]), id="finding-surrogate"), tiles(numbers, *maps, least=320))


CONTROL = OnRequest(
    "surrogate",
    "Run the control",
    "Fits a copy that has this recording's rates and as much shared variance, but no groups, with the same settings.",
    _found,
)


@callback(*CONTROL.dependencies(), State("run-id", "data"))
@rule("view", run="run_id")
def follow(clicks: int | None, tick: int | None, run_id: str) -> tuple[Any, ...]:
    return CONTROL.follow(clicks, tick, {"run": run_id})
