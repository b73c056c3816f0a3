"""What the plain pages share. They are HTML forms, so they work before anyone may load the dashboard."""

from datetime import UTC, datetime
from pathlib import Path

from flask import Flask, Response, send_from_directory
from markupsafe import Markup

from cofire.app.server.guard import actor, rule, services


def configure(app: Flask) -> None:
    app.add_url_rule("/static/<name>", view_func=static)
    app.jinja_env.globals |= {"actor": actor, "services": services}
    app.jinja_env.filters["when"] = _when


@rule("anyone")
def static(name: str) -> Response:
    return send_from_directory(Path(__file__).parent / "static", name)


def _when(seconds: float) -> Markup:
    """The page's script puts it in the reader's own time zone."""
    time = datetime.fromtimestamp(seconds, UTC)
    return Markup('<time datetime="{}">{}</time>').format(time.isoformat(), f"{time:%Y-%m-%d %H:%M} UTC")
