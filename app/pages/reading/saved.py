"""Mappings saved by name or as a file, to read the next recording the same way."""

from base64 import b64decode
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, dcc, html, no_update

from cofire.app.pages.context import callback, services, tell
from cofire.app.pages.parts import button, download, muted, notice, row, stack
from cofire.app.pages.reading.actions import pressed, report_of, watch
from cofire.app.pages.reading.form import as_filled_in
from cofire.app.server.guard import actor, rule
from cofire.app.services.base import clean_name
from cofire.app.services.infos import RecordingInfo
from cofire.core.readers.mapping import from_json, parse_mapping
from cofire.core.readers.saved import ROLES, described, for_reuse, without_particulars


def shortcuts() -> Any:
    """Beside open questions: one click answers them as before."""
    names = list(services().mappings.list(actor()))[:8]
    return names and row(muted("Or answer as in"), *(button(n, {"use-mapping": n, "at": "questions"}) for n in names))


def controls(info: RecordingInfo) -> list[Any]:
    label: dict[str, Any] = {"aria-label": "Name of the mapping", "debounce": True}
    return [
        muted(
            "A mapping holds how to read a rig's files, without the neurons or trials that you left out of this one. "
            "The command line takes it too."
        ),
        row(
            dmc.TextInput(id="mapping-name", placeholder="A name, such as the rig's", size="xs", w=220, **label),
            button("Save these answers", "save-mapping"),
            download("Download", f"/recordings/{info.id}/mapping.json"),
            dcc.Upload(button("Use a mapping file", "choose-mapping"), id="mapping-file", accept=".json"),
        ),
        stack(*_listing(), id="mappings", kind="tight"),
    ]


def _listing() -> list[html.Div]:
    return [
        stack(
            row(
                html.B(name),
                button("Use", {"use-mapping": name, "at": "list"}, variant="subtle"),
                button("Delete", {"delete-mapping": name}, variant="subtle", color="gray"),
            ),
            muted(described(without_particulars(parse_mapping(answers).as_saved())[0]) or "No answers."),
            kind="mapping",
        )
        for name, answers in services().mappings.list(actor()).items()
    ]


@callback(
    Output("mappings", "children"),
    Input("save-mapping", "n_clicks"),
    Input({"delete-mapping": ALL}, "n_clicks"),
    Input({"replace-mapping": ALL}, "n_clicks"),
    State({"answer": ALL}, "value"),
    State("mapping-name", "value"),
    State("recording-id", "data"),
)
@rule("edit", recording="recording_id")
def keep(
    saves: int | None, deletions: list, replacements: list, values: list, name: str | None, recording_id: str
) -> Any:
    if not (source := pressed()):
        return no_update
    if source == "save-mapping" and (name := clean_name(name or "")) in services().mappings.list(actor()):
        question = html.Span(f"You have a mapping named “{name}”. Replace it, or type another name.")
        return [notice(row(question, button("Replace", {"replace-mapping": name})), "warn"), *_listing()]
    if source == "save-mapping" or "replace-mapping" in source:
        _save(str(name) if source == "save-mapping" else source["replace-mapping"], recording_id)
    else:
        services().mappings.delete(actor(), source["delete-mapping"])
    return _listing()


def _save(name: str, recording_id: str) -> None:
    """What is typed. The last reading's guesses go with it, unless a role has been changed since."""
    typed, stored = as_filled_in(recording_id), parse_mapping(services().recordings.get(actor(), recording_id).mapping)
    same_roles = all(getattr(typed, role) == getattr(stored, role) for role in ROLES)
    services().mappings.save(actor(), name, for_reuse(typed, report_of(recording_id) if same_roles else None).answers())
    tell("The mapping is saved.")


@callback(
    Input({"use-mapping": ALL, "at": ALL}, "n_clicks"),
    Input("mapping-file", "contents"),
    State("mapping-file", "filename"),
    State("recording-id", "data"),
)
@rule("manage", recording="recording_id")
def use(clicks: list[int | None], contents: str | None, filename: str, recording_id: str) -> None:
    if not (source := pressed()):
        return
    if source == "mapping-file":
        mapping = from_json(b64decode((contents or "").partition(",")[2]), filename)
    elif answers := services().mappings.list(actor()).get(source["use-mapping"]):
        mapping = parse_mapping(answers).as_saved()
    else:
        return tell("That mapping has been deleted.", "red")
    services().recordings.reimport(actor(), recording_id, mapping.answers())
    watch()
