"""What surrounds every request: the path prefix, the cookie, protective headers and the log line."""

import hashlib
import logging
import time
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from flask import Flask, Response, g, request

from cofire.app.services import Services

# Dash and Plotly need inline scripts and styles. What matters is that nothing can be fetched from or sent elsewhere.
POLICY = (
    "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; "
    "base-uri 'self'; form-action 'self'; frame-ancestors 'self'; object-src 'none'"
)

log = logging.getLogger(__name__)


def configure(app: Flask, services: Services) -> None:
    config, secret, inner = services.config, services.accounts.cookie_secret(), app.wsgi_app
    app.config.update(
        SECRET_KEY=secret,
        # Browsers share cookies between the ports of a host, so each server has a name of its own.
        SESSION_COOKIE_NAME=f"cofire-{hashlib.sha256(secret.encode()).hexdigest()[:8]}",
        SESSION_COOKIE_PATH=config.prefix or "/",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=config.public_url.startswith("https:"),
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(days=30),
    )

    def under_prefix(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        """A proxy may pass the prefix on or strip it."""
        path = environ["PATH_INFO"]
        if f"{path}/".startswith(f"{config.prefix}/"):
            path = path.removeprefix(config.prefix) or "/"
        environ |= {"SCRIPT_NAME": config.prefix, "PATH_INFO": path, "began": time.monotonic()}
        with services.store.remembering():
            return inner(environ, start_response)

    app.wsgi_app = under_prefix  # type: ignore[method-assign]
    app.after_request(_finish)


def _finish(response: Response) -> Response:
    response.headers.setdefault("Content-Security-Policy", POLICY)
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "same-origin"
    response.headers.setdefault("Cache-Control", "no-store")
    response.cache_control.public, response.cache_control.private = False, True
    # The route's pattern is logged, never the path, which may hold the secret of a link. Polls would drown the rest.
    routine = response.status_code < 400 and (request.method == "GET" or request.path.startswith("/_dash"))
    fields = {
        "method": request.method,
        "route": str(request.url_rule),
        "status": response.status_code,
        "user": g.actor.name if "actor" in g else "",
        "ms": round(1000 * (time.monotonic() - request.environ["began"])),
    }
    log.log(logging.DEBUG if routine else logging.INFO, "request", extra=fields)
    return response
