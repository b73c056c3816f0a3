"""Figures of the further checks. Each is a pure function of a finding's tables."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from cofire.app.figures.chart import GREY, PALETTE, Axis, Chart, Empty, Series, colour
from cofire.app.figures.control import control_map

Tables = dict[str, dict[str, list[Any]]]
OBSERVED, MODEL = PALETTE[0], PALETTE[1]


def _numbers(table: dict[str, list[Any]], *names: str) -> list[np.ndarray]:
    return [np.array(table[name], float) for name in names]


def preferred_directions(tables: Tables) -> Chart:
    neurons = tables["neurons"]
    cluster, preferred, tuned = _numbers(neurons, "cluster", "preferred", "tuned")
    if not tuned.any():
        raise Empty("No neuron is cosine tuned.")
    rows = [*tables["clusters"]["cluster"], 0]
    names, series = [f"Cluster {k}" if k else "No cluster" for k in rows][::-1], []
    for place, k in enumerate(rows[::-1]):
        members = np.flatnonzero((cluster == k) & (tuned > 0))
        notes = [f"Neuron {neurons['neuron'][i]}" for i in members]
        height = place + 0.12 * (np.arange(len(members)) % 3 - 1)
        series.append(
            Series("dots", preferred[members], height, names[place], colour(k), 1.5, legend=False, notes=notes)
        )
    end = 360 if np.nanmax(preferred) > 180 else 180
    ticks = {float(angle): f"{angle}°" for angle in range(0, end + 1, 45)}
    x, y = (
        Axis("Preferred direction", ticks=ticks, span=(-5, end + 5)),
        Axis(names=names, span=(-0.6, len(names) - 0.4)),
    )
    return Chart("Preferred directions of the tuned neurons", x, y, series, table=neurons)


def on_together(tables: Tables) -> Chart:
    on, observed, pairwise, independent = _numbers(tables["together"], "on", "observed", "pairwise", "independent")
    series = [
        Series("bars", on, observed, "Observed", OBSERVED, opacity=0.55),
        Series("line", on, pairwise, "From pairs", MODEL, 1.5),
        Series("dashes", on, independent, "If independent"),
    ]
    x = Axis("Neurons on", ticks={k: f"{k:.0f}" for k in on})
    return Chart("How many neurons are on at once", x, Axis("Bins"), series)


def patterns(tables: Tables) -> Chart:
    counts = _numbers(tables["patterns"], "observed", "pairwise", "independent")
    observed, pairwise, independent = (np.sqrt(column) for column in counts)
    top, notes = max(observed.max(), pairwise.max(), independent.max()), tables["patterns"]["pattern"]
    series = [
        Series("dashes", [0, top], [0, top]),
        Series("dots", independent, observed, "If independent", GREY, opacity=0.5, notes=notes),
        Series("dots", pairwise, observed, "From pairs", MODEL, notes=notes),
    ]
    ticks = {float(root): f"{root**2}" for root in range(0, int(top) + 1, max(int(top / 5), 1))}
    x, y = Axis("Expected bins", ticks=ticks), Axis("Observed bins", ticks=ticks)
    return Chart("Each pattern's count, on a square-root scale", x, y, series, table=tables["patterns"])


def correlations(tables: Tables) -> Chart:
    x, observed, middle, low, high = _numbers(
        tables["correlations"], "correlation", "observed", "predicted", "low", "high"
    )
    series = [
        Series("bars", x, observed, "Observed", OBSERVED, x[1] - x[0], opacity=0.55),
        Series("area", np.r_[x, x[::-1]], np.r_[low, high[::-1]], colour=MODEL, opacity=0.3),
        Series("line", x, middle, "Predicted, with its 95% range", MODEL),
    ]
    return Chart("Histogram of correlations", Axis("Correlation"), Axis("Pairs"), series, table=tables["correlations"])


def fano(tables: Tables) -> Chart:
    if "fano" not in tables:
        raise Empty("Fano factors need spike counts.")
    observed, predicted, low, high = _numbers(tables["fano"], "observed", "predicted", "low", "high")
    ends, gaps = [low.min(), high.max()], np.full(len(low), np.nan)
    series = [
        Series("dashes", ends, ends),
        Series(
            "line", np.c_[predicted, predicted, gaps].ravel(), np.c_[low, high, gaps].ravel(), "", MODEL, opacity=0.5
        ),
        Series(
            "dots", predicted, observed, "Observed", OBSERVED, notes=[f"Neuron {i}" for i in tables["fano"]["neuron"]]
        ),
    ]
    key = [("Predicted 95% range", MODEL)]
    return Chart("Fano factors", Axis("Predicted"), Axis("Observed"), series, table=tables["fano"], key=key)


# By name, the kind of job whose tables a figure takes, and the figure.
CHECK_FIGURES: dict[str, tuple[str, Callable[[Tables], Chart]]] = {
    "recording-map": ("surrogate", partial(control_map, "recording")),
    "copy-map": ("surrogate", partial(control_map, "copy")),
    "preferred-directions": ("tuning", preferred_directions),
    "on-together": ("interactions", on_together),
    "patterns": ("interactions", patterns),
    "correlations": ("predictive", correlations),
    "fano": ("predictive", fano),
}
