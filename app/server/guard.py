"""Who is making a request, whether it may be heard at all, and the rule that each route and callback declares."""

import inspect
import ipaddress
from collections.abc import Callable
from functools import wraps
from typing import Any, Literal, NamedTuple, cast
from urllib.parse import urlsplit

from flask import abort, current_app, g, request, session

from cofire.app.services import Actor, Denied, Services
from cofire.app.services.access import Need, check_admin, check_member
from cofire.worker.store.tables import RecordingRow, RunRow

Standing = Literal["anyone", "visitor", "member", "admin"]  # a visitor is a member, or holds a link
OPEN_ASSETS = ("/assets/fonts/", "/assets/icons/")  # the sign-in page shows them


class Rule(NamedTuple):
    need: Need | Standing
    run: str | None  # the name of the parameter that holds the id
    recording: str | None


def services() -> Services:
    return current_app.extensions["cofire"]


def actor() -> Actor:
    if "actor" not in g:
        bearer = request.authorization
        if bearer and bearer.type == "bearer":
            g.actor = services().accounts.identify(bearer.token, "token")
        else:
            g.actor = services().accounts.identify(session.get("key"), "session", frozenset(session.get("links", ())))
    return g.actor


def rule[Function: Callable[..., Any]](
    need: Need | Standing, *, run: str | None = None, recording: str | None = None
) -> Callable[[Function], Function]:
    """Declare who may reach a route or a Dash callback, and check it before the function runs.

    Put it directly under the decorator that registers the function. A test fails on any that lacks one.
    """

    def decorate(function: Function) -> Function:
        signature, parameter = inspect.signature(function), run or recording
        if (need in ("view", "edit", "manage")) != (parameter in signature.parameters):
            raise TypeError(f"{function.__name__}: view, edit and manage, and only they, name a parameter with the id")

        @wraps(function)
        def checked(*args: Any, **kwargs: Any) -> Any:
            if parameter:
                table: Any = RunRow if run else RecordingRow
                row_id = signature.bind(*args, **kwargs).arguments.get(parameter)
                services().runs.look(actor(), cast(Need, need), table, row_id)
            else:
                _check_standing(need)
            return function(*args, **kwargs)

        checked.rule = Rule(need, run, recording)  # type: ignore[attr-defined]
        return cast(Function, checked)

    return decorate


def admit() -> None:
    """Before every request. What declares no rule, such as the dashboard's own pages and files, is for visitors."""
    if not services().accounts.required() and not is_loopback(urlsplit(f"//{request.host}").hostname or ""):
        abort(403, "Without accounts, cofire answers only at localhost. See docs/administration.md to share it.")
    if _is_foreign() and (request.method not in ("GET", "HEAD") or "Origin" in request.headers):
        abort(403, "This request was made by another site. Behind a proxy, set COFIRE_PUBLIC_URL.")
    declared = getattr(current_app.view_functions.get(request.endpoint or ""), "rule", None)
    if not request.path.startswith(OPEN_ASSETS):
        _check_standing(declared.need if declared and not (declared.run or declared.recording) else "visitor")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _is_foreign() -> bool:
    origin = request.headers.get("Origin")
    if origin is None:
        return request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
    return origin.partition("://")[2] not in (request.host, urlsplit(services().config.public_url).netloc or None)


def _check_standing(need: str) -> None:
    if need == "visitor" and not (actor().member or actor().links):
        raise Denied("Sign in to see this.")
    if need == "member":
        check_member(actor())
    if need == "admin":
        check_admin(actor())
