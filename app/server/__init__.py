"""The Flask app that carries the dashboard, the REST API and the account pages."""

from importlib import import_module

from flask import Flask, Response

from cofire.app.server import errors, frame, guard, headers
from cofire.app.server.guard import rule
from cofire.app.services import Services

BLUEPRINTS = (  # modules that define `blueprint`
    "cofire.app.api",
    "cofire.app.api.openapi",
    "cofire.app.server.accounts",
    "cofire.app.server.housekeeping",
    "cofire.app.server.people",
    "cofire.app.server.sharing",
)


def create_app(services: Services) -> Flask:
    # Flask cannot work out an instance path for an editable install of a namespace package.
    app = Flask(__name__, static_folder=None, instance_path=str(services.config.data_dir))
    app.extensions["cofire"] = services
    headers.configure(app, services)
    frame.configure(app)
    app.before_request(guard.admit)
    app.register_error_handler(Exception, errors.answer)
    app.add_url_rule("/healthz", view_func=healthz)
    for module in BLUEPRINTS:
        app.register_blueprint(import_module(module).blueprint)
    app.extensions["dash"] = import_module("cofire.app.dashboard").mount(app, services)
    return app


@rule("anyone")
def healthz() -> Response:
    guard.services().accounts.exist()  # any query shows that the database answers
    return Response("ok\n", mimetype="text/plain")
