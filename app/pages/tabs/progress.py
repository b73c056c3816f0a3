"""The chains as they run, beside the co-clustering matrix as it sharpens."""

from typing import Any

from dash import html

from cofire.app.pages.context import href
from cofire.app.pages.parts import card, muted, row, stack, tiles
from cofire.app.pages.scene import Scene
from cofire.app.pages.widgets import Choose, Figure
from cofire.app.wording import headline, meaning
from cofire.core.stored_settings import from_stored


def sections(scene: Scene) -> list[Any]:
    run = scene.run
    if not run.settings:  # it cannot be read, as the header says
        return []

    def live(name: str, height: int, every: int) -> Figure:
        address = href(f"/runs/{run.id}/live/{name}")
        return Figure(address=address, query=f"v={run.version}-{run.active}", height=height, every=every * run.active)

    chains = card(
        live("log-posterior", 190, 300),
        tiles(live("clusters", 140, 900), live("alone", 140, 900), least=240),
        muted(
            "Chains that agree overlap. Where they are refitted on resampled trials, a step after the warm-up and at "
            "each refit is normal."
        ),
        span=7,
    )
    matrix = card(live("coclustering", 400, 900), muted(meaning(from_stored(run.settings))), span=5)
    return [_next_step(scene) if scene.ready and not run.active else None, chains, matrix]


def _next_step(scene: Scene) -> html.Section:
    onward = Choose(
        children="Open the overview →", changes={"tab": "overview"}, current=False, className="button main push"
    )
    return card(row(stack(html.H2(headline(scene.study))), onward))
