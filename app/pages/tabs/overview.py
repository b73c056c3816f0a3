"""The answer: the finding, how the variance divides, the clusters with their verdicts, and the map of all neurons."""

from typing import Any

import numpy as np
from dash import html

from cofire.app.figures.study import Study
from cofire.app.overview import finding
from cofire.app.pages import control
from cofire.app.pages.parts import card, muted, notice, stack, table
from cofire.app.pages.scene import Scene
from cofire.app.pages.verdicts import swatch, verdict_badge
from cofire.app.pages.widgets import Choose

MOST_ODDS = 100  # the test's calibration cannot vouch for longer ones
KEY = (
    "A group has an edge, where loadings drop to nothing. In a stretch they fade by degrees, so its border is "
    "arbitrary. Strength is the mean |correlation| that a cluster gives its members, with its range over conditions "
    "and bins."
)


def sections(scene: Scene) -> list[Any]:
    study = scene.study
    answer, *more = finding(study.result, study.noun)
    words = html.Div([html.H2(answer), " ", html.P(" ".join(more))], id="finding")
    dimensions = scene.figure("dimensions", 150 if study.clusters else 190)
    left = stack(
        card(words, scene.figure("variance", 60)),
        _clusters(study),
        *(notice(note) for note in study.result.notes),
        dimensions is not None and card(dimensions),
        style={"--span": 7},
    )
    return [left, stack(card(scene.figure("map", 410)), style={"--span": 5}), control.section(scene)]


def _clusters(study: Study) -> html.Section | None:
    """Groups come before stretches."""
    if not study.clusters:
        return None
    rows = [_row(study, cluster) for cluster in (*study.blocks, *study.stretches)]
    listing = table(list(rows[0]), [list(row.values()) for row in rows], kind="brief")
    return card(listing, study.result.cluster_distinct is not None and muted(KEY), id="verdicts")


def _row(study: Study, cluster: int) -> dict[str, Any]:
    result, members = study.result, study.members(cluster)
    row: dict[str, Any] = {
        "Cluster": Choose(children=swatch(study, cluster), changes={"tab": "clusters", "cluster": cluster}),
        "Verdict": verdict_badge(study, cluster) or "Not tested for an edge",
    }
    if result.cluster_edge is not None:
        row["Odds of an edge"] = _odds(float(result.cluster_edge[cluster - 1]))
    row[f"{study.noun.capitalize()}s"] = f"{len(members):,}"
    row["Mean probability"] = f"{result.probability[members].mean():.2f}"
    if result.cell_strength is not None:
        strength = result.cell_strength[cluster - 1]
        spread = f" ({strength.min():.2f} to {strength.max():.2f})" * (strength.size > 1)
        row["Strength"] = f"{strength.mean():.2f}{spread}"
    return row


def _odds(log_odds: float) -> str:
    size = float(np.exp(min(abs(log_odds), np.log(2 * MOST_ODDS))))
    text = f"{MOST_ODDS}+" if size > MOST_ODDS else f"{size:.{int(size < 10)}f}"
    return f"{text} : 1" if log_odds > 0 else f"1 : {text}"
