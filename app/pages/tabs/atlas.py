"""The grid of cells, and one cell opened."""

from typing import Any

from dash import html

from cofire.app.pages.parts import card, muted, row, segments, stack, tiles
from cofire.app.pages.scene import Scene
from cofire.app.pages.widgets import Choose, Figure
from cofire.app.wording import departure, headline, meaning

MOST_TOLD, MOST_STRENGTHS = 4, 12
STRIP = 2.5  # a grid that is so many times wider than high needs the whole width


def sections(scene: Scene) -> list[Any]:
    study, view = scene.study, scene.view
    if study.cell(view):
        return [_cell(scene), _pair(scene)]
    strengths = strength(scene, study.cluster(view))
    shows = {"probability": "Probability", "change": "Change from overall"}
    modes = segments("show", shows | ({} if strengths is None else {"strength": "Strength"}), view.show)
    hint = muted("A tile is one condition and bin. Click one to open it.")
    top = stack(html.H2(headline(study)), row(hint, row(modes, kind="push")), kind="tight")
    if view.show == "strength" and strengths is not None:
        shown = [k for k in study.clusters if k <= MOST_STRENGTHS or k == view.cluster]
        more = len(shown) < len(study.clusters) and muted("Choose any further cluster in the bar above.")
        return [card(top, tiles(*(strength(scene, k) for k in shown), least=290), more)]
    figures = [card(figure) for figure in (strengths, scene.figure("flow", 280)) if figure is not None]
    beside = _switches(scene), *figures, card(muted(meaning(study.result.settings)))
    if max(study.result.grid) > STRIP * min(study.result.grid):
        return [card(top, scene.figure("atlas", 1000)), tiles(*beside)]
    return [card(top, scene.figure("atlas", 1000), span=8), stack(*beside, style={"--span": 4})]


def strength(scene: Scene, cluster: int | None) -> Figure | None:
    rows = min(scene.study.rates.shape[1:])
    return scene.figure("strength", min(110 + 20 * rows, 420), cluster=cluster)


def side_by_side(scene: Scene, **changes: Any) -> html.Div:
    names = ("raw-correlation", "fitted-correlation", "cell-coclustering")
    return tiles(*(scene.figure(name, 520, **changes) for name in names))


def _switches(scene: Scene) -> html.Section | None:
    """The neurons that leave home most often. Each leads to itself and a neuron that it joins, or else leaves."""
    study, links = scene.study, []
    if study.result.draws.shape[1] > 1:
        return None
    for switch in list(study.switches.values())[:MOST_TOLD]:
        changes = {
            "tab": "pairs",
            "ranking": "switching",
            "neuron": [study.ids[switch.neuron], study.ids[switch.partner]],
        }
        links.append(Choose(children=f"{departure(study, switch)}\xa0→", changes=changes, current=False))
    more = len(study.switches) - MOST_TOLD
    return card(
        stack(*links, kind="tight") if links else muted("No neuron surely changes its cluster from tile to tile."),
        more > 0 and muted(f"{more} more do so less often."),
        title="Neurons that switch",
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
