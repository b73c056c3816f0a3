"""The tables of events and of metadata that go with a recording, and the templates to fill in."""

from dash import ALL, Input, State, ctx, html

from cofire.app.pages.context import callback, href, services
from cofire.app.pages.parts import button, drop_zone, muted, row, stack, tiles
from cofire.app.pages.reading.actions import pressed, watch
from cofire.app.server.guard import actor, rule
from cofire.app.services.infos import RecordingInfo
from cofire.core.readers.templates import TEMPLATES


def zones(info: RecordingInfo, events_elsewhere: bool) -> html.Div:
    return tiles(not events_elsewhere and zone(info, "events"), zone(info, "metadata"))


def zone(info: RecordingInfo, role: str) -> html.Div:
    present = info.files.get(role)
    title = f"Replace {present}" if present else f"Drop the {role} table here"
    return stack(
        drop_zone({"second-file": role}, title, TEMPLATES[role].about.capitalize(), small=True),
        row(
            muted(_link(role, "Download a template")), present and button("Remove", {"detach": role}, variant="subtle")
        ),
        kind="tight",
        id=f"{role}-file",
    )


def templates() -> html.P:
    """For the Library: the layouts that need no questions."""
    links = [part for name in TEMPLATES for part in (" · ", _link(name, name.replace("-", " ")))]
    return muted("Templates to fill in: ", *links[1:])


def _link(name: str, text: str) -> html.A:
    return html.A(text, href=href(f"/templates/{name}.csv"), download="", title=TEMPLATES[name].about)


@callback(Input({"second-file": ALL}, "upload"), Input({"detach": ALL}, "n_clicks"), State("recording-id", "data"))
@rule("view", recording="recording_id")
def change(uploads: list[str | None], clicks: list[int | None], recording_id: str) -> None:
    if not (source := pressed()):
        return
    if "detach" in source:
        services().recordings.detach(actor(), recording_id, source["detach"])
    else:
        upload = next(change["value"] for change in ctx.triggered if change["value"])
        services().recordings.attach(actor(), recording_id, source["second-file"], upload)
    watch()
