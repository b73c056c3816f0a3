"""Routes whose annotations are their contract: they parse the request and fill the OpenAPI document."""

import inspect
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, NamedTuple

from flask import Blueprint, Response, abort, request
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError
from pydantic_core import to_json

from cofire.app.server.guard import rule
from cofire.core.errors import InputError

blueprint = Blueprint("api", __name__, url_prefix="/api/v1")
adapter = cache(TypeAdapter)


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class Operation(NamedTuple):
    method: str
    path: str
    status: int
    function: Callable[..., Any]
    raw: bool  # whether the request's body is a file's bytes


OPERATIONS: list[Operation] = []


def route[Function: Callable[..., Any]](
    method: str, path: str, status: int = 200, raw: bool = False
) -> Callable[[Function], Function]:
    """A parameter comes from the path if it is named there, from JSON if it is called `body`, else from the query."""

    def register(function: Function) -> Function:
        parameters = inspect.signature(function).parameters

        @wraps(function)
        def view(**given: Any) -> Response:
            for name, parameter in parameters.items():
                if name not in given and (name in ("body", *request.args) or parameter.default is parameter.empty):
                    given[name] = _parse(name, parameter.annotation)
            answer = function(**given)
            if isinstance(answer, Response):
                return answer
            if answer is None:
                return Response(status=204)
            return Response(to_json(answer, inf_nan_mode="null"), status, mimetype="application/json")

        blueprint.add_url_rule(path, view_func=view, methods=[method])
        OPERATIONS.append(Operation(method, path, status, function, raw))
        return function

    return register


@blueprint.get("/<path:path>")
@rule("visitor")
def no_such_route(path: str) -> Response:
    """Otherwise the dashboard would answer, as it does for any address."""
    abort(404, f"The API has no GET /{path}. Its routes are listed at {request.script_root}/api.")


def _parse(name: str, annotation: Any) -> Any:
    try:
        if name == "body":
            request.max_content_length = 2**20
            return adapter(annotation).validate_json(request.get_data() or b"{}")
        return adapter(annotation).validate_python(request.args.get(name))
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, p['loc'])) or name}: {p['msg']}." for p in error.errors())
        raise InputError(" ".join(problems)) from None
