"""The checks by name, with their arguments, for the command line and the workers. It imports nothing heavy."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cofire.core.errors import InputError
from cofire.core.progress import Progress
from cofire.core.settings import Settings

if TYPE_CHECKING:
    from cofire.core.checks.finding import Finding
    from cofire.core.recording import Recording
    from cofire.core.result import Result

FEWEST_NEURONS, MOST_NEURONS = 3, 10  # in a test of interactions


class Subject(NamedTuple):
    """What a check looks at. The result comes on request, since some checks need none."""

    recording: Recording
    settings: Settings
    result: Callable[[], Result]
    progress: Progress
    threads: int | None


class Check(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    def run(self, subject: Subject) -> Finding:
        raise NotImplementedError


class Tuning(Check):
    """Whether a cluster's members prefer the same direction."""

    angles: list[float] = Field([], description="Each sorted condition's angle in degrees, if its label does not tell.")
    circle: float = Field(360, gt=0, le=360, description="360 for directions, 180 for orientations.")

    def run(self, subject: Subject) -> Finding:
        from cofire.core.checks.tuning import tuning

        return tuning(subject.recording, subject.result().cluster, self.angles, self.circle)


class Interactions(Check):
    """Whether pairs explain the firing patterns of a few neurons."""

    neurons: list[str] = Field(description=f"The IDs of {FEWEST_NEURONS} to {MOST_NEURONS} neurons.")

    def run(self, subject: Subject) -> Finding:
        from cofire.core.checks.interactions import interactions

        return interactions(subject.recording, self.neurons)


class Predictive(Check):
    """Whether the fit reproduces the Fano factors and the correlations."""

    def run(self, subject: Subject) -> Finding:
        from cofire.core.checks.predictive import predictive_checks

        return predictive_checks(subject.recording, subject.result(), subject.progress, subject.threads)


class HeldOut(Check):
    """Which model best predicts trials that it has not seen."""

    models: list[str] = Field(
        [], max_length=12, description="The models to compare, as in poisson,factor:population=on."
    )
    folds: int = Field(4, ge=2, le=20, description="The parts into which the trials are dealt.")

    def run(self, subject: Subject) -> Finding:
        from cofire.core.checks.held_out import held_out

        return held_out(subject.recording, self.models, subject.settings, self.folds, subject.progress, subject.threads)


class Surrogate(Check):
    """What the same fit finds in a copy that shares as much variance but has no groups."""

    def run(self, subject: Subject) -> Finding:
        from cofire.core.checks.surrogate import surrogate

        return surrogate(subject.recording, subject.result(), subject.progress, subject.threads)


CHECKS: dict[str, type[Check]] = {
    "surrogate": Surrogate,
    "tuning": Tuning,
    "interactions": Interactions,
    "predictive": Predictive,
    "held-out": HeldOut,
}


def parse_check(name: str, arguments: dict[str, Any]) -> Check:
    try:
        return CHECKS[name].model_validate(arguments)
    except ValidationError as error:
        raise InputError(" ".join(f"{one['loc'][0]}: {one['msg']}." for one in error.errors())) from None
