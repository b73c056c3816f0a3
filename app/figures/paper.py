"""A chart as SVG, PDF or PNG, drawn by matplotlib. Text stays editable in the vector formats."""

import io
import threading
import warnings
from collections.abc import Sequence
from importlib.resources import files
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, fontManager
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.patches import Patch
from matplotlib.text import Text

from cofire.app.figures.chart import Chart, Series

# Embedding from the whole font costs 0.1 s a PDF, so Latin text comes from a part of it without the layout tables.
PDF_FONTS = ["DejaVu Sans Latin", "DejaVu Sans"]
fontManager.ttflist.append(FontEntry(str(files("cofire.assets") / "fonts/dejavu-sans-latin.ttf"), name=PDF_FONTS[0]))

STYLE: Any = {
    "font.family": ["sans-serif"],
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.titley": 1.0,  # or it is measured again at every draw
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "cofire",
    "pdf.fonttype": 42,
    "text.parse_math": False,
}
UNDATED: Any = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}  # so that the same run gives the same files
_style_in_use = threading.Lock()  # matplotlib's settings are global


def to_paper(chart: Chart, formats: Sequence[str]) -> list[bytes]:
    with _style_in_use, rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure, made = _draw(chart), []
        ConstrainedLayoutEngine().execute(figure)
        figure.set_layout_engine(None)  # with one, each file would be drawn twice
        for format_ in formats:
            family = PDF_FONTS if format_ == "pdf" else STYLE["font.family"]
            for text in figure.findobj(Text):
                text.set_fontfamily(family)
            file = io.BytesIO()
            figure.savefig(file, format=format_, dpi=300, metadata=UNDATED.get(format_))
            made.append(file.getvalue())
        return made


def _draw(chart: Chart) -> Figure:
    """One column of a journal page wide, or two for the atlas."""
    width = 7.2 if chart.heat and chart.aspect not in (None, 1) and chart.heat.values.shape[1] > 40 else 4.4
    height = min((width - 1.3) / chart.aspect + 1.0, 9) if chart.aspect else 3.1
    figure = Figure((width, max(height, 1.8)), layout="constrained")
    axes = figure.subplots()
    if chart.heat:
        scale = chart.heat.scale
        shades = LinearSegmentedColormap.from_list("", scale.colours)
        image = axes.imshow(chart.heat.values, shades, vmin=scale.low, vmax=scale.high, interpolation="none")
        axes.set_aspect("equal" if chart.aspect else "auto")
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
        figure.colorbar(image, label=fill(scale.title, 36), shrink=0.7).outline.set_visible(False)
    for one in chart.series:
        _add(axes, one)
    for axis, drawn, limit in ((chart.x, axes.xaxis, axes.set_xlim), (chart.y, axes.yaxis, axes.set_ylim)):
        drawn.set_label_text(axis.title)
        if (marks := axis.marks()) is not None:
            drawn.set_ticks(list(marks), list(marks.values()))
        if axis.span:
            limit(axis.span)
    if sum(map(len, (chart.x.marks() or {}).values())) > 10 * width:
        axes.tick_params("x", labelrotation=90)
    axes.set_title(fill(chart.title, int(12 * width)), loc="left")
    if handles := [Patch(color=shade, label=name) for name, shade in chart.legend()]:
        columns = max(int(14 * width) // (6 + max(len(name) for name, _ in chart.legend())), 1)
        figure.legend(handles=handles, loc="outside lower center", ncols=columns, frameon=False, handlelength=1)
    return figure


def _add(axes: Axes, one: Series) -> None:
    style: dict[str, Any] = {"color": one.colour, "alpha": one.opacity}
    if one.kind == "bars":
        axes.bar(one.x, one.y, 0.8 * one.size, one.base, **style)
    elif one.kind == "dots":
        axes.scatter(one.x, one.y, 14 * one.size**2, linewidths=0, **style)
    elif one.kind == "area":
        points = np.c_[one.x, one.y]
        for polygon in np.split(points, np.flatnonzero(np.isnan(points[:, 0]))):
            axes.fill(*polygon[np.isfinite(polygon[:, 0])].T, linewidth=0, **style)
    else:
        axes.plot(one.x, one.y, ":" if one.kind == "dashes" else "-", linewidth=one.size, **style)
