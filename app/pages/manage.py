"""Renaming and deleting a recording or a run, and a run's notes."""

from typing import Any

import dash_mantine_components as dmc
from dash import Input, State, ctx, html, set_props

from cofire.app.pages.context import callback, go, href, services, tell
from cofire.app.pages.parts import button, row, stack
from cofire.app.pages.scene import redraw
from cofire.app.pages.widgets import CopyLink
from cofire.app.server.guard import actor, rule


def share_button(recording_id: str, run_id: str = "") -> Any:
    """On a laptop there is nobody to give access to, and the address is all there is to share."""
    if not services().accounts.required():
        return CopyLink() if run_id else None
    path = f"/share/{recording_id}" + f"?run={run_id}" * bool(run_id)
    owner = services().recordings.get(actor(), recording_id).can_manage
    return html.A("Share", href=href(path), className="button") if owner else None


def edit_button(kind: str, name: str, notes: str | None = None, owner: bool = True) -> dmc.Popover:
    """`kind` is "recording" or "run". A colleague may write notes, but not rename or delete."""
    delete = button("Move to the trash", f"{kind}-delete", color="red", variant="subtle")
    form = stack(
        dmc.TextInput(id=f"{kind}-name", label="Name", value=name, debounce=True, disabled=not owner),
        notes is not None
        and dmc.Textarea(id=f"{kind}-notes", label="Notes", value=notes, autosize=True, minRows=3, debounce=True),
        row(button("Save", f"{kind}-save", main=True), row(delete, kind="push", hidden=not owner)),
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
        tell("Moved to the trash, with its runs. It can be restored from there.")
        go("/")
    elif save:
        services().recordings.rename(actor(), recording_id, name)
        _saved("recording", name)


@callback(*_inputs("run"), State("run-notes", "value"), State("run-remarks", "children"))
@rule("edit", run="run_id")  # renaming and deleting ask for more
def edit_run(save: int | None, delete: int | None, run_id: str, name: str, notes: str, shown: str) -> None:
    if delete and ctx.triggered_id == "run-delete":
        recording_id = services().runs.get(actor(), run_id).recording_id
        services().runs.delete(actor(), run_id)
        tell("Moved to the trash. It can be restored from there.")
        go(f"/recordings/{recording_id}")
    elif save:
        if notes != shown:  # or a renaming would undo what was added to the notes since the page was opened
            services().runs.set_notes(actor(), run_id, notes)
        if name != services().runs.get(actor(), run_id).name:
            services().runs.rename(actor(), run_id, name)
        _saved("run", name)
        set_props("run-remarks", {"children": notes})
        redraw()
