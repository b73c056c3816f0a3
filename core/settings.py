"""The settings of a run. The form, the command line and the REST API are all made from this one model."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, cast

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from cofire.core.errors import InputError
from cofire.core.models import MODELS

MOST_CLUSTERS = 250  # a label is stored in one byte

Scope = Literal["linked", "overall", "cell", "condition", "bin"]
if TYPE_CHECKING:
    ModelName = str
else:
    ModelName = Literal[tuple(MODELS)]

COMMON = ("model", "by", "clusters", "preset", "chains", "draws", "seed")  # every model has these; see `Entry.options`

# What a stored run means by a setting that it does not name: the defaults of release 0.1.0. Never change a value here.
# A new setting gets the value that describes the runs made before it existed.
FIRST_DEFAULTS: dict[str, Any] = {
    "model": "factor",
    "by": None,
    "clusters": "auto",
    "preset": "default",
    "population": "on",
    "covariates": (),
    "noise": None,
    "factors": 3,
    "basis": "spline",
    "period": None,
    "degree": 2,
    "knots": "bic",
    "time_scale": "given",
    "averages": None,
    "distance": "absolute",
    "chains": 4,
    "draws": None,
    "seed": 0,
}


class Settings(BaseModel):
    """Everything, besides the recording, that decides a result."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    model: ModelName = Field("factor", title="Model", description="The question that the fit answers.")
    by: Scope | None = Field(
        None,
        title="Scope",
        description="linked: home clusters and each neuron's departures, inferred together. overall: one clustering. "
        "cell, condition, bin: each fitted by itself. Unset, it is the best that the model offers.",
    )
    clusters: Literal["auto"] | Annotated[int, Field(ge=1, le=MOST_CLUSTERS)] = Field(
        "auto",
        title="Clusters",
        description="auto learns the number of clusters (Wang's method as published takes it from the jump statistic); "
        "a number K allows at most K.",
    )
    preset: Literal["default", "paper"] = Field(
        "default",
        title="Preset",
        description="paper runs the method as published, without the protections against false clusters.",
    )
    population: Literal["auto", "on", "off"] | Annotated[int, Field(ge=1, le=8)] = Field(
        "auto",
        title="Background",
        description="Set aside smooth variability that many neurons share, so that it is not cut into clusters. "
        "auto learns its number of dimensions; on allows one, a number up to so many, and off none.",
    )
    covariates: tuple[str, ...] = Field(
        (), title="Covariates", description="Per-trial covariates, such as reaction time, to regress out first."
    )
    noise: Literal["neuron", "cluster"] | None = Field(
        None,
        title="Noise",
        description="Whether each neuron has its own noise variance, or a cluster shares one. "
        "Unset, it is neuron, or cluster under the paper preset.",
    )
    factors: int = Field(
        3, ge=1, le=6, title="Factors", description="The most that one cluster may have. Each one's number is learned."
    )
    basis: Literal["spline", "fourier", "polynomial"] = Field(
        "spline", title="Basis", description="The family of mean shapes: any smooth curve, a cycle, or a polynomial."
    )
    period: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = Field(
        None, title="Period", description="Of the Fourier basis, in the unit of the times. Unset, it is estimated."
    )
    degree: int = Field(2, ge=1, le=6, title="Degree", description="Of the polynomial, or of the spline's pieces.")
    knots: Literal["bic", "cv"] | Annotated[int, Field(ge=0, le=8)] = Field(
        "bic", title="Knots", description="The spline's inner knots: a number, or chosen by BIC or cross-validation."
    )
    time_scale: Literal["given", "rank"] = Field(
        "given", title="Time scale", description="rank spaces the times evenly, which suits days 0, 1, 2, 7, 21, 98."
    )
    averages: Literal["psth", "tuning"] | None = Field(
        None,
        title="Profiles",
        description="The trial averages to cluster: over bins (psth) or over conditions (tuning). "
        "Unset, it is psth where there are enough bins.",
    )
    distance: Literal["absolute", "signed"] = Field(
        "absolute",
        title="Distance",
        description="absolute is 1 - |r|, which joins neurons that move in opposite ways; signed is 1 - r.",
    )
    chains: int = Field(4, ge=1, le=64, title="Chains", description="Independent chains, run side by side.")
    draws: Annotated[int, Field(ge=10, le=100_000)] | None = Field(
        None, title="Draws", description="Draws to keep per chain. Unset, the run stops when it has converged."
    )
    seed: int = Field(0, ge=0, lt=2**31, title="Seed", description="The same seed gives the same result.")

    @property
    def noise_model(self) -> str:
        """`noise`, or what it stands for when unset."""
        printed = self.preset == "paper" and "noise" in MODELS[self.model].options
        return self.noise or ("cluster" if printed else "neuron")

    @property
    def scopes(self) -> tuple[str, ...]:
        """What `by` may be, given the other settings."""
        linkable = self.preset != "paper" and self.noise_model == "neuron"
        return tuple(scope for scope in MODELS[self.model].scopes if scope != "linked" or linkable)

    @property
    def scope(self) -> Scope:
        """`by`, or what it stands for when unset."""
        return self.by or cast(Scope, MODELS[self.model].paper_scope if self.preset == "paper" else self.scopes[0])

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.scope not in self.scopes:
            raise ValueError(f"with this model, preset and noise the scope must be one of {', '.join(self.scopes)}")
        for name, field in type(self).model_fields.items():
            # A default, today's or the first, asks for nothing. Nor does turning off a factor that the model lacks.
            asked = getattr(self, name) not in (field.default, FIRST_DEFAULTS[name])
            if asked and name not in (*applicable(self.model), "population"):
                owners = ", ".join(model for model, entry in MODELS.items() if name in entry.options)
                raise ValueError(f"{name} is no setting of the {self.model} model; it belongs to {owners}")
        if isinstance(self.population, int) and self.population > 1 and "population" not in applicable(self.model):
            raise ValueError(f"the {self.model} model has no background")
        if self.period and self.basis != "fourier":
            raise ValueError("a period needs the fourier basis")
        return self


def applicable(model: str) -> tuple[str, ...]:
    """The names of the settings that a model reads."""
    return COMMON + MODELS[model].options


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
