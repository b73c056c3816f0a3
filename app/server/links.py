"""Addresses to hand to other people."""

from flask import request

from cofire.app.server.guard import services


def absolute_url(path: str) -> str:
    return (services().config.public_url or request.url_root.rstrip("/")) + path
