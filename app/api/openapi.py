"""The OpenAPI document, made from the routes' annotations, and a page that shows it."""

import inspect
import re
from functools import cache
from importlib.metadata import version
from typing import Any

from flask import Blueprint, Response, jsonify, render_template, request
from pydantic import TypeAdapter

from cofire.app.api.routing import OPERATIONS, Operation, adapter
from cofire.app.server.guard import rule
from cofire.app.server.links import absolute_url
from cofire.app.services.infos import Info

BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
WHO = {
    "visitor": "members and link holders",
    "member": "members",
    "view": "whoever may see it",
    "edit": "the owner, and members if it is shared with the lab",
    "manage": "the owner",
}

blueprint = Blueprint("openapi", __name__)


class Error(Info):
    error: str


@blueprint.get("/api/v1/openapi.json")
@rule("anyone")
def specification() -> Response:
    return jsonify(document() | {"servers": [{"url": f"{request.script_root}/api/v1"}]})


@blueprint.get("/api")
@rule("anyone")
def page() -> str:
    return render_template("api.html", document=document(), base=absolute_url("/api/v1"), type_name=_type_name)


@cache
def document() -> dict[str, Any]:
    kinds = {kind for op in OPERATIONS for kind in inspect.get_annotations(op.function).values()} - {None, Response}
    found, definitions = TypeAdapter.json_schemas(
        [(kind, "validation", adapter(kind)) for kind in (*kinds, Error)], ref_template="#/components/schemas/{model}"
    )
    schemas = {kind: schema for (kind, _), schema in found.items()}
    paths: dict[str, dict[str, Any]] = {}
    for operation in OPERATIONS:
        path = re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", operation.path)
        paths.setdefault(path, {})[operation.method.lower()] = _describe(operation, path, schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "cofire", "version": version("cofire")},
        "paths": paths,
        "components": {
            "schemas": definitions["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{"token": []}],
    }


def _describe(operation: Operation, path: str, schemas: dict[Any, Any]) -> dict[str, Any]:
    def as_json(kind: Any) -> dict[str, Any]:
        return {"application/json": {"schema": schemas[kind]}}

    function: Any = operation.function
    given = inspect.get_annotations(function)
    answer, body = given.pop("return"), given.pop("body", None)
    success = {"description": "Done."} | (
        {"content": BYTES if answer is Response else as_json(answer)} if answer else {}
    )
    places = {name: "path" if f"{{{name}}}" in path else "query" for name in given}
    return {
        "operationId": function.__name__,
        "tags": [function.__module__.rpartition(".")[2]],
        "summary": function.__doc__,
        "description": f"For {WHO[function.rule.need]}.",
        "parameters": [
            {"name": name, "in": places[name], "required": places[name] == "path", "schema": schemas[kind]}
            for name, kind in given.items()
        ],
        "responses": {
            str(operation.status if answer else 204): success,
            "default": {"description": "Why not, in a sentence.", "content": as_json(Error)},
        },
    } | ({"requestBody": {"content": as_json(body) if body else BYTES}} if body or operation.raw else {})


def _type_name(schema: dict[str, Any]) -> str:
    if "$ref" in schema:
        return schema["$ref"].rpartition("/")[2]
    if "anyOf" in schema:
        return " | ".join(map(_type_name, schema["anyOf"]))
    if "enum" in schema or "const" in schema:
        return " | ".join(map(repr, schema.get("enum") or [schema["const"]]))
    if "items" in schema:
        return f"list of {_type_name(schema['items'])}"
    return "bytes" if schema.get("format") == "binary" else schema.get("type", "anything")
