"""Ranked pairs and groups, beside the map and the trials of whatever is selected."""

from typing import Any

import numpy as np
from dash import html

from cofire.app.pages.parts import card, muted, notice, row, segments, stack, stats, tiles
from cofire.app.pages.scene import Scene
from cofire.app.pages.selection import number
from cofire.app.pages.widgets import Listing
from cofire.app.rankings import RANKINGS, Ranking, offered
from cofire.app.view import View
from cofire.app.wording import named
from cofire.core.findings.pairs import call_pairs

MOST_ROWS = 100


def sections(scene: Scene) -> list[Any]:
    names = offered(scene.study)
    name = scene.view.ranking if scene.view.ranking in names else names[0]
    ranking = RANKINGS[name][1](scene.study, scene.view, MOST_ROWS)
    return [
        _calls(scene),
        _list(scene, name, ranking),
        _selected(scene, ranking),
        card(scene.figure("pair-probabilities", 180)),
    ]


def _calls(scene: Scene) -> html.Section:
    result, view, default = scene.study.result, scene.view, View()
    calls = call_pairs(result.coclustering, result.pair_prior, view.together, view.apart)
    counts = {
        "pairs together": f"{calls.together:,}",
        **_in_groups(scene),
        "expected false": f"{calls.false_discovery:.1%}" if calls.together else "–",
        "uncertain": f"{calls.uncertain:,}",
        "apart": f"{calls.apart:,}",
        f"low, but near the prior of {result.pair_prior:.2f}": f"{calls.untested:,}",
    }
    cut_offs = row(
        number("Together above", "together", default.together, min=0.5, max=0.999, step=0.05, decimalScale=3),
        number("Apart below", "apart", default.apart, min=0.001, max=0.5, step=0.05, decimalScale=3),
        kind="push",
    )
    return card(row(stats(counts), cut_offs))


def _in_groups(scene: Scene) -> dict[str, str]:
    study = scene.study
    if study.result.cluster_distinct is None:
        return {}
    blocks = (study.coclustering(study.members(group), None) for group in study.blocks)
    return {"of them within distinct groups": f"{sum(np.triu(b > scene.view.together, 1).sum() for b in blocks):,}"}


def _list(scene: Scene, name: str, ranking: Ranking) -> html.Section:
    study = scene.study
    listing = Listing(
        label=RANKINGS[name][0],
        columns=ranking.columns,
        rows=[[named(study, who), *cells] for who, cells in zip(ranking.neurons, ranking.rows, strict=True)],
        choices=[{"neuron": [study.ids[neuron] for neuron in who]} for who in ranking.neurons],
    )
    count = f"The first {MOST_ROWS} of {ranking.total:,}." if ranking.total > MOST_ROWS else f"{ranking.total} found."
    save = scene.download("Download CSV", f"{name}.csv")
    return card(
        segments("ranking", {key: RANKINGS[key][0] for key in offered(study)}, name),
        muted(ranking.about),
        name == "decoding" and number("Largest set", "size", View().size, min=2, max=10_000, allowDecimal=False),
        stack(listing, row(muted(count), row(save, kind="push"))) if ranking.rows else notice("None in this run."),
        span=6,
    )


def _selected(scene: Scene, ranking: Ranking) -> html.Section:
    """With no neuron selected, the selected cluster or else the first row of the list stands in."""
    study, cluster = scene.study, scene.view.cluster
    what, neurons = "Selected", study.selected(scene.view)
    if not neurons and cluster and cluster in study.clusters:
        what, neurons = "Members", study.members(cluster).tolist()
    elif not neurons:
        what, neurons = "First in the list", next(iter(ranking.neurons), [])
    if not neurons:
        return card(muted("Select two or more neurons in the bar above to see when they all share a cluster."), span=6)
    places = ", ".join(dict.fromkeys(map(study.place, neurons)))
    ids = tuple(study.ids[neuron] for neuron in neurons)
    return card(
        muted(f"{what}: {named(study, neurons)} ({places})"),
        tiles(
            scene.figure("joint", 250 if study.cells > 1 else 70, neuron=ids),
            len(ids) == 2 and scene.figure("scatter", 250, neuron=ids),
            least=280,
        ),
        scene.figure("rates", 170, neuron=ids),
        span=6,
    )
