"""The page on which an owner shares a recording, and the address that a read-only link opens."""

from urllib.parse import quote

from flask import Blueprint, flash, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from cofire.app.server.guard import actor, rule, services
from cofire.app.server.links import absolute_url

MOST_LINKS = 40  # that one browser remembers; a cookie is small

blueprint = Blueprint("sharing", __name__)


@blueprint.get("/share/<recording_id>")
@rule("manage", recording="recording_id")
def share(recording_id: str) -> str:
    """With ?run=<id>, the link shown leads straight to that run."""
    secret, run = services().recordings.link(actor(), recording_id), request.args.get("run", "")
    link = secret and absolute_url(f"/link/{secret}") + (run and f"?run={quote(run)}")
    return render_template("share.html", recording=services().recordings.get(actor(), recording_id), link=link, run=run)


@blueprint.post("/share/<recording_id>")
@rule("manage", recording="recording_id")
def change_sharing(recording_id: str) -> ResponseReturnValue:
    if "link" in request.form:
        if not services().recordings.set_link(actor(), recording_id, request.form["link"] == "make"):
            flash("The link no longer works, for anyone.")
    else:
        services().recordings.share(actor(), recording_id, "lab" if request.form["sharing"] == "lab" else "private")
    return redirect(url_for(".share", recording_id=recording_id, run=request.args.get("run")))


@blueprint.get("/link/<secret>")
@rule("anyone")
def open_link(secret: str) -> ResponseReturnValue:
    """The secret moves into the cookie, and so stays out of the address bar and of addresses that are passed on."""
    recording_id, run = services().recordings.behind_link(secret), request.args.get("run")
    others = [link for link in session.get("links", []) if link != secret]
    session["links"], session.permanent = [*others, secret][-MOST_LINKS:], True
    return redirect(request.script_root + (f"/runs/{quote(run, safe='')}" if run else f"/recordings/{recording_id}"))
