"""The administrators' page: accounts, invitations and password resets."""

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from cofire.app.server.guard import actor, rule, services
from cofire.app.server.links import absolute_url

blueprint = Blueprint("people", __name__, url_prefix="/people")


@blueprint.get("")
@rule("admin")
def people() -> str:
    return _page()


@blueprint.post("/invitations")
@rule("admin")
def invite() -> str:
    secret = services().people.invite(actor(), request.form["label"].strip())
    return _page(link=absolute_url(f"/join/{secret}"), about="Send this invitation. It works once, within a week.")


@blueprint.post("/invitations/<key_id>/revoke")
@rule("admin")
def revoke_invitation(key_id: str) -> ResponseReturnValue:
    services().people.revoke_invitation(actor(), key_id)
    return redirect(url_for(".people"))


@blueprint.post("/reset")
@rule("admin")
def reset_password() -> str:
    name = request.form["name"]
    link = absolute_url(f"/join/{services().people.reset_password(actor(), name)}")
    return _page(link=link, about=f"Send this to {name}, to set a new password. It works once, within two days.")


@blueprint.post("/standing")
@rule("admin")
def change_standing() -> ResponseReturnValue:
    changes = {name: request.form[name] == "yes" for name in ("admin", "disabled") if name in request.form}
    services().people.change(actor(), request.form["name"], **changes)
    return redirect(url_for(".people"))


def _page(**values: str) -> str:
    lab = services().people
    return render_template("people.html", users=lab.list(actor()), invitations=lab.invitations(actor()), **values)
