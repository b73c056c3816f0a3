"""The table of models. A new model is one module and one row here."""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from cofire.core.models.base import Model


class Entry(NamedTuple):
    title: str
    question: str  # what the model answers, for the form and the help text
    path: str  # "module:Class", imported on first use
    scopes: tuple[str, ...]  # the first is the default
    profiles: bool = False  # whether it takes a table of profiles


MODELS = {
    "factor": Entry(
        "Shared factor",
        "Which neurons rise and fall together from trial to trial, and in which conditions and bins?",
        "factor.model:FactorModel",
        ("linked", "overall", "cell", "condition", "bin"),
    ),
}


def model_class(name: str) -> type["Model"]:
    module, _, attribute = MODELS[name].path.partition(":")
    return getattr(import_module(f"{__name__}.{module}"), attribute)
