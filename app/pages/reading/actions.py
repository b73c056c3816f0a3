"""What the callbacks that read a file again have in common."""

from dash import ctx


def pressed() -> bool:
    """Whether the user did something. Dash also calls back when matching components appear on the page."""
    return len(ctx.triggered) == 1 and bool(ctx.triggered[0]["value"])


def watch() -> None:
    from cofire.app.pages import recording  # which imports this package

    recording.watch()
