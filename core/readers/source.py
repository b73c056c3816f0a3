"""What every reader is handed: the files, the user's answers, and the means to ask for more."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cofire.core.errors import InputError
from cofire.core.progress import Progress, silent
from cofire.core.readers.mapping import ANSWERS, COMBINED, Mapping
from cofire.core.readers.names import in_full, matched, plain, split_names
from cofire.core.readers.report import Choice, NeedsAnswer, Report, UnusableFile
from cofire.core.readers.saved import as_typed, without_particulars


@dataclass
class Source:
    path: Path
    mapping: Mapping
    events: Path | None = None
    metadata: Path | None = None
    progress: Progress = silent
    report: Report = field(default_factory=Report)
    used: set[str] = field(default_factory=set)  # the file's variables that have found a use

    def __post_init__(self) -> None:
        self.mapping, withheld = without_particulars(self.mapping)
        for name, terms in withheld.items():
            self.warn(
                f"Not applied, since a saved mapping serves other recordings too: {ANSWERS[name].title} "
                f"{as_typed(terms)}. Give it again if it holds for this one."
            )
        self._saved = self.mapping.saved or {}
        answers = {name: value for name, value in self.mapping.answers().items() if name in ANSWERS}
        self.recorded = {name: answers.pop(name) for name in list(answers) if self._saved.get(name) == "guessed"}
        self.given = answers

    def choose(
        self,
        name: str,
        question: str = "",
        options: dict[str, str] | Iterable[str] = (),
        guess: Any = None,
        suggestion: Any = None,
    ) -> Any:
        """The user's answer for a mapping field, else the guess that a saved mapping records, else this guess.

        With none of them, a `question` stays open until `settle` raises it: the user gets several at once.
        """
        described = options if isinstance(options, dict) else dict.fromkeys(options, "")
        offered = described
        if described and isinstance(suggestion, str):  # the likelier answer comes first
            offered = {suggestion: described.get(suggestion, "these together")} | described
        choice = Choice(field=name, options=offered, question=question, suggestion=suggestion)
        self.report.choices = list(({c.field: c for c in self.report.choices} | {name: choice}).values())
        if name in self.given:
            if (answer := _fitted(name, self.given[name], described)) is None:
                misfit = f"{ANSWERS[name].title}: {as_typed(self.given[name])!r} does not fit this file."
                choice.question = f"{misfit} {question}".strip()
                raise NeedsAnswer(self.report.questions)
            choice.value, choice.origin = answer, "given"
            return answer
        if name in self.recorded:
            if (answer := _fitted(name, self.recorded[name], described)) is None:
                self.forget(name)
            guess = answer or guess
        choice.value, choice.origin = guess, "open" if question and guess is None else "guessed"
        return guess

    def stated(self, name: str, value: Any, question: str = "", options: Any = (), suggestion: Any = None) -> Any:
        """As `choose`, for what the file states. That beats a saved answer, and yields only to one given for it."""
        title, answer = ANSWERS[name].title, self.given.get(name, value)
        if value is not None and answer != value:
            says = f"{title}: the file says {as_typed(value)}"
            if self.is_saved(name):
                self.warn(f"{says}, which is taken rather than the saved mapping's {as_typed(self.given.pop(name))}.")
            else:
                self.warn(f"{says}, but {as_typed(answer)} is taken, as you asked.")
        return self.choose(name, question, options, value, suggestion)

    def is_saved(self, name: str) -> bool:
        return name in self._saved

    def forget(self, name: str) -> None:
        """Set aside a recorded guess that this file contradicts."""
        if name in self.recorded:
            recorded = as_typed(self.recorded.pop(name))
            self.note(f"The saved mapping's guess does not fit this file ({ANSWERS[name].title}: {recorded}).")

    def mentions(self, name: str, column: str) -> bool:
        """Whether the mapping names this column in that field."""
        answer = (self.recorded | self.given).get(name, [])
        return plain(column) in map(plain, [answer, *answer.split(",")] if isinstance(answer, str) else answer)

    def choice(self, name: str) -> Choice | None:
        return next((choice for choice in self.report.choices if choice.field == name), None)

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

    def settle(self, but: str = "") -> None:
        """Raise the open questions, unless only the one for that field is open."""
        if any(choice.field != but for choice in self.report.questions):
            raise NeedsAnswer(self.report.questions)

    def note(self, text: str) -> None:
        if text not in self.report.notes:
            self.report.notes.append(text)

    def warn(self, text: str) -> None:
        """A note that Python's `read` gives as a warning too."""
        if text not in self.report.notes:
            self.report.warnings.append(text)
        self.note(text)

    def leave_out(self, noun: str, names: Iterable[Any], why: str) -> None:
        """Account for what the file holds and the recording does not."""
        if names := list(names):
            self.note(f"Not used ({why}): {noun}{'s' * (len(names) > 1)} {in_full(names)}.")

    def error(self, text: str) -> InputError:
        return InputError(f"{self.path.name}: {text}")


@contextmanager
def unpacking(path: Path) -> Iterator[None]:
    """Around a format's library, each of which has its own ways to fail on a damaged file."""
    try:
        yield
    except InputError, MemoryError:
        raise
    except UnicodeDecodeError as error:
        text = error.object[max(error.start - 20, 0) : error.end + 20]
        raise UnusableFile(
            f"{path.name}: the text {text!r} is not valid {error.encoding.upper()}. Save the labels again as Unicode."
        ) from None
    except Exception as error:
        detail = str(error).replace(str(path), path.name).partition("\n")[0][:160] or type(error).__name__
        raise UnusableFile(
            f"{path.name}: the file is damaged or cut short ({detail}). Copy or export it again."
        ) from error


def _fitted(name: str, answer: Any, options: dict[str, str]) -> Any:
    """The answer as the options spell it, or None if it is not among them."""
    answer = ",".join(answer) if name == "axes" else answer
    if not options:
        return answer
    if isinstance(answer, list):
        found = [matched(part, options) for part in answer]
        return None if None in found else found
    if name in COMBINED:
        return ",".join(split_names(answer, options) or []) or None
    return matched(answer, options)
