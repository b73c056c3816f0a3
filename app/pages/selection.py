"""The bar that shows the one selection, and sets it by keyboard."""

from typing import Any

from dash import html

from cofire.app.figures.study import Study
from cofire.app.pages.parts import row
from cofire.app.pages.widgets import Bound, Choose

AMONG = {"sociable": "Possible partners", "all": "All neurons"}


def selection_bar(study: Study) -> html.Div:
    conditions, bins = ({str(place): name for place, name in enumerate(names, 1)} for names in study.grid_names)
    orders = {"cluster": "Cluster", "id": "ID"} | {name: name.capitalize() for name in study.recording.metadata}
    neurons = {"label": "Neurons", "data": study.ids, "placeholder": "Type an ID", "limit": 100}
    neurons |= {"size": "xs", "searchable": True, "selectFirstOptionOnChange": True, "hidePickedOptions": True}
    return row(
        Bound(kind="MultiSelect", field="neuron", options=neurons),
        study.clusters and _choice("Cluster", {str(k): study.name(k) for k in study.clusters}, 200, placeholder="None"),
        len(conditions) > 1 and _choice("Condition", conditions, 180, placeholder="All"),
        len(bins) > 1 and _choice("Bin", bins, 110, placeholder="All"),
        study.sociable is not None and _choice("Show", AMONG, 200, "sociable", field="among"),
        _choice("Order", orders, 150, "cluster"),
        Choose(
            children="Clear",
            changes=dict.fromkeys(("neuron", "cluster", "condition", "bin")),
            current=False,
            className="button",
        ),
        kind="selection",
    )


def number(label: str, field: str, value: float, **options: Any) -> Bound:
    """A number of the view. `value` is its default."""
    return Bound(
        kind="NumberInput", field=field, fallback=value, options={"label": label, "size": "xs", "w": 120} | options
    )


def _choice(
    label: str, names: dict[str, str], width: int, fallback: str | None = None, field: str = "", **options: Any
) -> Bound:
    options |= {"label": label, "w": width, "size": "xs", "clearable": not fallback, "allowDeselect": not fallback}
    data = [{"value": value, "label": name} for value, name in names.items()]
    return Bound(kind="Select", field=field or label.lower(), fallback=fallback, options=options | {"data": data})
