"""The settings of a run. The form, the command line and the REST API are all made from this one model."""

from typing import Annotated, Any, Literal, Self, cast

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from cofire.core.errors import InputError
from cofire.core.models import MODELS

MOST_CLUSTERS = 250  # a label is stored in one byte

Scope = Literal["linked", "overall", "cell", "condition", "bin"]


class Settings(BaseModel):
    """Everything, besides the recording, that decides a result."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    model: Literal["factor"] = Field("factor", title="Model", description="The question that the fit answers.")
    by: Scope | None = Field(
        None,
        title="Scope",
        description="linked: home clusters and each neuron's departures, inferred together. overall: one clustering. "
        "cell, condition, bin: each fitted by itself. Unset, it is the best that the model offers.",
    )
    clusters: Literal["auto"] | Annotated[int, Field(ge=1, le=MOST_CLUSTERS)] = Field(
        "auto", title="Clusters", description="auto learns the number of clusters; a number K allows at most K."
    )
    preset: Literal["default", "paper"] = Field(
        "default",
        title="Preset",
        description="paper runs the method as published, without the protections against false clusters.",
    )
    population: Literal["on", "off"] = Field(
        "on",
        title="Population factor",
        description="Set aside variability that nearly all neurons share, so that it does not make one giant cluster.",
    )
    covariates: tuple[str, ...] = Field(
        (), title="Covariates", description="Per-trial covariates, such as reaction time, to regress out first."
    )
    chains: int = Field(4, ge=1, le=64, title="Chains", description="Independent chains, run side by side.")
    draws: Annotated[int, Field(ge=10, le=100_000)] | None = Field(
        None, title="Draws", description="Draws to keep per chain. Unset, the run stops when it has converged."
    )
    seed: int = Field(0, ge=0, lt=2**31, title="Seed", description="The same seed gives the same result.")

    @property
    def scope(self) -> Scope:
        """`by`, or what it stands for when unset. The paper fits each cell by itself."""
        offered = MODELS[self.model].scopes
        return self.by or ("cell" if self.preset == "paper" and "cell" in offered else cast(Scope, offered[0]))

    @model_validator(mode="after")
    def _check_scope(self) -> Self:
        offered = [scope for scope in MODELS[self.model].scopes if scope != "linked" or self.preset != "paper"]
        if self.scope not in offered:
            raise ValueError(f"with this model and preset the scope must be one of {', '.join(offered)}")
        return self


def parse_settings(values: dict[str, Any]) -> Settings:
    """Settings from a form, a request or keyword arguments, with mistakes told in one sentence each."""
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        found: dict[str, list[str]] = {}
        for problem in error.errors():
            place = f"{problem['loc'][0]} = {problem['input']!r}" if problem["loc"] else "Settings"
            found.setdefault(place, []).append(problem["msg"].removeprefix("Value error, "))
        raise InputError(" ".join(f"{place}: {', or '.join(why)}." for place, why in found.items())) from None
