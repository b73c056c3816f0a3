"""The options that are made from `Settings`."""

from argparse import ArgumentParser, Namespace
from typing import Any, Literal, get_args, get_origin

from cofire.core.settings import Settings, parse_settings


def add_settings(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("settings")
    for name, field in Settings.model_fields.items():
        default = "" if field.default in (None, ()) else f" Default: {field.default}."
        text = f"{field.description}{default}".replace("%", "%%")
        group.add_argument(f"--{name.replace('_', '-')}", metavar=_metavar(field.annotation), help=text)


def settings_from(args: Namespace) -> Settings:
    values: dict[str, Any] = {}
    for name, field in Settings.model_fields.items():
        if (text := getattr(args, name)) is not None:
            is_list = any(get_origin(kind) is tuple for kind in (field.annotation, *get_args(field.annotation)))
            values[name] = [part.strip() for part in text.split(",") if part.strip()] if is_list else text
    return parse_settings(values)


def _metavar(annotation: Any) -> str:
    if get_origin(annotation) is Literal:
        return "|".join(map(str, get_args(annotation)))
    if get_origin(annotation) is tuple:
        return "A,B"
    simple = {int: "N", float: "X", str: "TEXT", bool: "true|false"}
    return simple.get(annotation) or "|".join(filter(None, map(_metavar, get_args(annotation))))
