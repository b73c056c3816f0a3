"""The Overview's figures: the map of all neurons, and how their variance divides."""

import numpy as np

from cofire.app.figures.chart import GREY, SEQUENTIAL, Axis, Chart, Empty, Heat, Scale, Series, boxes, spaced
from cofire.app.figures.matrices import cluster_strips, correlate, verdict_caption
from cofire.app.figures.study import Study
from cofire.app.figures.values import mean
from cofire.app.overview import learned_background, percent
from cofire.app.view import View
from cofire.core.census import variance_shares
from cofire.core.models import MODELS

MOST_ROWS = 500  # of the map; more would not get a pixel each
SHADES = ("#3d63dd", "#d9a441", SEQUENTIAL[2], GREY)  # in the order of `census.VARIANCE_PARTS`


def neuron_map(study: Study, view: View) -> Chart:
    """Every analysed neuron. In a large run a row is the mean of a few neighbours."""
    result, neurons = study.result, study.map_order
    pool, ids = -(-len(neurons) // MOST_ROWS), [study.ids[neuron] for neuron in neurons]
    kind, values = _correlation(study, neurons)
    np.fill_diagonal(values, np.nan)
    values = np.pad(values, (0, -len(neurons) % pool), constant_values=np.nan)
    rows = len(values) // pool
    values = mean(values.reshape(rows, pool, rows, pool), axis=(1, 3))
    reach = max(float(f"{np.quantile(np.abs(np.nan_to_num(values)), 0.97):.1g}"), 0.05)

    clusters = result.cluster[neurons]
    far = -0.5 - 0.03 * rows
    series = cluster_strips(study, clusters, (far, -0.5 - 0.008 * rows), pool)
    middles = {float(np.median(np.flatnonzero(clusters == k))): k for k in study.clusters}
    ticks = {(middle + 0.5) / pool - 0.5: study.tick(middles[middle]) for middle in sorted(middles)}
    names = [f"neuron{'s' * (pool > 1)} {', '.join(ids[at : at + pool])}" for at in range(0, len(ids), pool)]
    axis = Axis("", names, spaced(ticks, rows / 16), picks=("neuron", ids) if pool == 1 else None)
    pooled = f"A row is the mean of up to {pool} neurons." * (pool > 1)
    return Chart(
        f"{kind} correlation of all {len(neurons):,} analysed {study.noun}s",
        axis._replace(span=(far, rows - 0.5)),
        axis._replace(span=(rows - 0.5, far)),
        series,
        Heat(values, Scale("Correlation", -reach, reach)),
        " ".join(filter(None, (_order_caption(study), verdict_caption(study), pooled))),
        aspect=1,
        opens="pairs",
    )


def _correlation(study: Study, neurons: np.ndarray) -> tuple[str, np.ndarray]:
    """Its kind and its values. A fit without a learned background would draw even a gradient as blocks."""
    result, profiles = study.result, MODELS[study.result.settings.model].profiles
    if profiles or (result.background_loading is not None and learned_background(result)):
        return "Profile" if profiles else "Fitted", result.correlation[np.ix_(neurons, neurons)]
    return "Raw", correlate(study, neurons, None)


def _order_caption(study: Study) -> str:
    blocks = f"{'Clusters' if study.result.cluster_distinct is None else 'Groups (G)'} come first. "
    banded = "Neurons with like loadings stand side by side, so a gradient shows as a band."
    return (blocks * bool(study.blocks) + banded * bool(study.smooth_loading.size)).strip()


def variance(study: Study, view: View) -> Chart:
    parts = variance_shares(study.result)
    if parts is None:
        raise Empty("This fit has no learned background, so it does not divide the variance.")
    shares = list(parts.values())
    own = "Each neuron's own" if learned_background(study.result) else "Not explained"
    names, ends = ("Distinct groups", "Stretches", "Smooth background", own), 100 * np.cumsum([0, *shares])
    series, key = [], []
    for name, share, shade, left, right in zip(names, shares, SHADES, ends, ends[1:], strict=False):
        if share or name != "Stretches":
            series.append(Series("area", *boxes([(left, right, 0, 1)]), colour=shade))
            key.append((f"{name}: {percent(share)}", shade))
    return Chart(
        "How the trial-to-trial variance divides, on average over neurons",
        Axis(ticks={float(at): f"{at}%" for at in range(0, 101, 25)}, span=(0, 101)),
        Axis(ticks={}, span=(0, 1)),
        series,
        aspect=24,
        table={"part": list(names), "share": np.round(shares, 5).tolist()},
        key=key,
    )


def dimensions(study: Study, view: View) -> Chart:
    loading = study.result.background_loading
    if loading is None or not loading.size:
        raise Empty("This fit has no background.")
    shares = 100 * mean(loading**2, axis=0)
    names = [str(number + 1) for number in range(len(shares))]
    bars = Series("bars", np.arange(len(shares)), shares, "Share of the variance", SHADES[2], legend=False)
    x = Axis("Dimension", names, span=(-0.6, max(len(names), 8) - 0.4))
    return Chart("The background, dimension by dimension", x, Axis("Variance (%)"), [bars])
