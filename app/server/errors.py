"""Errors as answers: a sentence in JSON for programs, and a page for people."""

import logging

from flask import Response, jsonify, make_response, redirect, render_template, request, url_for
from werkzeug.exceptions import HTTPException

from cofire.app.server.guard import actor
from cofire.app.services import Denied, NotFound, OverLimit
from cofire.core.errors import InputError
from cofire.worker.store import DATABASE_AWAY
from cofire.worker.store.files import is_disk_full

log = logging.getLogger(__name__)


def describe(error: Exception) -> tuple[int, str]:
    """The HTTP status, and what to tell the user."""
    if isinstance(error, HTTPException):
        return error.code or 500, error.description or error.name
    if isinstance(error, InputError):
        statuses = ((NotFound, 404), (Denied, 403), (OverLimit, 429), (InputError, 400))
        return next(status for kind, status in statuses if isinstance(error, kind)), str(error)
    if is_disk_full(error) or (isinstance(error, DATABASE_AWAY) and "disk" in str(error.orig).lower()):
        return 507, "The server's disk has no room for this. Empty the trash or free some space, then try again."
    if isinstance(error, DATABASE_AWAY):
        log.warning("database unreachable", extra={"reason": str(error.orig)})
        return 503, "The database does not answer. Nothing is lost; try again in a moment."
    log.error("request failed", exc_info=error, extra={"route": request.endpoint})
    return 500, "cofire itself failed. The server's log has the details."


def answer(error: Exception) -> Response:
    status, message = describe(error)
    if status == 403 and isinstance(error, Denied) and not (actor().member or actor().links):
        status = 401
    if request.path.startswith(("/api/v1/", "/_dash")) or "text/html" not in request.headers.get("Accept", ""):
        response = make_response(jsonify(error=message), status)
        if status == 401:
            response.headers["WWW-Authenticate"] = "Bearer"
        return response
    if status == 401:
        back = request.full_path.removesuffix("?") if request.method == "GET" else None
        return make_response(redirect(url_for("accounts.login", next=back)))
    return make_response(render_template("message.html", message=message), status)
