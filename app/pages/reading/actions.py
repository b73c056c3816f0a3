"""What the callbacks that read a file again have in common."""

from dash import ctx, set_props

PACE = 40  # milliseconds between looks at an import: most are over within a few


def pressed() -> bool:
    """Whether the user did something. Dash also calls back when matching components appear on the page."""
    return len(ctx.triggered) == 1 and bool(ctx.triggered[0]["value"])


def watch() -> None:
    """From a callback that has begun an import: draw the recording's page again until that is done."""
    set_props("recording-poll", {"every": PACE})
