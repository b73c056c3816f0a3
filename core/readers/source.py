"""What every reader is handed: the files, the user's answers, and the means to ask for more."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cofire.core.errors import InputError
from cofire.core.progress import Progress, silent
from cofire.core.readers.mapping import Mapping
from cofire.core.readers.names import plain
from cofire.core.readers.report import Choice, NeedsAnswer, Report, UnusableFile


@dataclass
class Source:
    path: Path
    mapping: Mapping
    events: Path | None = None
    metadata: Path | None = None
    progress: Progress = silent
    report: Report = field(default_factory=Report)

    def choose(
        self,
        name: str,
        question: str = "",
        options: dict[str, str] | Iterable[str] = (),
        guess: Any = None,
        suggestion: Any = None,
    ) -> Any:
        """The user's answer for a mapping field, else the guess, else None.

        With neither, a `question` stays open until `settle` raises it: the user gets several at once.
        """
        described = options if isinstance(options, dict) else dict.fromkeys(options, "")
        given = self.mapping.answers().get(name)
        choice = Choice(field=name, options=described, question=question, suggestion=suggestion)
        self.report.choices = list(({c.field: c for c in self.report.choices} | {name: choice}).values())
        if given is None:
            choice.value, choice.origin = guess, "open" if question and guess is None else "guessed"
            return guess
        given = ",".join(given) if name == "axes" else given
        answers = given if isinstance(given, list) else [given]
        found = [_match(answer, described) for answer in answers] if described else answers
        if None in found:
            title = Mapping.model_fields[name].title
            choice.question = f"{title}: {answers[found.index(None)]!r} does not fit this file. {question}".strip()
            raise NeedsAnswer(self.report.questions)
        choice.value, choice.origin = found if isinstance(given, list) else found[0], "given"
        return choice.value

    def need(
        self,
        name: str,
        question: str,
        options: dict[str, str] | Iterable[str] = (),
        guess: Any = None,
        suggestion: Any = None,
    ) -> Any:
        """An answer without which the reader cannot go on."""
        answer = self.choose(name, question, options, guess, suggestion)
        self.settle()
        return answer

    def need_events(self, why: str) -> Path:
        if self.events is None:
            self.report.choices.append(Choice(field="events", question=why))
            raise NeedsAnswer(self.report.questions)
        return self.events

    def settle(self) -> None:
        if self.report.questions:
            raise NeedsAnswer(self.report.questions)

    def note(self, text: str) -> None:
        if text not in self.report.notes:
            self.report.notes.append(text)

    def error(self, text: str) -> InputError:
        return InputError(f"{self.path.name}: {text}")


@contextmanager
def unpacking(path: Path) -> Iterator[None]:
    """Around a format's library, each of which has its own ways to fail on a damaged file."""
    try:
        yield
    except InputError, MemoryError:
        raise
    except Exception as error:
        detail = str(error).replace(str(path), path.name).partition("\n")[0][:160] or type(error).__name__
        raise UnusableFile(
            f"{path.name}: the file is damaged or cut short ({detail}). Copy or export it again."
        ) from error


def _match(answer: str, options: dict[str, str]) -> str | None:
    if answer in options:
        return answer
    alike = [option for option in options if plain(option) == plain(answer)]
    return alike[0] if len(alike) == 1 else None
