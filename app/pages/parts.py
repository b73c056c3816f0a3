"""The pieces that pages are made of. Their looks are in assets/base.css; a tone is plain, busy, good, warn or bad."""

import time
from collections.abc import Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html

from cofire.app.pages.context import href
from cofire.app.pages.widgets import Choose, Figure, Upload


def card(*children: Any, title: str = "", span: int = 12, **props: Any) -> html.Section:
    """`span` is its width, out of the 12 columns of a `grid` or a tab."""
    heading = [html.H2(title)] if title else []
    return html.Section([*heading, *_present(children)], className="card", style={"--span": span}, **props)


def grid(*children: Any) -> html.Div:
    return html.Div(_present(children), className="grid")


def stack(*children: Any, kind: str = "", **props: Any) -> html.Div:
    return html.Div(_present(children), className=f"stack {kind}", **props)


def row(*children: Any, kind: str = "", **props: Any) -> html.Div:
    """`kind` may be "push", to the right, or "ends", aligned at the bottom."""
    return html.Div(_present(children), className=f"row {kind}", **props)


def tiles(*children: Any, least: int = 300) -> html.Div:
    """As many to a row as are `least` pixels wide."""
    return html.Div(_present(children), className="tiles", style={"--least": f"{least}px"})


def muted(*text: Any) -> html.P:
    return html.P(list(text), className="muted")


def notice(text: Any, tone: str = "plain") -> html.Div:
    return html.Div(text, className=f"notice {tone}", role="alert" if tone == "bad" else "note")


def badge(text: str, tone: str = "plain") -> html.Span:
    return html.Span(text, className=f"badge {tone}")


def stats(values: dict[str, Any]) -> html.Div:
    parts = [html.Div([html.B(str(value)), html.Span(name, className="muted")]) for name, value in values.items()]
    return html.Div(parts, className="stats")


def fold(summary: str, *children: Any) -> html.Details:
    return html.Details([html.Summary(summary), stack(*children)], className="fold")


def icon(name: str) -> html.Span:
    return html.Span(className=f"icon {name}")


def link(text: Any, path: str) -> dcc.Link:
    return dcc.Link(text, href=href(path))


def download(text: str, path: str, main: bool = False) -> html.A:
    return html.A(text, href=href(path), download="", className="button" + " main" * main)


def figure(owner: str, name: str, height: int, query: str = "") -> Figure:
    """A figure with its downloads. `owner` is the REST path of its run, recording or job, such as /runs/ID."""
    return Figure(address=href(f"/api/v1{owner}/figures/{name}"), query=query, height=height, printable=True)


def button(text: str, id: Any, main: bool = False, **props: Any) -> dmc.Button:
    return dmc.Button(text, id=id, **{"size": "xs", "variant": "filled" if main else "default"} | props)


def segments(field: str, options: dict[str, str], current: str) -> html.Nav:
    """A choice between a few values of one field of the view."""
    links = [Choose(children=text, changes={field: value}, current=value == current) for value, text in options.items()]
    return html.Nav(links, className="segments")


def drop_zone(id: Any, title: str, hint: str = "", small: bool = False) -> Upload:
    """A callback gets the finished upload's id from `Input(id, "upload")`."""
    return Upload(id=id, address=href("/api/v1/uploads"), title=title, hint=hint, className="small" * small)


def progress(share: float, doing: str = "") -> html.Div:
    return stack(doing and muted(doing), html.Progress(value=f"{share:.3f}", max="1"), kind="tight")


def table(columns: Sequence[str], rows: Sequence[Sequence[Any]], kind: str = "long") -> html.Div:
    """For cells that hold components; `widgets.Listing` is quicker for text and numbers. A "brief" one scrolls."""
    head = html.Thead(html.Tr([html.Th(name, scope="col") for name in columns]))
    body = html.Tbody([html.Tr([html.Td(cell) for cell in cells]) for cells in rows])
    return html.Div(html.Table([head, body]), className=f"listing {kind}")


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds), 1)} s"
    return f"{round(seconds / 60)} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def ago(moment: float) -> str:
    past = time.time() - moment
    if past < 86_400:
        return "just now" if past < 90 else f"{duration(past)} ago"
    return time.strftime("%d %b %Y", time.localtime(moment))


def _present(children: Sequence[Any]) -> list[Any]:
    """So that `condition and component` can stand among children."""
    return [child for child in children if hasattr(child, "to_plotly_json") or child]
