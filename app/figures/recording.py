"""A recording before any fit: its rates and trial counts, and what it could reveal."""

from typing import Any

import numpy as np

from cofire.app.figures.chart import PALETTE, Axis, Chart, Heat, Scale, Series, colour
from cofire.app.figures.values import condition_names, mean, mean_rates, rate_unit
from cofire.core.recording import Recording


def cell_rates(recording: Recording) -> Chart:
    rates = mean(mean_rates(recording), axis=0)
    low, high = float(np.nanmin(rates)), float(np.nanmax(rates))
    scale = Scale(rate_unit(recording), low, high) if high > low else Scale(rate_unit(recording), low - 1, low + 2)
    return _grid(
        recording,
        "Rate by condition and bin" if recording.is_counts else "Mean by condition and bin",
        Heat(rates, scale),
    )


def cell_trials(recording: Recording) -> Chart:
    observed = np.isfinite(recording.counts).any(axis=0)
    trials = np.array([observed[recording.condition_index == c].sum(axis=0) for c in range(len(recording.conditions))])
    if np.ptp(trials, axis=1).any():
        return _grid(recording, "Trials by condition and bin", Heat(trials, Scale("Trials", 0, int(trials.max()))))
    bars = Series("bars", np.arange(len(trials)), trials[:, 0], "Trials", PALETTE[0], legend=False)
    return Chart("Trials by condition", Axis("Condition", condition_names(recording)), Axis("Trials"), [bars])


def neuron_rates(recording: Recording) -> Chart:
    rates = mean(mean_rates(recording), axis=(1, 2))
    order = np.argsort(-rates)
    notes = [f"neuron {neuron}" for neuron in recording.neuron[order]]
    dots = Series("dots", np.arange(len(order)) + 1, rates[order], "Mean", PALETTE[0], 0.7, legend=False, notes=notes)
    return Chart("Mean per neuron", Axis("Neurons, ranked"), Axis(rate_unit(recording)), [dots])


def power(analysis: dict[str, Any]) -> Chart:
    series = []
    for number, curve in enumerate(analysis["curves"], 1):
        name = f"{curve['trials']:,} trials" + " (now)" * (number == 1)
        series.append(Series("line", curve["correlation"], curve["found"], name, colour(number)))
        series.append(Series("dots", curve["correlation"], curve["found"], colour=colour(number), size=0.8))
    y = Axis("Share of pairs found", span=(-0.03, 1.03))
    return Chart("Simulated clusters that a fit finds", Axis("Correlation within the cluster"), y, series)


def _grid(recording: Recording, title: str, heat: Heat) -> Chart:
    rows, columns = heat.values.shape
    x = Axis("Bin", [str(bin_ + 1) for bin_ in range(columns)], span=(-0.5, columns - 0.5))
    return Chart(title, x, Axis("Condition", condition_names(recording), span=(rows - 0.5, -0.5)), heat=heat)
