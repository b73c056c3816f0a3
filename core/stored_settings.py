"""Settings as runs and results store them. What is read back never depends on today's defaults."""

from typing import Any

from cofire.core.settings import FIRST_DEFAULTS, Settings, applicable, parse_settings

# Release 0.1.0 stored an unset scope as null. These are its rules for it, whatever today's are.
_FIRST_LINKED = ("factor", "poisson", "binary")
_FIRST_PAPER_SCOPES = {"factor": "cell", "equal": "cell", "vector": "condition", "functional": "condition"}


def to_stored(settings: Settings) -> dict[str, Any]:
    """Those that apply to the model, as JSON, with the scope and the noise spelled out."""
    values = settings.model_dump(mode="json") | {"by": settings.scope, "noise": settings.noise_model}
    return {name: value for name, value in values.items() if name in applicable(settings.model)}


def from_stored(stored: dict[str, Any]) -> Settings:
    """From what any release stored. Raises InputError if that makes no sense."""
    values = FIRST_DEFAULTS | stored
    model, paper = values["model"], values["preset"] == "paper"
    if model == "factor":
        values["noise"] = values["noise"] or ("cluster" if paper else "neuron")
    linked = model in _FIRST_LINKED and values["noise"] != "cluster"
    usual = _FIRST_PAPER_SCOPES.get(model, "overall") if paper else "linked" if linked else "overall"
    return parse_settings(values | {"by": values["by"] or usual})


def resolved(settings: Settings) -> Settings:
    """As they will be read back, so that a run is the same in this process as on a worker."""
    return from_stored(to_stored(settings))
