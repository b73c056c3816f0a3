"""What the chains did: the monitored quantities, none of which depends on how clusters are labelled."""

from collections.abc import Sequence

import numpy as np

from cofire.app.figures.chart import GREY, PALETTE, Axis, Chart, Empty, Series, boxes, colour
from cofire.app.figures.study import Study
from cofire.app.view import View
from cofire.core.findings.counts import cluster_counts, prior_clusters
from cofire.core.posterior.diagnostics import autocorrelation, effective_size, r_hat

MOST_POINTS, MOST_LAGS = 600, 60
TITLES = {"log posterior": "Log posterior", "clusters": "Number of clusters", "alone": "Neurons alone"}


def chains(rows: Sequence[np.ndarray], warm_up: int, quantity: str, legend: bool = True) -> Chart:
    """One line per chain. Each has `warm_up` rows before its kept draws, and may be shorter than the others."""
    longest = max(map(len, rows), default=0)
    if not longest:
        raise Empty("Waiting for the first sweeps.")
    stride = 2 ** int(np.log2(max(longest / MOST_POINTS * 2, 1)))
    # The first sweeps are so far off that they would flatten everything after them.
    settled = np.concatenate([row[min(warm_up // 2, len(row) // 2) :] for row in rows])
    margin = max(0.08 * np.ptp(settled), 0.5)
    low, high = float(settled.min() - margin), float(settled.max() + margin)
    series = [Series("area", *boxes([(-warm_up, 0, low, high)]), opacity=0.16)] * (warm_up > 0)
    for chain, row in enumerate(rows):
        x = np.arange(len(row))[::stride] - warm_up + 1
        series.append(
            Series("line", x, row[::stride], f"Chain {chain + 1}", colour(chain + 1), 0.7, 0.85, legend and chain < 8)
        )
    key = [("Warm-up", f"{GREY}55")] * (legend and warm_up > 0)
    whole = {float(n): str(n) for n in range(int(np.ceil(low)), int(high) + 1)} if high - low < 5 else None
    return Chart(TITLES.get(quantity, quantity), Axis("Draw"), Axis(ticks=whole, span=(low, high)), series, key=key)


def trace(study: Study, view: View) -> Chart:
    name, warm_up, kept = _monitored(study, view)
    chart = chains(list(np.c_[warm_up, kept]), warm_up.shape[1], name)
    return chart._replace(title=f"{chart.title}, {study.cell_name(_cell(study, view))}")


def distribution(study: Study, view: View) -> Chart:
    name, _, kept = _monitored(study, view)
    whole = bool((kept % 1 == 0).all() and np.ptp(kept) < 60)
    edges = np.arange(kept.min() - 1.5, kept.max() + 2) if whole else np.histogram_bin_edges(kept, 24)
    series = []
    for chain, row in enumerate(kept):
        share = np.histogram(row, edges)[0] / len(row)
        series.append(Series("line", (edges[1:] + edges[:-1]) / 2, share, f"Chain {chain + 1}", colour(chain + 1)))
    caption = f"R-hat {r_hat(kept):.3f}; effective sample size {effective_size(kept):,.0f} of {kept.size:,} draws."
    return Chart("Distribution", Axis(TITLES.get(name, name)), Axis("Share of draws"), series, caption=caption)


def lags(study: Study, view: View) -> Chart:
    kept = _monitored(study, view)[2]
    if not np.ptp(kept):
        raise Empty("This quantity is the same in every draw, which is normal when the answer is clear.")
    series = [
        Series("line", np.arange(len(row)), row, f"Chain {chain + 1}", colour(chain + 1))
        for chain, row in enumerate(autocorrelation(kept.astype(float))[:, : min(MOST_LAGS, kept.shape[1] // 2)])
    ]
    return Chart("Autocorrelation", Axis("Lag, in draws"), Axis("Correlation"), series)


def number_of_clusters(study: Study, view: View) -> Chart:
    result, cell = study.result, study.cell(view)
    labels = result.cell_draws[:, cell[0], cell[1]] if cell else result.draws.reshape(-1, len(study.ids))
    posterior = np.bincount(cluster_counts(labels[:: -(-len(labels) // 4000)])[:, 0])
    series = [Series("bars", np.arange(len(posterior)), posterior / posterior.sum(), "Posterior", PALETTE[0])]
    if (prior := prior_clusters(result.settings, len(study.ids) - len(result.excluded))) is not None:
        prior = np.pad(prior, (0, len(posterior)))[: max(len(posterior) + 4, 12)]
        series.append(Series("dots", np.arange(len(prior)), prior, "Prior", PALETTE[1]))
    title = f"Prior and posterior of K, {study.cell_name(cell)}"
    return Chart(title, Axis("Clusters of two or more neurons"), Axis("Probability"), series)


def _quantity(study: Study, view: View) -> int:
    return min(view.quantity, len(study.result.quantities)) - 1


def _cell(study: Study, view: View) -> tuple[int, int] | None:
    """Cells that were fitted together have one log posterior between them."""
    return study.cell(view) if study.result.draws.shape[1] > 1 or _quantity(study, view) else None


def _monitored(study: Study, view: View) -> tuple[str, np.ndarray, np.ndarray]:
    """The quantity's name, and its values as chain x sweep in the warm-up and chain x draw after it."""
    result, column, cell = study.result, _quantity(study, view), _cell(study, view)
    if cell and result.draws.shape[1] == 1:
        kept = cluster_counts(result.cell_draws[:, cell[0], cell[1]], result.cell_cluster[cell] >= 0)[:, column - 1]
        kept = kept.reshape(len(result.trace), -1)
        return result.quantities[column], kept[:, :0], kept
    panels = [cell[0] * result.grid[1] + cell[1]] if cell else slice(None)
    warm_up, kept = (part[:, :, panels][..., column].mean(axis=2) for part in (result.warm_up, result.trace))
    return result.quantities[column], warm_up, kept
