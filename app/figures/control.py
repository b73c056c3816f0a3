"""The control's two maps: what the neurons share in the recording and in its copy without groups, on one scale."""

from typing import Any

import numpy as np

from cofire.app.figures.chart import Axis, Chart, Empty, Heat, Scale, Series, boxes, colour, spaced
from cofire.app.figures.matrices import MOST_SIDE_BY_SIDE, runs
from cofire.app.figures.seriation import seriate
from cofire.core.census import GROUP, STRETCH

Columns = dict[str, list[Any]]
TITLES = {"recording": "The recording", "copy": "Its copy without groups (simulated)"}
LETTERS = {GROUP: "G", STRETCH: "S", None: ""}
OUTLINES = {GROUP: "Solid outlines (G) mark distinct groups.", STRETCH: "Dotted outlines (S) mark stretches."}


def control_map(side: str, tables: dict[str, Columns]) -> Chart:
    """Clusters come first, outlined."""
    maps = {name: _sorted_correlation(tables[name]) for name in TITLES}
    (order, values), neurons = maps[side], tables[side]
    if not np.nan_to_num(values).any():
        raise Empty(f"{TITLES[side]}: no shared dimension stands out from chance.")
    strong = max(np.quantile(np.abs(np.nan_to_num(matrix)), 0.98) for _, matrix in maps.values())
    reach = max(float(f"{strong:.1g}"), 0.05)

    series, ticks = [], {}
    for cluster, start, end in runs([neurons["cluster"][row] for row in order]):
        if cluster > 0:
            verdict = neurons["verdict"][order[round(start + 0.5)]]
            outline = boxes([(start, end, start, end)])
            series.append(
                Series("dashes" if verdict == STRETCH else "line", *outline, colour=colour(cluster), size=1.3)
            )
            ticks[(start + end) / 2] = f"{LETTERS[verdict]}{cluster}"
    names, count, whole = [f"neuron {neurons['neuron'][row]}" for row in order], len(order), len(neurons["neuron"])
    outlines = " ".join(words for verdict, words in OUTLINES.items() if verdict in neurons["verdict"])
    return Chart(
        TITLES[side],
        Axis("Neurons, by cluster and then by likeness", names, {}, (-0.5, count - 0.5)),
        Axis("", names, spaced(ticks, count / 22), (count - 0.5, -0.5)),
        series,
        Heat(values, Scale("Shared correlation", -reach, reach)),
        (outlines + f" Showing {count} of {whole:,} neurons, evenly spread." * (count < whole)).strip(),
        aspect=1,
    )


def _sorted_correlation(neurons: Columns) -> tuple[np.ndarray, np.ndarray]:
    """The rows to show, in order, and the correlation that their loadings give them."""
    cluster = np.array(neurons["cluster"])
    columns = [column for name, column in neurons.items() if name.startswith("loading_")]
    loadings: np.ndarray = np.array(columns).reshape(-1, len(cluster)).T
    parts = (np.flatnonzero(cluster == number) for number in np.roll(np.arange(cluster.max() + 1), -1))
    order = np.concatenate([rows[seriate(loadings[rows])] for rows in parts])
    order = order[np.linspace(0, len(order) - 1, min(len(order), MOST_SIDE_BY_SIDE)).round().astype(int)]
    values = loadings[order] @ loadings[order].T
    np.fill_diagonal(values, np.nan)
    return order, values
