"""A figure as plain data. `screen` draws it in the browser, `paper` draws it for print, and `numbers` lists it."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from cofire.core.outputs import Table

GREY, MARK = "#8b95a5", "#e03131"  # both read on light and dark
# Okabe and Ito's colours, then Tol's: told apart under the common kinds of colour blindness.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7a68c9", "#999933", "#aa4499", "#44aa99")
# For further clusters: each is the furthest in Oklab from all before it, with and without red-green blindness.
FURTHER = "#99dd99 #993300 #4444bb #006666 #9988ff #33cc66 #aaccff #ddcc00 #aa2255 #773399 #ffaacc #996655"
CLUSTER_COLOURS = (*PALETTE, *FURTHER.split())
# Equal steps of Oklab lightness.
SEQUENTIAL = ("#f0f4f7", "#a3dcd4", "#5abfb9", "#189bad", "#06739b", "#0c4b86", "#19285f")
DIVERGING = ("#1f5596", "#3e8cc9", "#92c1e3", "#f1f4f5", "#e8ab83", "#ce6234", "#97271b")


def colour(cluster: int) -> str:
    """A cluster's one colour; grey for neurons that are alone."""
    return CLUSTER_COLOURS[(cluster - 1) % len(CLUSTER_COLOURS)] if cluster > 0 else GREY


class Empty(Exception):
    """There is nothing to draw. The message says why, or what to select."""


class Scale(NamedTuple):
    title: str
    low: float = 0.0
    high: float = 1.0

    @property
    def colours(self) -> tuple[str, ...]:
        return DIVERGING if self.low == -self.high else SEQUENTIAL


PROBABILITY = Scale("Probability of sharing a cluster")


class Axis(NamedTuple):
    title: str = ""
    names: Sequence[str] = ()  # what stands at positions 0, 1, ...; "" for a gap
    ticks: dict[float, str] | None = None  # by default, some of the names or else round numbers
    span: tuple[float, float] | None = None
    picks: tuple[str, Sequence[Any]] | None = None  # a click sets this field of the view to the position's value

    def marks(self) -> dict[float, str] | None:
        if self.ticks is not None or not self.names:
            return self.ticks
        return dict(list(enumerate(self.names))[:: -(-len(self.names) // 16)])


class Heat(NamedTuple):
    values: np.ndarray  # y x x, first row on top; NaN is left blank
    scale: Scale = PROBABILITY


class Series(NamedTuple):
    """NaN separates the pieces of a line and the polygons of an area."""

    kind: Literal["line", "dashes", "dots", "bars", "area"]
    x: Any
    y: Any
    name: str = ""  # without one it is decoration: no hover and no numbers
    colour: str = GREY
    size: Any = 1.0  # of lines, bars or dots, relative to the usual; dots may each have their own
    opacity: float = 1.0
    legend: bool = True
    notes: Sequence[str] = ()  # per point
    base: Any = 0.0  # where bars start


class Chart(NamedTuple):
    title: str
    x: Axis
    y: Axis
    series: Sequence[Series] = ()
    heat: Heat | None = None
    caption: str = ""
    aspect: float | None = None  # width over height of the plot area, where it matters
    opens: str = ""  # the tab that a click leads to
    table: Table | None = None  # the numbers, where they are not simply what is drawn
    key: Sequence[tuple[str, str]] = ()  # legend entries, name and colour, besides those of the series

    def legend(self) -> list[tuple[str, str]]:
        return [*dict.fromkeys((one.name, one.colour) for one in self.series if one.name and one.legend), *self.key]


def boxes(corners: Sequence[tuple[float, float, float, float]] | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The x and y of closed outlines, from each box's left, right, top and bottom."""
    padded = np.c_[np.reshape(corners, (-1, 4)), np.full(len(corners), np.nan)]
    return padded[:, [0, 1, 1, 0, 0, 4]].ravel(), padded[:, [2, 2, 3, 3, 2, 4]].ravel()


def spaced(ticks: dict[float, str], room: float) -> dict[float, str]:
    """Without those that would crowd the one before."""
    kept: dict[float, str] = {}
    for place, text in ticks.items():
        if place - max(kept, default=-np.inf) >= room:
            kept[place] = text
    return kept


def numbers(chart: Chart) -> Table:
    """Every value drawn, one to a row."""
    if chart.table is not None:
        return chart.table
    across, up = f"x: {chart.x.title}".rstrip(": "), f"y: {chart.y.title}".rstrip(": ")
    if chart.heat:
        rows, columns = np.nonzero(np.isfinite(chart.heat.values))
        values = chart.heat.values[rows, columns].astype(float).round(5).tolist()
        return {across: _named(chart.x, columns), up: _named(chart.y, rows), chart.heat.scale.title: values}
    table: Table = {"series": [], across: [], up: [], "note": []}
    for one in chart.series:
        x, y = np.asarray(one.x, float), np.asarray(one.y, float)
        drawn = np.flatnonzero(np.isfinite(x + y) & bool(one.name))
        table["series"] += [one.name] * len(drawn)
        table[across] += _named(chart.x, x[drawn])
        table[up] += _named(chart.y, y[drawn])
        table["note"] += [one.notes[point] if one.notes else None for point in drawn.tolist()]
    return table


def _named(axis: Axis, positions: np.ndarray) -> list[Any]:
    if not axis.names:
        return positions.round(6).tolist()
    return np.array(axis.names, object)[np.rint(positions).astype(int)].tolist()
