"""The status page and the trash."""

from flask import Blueprint, flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from cofire.app.server.guard import actor, rule, services

blueprint = Blueprint("housekeeping", __name__)


@blueprint.get("/status")
@rule("member")
def status() -> str:
    return render_template("status.html", status=services().status.get(actor()))


@blueprint.get("/trash")
@rule("member")
def show_trash() -> str:
    return render_template("trash.html", items=services().trash.list(actor()))


@blueprint.post("/trash/<item_id>/restore")
@rule("member")
def restore(item_id: str) -> ResponseReturnValue:
    services().trash.restore(actor(), item_id)
    flash("Restored. It is in the library again.")
    return redirect(url_for(".show_trash"))


@blueprint.post("/trash/<item_id>/erase")
@rule("member")
def erase(item_id: str) -> ResponseReturnValue:
    services().trash.erase(actor(), item_id)
    return redirect(url_for(".show_trash"))


@blueprint.post("/trash/empty")
@rule("member")
def empty() -> ResponseReturnValue:
    for item in services().trash.list(actor()):
        services().trash.erase(actor(), item.id)
    return redirect(url_for(".show_trash"))
