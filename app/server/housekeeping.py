"""The status page and the bin."""

from flask import Blueprint, flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from cofire.app.server.guard import actor, rule, services

blueprint = Blueprint("housekeeping", __name__)


@blueprint.get("/status")
@rule("member")
def status() -> str:
    return render_template("status.html", status=services().status.get(actor()))


@blueprint.get("/bin")
@rule("member")
def show_bin() -> str:
    return render_template("bin.html", items=services().bin.list(actor()))


@blueprint.post("/bin/<item_id>/restore")
@rule("member")
def restore(item_id: str) -> ResponseReturnValue:
    services().bin.restore(actor(), item_id)
    flash("Restored. It is in the library again.")
    return redirect(url_for(".show_bin"))


@blueprint.post("/bin/<item_id>/erase")
@rule("member")
def erase(item_id: str) -> ResponseReturnValue:
    services().bin.erase(actor(), item_id)
    return redirect(url_for(".show_bin"))


@blueprint.post("/bin/empty")
@rule("member")
def empty() -> ResponseReturnValue:
    for item in services().bin.list(actor()):
        services().bin.erase(actor(), item.id)
    return redirect(url_for(".show_bin"))
