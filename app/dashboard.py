"""The Dash app: its frame, its routes, and its place on the Flask server."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote

import dash_mantine_components as dmc
from dash import Dash, Input, Output, _dash_renderer, dcc, html, remount
from flask import Flask

from cofire import assets
from cofire.app.pages import library, live, recording, run
from cofire.app.pages.context import CALLBACKS, callback, href, services, tell
from cofire.app.pages.parts import card, icon, link, muted, row
from cofire.app.pages.reading import files as reading_files
from cofire.app.server.errors import describe
from cofire.app.server.guard import actor, rule
from cofire.app.services import Denied, Services

# The first part of the path, and the function that makes the page from the rest of it.
PAGES: dict[str, Callable[[str], Any]] = {"": library.page, "recordings": recording.page, "runs": run.page}

ACCENT = ["#e4f1f6", "#c5e2ed", "#9ccee0", "#6cc3e0", "#3fa0c3", "#1a86ad", "#06739b", "#06678c", "#0b7299", "#06485f"]
DARK = ["#e4e8ee", "#b9c1cd", "#9aa5b4", "#7d8898", "#384150", "#2c333f", "#212630", "#181c23", "#14171d", "#101318"]
THEME: Any = {
    "fontFamily": "Inter, system-ui, sans-serif",
    "primaryColor": "accent",
    "colors": {"accent": ACCENT, "dark": DARK},
    "defaultRadius": 6,
}
ASSETS = Path(assets.__file__).parent
# The icon is written into the page, or the browser would ask for it again at every change of the address.
INDEX = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title><link rel="icon" href="data:image/svg+xml,LOGO">{%css%}</head>
<body>{%app_entry%}<footer>{%config%}{%scripts%}{%renderer%}</footer></body>
</html>"""


def mount(server: Flask, services: Services) -> Dash:
    _dash_renderer._set_react_version("19.2.4")  # Mantine needs it
    server.register_blueprint(live.blueprint)
    server.register_blueprint(reading_files.blueprint)
    app = Dash(
        __name__,
        server=server,  # type: ignore[arg-type]
        title="cofire",
        update_title="",
        index_string=INDEX.replace("LOGO", quote((ASSETS / "icons" / "logo.svg").read_bytes())),
        assets_folder=str(ASSETS),
        routes_pathname_prefix="/",
        requests_pathname_prefix=services.config.prefix + "/",
        suppress_callback_exceptions=True,
        add_log_handler=False,
        on_error=_failed,
    )
    app.layout = dmc.MantineProvider(
        [
            dcc.Location(id="url", refresh="callback-nav"),
            dmc.NotificationContainer(id="notices"),
            html.Header(html.Div([html.Div(id="menu", className="slot"), _theme_switch()]), className="top"),
            html.Main(id="page"),
        ],
        theme=THEME,
        defaultColorScheme="auto",
    )
    for dependencies, options, function in CALLBACKS:
        app.callback(*dependencies, **options)(function)
    return app


@callback(Output("page", "children"), Output("menu", "children"), Input("url", "pathname"), prevent_initial_call=False)
@rule("visitor")
def route(path: str | None) -> tuple[Any, list[Any]]:
    name, _, rest = (path or "/").removeprefix(href("")).strip("/").partition("/")
    try:
        page = PAGES[name](rest) if name in PAGES else None
    except Denied:
        page = None
    if page is None:
        why = muted("It may have been deleted, or it is not shared with you. ", link("Go to the library", "/"))
        page = html.Div(card(why, title="There is no such page"), className="narrow")
    return remount(html.Div(page)), _menu()


def _menu() -> list[Any]:
    brand = dcc.Link("cofire", href=href("/"), className="brand")
    if not actor().member:
        return [brand, row(muted("Shared with you, to read"), html.A("Sign in", href=href("/login")), kind="push")]
    plain = {"Trash": "/trash", "Status": "/status", "API": "/api"}
    if services().accounts.required():
        plain |= ({"People": "/people"} if actor().admin else {}) | {"Account": "/account"}
    return [brand, link("Library", "/"), row(*(html.A(text, href=href(to)) for text, to in plain.items()), kind="push")]


def _theme_switch() -> dmc.ColorSchemeToggle:
    label: dict[str, Any] = {"aria-label": "Switch between light and dark"}
    return dmc.ColorSchemeToggle(lightIcon=icon("sun"), darkIcon=icon("moon"), variant="subtle", color="gray", **label)


def _failed(error: Exception) -> None:
    """A refusal stays an HTTP error. Anything else is told on the page."""
    if isinstance(error, Denied):
        raise error
    tell(describe(error)[1], "red")
