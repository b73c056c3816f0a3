"""The block model's K x K correlations, with their intervals."""

from functools import lru_cache

import numpy as np

from cofire.app.figures.chart import GREY, Axis, Chart, Empty, Heat, Scale, Series, colour
from cofire.app.figures.study import Cell, Study
from cofire.app.view import View
from cofire.core.posterior.blocks import Blocks, reported_blocks

LEVELS = (0.025, 0.5, 0.975)
MOST_BETWEEN = 10


@lru_cache(2)
def block_draws(study: Study, cell: Cell | None) -> tuple[list[int], Blocks]:
    """The numbers of the blocks and their draws, for the whole recording or for a cell that was fitted by itself."""
    result = study.result
    if study.cells > 1 and cell is None:
        raise Empty("Each cell has its own blocks. Choose a condition and a bin above.")
    row, column = cell or (0, 0)
    cluster = result.cell_cluster[row, column]
    if cluster.max() < 1:
        raise Empty("No block was found.")
    parameters = result.parameters(row * result.grid[1] + column)
    return np.unique(cluster[cluster > 0]).tolist(), reported_blocks(parameters, cluster[cluster >= 0])


def matrix(study: Study, view: View) -> Chart:
    numbers, blocks = block_draws(study, study.cell(view))
    low, middle, high = np.quantile(blocks.correlation, LEVELS, axis=0)
    reach, count = max(float(np.ceil(10 * np.abs(middle).max()) / 10), 0.1), len(numbers)
    axis = Axis("Block", [f"block {study.tick(k)}" for k in numbers], Axis("", list(map(study.tick, numbers))).marks())
    rows, columns = np.triu_indices(count)
    table = {"block": np.take(numbers, rows).tolist(), "other block": np.take(numbers, columns).tolist()}
    for name, values in {"correlation": middle, "2.5%": low, "97.5%": high}.items():
        table[name] = values[rows, columns].astype(float).round(4).tolist()
    return Chart(
        f"Block correlations, {study.cell_name(study.cell(view))}",
        axis._replace(span=(-0.5, count - 0.5)),
        axis._replace(span=(count - 0.5, -0.5)),
        heat=Heat(middle, Scale("Correlation", -reach, reach)),
        caption="The diagonal is the correlation within a block.",
        aspect=1,
        table=table,
    )


def intervals(study: Study, view: View) -> Chart:
    numbers, blocks = block_draws(study, study.cell(view))
    low, middle, high = np.quantile(blocks.correlation, LEVELS, axis=0)
    between = sorted(zip(*np.triu_indices(len(numbers), 1), strict=True), key=lambda pair: -abs(middle[pair]))
    pairs = [(k, k) for k in range(len(numbers))] + between[:MOST_BETWEEN]
    series = [Series("dashes", [-0.5, len(pairs) - 0.5], [0, 0])]
    for place, (i, j) in enumerate(pairs):
        shade, name = (colour(numbers[i]), "Within a block") if i == j else (GREY, "Between blocks")
        note = f"95% interval {low[i, j]:.2f} to {high[i, j]:.2f}"
        series.append(Series("line", [place, place], [low[i, j], high[i, j]], colour=shade))
        series.append(Series("dots", [place], [middle[i, j]], name, shade, 1.2, legend=False, notes=[note]))
    names = [study.tick(numbers[i]) + f"–{study.tick(numbers[j])}" * bool(i != j) for i, j in pairs]
    shown = f" Of {len(between)} pairs of blocks, the {MOST_BETWEEN} strongest." * (len(between) > MOST_BETWEEN)
    x = Axis("Within each block, then between two", names, dict(enumerate(names)))
    return Chart("Medians and 95% intervals", x, Axis("Correlation"), series, caption=shown.strip())
