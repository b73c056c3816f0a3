"""How strongly a cluster's members are coupled in each condition and bin."""

import numpy as np

from cofire.app.figures.atlas import grid_axes, turned
from cofire.app.figures.chart import GREY, Chart, Empty, Series, boxes, colour
from cofire.app.figures.study import Study
from cofire.app.figures.values import condition_names
from cofire.app.view import View

HALF = 0.44  # of a tile's side


def strength(study: Study, view: View) -> Chart:
    """A bar with its interval in each tile of the atlas's grid. All the clusters of a run share one scale."""
    result, cluster = study.result, study.cluster(view)
    if result.cell_strength is None or result.cell_strength_interval is None or cluster is None:
        raise Empty("This run has no cluster with a strength per condition and bin.")
    full = max(float(np.ceil(10 * np.nanmax(result.cell_strength_interval))) / 10, 0.1)
    values = np.dstack([result.cell_strength[cluster - 1], result.cell_strength_interval[cluster - 1]]).astype(float)
    conditions, bins = condition_names(study.recording), [str(b + 1) for b in range(values.shape[1])]
    x, y = grid_axes((conditions, bins))
    if result.grid != values.shape[:2]:
        x, y = x._replace(picks=None), y._replace(picks=None)

    row, column = np.indices(turned(values).shape[:2]).reshape(2, -1)
    tiles = turned(values).reshape(-1, 3)
    floor, gap = row + HALF, np.full(len(row), np.nan)
    middle, low, high = floor - 2 * HALF * tiles.T / full
    notes = ["Strength {:.2f} (95% interval {:.2f} to {:.2f})".format(*tile) for tile in tiles]
    series = [
        Series("area", *boxes(np.c_[column - HALF, column + HALF, row - HALF, floor]), colour=GREY, opacity=0.12),
        Series("area", *boxes(np.c_[column - HALF, column + HALF, middle, floor]), colour=colour(cluster), opacity=0.4),
        Series("line", np.c_[column, column, gap].ravel(), np.c_[low, high, gap].ravel(), colour=colour(cluster)),
        Series("dots", column, middle, "Strength", colour(cluster), 0.4, legend=False, notes=notes),
    ]
    table = {"condition": np.repeat(conditions, len(bins)).tolist(), "bin": bins * len(conditions)}
    table |= dict(zip(("strength", "2.5%", "97.5%"), values.reshape(-1, 3).T.round(4).tolist(), strict=True))
    return Chart(
        f"Strength of {study.title(cluster)}",
        x,
        y,
        series,
        caption=f"The mean |correlation| that it gives its members, with a 95% interval. A full tile is {full:g}.",
        opens="atlas",
        table=table,
    )
