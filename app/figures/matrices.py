"""Neuron x neuron heatmaps: of the whole recording or of one cell."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from cofire.app.figures.chart import MARK, PROBABILITY, Axis, Chart, Empty, Heat, Scale, Series, boxes, colour, spaced
from cofire.app.figures.study import Cell, Study
from cofire.app.figures.values import short_names
from cofire.app.view import View
from cofire.core.posterior.estimate import point_estimate

MOST_OVERALL, MOST_SIDE_BY_SIDE, MOST_LIVE = 1000, 300, 200  # neurons; more would not get a pixel each


def overall(study: Study, view: View) -> Chart:
    neurons = study.shown(view, MOST_OVERALL)
    return neuron_matrix(study, view, neurons, "Co-clustering", Heat(study.coclustering(neurons, None)))._replace(
        opens="pairs"
    )


def probability(study: Study, view: View) -> Chart:
    neurons, cell = study.shown(view, MOST_SIDE_BY_SIDE), study.cell(view)
    heat = Heat(study.coclustering(neurons, cell))
    return neuron_matrix(study, view, neurons, f"Co-clustering, {study.cell_name(cell)}", heat)


def raw_correlation(study: Study, view: View) -> Chart:
    neurons, cell = study.shown(view, MOST_SIDE_BY_SIDE), study.cell(view)
    heat = _correlation(study, view, correlate(study, neurons, cell))
    return neuron_matrix(study, view, neurons, f"Raw correlation, {study.cell_name(cell)}", heat)


def fitted_correlation(study: Study, view: View) -> Chart:
    neurons, result = study.shown(view, MOST_SIDE_BY_SIDE), study.result
    cell = study.cell(view) if result.draws.shape[1] > 1 else None
    values = (result.cell_correlation(*cell) if cell else result.correlation)[np.ix_(neurons, neurons)]
    return neuron_matrix(
        study, view, neurons, f"Fitted correlation, {study.cell_name(cell)}", _correlation(study, view, values)
    )


def live(matrix: np.ndarray | None, ids: np.ndarray) -> Chart:
    """The co-clustering of the draws so far, in the order of its own clusters."""
    if matrix is None:
        raise Empty("The matrix appears when the warm-up is over.")
    labels = point_estimate(matrix)
    order = np.argsort(np.where(labels > 0, labels, len(labels)), kind="stable")
    order = order[np.isfinite(matrix.diagonal())[order]]
    kept = order[:: -(-len(order) // MOST_LIVE)]
    names = [f"neuron {neuron}" for neuron in ids[kept]]
    return Chart(
        "Co-clustering so far",
        Axis("Neurons, by cluster", names, {}, (-0.5, len(kept) - 0.5)),
        Axis("", names, {}, (len(kept) - 0.5, -0.5)),
        heat=Heat(matrix[np.ix_(kept, kept)]),
        caption=f"{len(kept)} of {len(order)} neurons." if len(kept) < len(order) else "",
        aspect=1,
    )


def correlate(study: Study, neurons: np.ndarray, cell: Cell | None) -> np.ndarray:
    """Pearson correlation of the residuals, each pair over the entries that both have."""
    values = study.residuals[np.ix_(neurons, *study.entries(cell))].reshape(len(neurons), -1)
    seen, values = np.isfinite(values).astype(np.float32), np.nan_to_num(values)
    power = values**2 @ seen.T
    return values @ values.T / np.sqrt(np.where(power * power.T > 1e-12, power * power.T, np.nan))


def runs[Label](labels: list[Label]) -> list[tuple[Label, float, float]]:
    """Each run of equal labels, with the positions of its two edges."""
    found, start = [], -0.5
    for label, run in groupby(labels):
        end = start + len(list(run))
        found.append((label, start, end))
        start = end
    return found


def cluster_strips(
    study: Study,
    clusters: np.ndarray,
    edge: tuple[float, float],
    pool: int = 1,
    rows: Sequence[int] = (0,),
    columns: Sequence[int] = (0,),
) -> list[Series]:
    """The clusters' colours along the left and the top of a matrix. A stretch's strip is half as thick.

    Args:
        edge: where a strip begins and ends, across its length.
        pool: the neurons to a row of the matrix.
        rows, columns: where each matrix begins, if several are tiled.
    """
    strips: dict[str, list] = {}
    for cluster, *ends in runs(clusters.tolist()):
        if cluster > 0:
            start, end = ((place + 0.5) / pool - 0.5 for place in ends)
            across = (sum(edge) / 2, edge[1]) if cluster in study.stretches else edge
            corners = strips.setdefault(colour(cluster), [])
            corners += [(*across, row + start, row + end) for row in rows]
            corners += [(column + start, column + end, *across) for column in columns]
    return [Series("area", *boxes(corners), colour=shade) for shade, corners in strips.items()]


def verdict_caption(study: Study) -> str:
    return "Thin strips (S) mark stretches of a gradient." * bool(study.stretches)


def shown_caption(study: Study, neurons: np.ndarray) -> str:
    analysed = len(study.ids) - len(study.result.excluded)
    if len(neurons) == analysed:
        return ""
    if study.sociable is not None and study.sociable[neurons].sum() == study.sociable.sum():
        return f"Showing {len(neurons)} of {analysed} neurons; the others have no pair above 0.2."
    return f"Showing {len(neurons)} of {analysed} neurons: those of the selected cluster, or else some from each."


def _correlation(study: Study, view: View, values: np.ndarray) -> Heat:
    """Raw and fitted correlations share a scale, which fits the clusters' stronger pairs and the noise of the cell."""
    fitted = np.abs(np.nan_to_num(study.result.correlation - np.eye(len(study.ids), dtype=np.float32))).max(axis=1)
    strong = np.quantile(fitted[study.result.cluster > 0] if study.clusters else 0, 0.8)
    noise = 5 / np.sqrt(np.prod([len(index) for index in study.entries(study.cell(view))]))
    reach = float(np.clip(np.ceil(10 * max(strong, noise)) / 10, 0.3, 1))
    return Heat(values, Scale("Correlation", -reach, reach))


