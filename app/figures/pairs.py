"""From a pair to its raw trials, and all pairs against the cut-offs."""

import numpy as np

from cofire.app.figures.chart import GREY, MARK, PALETTE, Axis, Chart, Empty, Series
from cofire.app.figures.clusters import member_lines, rate_axis
from cofire.app.figures.matrices import correlate
from cofire.app.figures.study import Study
from cofire.app.figures.values import condition_names, mean
from cofire.app.view import View

MOST_DOTS = 800  # of each colour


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
    seen, series, thinned = np.isfinite(x + y), [], False
    for name, shade, kept in (("Other cells", GREY, seen & ~together), ("Together", PALETTE[0], seen & together)):
        if kept.any():
            r = x[kept] @ y[kept] / max(np.linalg.norm(x[kept]) * np.linalg.norm(y[kept]), 1e-9)
            # Small counts put many trials on one spot.
            _, first, repeats = np.unique((x + 1j * y)[kept].round(3), return_index=True, return_counts=True)
            stride = -(-len(first) // MOST_DOTS)
            dots, repeats, thinned = np.flatnonzero(kept)[first[::stride]], repeats[::stride], thinned or stride > 1
            notes = [
                f"trial {trials[dot] + 1}, bin {bins[dot] + 1}" + f", and {count - 1} more" * (count > 1)
                for dot, count in zip(dots, repeats.tolist(), strict=True)
            ]
            label = f"{name}, r = {r:z.2f}" if (seen & ~kept).any() else f"r = {r:z.2f}"
            sizes = (1.2 if len(x) < 200 else 0.7) * np.minimum(repeats, 60) ** (1 / 3)
            series.append(Series("dots", x[dots], y[dots], label, shade, sizes, 0.7, notes=notes))
    if not series:
        raise Empty("These neurons were never observed together here.")
    raw, fitted = correlate(study, np.array(pair), None)[0, 1], study.result.correlation[pair[0], pair[1]]
    across, up = (Axis(f"Neuron {study.ids[neuron]} (s.d.)") for neuron in pair)
    caption = f"Over all cells: raw correlation {raw:z.2f}, fitted {fitted:z.2f}." * bool(np.isfinite(raw + fitted))
    caption += " Only some dots are drawn." if thinned else " A larger dot is several trials."
    table = {
        "trial": (trials[seen] + 1).tolist(),
        "bin": (bins[seen] + 1).tolist(),
        "together": together[seen].tolist(),
    }
    for neuron, values in zip(pair, (x, y), strict=True):
        table[f"value of {study.ids[neuron]}"] = study.recording.counts[neuron, trials[seen], bins[seen]].tolist()
        table[f"residual of {study.ids[neuron]}"] = values[seen].astype(float).round(5).tolist()
    return Chart(f"Residuals, {study.cell_name(cell)}", across, up, series, caption=caption, table=table)


def rates(study: Study, view: View) -> Chart:
    """Each condition's PSTH in turn, so that a change of cluster can be held against a change of rate."""
    neurons = study.selected(view)
    if not neurons:
        raise Empty("Select neurons to see their firing rates.")
    conditions, bins = condition_names(study.recording), study.rates.shape[2]
    gap = int(bins > 1)
    names = [text for name in conditions for text in [f"{name}, bin {b + 1}" for b in range(bins)] + [""] * gap]
    ticks = {c * (bins + gap) + (bins - 1) / 2: name for c, name in (Axis("", conditions).marks() or {}).items()}
    x = Axis("Condition" + ", each with its bins in order" * gap, names, ticks)
    if len(conditions) == 1:
        x = Axis("Bin", [str(b + 1) for b in range(bins)])
    curves = np.pad(study.rates[neurons], ((0, 0), (0, 0), (0, gap)), constant_values=np.nan).reshape(len(neurons), -1)
    places = np.arange(curves.shape[1])
    if len(neurons) > 2:
        series = member_lines(study, View(), 0, np.array(neurons), places, curves)
    else:
        series = [
            Series("line", places, curve, f"Neuron {study.ids[neuron]}, mean {mean(curve):.3g}", shade)
            for neuron, curve, shade in zip(neurons, curves, (MARK, PALETTE[0]), strict=False)
        ]
    return Chart("Firing rates" if study.recording.is_counts else "Mean values", x, rate_axis(study), series)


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
