"""How a page reaches the services, declares a callback, and moves the browser."""

from collections.abc import Callable
from typing import Any

from dash import set_props

from cofire.app.server.guard import services

# Dash's own `callback` hands its list to the first app in a process and leaves none for a second.
CALLBACKS: list[tuple[tuple[Any, ...], dict[str, Any], Callable[..., Any]]] = []


def callback[Function: Callable[..., Any]](*dependencies: Any, **options: Any) -> Callable[[Function], Function]:
    """As `dash.callback`. It waits for an input to change, unless `prevent_initial_call=False` is given."""

    def record(function: Function) -> Function:
        CALLBACKS.append((dependencies, {"prevent_initial_call": True} | options, function))
        return function

    return record


def href(path: str) -> str:
    """A path of this app, as the browser must ask for it."""
    return services().config.prefix + path


def go(path: str) -> None:
    """From a callback, open another page."""
    set_props("url", {"href": href(path)})


def tell(message: str, colour: str = "teal") -> None:
    """From a callback, show a passing message."""
    notice = {
        "action": "show",
        "id": message,
        "message": message,
        "color": colour,
        "autoClose": 12_000 if colour == "red" else 4000,
    }
    set_props("notices", {"sendNotifications": [notice]})
