"""What the evidence for a cluster is told in: a card of checks."""

from typing import Any, Literal, NamedTuple

from cofire.core.models import MODELS
from cofire.core.settings import Settings

Outcome = Literal["pass", "doubt", "fail", "untested"]


class Check(NamedTuple):
    name: str
    outcome: Outcome
    detail: str


class Card(NamedTuple):
    cluster: int
    checks: list[Check]

    @property
    def outcome(self) -> Outcome:
        found = {check.outcome for check in self.checks}
        return "fail" if "fail" in found else "doubt" if "doubt" in found else "pass"

    def plain(self) -> dict[str, Any]:
        return {"cluster": self.cluster, "checks": [check._asdict() for check in self.checks]}


def stored_cards(output: dict[str, Any] | None) -> list[Card]:
    """From the output of a job, which holds each `Card.plain` under "cards"; none while there is no output."""
    stored = output["cards"] if output else []
    return [Card(one["cluster"], [Check(**check) for check in one["checks"]]) for one in stored]


def has_evidence(settings: Settings) -> bool:
    """The checks are about trial-to-trial variability, which a model of mean profiles does not look at."""
    return not MODELS[settings.model].profiles
