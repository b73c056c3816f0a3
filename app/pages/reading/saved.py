"""Mappings saved by name or as a file, to read the next recording the same way."""

from base64 import b64decode
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, dcc, html

from cofire.app.pages.context import callback, services, tell
from cofire.app.pages.parts import button, download, muted, row, stack
from cofire.app.pages.reading.actions import pressed, watch
from cofire.app.server.guard import actor, rule
from cofire.app.services.infos import RecordingInfo
from cofire.core.readers.mapping import from_json


def shortcuts() -> Any:
    """Beside open questions: one click answers them as before."""
    names = list(services().mappings.list(actor()))[:8]
    return names and row(muted("Or answer as in"), *(button(n, {"use-mapping": n, "at": "questions"}) for n in names))


def controls(info: RecordingInfo) -> list[Any]:
    label: dict[str, Any] = {"aria-label": "Name of the mapping", "debounce": True}
    return [
        muted("A mapping holds your answers, not the file. The command line takes the same one, with --mapping."),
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
        row(
            html.Span(name),
            button("Use", {"use-mapping": name, "at": "list"}, variant="subtle"),
            button("Delete", {"delete-mapping": name}, variant="subtle", color="gray"),
        )
        for name in services().mappings.list(actor())
    ]


@callback(
    Output("mappings", "children"),
    Input("save-mapping", "n_clicks"),
    Input({"delete-mapping": ALL}, "n_clicks"),
    State("mapping-name", "value"),
    State("recording-id", "data"),
)
@rule("edit", recording="recording_id")
def keep(saves: int | None, deletions: list[int | None], name: str | None, recording_id: str) -> list[html.Div]:
    if (source := pressed()) == "save-mapping":
        services().mappings.save(actor(), name or "", services().recordings.get(actor(), recording_id).mapping)
        tell("The mapping is saved.")
    elif source:
        services().mappings.delete(actor(), source["delete-mapping"])
    return _listing()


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
        answers = from_json(b64decode((contents or "").partition(",")[2]), filename).answers()
    elif (answers := services().mappings.list(actor()).get(source["use-mapping"], {})) == {}:
        return tell("That mapping has been deleted.", "red")
    services().recordings.reimport(actor(), recording_id, answers)
    watch()
