"""The pages for signing in, joining, and one's own account."""

import re

from flask import Blueprint, flash, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from cofire.app.server.errors import describe
from cofire.app.server.guard import actor, rule, services
from cofire.app.services import NotFound
from cofire.core.errors import InputError

blueprint = Blueprint("accounts", __name__)


@blueprint.route("/login", methods=["GET", "POST"])
@rule("anyone")
def login() -> ResponseReturnValue:
    if not services().accounts.required():
        return redirect(f"{request.script_root}/")
    if request.method == "GET":
        return render_template("login.html")
    try:
        return _enter(services().accounts.sign_in(request.form["name"], request.form["password"], _address()))
    except InputError as error:
        return render_template("login.html", problem=error), describe(error)[0]


@blueprint.post("/logout")
@rule("anyone")
def logout() -> ResponseReturnValue:
    services().accounts.sign_out(session.get("key", ""))
    session.clear()
    return redirect(url_for(".login"))


@blueprint.route("/join/<secret>", methods=["GET", "POST"])
@rule("anyone")
def join(secret: str) -> ResponseReturnValue:
    name = services().accounts.invited_name(secret)
    if request.method == "GET":
        return render_template("join.html", name=name)
    try:
        return _enter(services().accounts.redeem(secret, request.form.get("name", ""), _new_password()))
    except NotFound:
        raise
    except InputError as error:
        return render_template("join.html", name=name, problem=error), 400


@blueprint.get("/account")
@rule("member")
def account() -> ResponseReturnValue:
    return _account_page()


@blueprint.post("/account/password")
@rule("member")
def change_password() -> ResponseReturnValue:
    try:
        session["key"] = services().accounts.change_password(actor(), request.form["old"], _new_password(), _address())
    except InputError as error:
        return _account_page(problem=error), 400
    flash("Your password is changed, and your other browsers are signed out.")
    return redirect(url_for(".account"))


@blueprint.post("/account/tokens")
@rule("member")
def create_token() -> ResponseReturnValue:
    return _account_page(token=services().accounts.create_token(actor(), request.form["label"]))


@blueprint.post("/account/tokens/<key_id>/revoke")
@rule("member")
def revoke_token(key_id: str) -> ResponseReturnValue:
    services().accounts.revoke_token(actor(), key_id)
    return redirect(url_for(".account"))


def _account_page(**values: object) -> str:
    return render_template("account.html", tokens=services().accounts.tokens(actor()), **values)


def _enter(key: str) -> ResponseReturnValue:
    session["key"], session.permanent = key, True
    back = request.args.get("next", "")
    return redirect(request.script_root + (back if re.fullmatch(r"/(?!/)[^\\\x00-\x20]*", back) else "/"))


def _new_password() -> str:
    if request.form["password"] != request.form["again"]:
        raise InputError("The two passwords differ. Type them again.")
    return request.form["password"]


def _address() -> str:
    return request.remote_addr or ""
