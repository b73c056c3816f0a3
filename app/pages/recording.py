"""A recording's page: what is in it, and the Fit button."""

from collections.abc import Callable
from typing import Any

from dash import Input, Output, State, dcc, html, no_update, remount

from cofire.app.pages import fit_form, power, reading
from cofire.app.pages.context import callback, href, services
from cofire.app.pages.library import shape
from cofire.app.pages.manage import edit_button, share_button
from cofire.app.pages.parts import badge, button, card, grid, link, muted, notice, progress, row, stack, tiles
from cofire.app.pages.reading import audit
from cofire.app.pages.reading.actions import PACE
from cofire.app.pages.run_status import run_table
from cofire.app.pages.widgets import Figure, Poll
from cofire.app.server.guard import actor, rule
from cofire.app.services.infos import RecordingInfo

Section = Callable[[RecordingInfo], Any]  # gives a card, or None


def overview(info: RecordingInfo) -> Any:
    if info.state != "ready":
        return None
    names = ["cell-rates", "neuron-rates"] + ["cell-trials"] * (info.trials != 1 and not info.replicates)
    address, query = href(f"/api/v1/recordings/{info.id}/figures"), f"v={info.version}"
    figures = [Figure(address=f"{address}/{name}", query=query, height=200, printable=True) for name in names]
    return card(tiles(*figures, least=250))


def runs(info: RecordingInfo) -> Any:
    found = services().runs.list(actor(), recording_id=info.id)
    return card(run_table(found), title="Runs") if found else None


# From the top, beside the Fit card. Each is asked when the recording is ready, and when it needs answers.
SECTIONS: list[Section] = [runs, reading.section, overview, power.section]


def page(recording_id: str) -> html.Div:
    info = services().recordings.get(actor(), recording_id)
    return stack(
        dcc.Store(id="recording-id", data=info.id),
        Poll(id="recording-poll", every=PACE * (info.state == "importing")),
        html.Div(_body(info), id="recording-body"),
    )


def _body(info: RecordingInfo) -> html.Div:
    conditions = f" · {info.conditions} conditions" if (info.conditions or 0) > 1 else ""
    header = row(
        stack(
            muted(link("Library", "/"), " / Recording"),
            row(
                html.H1(info.name, id="recording-title"),
                info.simulated and badge("Simulated"),
                muted(shape(info) + conditions),
            ),
            kind="tight",
        ),
        info.state != "failed"
        and row(share_button(info.id), info.can_manage and edit_button("recording", info.name), kind="push"),
        kind="ends",
    )
    if info.state == "importing":
        return stack(
            header, card(progress(info.progress, info.doing or "Waiting for a worker"), title="Reading the file")
        )
    if info.state == "failed":
        again = muted("Nothing was kept. ", link("Back to the library", "/"))
        return stack(header, card(notice(info.error, "bad"), again, title="This file cannot be used"))
    sections = stack(*(section(info) for section in SECTIONS), style={"--span": 8})
    side = stack(fit_form.section(info), audit.section(info), style={"--span": 4})
    return stack(header, info.error and _refusal(info), grid(sections, side))


def _refusal(info: RecordingInfo) -> html.Div:
    """Why a second file or a new reading was refused."""
    dismiss = info.can_manage and row(button("Dismiss", "dismiss-refusal"), kind="push")
    return html.Div(notice(row(html.Span(f"{info.error} Nothing was changed."), dismiss), "bad"), id="refusal")


@callback(Output("refusal", "hidden"), Input("dismiss-refusal", "n_clicks"), State("recording-id", "data"))
@rule("manage", recording="recording_id")
def dismiss(clicks: int | None, recording_id: str) -> bool:
    if clicks:
        services().recordings.dismiss_error(actor(), recording_id)
    return bool(clicks)


@callback(
    Output("recording-body", "children"),
    Output("recording-poll", "answered"),
    Output("recording-poll", "every"),
    Input("recording-poll", "tick"),
    State("recording-id", "data"),
)
@rule("view", recording="recording_id")
def follow(tick: int | None, recording_id: str) -> tuple[Any, Any, Any]:
    if not tick:
        return no_update, no_update, no_update
    info = services().recordings.get(actor(), recording_id)
    importing = info.state == "importing"
    return _body(info) if importing else remount(_body(info)), tick, PACE * importing
