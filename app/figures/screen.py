"""A chart as the JSON that assets/figure.js hands to Plotly. Plain dictionaries: Plotly's classes cost 100 ms."""

from base64 import b64encode
from html import escape
from typing import Any

import numpy as np

from cofire.app.figures.chart import Axis, Chart, Heat, Series

LONGEST_TICK = 14


def to_screen(chart: Chart) -> dict[str, Any]:
    """Only ticks and axis titles go through Plotly's markup, escaped. Other text is set as text by the page."""
    x, y = _axis(chart.x, True), _axis(chart.y, _runs_down(chart.y))
    left = max(map(len, y["ticktext"]), default=0) if "ticktext" in y else 5
    scale = chart.heat.scale if chart.heat else None
    return {
        "title": chart.title,
        "caption": chart.caption,
        "legend": chart.legend(),
        "scale": scale and scale._asdict() | {"colours": scale.colours},
        "aspect": chart.aspect,
        "opens": chart.opens,
        "axes": [{"title": a.title, "names": list(a.names), "picks": a.picks} for a in (chart.x, chart.y)],
        "data": [*([_heat(chart.heat)] if chart.heat else []), *map(_series, chart.series)],
        "layout": {
            "xaxis": x | {"showline": not chart.heat, "automargin": sum(map(len, x.get("ticktext", ()))) > 28},
            "yaxis": y,
            "margin": {
                "l": 10 + 7 * left + 20 * bool(chart.y.title),
                "r": 12,
                "t": 6,
                "b": 24 + 18 * bool(chart.x.title),
            },
            "font": {"family": "Inter, system-ui, sans-serif", "size": 11},
            "paper_bgcolor": "rgba(0,0,0,0)",
            "plot_bgcolor": "rgba(0,0,0,0)",
            "showlegend": False,
            "hovermode": "closest",
            "barmode": "overlay",
        },
    }


def _runs_down(axis: Axis) -> bool:
    """Such an axis lists things, and needs no grid."""
    return axis.span is not None and axis.span[0] > axis.span[1]


def _axis(axis: Axis, bare: bool) -> dict[str, Any]:
    made: dict[str, Any] = {"title": {"text": escape(axis.title, False), "standoff": 6}, "type": "linear"}
    made |= {
        "zeroline": False,
        "showgrid": not bare,
        "exponentformat": "SI",
        "ticks": "",
        "ticklabelstandoff": 3,
        "ticklabeloverflow": "allow",
    }
    if (marks := axis.marks()) is not None:
        short = (text if len(text) <= LONGEST_TICK else text[: LONGEST_TICK - 1] + "…" for text in marks.values())
        made |= {"tickvals": list(map(float, marks)), "ticktext": [escape(text, False) for text in short]}
    return made | ({"range": list(map(float, axis.span))} if axis.span else {})


def _heat(heat: Heat) -> dict[str, Any]:
    colours = heat.scale.colours
    return {
        "type": "heatmap",
        "z": _packed(heat.values),
        "zmin": heat.scale.low,
        "zmax": heat.scale.high,
        "colorscale": [[step / (len(colours) - 1), shade] for step, shade in enumerate(colours)],
        "showscale": False,
        "hoverinfo": "none",
        "hoverongaps": False,
    } | dict.fromkeys(("xgap", "ygap"), 1 if max(heat.values.shape) <= 24 else 0)


def _series(one: Series) -> dict[str, Any]:
    made = {"x": _packed(one.x), "y": _packed(one.y), "opacity": one.opacity, "type": "scatter", "mode": "lines"}
    made |= {"hoverinfo": "none" if one.name else "skip", "meta": {"name": one.name, "notes": list(one.notes)}}
    if one.kind == "bars":
        base = np.broadcast_to(one.base, len(one.x)).tolist()
        return made | {"type": "bar", "marker": {"color": one.colour}, "width": 0.8 * one.size, "base": base}
    if one.kind == "dots":
        return made | {
            "mode": "markers",
            "marker": {
                "color": one.colour,
                "size": np.round(6 * one.size, 1).tolist(),
                "opacity": 1,
                "line": {"width": 0},
            },
        }
    if one.kind == "area":
        return made | {"fill": "toself", "fillcolor": one.colour, "line": {"width": 0}, "hoveron": "points"}
    dash = "dot" if one.kind == "dashes" else "solid"
    return made | {"line": {"color": one.colour, "width": 1.6 * one.size, "dash": dash}}


def _packed(values: Any) -> dict[str, str]:
    array = np.ascontiguousarray(values, "<f4")
    return {"dtype": "f4", "bdata": b64encode(array.data).decode(), "shape": ",".join(map(str, array.shape))}
