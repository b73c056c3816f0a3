"""The first page: a drop zone, the demo, and the lab's recordings and runs."""

from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, html

from cofire.app.pages.context import callback, go, services
from cofire.app.pages.parts import ago, badge, button, card, drop_zone, grid, link, muted, row, stack, table
from cofire.app.pages.reading.second_files import templates
from cofire.app.pages.run_status import run_table
from cofire.app.pages.widgets import Poll
from cofire.app.server.guard import actor, rule
from cofire.app.services import Denied
from cofire.app.services.infos import RecordingInfo

MOST_ROWS = 50
TONES = {"importing": "busy", "needs answers": "warn", "ready": "good", "failed": "bad"}
FORMATS = "Spike counts, spike times or profiles: NPZ, CSV, Excel, MAT, NWB or a zipped Phy folder"
STEPS = {
    "Upload": "cofire shows how it read the file and flags silent units, duplicates and drift. Nothing leaves your "
    "machines.",
    "Fit": "One button. The run goes on if you close the tab, and stops by itself once it has converged.",
    "Read and check": "An atlas of who varies with whom in each condition and bin, the evidence for each cluster, "
    "and figures for the paper.",
}


def page(rest: str) -> html.Div:
    if rest or not actor().member:
        raise Denied
    lists, busy = _lists("")
    drop = html.Div(drop_zone("upload", "Drop a recording here, or choose a file", FORMATS), className="slot")
    demo = card(
        muted(
            "A simulated reaching experiment: 63 neurons, 8 directions, 6 bins. Its groups are known, and one neuron "
            "switches."
        ),
        row(
            button("Open the demo", "demo", main=True, size="sm"), button("Profiles instead", "profile-demo", size="sm")
        ),
        title="No file at hand?",
        span=4,
    )
    search: dict[str, Any] = {"aria-label": "Search", "placeholder": "Search by name", "debounce": 250, "size": "xs"}
    return stack(
        stack(
            html.H1("Which neurons vary together?"),
            muted(
                "Upload a recording, press Fit, and read which neurons share their trial-to-trial variability: in "
                "which condition, in which time bin, and how surely."
            ),
            kind="tight welcome",
        ),
        html.Div(grid(drop, demo), style={"--span": 8}),
        row(templates(), row(dmc.TextInput(id="search", w=240, **search), kind="push", hidden=not lists)),
        stack(*(lists or [_steps()]), id="lists"),
        Poll(id="library-poll", every=1500 * busy),
        kind="narrow",
    )


def _steps() -> html.Div:
    return grid(*(card(muted(text), title=f"{n}. {title}", span=4) for n, (title, text) in enumerate(STEPS.items(), 1)))


def shape(recording: RecordingInfo) -> str:
    if not recording.neurons:
        return ""
    if recording.replicates:
        return f"{recording.neurons:,} profiles × {recording.bins:,} times × {recording.trials} replicates"
    if recording.trials == 1:
        return f"{recording.neurons:,} profiles × {recording.bins:,} times"
    return (
        f"{recording.neurons:,} neurons × {recording.trials:,} trials × {recording.bins:,} "
        f"bin{'s' * (recording.bins != 1)}"
    )


def _lists(search: str) -> tuple[list[Any], bool]:
    """The tables, and whether anything in them is still changing."""
    recordings = services().recordings.list(actor(), search=search)
    runs = services().runs.list(actor(), search=search)
    rows = [
        [
            row(link(one.name, f"/recordings/{one.id}"), one.simulated and badge("Simulated")),
            shape(one),
            badge(one.state.capitalize(), TONES[one.state]),
            ago(one.created),
        ]
        for one in recordings[:MOST_ROWS]
    ]
    more = max(len(recordings), len(runs)) > MOST_ROWS
    lists = [
        rows and card(table(["Name", "Size", "State", "Added"], rows), title="Recordings"),
        runs and card(run_table(runs[:MOST_ROWS], with_recording=True), title="Runs"),
        more and muted(f"The latest {MOST_ROWS} are shown. Search to find the others."),
        search and not rows and not runs and muted("Nothing has that name."),
    ]
    busy = any(run.active for run in runs) or any(one.state == "importing" for one in recordings)
    return [part for part in lists if hasattr(part, "to_plotly_json")], busy


@callback(
    Output("lists", "children"),
    Output("library-poll", "answered"),
    Output("library-poll", "every"),
    Input("library-poll", "tick"),
    Input("search", "value"),
)
@rule("member")
def refresh(tick: int | None, search: str | None) -> tuple[list[Any], int, int]:
    lists, busy = _lists(search or "")
    return lists or [_steps()], tick or 0, 1500 * busy


@callback(Input("upload", "upload"))
@rule("member")
def add_upload(upload: str | None) -> None:
    if upload:
        go(f"/recordings/{services().recordings.create(actor(), upload).id}")


@callback(Input("demo", "n_clicks"), running=[(Output("demo", "loading"), True, False)])
@rule("member")
def add_demo(clicks: int | None) -> None:
    if clicks:
        go(f"/recordings/{services().recordings.demo(actor()).id}")


@callback(Input("profile-demo", "n_clicks"), running=[(Output("profile-demo", "loading"), True, False)])
@rule("member")
def add_profile_demo(clicks: int | None) -> None:
    if clicks:
        go(f"/recordings/{services().recordings.profile_demo(actor()).id}")