def neuron_matrix(study: Study, view: View, neurons: np.ndarray, title: str, heat: Heat) -> Chart:
    count, ids = len(neurons), [study.ids[neuron] for neuron in neurons]
    clusters, far = study.result.cluster[neurons], -0.5 - 0.03 * count
    series = cluster_strips(study, clusters, (far, -0.5 - 0.008 * count))

    marked = [(start, end, start, end) for cluster, start, end in runs(clusters.tolist()) if cluster == view.cluster]
    chosen = np.flatnonzero(np.isin(neurons, study.selected(view)))
    if heat.scale == PROBABILITY and marked:
        series.append(Series("line", *boxes(marked), colour=colour(view.cluster or 0), size=1.5))
    if len(chosen):
        reach = max(0.5, count / 150)
        pairs = [(i, j) for i in chosen for j in chosen if i != j] if len(chosen) == 2 else []
        corners = [(i - reach, i + reach, j - reach, j + reach) for i, j in pairs or zip(chosen, chosen, strict=True)]
        series.append(Series("line", *boxes(corners), colour=MARK))

    by, ticks = _ticks(study, view, neurons)
    axis = Axis("", [f"neuron {neuron}" for neuron in ids], ticks, picks=("neuron", ids))
    x, y = axis._replace(title=f"Neurons, by {by}", span=(far, count - 0.5)), axis._replace(span=(count - 0.5, far))
    caption = f"{shown_caption(study, neurons)} {verdict_caption(study)}".strip()
    return Chart(title, x, y, series, heat, caption, aspect=1)


def _ticks(study: Study, view: View, neurons: np.ndarray) -> tuple[str, dict[float, str]]:
    column = study.recording.metadata.get(view.order)
    by = view.order if column is not None else "ID" if view.order == "id" else "cluster"
    if by == "cluster" and len(neurons) > 20:
        labels = [study.tick(k) if (k := study.result.cluster[n]) else study.status[n] for n in neurons]
    else:
        labels = short_names((study.result.neuron if column is None else column)[neurons])
    ticks = spaced({(start + end) / 2: str(label) for label, start, end in runs(labels)}, len(labels) / 26)
    return by + " (labels are IDs)" * (by == "cluster" and len(neurons) <= 20), ticks
