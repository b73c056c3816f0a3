"""From a pair to its raw trials, and all pairs against the cut-offs."""

import numpy as np

from cofire.app.figures.chart import GREY, MARK, PALETTE, Axis, Chart, Empty, Series
from cofire.app.figures.clusters import rate_axis
from cofire.app.figures.matrices import correlate
from cofire.app.figures.study import Study, condition_names, mean
from cofire.app.view import View

MOST_DOTS = 1500


def scatter(study: Study, view: View) -> Chart:
    """One dot per trial and bin. Over all cells, those in which the pair is together are told from the others."""
    pair, cell = study.selected(view)[:2], study.cell(view)
    if len(pair) < 2:
        raise Empty("Select two neurons to see their trials.")
    trials, bins = (index.ravel() for index in np.meshgrid(*study.entries(cell), indexing="ij"))
    x, y = study.residuals[pair][:, trials, bins]
    grid = (len(study.recording.conditions), study.residuals.shape[2])
    together = np.broadcast_to(study.result.together(pair) > view.together, grid)
    together = together[study.recording.condition_index[trials], bins]
    seen, series, stride = np.isfinite(x + y), [], -(-len(x) // MOST_DOTS)
    for name, shade, kept in (("Other cells", GREY, seen & ~together), ("Together", PALETTE[0], seen & together)):
        if kept.any():
            r = x[kept] @ y[kept] / max(np.linalg.norm(x[kept]) * np.linalg.norm(y[kept]), 1e-9)
            dots = np.flatnonzero(kept)[::stride]
            notes = [f"trial {trials[dot] + 1}, bin {bins[dot] + 1}" for dot in dots]
            label = f"{name}, r = {r:.2f}" if (seen & ~kept).any() else f"r = {r:.2f}"
            series.append(
                Series("dots", x[dots], y[dots], label, shade, 1.3 if len(x) < 60 else 0.75, 0.7, True, notes)
            )
    if not series:
        raise Empty("These neurons were never observed together here.")
    raw, fitted = correlate(study, np.array(pair), None)[0, 1], study.result.correlation[pair[0], pair[1]]
    across, up = (Axis(f"Neuron {study.ids[neuron]} (s.d.)") for neuron in pair)
    caption = f"Over all cells: raw correlation {raw:.2f}, fitted {fitted:.2f}." * bool(np.isfinite(raw + fitted))
    caption += f" One dot in {stride} is drawn." * (stride > 1)
    return Chart(f"Residuals, {study.cell_name(cell)}", across, up, series, caption=caption)


def rates(study: Study, view: View) -> Chart:
    """Each condition's PSTH in turn, so that a change of cluster can be held against a change of rate."""
    neurons = study.selected(view)[: len(PALETTE)]
    if not neurons:
        raise Empty("Select neurons to see their firing rates.")
    conditions, bins = condition_names(study.recording), study.rates.shape[2]
    gap = int(bins > 1)
    names = [text for name in conditions for text in [f"{name}, bin {b + 1}" for b in range(bins)] + [""] * gap]
    ticks = {c * (bins + gap) + (bins - 1) / 2: name for c, name in (Axis("", conditions).marks() or {}).items()}
    x = Axis("Condition" + ", each with its bins in order" * gap, names, ticks)
    if len(conditions) == 1:
        x = Axis("Bin", [str(b + 1) for b in range(bins)])
    series = []
    for neuron, shade in zip(neurons, (MARK, *PALETTE), strict=False):
        y = np.c_[study.rates[neuron], np.full((len(conditions), gap), np.nan)].ravel()
        name = f"Neuron {study.ids[neuron]} ({mean(study.rates[neuron]):.3g})"
        series.append(Series("line", np.arange(len(y)), y, name, shade))
    return Chart("Firing rates", x, rate_axis(study), series)


def probabilities(study: Study, view: View) -> Chart:
    values = study.result.coclustering[np.triu(np.ones((len(study.ids),) * 2, bool), 1)]
    counts, edges = np.histogram(values[np.isfinite(values)], 40, (0, 1))
    centres, height = (edges[1:] + edges[:-1]) / 2, np.log10(1 + counts)
    top, kind = height.max() * 1.05, np.digitize(centres, [view.apart, view.together])
    series = []
    for place, (name, shade) in enumerate((("Apart", GREY), ("Uncertain", PALETTE[1]), ("Together", PALETTE[0]))):
        notes = [f"{count:,} pairs" for count in counts[kind == place]]
        series.append(Series("bars", centres[kind == place], height[kind == place], name, shade, 0.028, notes=notes))
    series.append(Series("dashes", [study.result.pair_prior] * 2, [0, top], "Prior", MARK))
    ticks = {float(np.log10(1 + 10**power)): f"{10**power:,}" for power in range(int(top) + 1)}
    return Chart(
        "All pairs",
        Axis("Probability of sharing a cluster", span=(0, 1)),
        Axis("Pairs", ticks=ticks, span=(0, top)),
        series,
        table={"from": edges[:-1].round(3).tolist(), "to": edges[1:].round(3).tolist(), "pairs": counts.tolist()},
    )
