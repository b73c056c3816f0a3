"""The table of a run's figures. Each is a pure function from a `Study` and a `View` to a `Chart`.

A row here lets a tab show the figure (`Scene.figure`), and gives it a REST route in every format.
"""

from collections.abc import Callable
from typing import NamedTuple

from cofire.app.figures import atlas, blocks, clusters, matrices, models, overview, pairs, signals, strength, traces
from cofire.app.figures.chart import Chart
from cofire.app.figures.study import Study
from cofire.app.view import View


class Entry(NamedTuple):
    draw: Callable[[Study, View], Chart]
    fields: tuple[str, ...]  # of the view, which it reads; it is drawn again only when one of them changes
    applies: Callable[[Study], bool] = lambda study: True


def _has_trials(study: Study) -> bool:
    return not study.recording.is_profiles


def _leaves(extra: str) -> Callable[[Study], bool]:
    return lambda study: extra in study.result.extras


def _has_blocks(study: Study) -> bool:
    return study.result.settings.model == "block"


def _has_strengths(study: Study) -> bool:
    return study.result.cell_strength is not None and bool(study.clusters) and study.rates[0].size > 1


def _has_background(study: Study) -> bool:
    return study.result.background_loading is not None and study.result.background_loading.size > 0


CELL, NEURONS = ("condition", "bin"), ("neuron", "cluster", "order", "among")
FIGURES = {
    "map": Entry(overview.neuron_map, ()),
    "variance": Entry(overview.variance, (), lambda study: study.result.variance_parts is not None),
    "dimensions": Entry(overview.dimensions, (), _has_background),
    "strength": Entry(strength.strength, ("cluster",), _has_strengths),
    "coclustering": Entry(matrices.overall, NEURONS),
    "atlas": Entry(atlas.atlas, (*NEURONS, "show"), lambda study: study.cells > 1),
    "raw-correlation": Entry(matrices.raw_correlation, NEURONS + CELL, _has_trials),
    "fitted-correlation": Entry(matrices.fitted_correlation, NEURONS + CELL, _has_trials),
    "cell-coclustering": Entry(matrices.probability, NEURONS + CELL, _has_trials),
    "members": Entry(clusters.members, ("cluster",)),
    "psth": Entry(clusters.time_course, ("cluster", "neuron", "condition"), lambda study: study.rates.shape[2] > 1),
    "tuning": Entry(clusters.tuning, ("cluster", "neuron"), lambda study: study.rates.shape[1] > 1),
    "areas": Entry(clusters.make_up, ("cluster",), lambda study: "area" in study.recording.metadata),
    "residuals": Entry(clusters.residuals, ("cluster", *CELL), _has_trials),
    "flow": Entry(clusters.flow, ("condition",), lambda study: study.result.grid[1] > 1),
    "joint": Entry(atlas.joint, ("neuron", "together", "apart", *CELL)),
    "scatter": Entry(pairs.scatter, ("neuron", "together", *CELL), _has_trials),
    "rates": Entry(pairs.rates, ("neuron",)),
    "pair-probabilities": Entry(pairs.probabilities, ("together", "apart")),
    "spreads": Entry(signals.spreads, (), _leaves("shared_spread")),
    "factor-numbers": Entry(signals.factor_numbers, (), _leaves("factor_loading")),
    "factor-plane": Entry(signals.factor_plane, ("cluster",), _leaves("factor_loading")),
    "trace": Entry(traces.trace, ("quantity", *CELL)),
    "distribution": Entry(traces.distribution, ("quantity", *CELL)),
    "autocorrelation": Entry(traces.lags, ("quantity", *CELL)),
    "number-of-clusters": Entry(traces.number_of_clusters, CELL),
    "covariance": Entry(models.covariance, NEURONS, _leaves("covariance")),
    "jump": Entry(models.jumps, (), _leaves("jump")),
    "distortion": Entry(models.distortion, (), _leaves("jump")),
    "loadings": Entry(models.loadings, ("cluster", "neuron"), _leaves("loading_profile")),
    "mean-profile": Entry(models.profile, ("cluster", "neuron", "partition"), _leaves("profiles")),
    "contribution": Entry(models.contributions, (), _leaves("contribution")),
    "dendrogram": Entry(models.dendrogram, (), _leaves("tree")),
    "block-correlation": Entry(blocks.matrix, CELL, _has_blocks),
    "block-intervals": Entry(blocks.intervals, CELL, _has_blocks),
}
