"""One thing that the audit found."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    kind: str
    level: Literal["handled", "check", "stop"]  # the fit copes by itself; the user should look; no fit is possible
    title: str
    items: list[str]  # each by name, with its figures
    action: str  # what the fit will do
    neurons: tuple[int, ...] = ()  # positions that the user might leave out
    trials: tuple[int, ...] = ()
