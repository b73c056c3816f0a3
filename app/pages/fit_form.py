"""The Fit card. Its fields are made from `Settings`, so a new model or setting appears by itself."""

from functools import cache
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, ctx, html

from cofire.app.pages.context import callback, go, services
from cofire.app.pages.parts import button, card, duration, fold, muted, notice, stack
from cofire.app.pages.widgets import Pick
from cofire.app.server.guard import actor, rule
from cofire.app.services.infos import RecordingInfo
from cofire.app.wording import background_limit
from cofire.core.checks.advice import advice
from cofire.core.errors import InputError
from cofire.core.models import MODELS
from cofire.core.settings import Settings, applicable, parse_settings

VALUES, BOXES = {"setting": ALL}, {"setting-box": ALL}
BACKGROUND = (
    "Smooth variability that many neurons share is set aside, and clusters are sought above it. With too few "
    "dimensions, gradients are cut into clusters."
)
SMALL: dict[str, Any] = {"size": "xs", "inputWrapperOrder": ["label", "input", "description"]}


def section(info: RecordingInfo) -> html.Section:
    if info.state != "ready":
        return card(muted("Answer the questions about the file first."), title="Fit")
    if not info.can_edit:
        return card(muted("You may read this recording and its runs, but not start one."), title="Fit")
    trials = 1 if info.replicates else info.trials
    offered = {name: entry for name, entry in MODELS.items() if entry.suits(trials, info.bins or 0)}
    if not offered:
        return card(
            notice("No model suits a recording of this shape. Check how the file was read.", "warn"), title="Fit"
        )
    first = next(iter(offered))
    groups = [
        {
            "group": group,
            "items": [{"value": name, "label": e.title} for name, e in offered.items() if e.baseline == flag],
        }
        for group, flag in (("Bayesian models", False), ("Conventional methods, for comparison", True))
    ]
    options = SMALL | {"label": "Model", "allowDeselect": False}
    model = Pick(id={"setting": "model"}, kind="Select", data=groups, value=first, options=options)
    recording = services().recordings.load(actor(), info.id)
    covariates, suited = list(recording.covariates), advice(recording)
    boxes = {
        name: html.Div(_field(name, covariates), id={"setting-box": name}, hidden=name not in applicable(first))
        for name in Settings.model_fields
        if name != "model" and (name != "covariates" or covariates)
    }
    return card(
        html.P(MODELS[first].question, id="fit-question"),
        boxes.pop("covariates", None),
        stack(
            button("Fit", "fit", main=True, size="md", fullWidth=True),
            html.Div(muted("\xa0"), id="fit-estimate"),
            kind="tight",
        ),
        suited and html.Div(muted(suited), id="fit-advice"),
        fold("Model and settings", model, *boxes.values()),
        title="Fit",
    )


@cache
def _schema() -> dict[str, Any]:
    return Settings.model_json_schema()["properties"]


def _field(name: str, covariates: list[str]) -> Any:
    """A field that is left empty takes the default."""
    schema = _schema()[name]
    kinds = [kind for kind in schema.get("anyOf", [schema]) if kind.get("type") != "null"]
    default, id = schema.get("default"), {"setting": name}
    options = SMALL | {"label": schema["title"], "description": schema["description"]}
    if name == "covariates":
        return Pick(id=id, kind="MultiSelect", data=covariates, value=[], options=options | {"placeholder": "None"})
    if name == "population":
        limits: list[str | int] = ["auto", "off", "on", *range(2, kinds[1]["maximum"] + 1)]
        data = [{"value": str(limit), "label": background_limit(limit)} for limit in limits]
        options |= {"description": BACKGROUND, "allowDeselect": False}
        return Pick(id=id, kind="Select", data=data, value=default, options=options)
    options["placeholder"] = "Automatic" if default is None else str(default)
    if len(kinds) > 1:
        return dmc.TextInput(id=id, value="", debounce=True, **options)
    if "enum" in kinds[0]:
        options |= dict.fromkeys(("allowDeselect", "clearable"), default is None)
        return Pick(id=id, kind="Select", data=kinds[0]["enum"], value=default, options=options)
    decimal = kinds[0]["type"] == "number"
    return dmc.NumberInput(id=id, allowDecimal=decimal, hideControls=True, debounce=True, **options)


def _given(fields: list[dict[str, Any]]) -> dict[str, Any]:
    """What the form says, as far as the chosen model reads it."""
    values = {field["id"]["setting"]: field.get("value") for field in fields}
    read = applicable(parse_settings({"model": values["model"]}).model)
    return {name: value for name, value in values.items() if name in read and value not in (None, "", [])}


@callback(
    Output(BOXES, "hidden"),
    Output("fit-question", "children"),
    Output({"setting": "by"}, "data"),
    Output("fit-estimate", "children"),
    Input(VALUES, "value"),
    State("recording-id", "data"),
    prevent_initial_call=False,
)
@rule("view", recording="recording_id")
def preview(values: list[Any], recording_id: str) -> tuple[list[bool], str, list[str], Any]:
    given = _given(ctx.inputs_list[0])
    entry = MODELS[given["model"]]
    hidden = [box["id"]["setting-box"] not in applicable(given["model"]) for box in ctx.outputs_list[0]]
    scopes = entry.scopes
    try:
        scopes = parse_settings(given | {"by": None}).scopes
        seconds = services().recordings.estimate(actor(), recording_id, given)
        stops = "" if "draws" in given or entry.baseline else " It stops by itself once it has converged."
        estimate: Any = muted(f"About {duration(seconds)}.{stops}")
    except InputError as error:
        estimate = notice(str(error), "bad")
    return hidden, entry.question, list(dict.fromkeys([*scopes, given.get("by", scopes[0])])), estimate


@callback(
    Input("fit", "n_clicks"),
    State(VALUES, "value"),
    State("recording-id", "data"),
    running=[(Output("fit", "loading"), True, False)],
)
@rule("edit", recording="recording_id")
def start(clicks: int | None, values: list[Any], recording_id: str) -> None:
    if clicks:
        go(f"/runs/{services().runs.start(actor(), recording_id, _given(ctx.states_list[0])).id}")
