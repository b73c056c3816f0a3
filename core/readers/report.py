"""What a reader decided about a file, and what it must ask."""

from shlex import quote
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from cofire.core.errors import InputError


class Choice(BaseModel):
    """One thing that was decided about a file, or that is still to be answered."""

    model_config = ConfigDict(defer_build=True)

    field: str  # of the mapping; or "events" or "metadata", which are answered with a file
    options: dict[str, str] = {}  # value -> what it means for this file; empty where any value may be typed
    value: Any = None  # as in `Mapping.answers`
    origin: Literal["given", "guessed", "open"] = "open"
    question: str = ""
    hint: str = ""  # what the field means for this file, where that differs from the mapping's description
    suggestion: Any = None  # a likely answer to an open question, which is never used unasked

    def asked(self) -> str:
        """The question as the command line puts it."""
        option = f"--{self.field.replace('_', '-')}"
        example = ",".join(map(str, self.suggestion)) if isinstance(self.suggestion, list) else self.suggestion
        shown = example and (not self.options or isinstance(self.suggestion, list))
        asked = f"{self.question} Answer with {option}" + f", for example {option}={quote(str(example))}" * bool(shown)
        if not self.options:
            return asked + "." * (not shown)
        lines = [f"  {value}" + (f"  ({about})" if about else "") for value, about in self.options.items()]
        more = [f"  and {len(lines) - 30} more"] if len(lines) > 30 else []
        return "\n".join([f"{asked}:", *lines[:30], *more])


class Report(BaseModel):
    """How a file was read. It is plain JSON, so that it can be stored beside the recording."""

    model_config = ConfigDict(defer_build=True)

    version: Literal[1] = 1
    format: str = ""
    choices: list[Choice] = []
    notes: list[str] = []
    warnings: list[str] = []  # those of the notes that may well change the result
    left_out: dict[str, str] = {}  # by the field that asked for it, the neurons or trials that went
    problem: str = ""  # why the answers given so far lead to no recording
    trial_numbers: list[int] = []  # each kept trial's place in the file, from 1; empty if all were kept

    @property
    def questions(self) -> list[Choice]:
        return [choice for choice in self.choices if choice.origin == "open"]


class UnusableFile(InputError):
    """The file is empty, damaged or of another kind, which no answer can mend."""


class NeedsAnswer(InputError):
    """The file is sound but ambiguous. `questions` say which mapping fields to set, and their options."""

    def __init__(self, questions: list[Choice]) -> None:
        super().__init__("\n".join(choice.asked() for choice in questions))
        self.questions = questions

    def __reduce__(self) -> tuple[type, tuple]:
        return type(self), (self.questions,)
