"""What the callbacks that read a file again have in common."""

from typing import Any

from dash import ctx, set_props

from cofire.app.pages.context import services
from cofire.app.server.guard import actor
from cofire.core.readers.report import Report

PACE = 40  # milliseconds between looks at an import: most are over within a few


def pressed() -> Any:
    """The id of what the user pressed or dropped a file on, or None.

    Dash also calls back when matching components appear on the page, and may join that call with a quick press.
    """
    used = [ctx.triggered_prop_ids[change["prop_id"]] for change in ctx.triggered if change["value"]]
    return used[0] if len(used) == 1 else None


def report_of(recording_id: str) -> Report:
    return Report.model_validate(services().recordings.report(actor(), recording_id) or {})


def watch() -> None:
    """From a callback that has begun an import: draw the recording's page again until that is done."""
    set_props("recording-poll", {"every": PACE})
