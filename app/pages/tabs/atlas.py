"""The grid of cells, and one cell opened."""

from typing import Any

from dash import html

from cofire.app.pages.parts import card, muted, row, segments, tiles
from cofire.app.pages.scene import Scene
from cofire.app.pages.widgets import Choose
from cofire.app.wording import departure, headline, meaning

MOST_TOLD = 4


def sections(scene: Scene) -> list[Any]:
    study, view = scene.study, scene.view
    if study.cell(view):
        return [_cell(scene), _pair(scene)]
    modes = segments("show", {"probability": "Probability", "change": "Change from overall"}, view.show)
    top = row(html.H2(headline(study)), muted("Click a tile to open its cell."), row(modes, kind="push"))
    atlas = card(top, _switches(scene), scene.figure("atlas", 1000), muted(meaning(study.result.settings)))
    flow = scene.figure("flow", 320)
    return [atlas, None if flow is None else card(flow)]


def side_by_side(scene: Scene, **changes: Any) -> html.Div:
    names = ("raw-correlation", "fitted-correlation", "cell-coclustering")
    return tiles(*(scene.figure(name, 520, **changes) for name in names))


def _switches(scene: Scene) -> Any:
    """The neurons that leave home most often. Each leads to itself and the surest neuron of the cluster it visits."""
    study, links = scene.study, []
    if study.result.draws.shape[1] > 1:
        return None
    for neuron in study.leavers[:MOST_TOLD]:
        visited = study.result.cell_cluster[..., neuron][study.away[..., neuron]].tolist()
        to = max(visited, key=visited.count)
        hosts = study.members(to if to in study.clusters else int(study.result.cluster[neuron]))
        pair = [study.ids[one] for one in (neuron, *hosts[hosts != neuron][:1])]
        changes = {"tab": "pairs", "ranking": "switching", "neuron": pair}
        links.append(
            Choose(children=f"{departure(study, neuron)} →", changes=changes, current=False, className="button")
        )
    more = len(study.leavers) - MOST_TOLD
    return (
        row(*links, more > 0 and muted(f"and {more} more"))
        if links
        else muted("No neuron changes its cluster from cell to cell.")
    )


def _cell(scene: Scene) -> html.Section:
    study, cell = scene.study, scene.study.cell(scene.view)
    assert cell
    steps = []
    for field, place, length in zip(("condition", "bin"), cell, study.result.grid, strict=True):
        for text, step in ((f"← Previous {field}", -1), (f"Next {field} →", 1)):
            if length > 1:
                changes = {field: (place + step) % length + 1}
                steps.append(Choose(children=text, changes=changes, current=False, className="button"))
    back = Choose(children="← Atlas", changes={"condition": None, "bin": None}, current=False, className="button")
    name, trials = study.cell_name(cell), len(study.entries(cell)[0])
    title = row(back, html.H2(name[0].upper() + name[1:]), muted(f"{trials} trials"), row(*steps, kind="push"))
    return card(title, side_by_side(scene))


def _pair(scene: Scene) -> html.Section:
    if len(scene.study.selected(scene.view)) < 2:
        return card(muted("Click a pair in any of the three matrices to see its trials and its firing rates."))
    return card(tiles(*(scene.figure(name, 280) for name in ("scatter", "rates", "joint"))))
