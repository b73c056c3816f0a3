"""What is selected and shown on a run's page. The URL's query holds it, so a copied link restores it."""

from typing import Any
from urllib.parse import parse_qs, urlencode

from pydantic import BaseModel, ConfigDict, Field, ValidationError


class View(BaseModel):
    """Conditions and bins are positions in the result's grid, from 1. Other keys are kept for a tab's own use."""

    model_config = ConfigDict(frozen=True, extra="allow")

    tab: str = ""
    neuron: tuple[str, ...] = ()
    cluster: int | None = Field(default=None, ge=1)
    condition: int | None = Field(default=None, ge=1)
    bin: int | None = Field(default=None, ge=1)
    order: str = "cluster"  # or "id", or a column of the neurons' metadata
    among: str = "sociable"  # the neurons in a large run's heatmaps: those that may have a partner, or "all"
    show: str = "probability"  # in the atlas; or "change" or "strength"
    together: float = Field(default=0.8, ge=0.5, lt=1)
    apart: float = Field(default=0.2, gt=0, le=0.5)
    ranking: str = "groups"
    size: int = Field(default=12, ge=2, le=10_000)  # of a group for decoding
    quantity: int = Field(default=1, ge=1)

    @classmethod
    def parse(cls, query: str | None) -> View:
        """A value that makes no sense, as in a link that was cut short, gives way to the default."""
        given = parse_qs((query or "").removeprefix("?"))
        values: dict[str, Any] = {key: found[-1] for key, found in given.items()}
        values["neuron"] = tuple(dict.fromkeys(given.get("neuron", ())))
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            wrong = {problem["loc"][0] for problem in error.errors()}
            return cls.model_validate({key: value for key, value in values.items() if key not in wrong})

    def query(self, *fields: str) -> str:
        """Those of these fields that differ from the default."""
        return urlencode(self.model_dump(include=set(fields), exclude_defaults=True), doseq=True)

    def get(self, key: str, default: str = "") -> str:
        """One of a tab's own keys."""
        return (self.model_extra or {}).get(key, default)
