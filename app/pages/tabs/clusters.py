"""The overall heatmap, the membership table, and one cluster in depth."""

from typing import Any

import dash_ag_grid as dag
from dash import Input, State, html

from cofire.app.figures.chart import colour
from cofire.app.overview import finding
from cofire.app.pages.context import callback, services, tell
from cofire.app.pages.parts import card, fold, muted, row, tiles
from cofire.app.pages.scene import Scene, redraw
from cofire.app.pages.tabs.atlas import side_by_side, strength
from cofire.app.pages.verdicts import swatch, verdict_badge
from cofire.app.pages.widgets import Choose, Form, Listing
from cofire.app.server.guard import actor, rule
from cofire.app.wording import meaning
from cofire.core.outputs import membership_table

UNSURE = -2  # in the table's column of clusters
HEADINGS = {
    "cluster": ("Place", "Where the neuron is with a probability over 1/2. An unsure neuron has no such place"),
    "likeliest": ("Likeliest", "The most probable place of an unsure neuron"),
    "probability": ("Probability", "Of its place or, if it is unsure, of its likeliest place"),
    "loading": ("Loading", "Signed correlation with the cluster's shared signal, in what the background leaves"),
    "population_loading": ("Background", "Correlation with the background's first dimension, or population factor"),
    "next_cluster": ("Runner-up", "The next most probable place"),
    "next_probability": ("Its probability", "Of the runner-up"),
}


def sections(scene: Scene) -> list[Any]:
    study = scene.study
    sentences = finding(study.result, study.noun)
    summary = card(row(html.H2(sentences.clusters), muted(sentences.others)))
    heatmap = card(
        scene.figure("coclustering", 600),
        muted(f"Click a pair to follow it. {meaning(study.result.settings)}"),
        span=5,
    )
    compare = None if study.recording.is_profiles else card(side_by_side(scene))
    return [summary, heatmap, _table(scene), _detail(scene), compare, _excluded(scene)]


def _table(scene: Scene) -> html.Section:
    study = scene.study
    table = membership_table(study.result, study.recording.metadata)
    # The cluster's name says all of these but the first.
    table = {name: values for name, values in table.items() if name not in ("excluded", "status", "verdict")}
    table["cluster"] = [UNSURE if s == "unsure" else k for k, s in zip(table["cluster"], study.status, strict=True)]
    first = ["neuron", "cluster", "likeliest", "probability", "loading", *(n for n in table if n not in HEADINGS)]
    filled = [name for name in (*first, *HEADINGS) if any(value is not None for value in table.get(name, ()))]
    table = {name: table[name] for name in filled}
    names = {k: {"name": study.name(k), "colour": colour(k)} for k in range(-1, len(study.clusters) + 1)}
    names[UNSURE] = {"name": "Unsure", "colour": "transparent"}
    # Metadata may have any name, and the grid reads a dot in a field as a path.
    fields = [name if name in ("neuron", "cluster") else f"column{place}" for place, name in enumerate(table)]
    columns = []
    for field, (name, values) in zip(fields, table.items(), strict=True):
        heading, hint = HEADINGS.get(name, (name.capitalize(), None))
        column: dict[str, Any] = {"field": field, "headerName": heading, "headerTooltip": hint}
        column["minWidth"] = 46 + int(6.5 * min(len(heading), 16))
        if name in ("cluster", "likeliest", "next_cluster"):
            column |= {"cellRenderer": "Cluster", "cellRendererParams": {"clusters": names}, "minWidth": 115}
        elif name in HEADINGS:
            column |= {"valueFormatter": {"function": "params.value == null ? '' : d3.format('.2f')(params.value)"}}
        elif isinstance(values[0], str):
            column |= {"comparator": {"function": "naturally"}}
        columns.append(column)
    order = [neuron for cluster in (*study.clusters, 0) for neuron in study.members(cluster).tolist()]
    order += [neuron for neuron, cluster in enumerate(study.result.cluster) if cluster < 0]
    rows = list(zip(*table.values(), strict=True))
    grid = dag.AgGrid(
        id="membership",
        rowData=[dict(zip(fields, rows[neuron], strict=True)) for neuron in order],
        columnDefs=columns,
        defaultColDef={"filter": True, "flex": 1},
        getRowId="params.data.neuron",
        rowClassRules={"chosen": "isSelected(params.data)"},
        eventListeners={"cellClicked": ["pickRow(params)"], "cellKeyDown": ["pickRow(params)"]},
        dashGridOptions={"rowHeight": 30, "headerHeight": 34, "animateRows": False, "rowBuffer": 4},
        className="members",
        style={"height": "auto", "flex": 1, "minHeight": 440},
    )
    how = muted("Click a row to select it; shift-click to add.")
    save = scene.download("Download CSV", "membership.csv")
    return card(row(html.H2("Membership"), how, row(save, kind="push")), grid, span=7)


def _detail(scene: Scene) -> html.Section | None:
    study, cluster = scene.study, scene.study.cluster(scene.view)
    if cluster is None:
        return None
    chips = [
        Choose(
            children=swatch(study, k, f" ({len(study.members(k))})"),
            changes={"cluster": k},
            current=k == cluster,
            className="button",
        )
        for k in study.clusters
        if k <= 16 or k == cluster
    ]
    note = study.notes.get(cluster, "")
    figures = [scene.figure(name, 190, cluster=cluster) for name in ("members", "psth", "tuning", "areas")]
    form = Form(
        subject=cluster,
        values={"name": study.names.get(cluster, ""), "note": note},
        fields={"name": {"label": f"Name of cluster {cluster}", "w": 220}, "note": {"label": "Note", "flex": 1}},
        to="cluster-annotation",
    )
    return card(
        row(*chips, len(chips) < len(study.clusters) and muted("The others are in the bar above.")),
        row(html.H2(study.name(cluster)), verdict_badge(study, cluster)),
        tiles(*figures, least=260),
        strength(scene, cluster) if study.result.grid != study.rates.shape[1:] else None,
        scene.figure("residuals", int(min(90 + 13 * len(study.members(cluster)), 340)), cluster=cluster),
        form if scene.run.can_edit else note and html.P(note),
    )


def _excluded(scene: Scene) -> html.Section | None:
    rows = [list(entry) for entry in scene.study.result.excluded.items()]
    listing = Listing(label="Excluded neurons", columns=["Neuron", "Why it was excluded"], rows=rows)
    return card(fold(f"Excluded neurons ({len(rows)})", listing)) if rows else None


@callback(Input("cluster-annotation", "data"), State("run-id", "data"))
@rule("edit", run="run_id")
def annotate(saved: dict[str, Any] | None, run_id: str) -> None:
    if saved:
        services().runs.name_cluster(actor(), run_id, saved["subject"], saved["name"], saved["note"])
        tell(f"Saved the name and note of cluster {saved['subject']}.")
        redraw()
