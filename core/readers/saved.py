"""A saved mapping holds how to read a rig's files, and nothing about one recording."""

import re
from typing import Any

from cofire.core.readers.mapping import ANSWERS, NONE, Mapping, parse_mapping
from cofire.core.readers.names import plain
from cofire.core.readers.report import Report

# The guesses that are recorded. The rest, such as units of time, are facts that each file shows for itself.
ROLES = ("layout", "variable", "axes", "neuron", "trial", "bin", "value", "condition", "align", "intervals")
ROLES_OF_MANY = ("id_columns", "other_columns")
_SELECTIONS = ("keep_neurons", "drop_neurons", "keep_trials", "drop_trials", "other_rows")


def for_reuse(mapping: Mapping, report: Report | None) -> Mapping:
    """The mapping to save, from a recording's answers and the report of reading with them."""
    answers = mapping.answers()
    guessed = {
        choice.field: choice.value
        for choice in (report.choices if report else [])
        if choice.field in ROLES + ROLES_OF_MANY
        and choice.origin == "guessed"
        and choice.value not in (None, NONE, [NONE])
    }
    saved = (mapping.saved or {}) | dict.fromkeys(guessed, "guessed")
    return without_particulars(parse_mapping(answers | guessed | {"saved": saved}).as_saved())[0]


def without_particulars(mapping: Mapping) -> tuple[Mapping, dict[str, list[str]]]:
    """The mapping without the neurons, trials and rows of another recording; and those, by field."""
    kept: dict[str, Any] = {}
    withheld = {}
    for name in _SELECTIONS:
        terms = getattr(mapping, name) or ()
        if name in (mapping.saved or {}) and (particular := [term for term in terms if _is_particular(term)]):
            kept[name], withheld[name] = tuple(term for term in terms if term not in particular) or None, particular
    if not kept:
        return mapping, {}
    saved = {name: how for name, how in (mapping.saved or {}).items() if kept.get(name, True)}
    return mapping.model_copy(update=kept | {"saved": saved or None}), withheld


def as_given(values: dict[str, Any]) -> Mapping:
    """Answers that a program passes. Version 1 did not mark saved fields, but only a saved mapping names a version."""
    mapping = parse_mapping(values)
    return mapping.as_saved() if values.get("version") == 1 else mapping


def described(mapping: Mapping) -> str:
    """What a mapping holds, in a line."""
    answers = {ANSWERS[name].title: value for name, value in mapping.answers().items() if name in ANSWERS}
    return " · ".join(f"{title}: {as_typed(value)}" for title, value in answers.items())


def as_typed(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(as_typed, value))
    return "" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)


def _is_particular(term: str) -> bool:
    """An ID or a place is; a test such as area=M1 holds for any recording."""
    test = re.match(r"(.+?) *(!=|[<>=])", term)
    return term != NONE and (not test or plain(test[1]) == "trial")
