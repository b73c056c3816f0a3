"""A run's page: its header, and the frame in which the tabs are drawn."""

from hashlib import blake2b
from typing import Any

from dash import ALL, Input, Output, State, ctx, dcc, html, no_update, set_props
from dash_ag_grid import AgGrid
from plotly.io.json import to_json_plotly

from cofire.app.pages.context import callback, go, services
from cofire.app.pages.manage import edit_button, share_button
from cofire.app.pages.parts import badge, button, duration, link, muted, progress, row, stack
from cofire.app.pages.run_status import described, status
from cofire.app.pages.scene import Scene
from cofire.app.pages.selection import selection_bar
from cofire.app.pages.tabs import TABS
from cofire.app.pages.verdicts import tally
from cofire.app.pages.widgets import Choose, Poll, Query
from cofire.app.server.guard import actor, rule
from cofire.app.services.infos import RunInfo
from cofire.app.view import View

SLOTS = 10  # the tabs, the selection, and up to eight sections
PACE, JOB_PACE = 400, 100  # milliseconds between two looks at a run, and at a job


def page(run_id: str) -> html.Div:
    run = services().runs.get(actor(), run_id)
    slots = [html.Div(id=f"slot-{number}", className="slot") for number in range(SLOTS)]
    title = stack(
        muted(link("Library", "/"), " / ", link(run.recording_name, f"/recordings/{run.recording_id}"), " / Run"),
        row(
            html.H1(run.name, id="run-title"),
            services().recordings.get(actor(), run.recording_id).simulated and badge("Simulated data"),
            muted(described(run)),
        ),
        kind="tight",
    )
    actions = row(
        row(*_actions(run), id="run-actions"),
        share_button(run.recording_id, run.id),
        run.can_edit and edit_button("run", run.name, run.notes, run.can_manage),
        kind="push",
    )
    return stack(
        dcc.Store(id="run-id", data=run.id),
        dcc.Store(id="run-stage", data=_stage(run)),
        dcc.Store(id="run-drawn", data=[""] * SLOTS),
        dcc.Store(id="run-changed"),
        dcc.Store(id="cluster-annotation"),
        Query(id="run-query"),
        Poll(id="run-poll", every=PACE * run.active),
        Poll(id="tab-poll", every=0),
        row(title, actions, kind="ends"),
        html.Div(_verdict(run), id="run-verdict", role="status"),
        html.P(run.notes, id="run-remarks", className="muted prose"),
        *slots[:2],
        html.Div(slots[2:], className="grid"),
    )


def _stage(run: RunInfo) -> str:
    """Changes when the tabs or the buttons must be drawn again."""
    return f"{'active' if run.active else run.state} {run.version}"


def _verdict(run: RunInfo) -> html.Div:
    words, tone = status(run)
    message = run.message.removeprefix(f"{words}: ").removeprefix(f"{words} ").removeprefix("Sampling.")
    took = f" The fit took {duration(run.seconds)}." if run.state == "done" and run.seconds else ""
    if run.active:
        took = f" {duration(run.seconds)} so far. It goes on if you close this tab."
    line = html.P([badge(words, tone), " ", message[:1].upper() + message[1:] + took])
    return stack(line, run.active and progress(run.progress), style={"gap": 6})


def _openings(scene: Scene) -> tuple[str, ...]:
    """Where an address that names no tab leads. One that holds a selection leads to a tab that shows it."""
    if scene.view.query(*View.model_fields.keys() - {"tab"}):
        return "atlas", "clusters"
    return () if scene.run.active else ("overview",)


def _actions(run: RunInfo) -> list[Any]:
    if not run.can_manage:
        return []
    if run.active:
        return [button("Cancel", {"run-action": "cancel"})]
    if run.state != "done":
        return [button("Resume", {"run-action": "resume"}, main=True)] if run.settings else []
    needed = status(run)[0] == "Not converged"
    return [html.Span(button("Extend", {"run-action": "extend"}, main=needed), title="Sample as many draws again")]


@callback(
    Output("run-verdict", "children"),
    Output("run-actions", "children"),
    Output("run-stage", "data"),
    Output("run-poll", "answered"),
    Output("run-poll", "every"),
    Input("run-poll", "tick"),
    State("run-id", "data"),
    State("run-stage", "data"),
)
@rule("view", run="run_id")
def follow(tick: int | None, run_id: str, stage: str) -> tuple[Any, ...]:
    run = services().runs.get(actor(), run_id)
    news = (no_update, no_update) if _stage(run) == stage else (_actions(run), _stage(run))
    return _verdict(run), *news, tick or 0, PACE * run.active


@callback(Input({"run-action": ALL}, "n_clicks"), State("run-id", "data"))
@rule("manage", run="run_id")
def act(clicks: list[int | None], run_id: str) -> None:
    if any(clicks):
        runs = services().runs
        actions: dict[str, Any] = {"cancel": runs.cancel, "resume": runs.resume, "extend": runs.extend}
        going_on = actions[ctx.triggered_id["run-action"]](actor(), run_id)
        if going_on and going_on.id != run_id:
            return go(f"/runs/{going_on.id}")
        set_props("run-actions", {"children": []})
        set_props("run-stage", {"data": "changed"})
        set_props("run-poll", {"every": 50})
    return None


@callback(
    *(Output(f"slot-{number}", "children") for number in range(SLOTS)),
    Output("run-drawn", "data"),
    Output("tab-poll", "answered"),
    Output("tab-poll", "every"),
    Input("run-query", "search"),
    Input("run-stage", "data"),
    Input("run-changed", "data"),
    Input("tab-poll", "tick"),
    State("run-id", "data"),
    State("run-drawn", "data"),
)
@rule("view", run="run_id")
def draw(
    query: str | None, stage: str, changed: float | None, tick: int | None, run_id: str, drawn: list[str]
) -> tuple[Any, ...]:
    """A tab is made whole for every click, and only those of its sections that differ are sent."""
    scene = Scene(services().runs.get(actor(), run_id), View.parse(query))
    offered = {
        name: tab for name, tab in TABS.items() if name == "progress" or (scene.ready and tab.applies(scene.study))
    }
    name = next(name for name in (scene.view.tab, *_openings(scene), "progress") if name in offered)
    links: list[Any] = [
        Choose(children=tab.title, changes={"tab": key}, current=key == name) for key, tab in offered.items()
    ]
    if scene.ready:
        links.append(tally(scene.study))
        links.append(html.Div(AgGrid(), hidden=True))  # fetches the table's script before its tab is opened
    elif scene.run.settings:
        links.append(html.Span("The results open here when the fit is done.", className="muted"))
    sections = [html.Nav(links, className="tabs"), selection_bar(scene.study) if offered[name].selects else None]
    sections += offered[name].sections(scene)
    sections += [None] * (SLOTS - len(sections))
    prints = [blake2b(to_json_plotly(section).encode(), digest_size=8).hexdigest() for section in sections]
    sent = [section if new != old else no_update for section, new, old in zip(sections, prints, drawn, strict=True)]
    return *sent, prints, tick or 0, JOB_PACE * scene.waiting
