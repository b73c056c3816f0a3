"""The form that answers a reader's questions and changes its decisions. Its fields come from the reader's report."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, State, ctx, html

from cofire.app.pages.context import callback, services
from cofire.app.pages.parts import button, row, stack, tiles
from cofire.app.pages.reading.actions import pressed, report_of, watch
from cofire.app.pages.widgets import Pick
from cofire.app.server.guard import actor, rule
from cofire.core.readers.mapping import ANSWERS, COMBINED, Mapping, parse_mapping
from cofire.core.readers.names import split_names
from cofire.core.readers.report import Choice, Report
from cofire.core.readers.saved import as_typed, without_particulars

SELECTION = ("keep_neurons", "keep_trials", "keep_bins", "drop_neurons", "drop_trials", "merge", "keep_conditions")
_SEVERAL = ("landmarks", "id_columns", "other_columns", "other_rows", "missing", "keep_conditions")
_PREFILLED = ("window", "bin_seconds", "landmark_bins")  # matters of taste; a fact about the file is never prefilled
_FEW = 6  # options that are shown side by side rather than in a list
_LIST = {
    "searchable": True,
    "clearable": True,
    "limit": 300,
    "comboboxProps": {"width": "max-content", "position": "bottom-start"},
}


def offered(mapping: Mapping, report: Report) -> list[Choice]:
    """The reader's choices, and every answer that it did not come to, so that each can always be cleared."""
    answers, reached = without_particulars(mapping)[0].answers(), {choice.field for choice in report.choices}
    rest = [
        name for name in answers if name in ANSWERS.keys() - reached and (mapping.saved or {}).get(name) != "guessed"
    ]
    return report.choices + [Choice(field=name, value=answers[name], origin="given") for name in rest]


def questions(choices: list[Choice]) -> html.Div:
    return stack(*map(_question, choices), kind="questions")


def fields(choices: list[Choice]) -> html.Div:
    return tiles(*map(_decision, choices), least=220)


def submit(name: str, main: bool = False) -> html.Div:
    return row(button("Read the file" if main else "Read again", {"reread": name}, main, size="sm" if main else "xs"))


def _question(choice: Choice) -> Any:
    shared: dict[str, Any] = {"id": {"answer": choice.field}, "label": choice.question, "size": "sm"}
    if 0 < len(choice.options) <= _FEW and choice.field not in _SEVERAL:
        radios = [
            dmc.Radio(value=value, label=value, description=about if about != value else "")
            for value, about in choice.options.items()
        ]
        return dmc.RadioGroup(dmc.Stack(radios, gap=8, mt=8), **shared)
    start = choice.suggestion if choice.field in _PREFILLED else None
    hint = "Choose" if choice.options else f"For example {as_typed(choice.suggestion)}" if choice.suggestion else ""
    return _input(choice, start, placeholder=hint, **shared)


def _decision(choice: Choice) -> Any:
    """A guess is only the placeholder, so that it is made afresh when other answers change."""
    about, given = ANSWERS[choice.field], choice.origin == "given"
    guess = "" if given else as_typed(choice.value)
    return _input(
        choice,
        choice.value if given else None,
        id={"answer": choice.field},
        label=about.title,
        description=choice.hint or about.description,
        placeholder=guess and f"{guess} (worked out)",
        size="xs",
        inputWrapperOrder=["label", "input", "description"],
    )


def _input(choice: Choice, value: Any, **shared: Any) -> Any:
    if not choice.options:
        return dmc.TextInput(value=as_typed(value), debounce=True, **shared)
    data = [{"value": v, "label": f"{v}  ·  {about}" if about else v} for v, about in choice.options.items()]
    if choice.field in COMBINED and value:
        value = split_names(value, choice.options)
    kind, value = ("MultiSelect", value or []) if choice.field in _SEVERAL + COMBINED else ("Select", value)
    return Pick(id=shared.pop("id"), kind=kind, data=data, value=value, options=shared | _LIST)


def as_filled_in(recording_id: str) -> Mapping:
    """From a callback whose first state is the form's fields: the recording's mapping, with what was typed since."""
    stored = parse_mapping(services().recordings.get(actor(), recording_id).mapping)
    choices = {choice.field: choice for choice in offered(stored, report_of(recording_id))}
    changes = {}
    for field in ctx.states_list[0]:
        name, value = field["id"]["answer"], field.get("value")
        choice = choices.get(name, Choice(field=name))
        text = ",".join(value or []) if name in COMBINED and not isinstance(value, str) else as_typed(value)
        # Text that was not touched is not parsed again, since an ID may hold a comma.
        if choice.origin == "open" or text != (as_typed(choice.value) if choice.origin == "given" else ""):
            changes[name] = value or None
    return without_particulars(stored)[0].changed(changes)


@callback(
    Input({"reread": ALL}, "n_clicks"),
    State({"answer": ALL}, "value"),
    State("recording-id", "data"),
)
@rule("view", recording="recording_id")
def reread(clicks: list[int | None], values: list[Any], recording_id: str) -> None:
    if pressed():
        services().recordings.reimport(actor(), recording_id, as_filled_in(recording_id).answers())
        watch()
