"""Figures laid out on the condition x bin grid. Its longer side runs across, so that it suits a screen."""

import numpy as np

from cofire.app.figures.chart import MARK, PROBABILITY, Axis, Chart, Empty, Heat, Scale, Series, boxes
from cofire.app.figures.matrices import cluster_strips, shown_caption, verdict_caption
from cofire.app.figures.study import Study
from cofire.app.view import View
from cofire.core.findings.groups import cut_off

MOST_ENTRIES, MOST_NEURONS = 300_000, 160
CHANGE = Scale("Change from the overall probability", -1, 1)


def atlas(study: Study, view: View) -> Chart:
    """Every cell's matrix, tiled into one heatmap: subplots would take eight times as long to draw."""
    neurons = study.shown(view, int(np.clip(np.sqrt(MOST_ENTRIES / study.cells), 4, MOST_NEURONS)))
    tiles, count = study.tiles(neurons), len(neurons)
    if view.show == "change":
        tiles = tiles - study.coclustering(neurons, None)
    gap = max(round(count / (9 if study.cells > 20 else 16)), 1)
    pitch, tiles = count + gap, turned(tiles)
    rows, columns = tiles.shape[:2]
    sheet = np.full((rows, pitch, columns, pitch), np.nan, np.float32)
    sheet[:, :count, :, :count] = tiles.transpose(0, 2, 1, 3)

    starts = range(0, rows * pitch, pitch), range(0, columns * pitch, pitch)
    series = cluster_strips(study, study.result.cluster[neurons], (-0.5 - 0.8 * gap, -0.5 - 0.3 * gap), 1, *starts)

    selected = [neuron for neuron in study.selected(view) if neuron in neurons]
    followed = next((study.switches[neuron] for neuron in selected or study.switches if neuron in study.switches), None)
    key = []
    if followed:
        frames = np.argwhere(turned(followed.where >= 0)) * pitch - 0.5 - gap / 6
        side = count + gap / 3
        series.append(Series("line", *boxes([(x, x + side, y, y + side) for y, x in frames]), colour=MARK, size=0.8))
        key = [(f"Neuron {study.ids[followed.neuron]} is away from home", MARK)]
    if selected:
        places = (np.flatnonzero(np.isin(neurons, selected)) + pitch * np.arange(rows)[:, None]).ravel()
        series.append(Series("dots", np.full(len(places), columns * pitch - gap / 2), places, colour=MARK, size=0.7))

    def tiled(axis: Axis) -> Axis:
        assert axis.picks
        field, ids = axis.picks[0], [f"neuron {study.ids[neuron]}" for neuron in neurons]
        return Axis(
            axis.title,
            [text for name in axis.names for text in [f"{one} · {name}" for one in ids] + [""] * gap],
            {place * pitch + (count - 1) / 2: text for place, text in (axis.marks() or {}).items()},
            (-0.5 - gap, len(axis.names) * pitch - 0.5),
            (field, np.repeat(axis.picks[1], pitch).tolist()),
        )

    blanks = " A neuron is left blank where it fires too little." * bool(np.isnan(tiles).any())
    captions = (
        f"Each tile is neuron × neuron, in one order.{blanks}",
        shown_caption(study, neurons),
        verdict_caption(study),
    )
    x, y = map(tiled, grid_axes(study.grid_names))
    return Chart(
        "Co-clustering in each condition and bin",
        x,
        y._replace(span=y.span and y.span[::-1]),
        series,
        Heat(sheet.reshape(rows * pitch, -1), CHANGE if view.show == "change" else PROBABILITY),
        " ".join(filter(None, captions)),
        aspect=(columns * pitch + gap) / (rows * pitch + gap),
        opens="atlas",
        key=key,
    )


def joint(study: Study, view: View) -> Chart:
    """Wang's Figure 2, for any set of neurons."""
    neurons = study.selected(view)
    if len(neurons) < 2:
        raise Empty("Select two or more neurons to see when they all share a cluster.")
    values, level = study.result.together(neurons), cut_off(len(neurons), view.together)
    if np.isnan(values).all():
        raise Empty("One of these neurons was excluded from the fit.")
    x, y = grid_axes(study.grid_names)
    series = []
    if cell := study.cell(view):
        row, column = cell if _upright(*study.result.grid) else cell[::-1]
        series.append(Series("line", *boxes([(column - 0.48, column + 0.48, row - 0.48, row + 0.48)]), colour=MARK))
    who = " and ".join(study.ids[neuron] for neuron in neurons) if len(neurons) == 2 else ""
    title = f"Neurons {who} are" if who else f"These {len(neurons)} neurons are all"
    analysed = int(np.isfinite(values).sum())
    apart = (
        f" Apart (below {view.apart:g}) in {np.sum(values < view.apart)}; the prior is {study.result.pair_prior:.2f}."
    )
    return Chart(
        f"{title} together in {np.sum(values > level)} of {analysed} cells"
        if study.cells > 1
        else f"{title} together with probability {values.item():.2f}",
        x,
        y,
        series,
        Heat(turned(values), Scale("Joint probability")),
        f"Together means a probability above {level:g}." + apart * bool(who and study.cells > 1),
        aspect=len(x.names) / len(y.names),
    )


def _upright(conditions: int, bins: int) -> bool:
    """Whether conditions run down and bins across."""
    return conditions <= bins


def turned(values: np.ndarray) -> np.ndarray:
    """From condition x bin x anything to row x column x the same."""
    return values if _upright(*values.shape[:2]) else values.swapaxes(0, 1)


def grid_axes(grid_names: tuple[list[str], list[str]]) -> tuple[Axis, Axis]:
    """The x and the y axis, from the names of the conditions and the bins."""
    axes = []
    for field, names in zip(("condition", "bin"), grid_names, strict=True):
        picks = (field, list(range(1, len(names) + 1)))
        axes.append(Axis(field.title(), [f"{field} {name}" for name in names], Axis("", names).marks(), None, picks))
    y, x = axes if _upright(*map(len, grid_names)) else axes[::-1]
    return x._replace(span=(-0.5, len(x.names) - 0.5)), y._replace(span=(len(y.names) - 0.5, -0.5))
