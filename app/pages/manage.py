"""Renaming and deleting a recording or a run, and a run's notes."""

from typing import Any

import dash_mantine_components as dmc
from dash import Input, State, ctx, html, set_props

from cofire.app.pages.context import callback, go, href, services, tell
from cofire.app.pages.parts import button, row, stack
from cofire.app.server.guard import actor, rule


def share_button(recording_id: str) -> html.A | None:
    """On a laptop there is nobody to share with."""
    shown = services().accounts.required() and services().recordings.get(actor(), recording_id).can_manage
    return html.A("Share", href=href(f"/share/{recording_id}"), className="button") if shown else None


def edit_button(kind: str, name: str, notes: str | None = None) -> dmc.Popover:
    """`kind` is "recording" or "run"."""
    form = stack(
        dmc.TextInput(id=f"{kind}-name", label="Name", value=name, debounce=True),
        notes is not None
        and dmc.Textarea(id=f"{kind}-notes", label="Notes", value=notes, autosize=True, minRows=3, debounce=True),
        row(
            button("Save", f"{kind}-save", main=True),
            row(button("Move to the bin", f"{kind}-delete", color="red", variant="subtle"), kind="push"),
        ),
    )
    return dmc.Popover(
        [dmc.PopoverTarget(button("Edit", f"{kind}-edit")), dmc.PopoverDropdown(form)],
        id=f"{kind}-editor",
        width=340,
        position="bottom-end",
        shadow="md",
        trapFocus=True,
        returnFocus=True,
        keepMounted=True,
    )


def _inputs(kind: str) -> list[Any]:
    buttons = [Input(f"{kind}-save", "n_clicks"), Input(f"{kind}-delete", "n_clicks")]
    return [*buttons, State(f"{kind}-id", "data"), State(f"{kind}-name", "value")]


def _saved(kind: str, name: str) -> None:
    set_props(f"{kind}-title", {"children": name})
    set_props(f"{kind}-editor", {"opened": False})


@callback(*_inputs("recording"))
@rule("manage", recording="recording_id")
def edit_recording(save: int | None, delete: int | None, recording_id: str, name: str) -> None:
    if delete and ctx.triggered_id == "recording-delete":
        services().recordings.delete(actor(), recording_id)
        tell("Moved to the bin, with its runs. It can be restored from there.")
        go("/")
    elif save:
        services().recordings.rename(actor(), recording_id, name)
        _saved("recording", name)


@callback(*_inputs("run"), State("run-notes", "value"))
@rule("manage", run="run_id")
def edit_run(save: int | None, delete: int | None, run_id: str, name: str, notes: str) -> None:
    if delete and ctx.triggered_id == "run-delete":
        recording_id = services().runs.get(actor(), run_id).recording_id
        services().runs.delete(actor(), run_id)
        tell("Moved to the bin. It can be restored from there.")
        go(f"/recordings/{recording_id}")
    elif save:
        services().runs.rename(actor(), run_id, name)
        services().runs.set_notes(actor(), run_id, notes)
        _saved("run", name)
        set_props("run-remarks", {"children": notes})
