"""The ranked lists of a run, as tables. The page shows their first rows, and the exports hold them all."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from cofire.app.figures.study import Study
from cofire.app.figures.values import mean, rate_unit
from cofire.app.view import View
from cofire.core.findings.groups import cut_off
from cofire.core.findings.pairs import apart_pairs, evidence_level, lone_neurons, switching_pairs


class Ranking(NamedTuple):
    about: str  # what it takes to be listed
    total: int
    columns: list[str]
    neurons: list[list[int]]  # per row
    rows: Sequence[Sequence[Any]]  # the columns after that of the neurons

    def table(self, study: Study) -> dict[str, list[Any]]:
        who = [", ".join([study.ids[neuron] for neuron in neurons]) for neurons in self.neurons]
        rest = ([row[place] for row in self.rows] for place in range(len(self.columns) - 1))
        return dict(zip(self.columns, (who, *rest), strict=True))


def groups(study: Study, view: View, most: int) -> Ranking:
    in_stretch = np.isin(study.result.cluster, study.stretches)
    found = [g for g in study.groups(view.together, view.apart) if in_stretch[list(g.neurons)].mean() <= 0.5]
    rows = [
        [
            len(g.neurons),
            f"{g.cells} of {study.cells}",
            cut_off(len(g.neurons), view.together),
            round(g.probability, 2),
            _rate(study, g.neurons),
        ]
        for g in found[:most]
    ]
    about = "Sets whose joint probability passes the cut-off for their size in at least a quarter of the cells."
    about += " Those that lie mostly in a stretch of a gradient are no groups, and are left out." * bool(
        study.stretches
    )
    columns = ["Neurons", "Size", "In cells", "Cut-off", "Mean probability", f"Mean {_unit(study)}"]
    return _placed(study, Ranking(about, len(found), columns, [list(group.neurons) for group in found[:most]], rows))


def switching(study: Study, view: View, most: int) -> Ranking:
    tally = study.tally(view.together, view.apart)
    found, rows = switching_pairs(tally, study.result.pair_prior), []
    for pair in found[:most].tolist():
        cells = np.broadcast_to(study.result.together(pair), study.rates.shape[1:])
        rates = [
            _rates(mean(study.rates[pair][:, where], axis=1)) for where in (cells > view.together, cells < view.apart)
        ]
        rows.append([int(tally.together[*pair]), int(tally.apart[*pair]), *rates])
    about = (
        "Together in at least a tenth of the cells, and in another tenth apart while one of the two has a partner. "
        "Compare the rates: a neuron that only falls silent has not switched."
    )
    columns = ["Pair", "Cells together", "Cells apart", f"{_unit(study).capitalize()} when together", "When apart"]
    return _placed(study, Ranking(about, len(found), columns, found[:most].tolist(), rows))


def together(study: Study, view: View, most: int) -> Ranking:
    result = study.result
    found = np.argwhere(np.triu(result.coclustering > view.together, 1))
    found = found[np.lexsort((-np.abs(result.correlation[*found.T]), -result.coclustering[*found.T].round(2)))]
    first = tuple(found[:most].T)
    numbers = _short(result.coclustering[first], 2), _short(result.correlation[first], 2)
    rows = list(zip(*numbers, _pair_rates(study, found[:most]), strict=True))
    columns = ["Pair", "Probability", "Fitted correlation", _unit(study).capitalize()]
    return _placed(
        study,
        Ranking(f"An overall probability above {view.together:g}.", len(found), columns, found[:most].tolist(), rows),
    )


def apart(study: Study, view: View, most: int) -> Ranking:
    tally, prior = study.tally(view.together, view.apart), study.result.pair_prior
    found = apart_pairs(tally, prior)
    first = tuple(found[:most].T)
    numbers = tally.cells[first].tolist(), _short(tally.mean[first], 3), [round(prior, 3)] * len(first[0])
    rows = list(zip(*numbers, _pair_rates(study, found[:most]), strict=True))
    about = f"Below {view.apart:g} in every tile, {_against_prior(prior)}"
    columns = ["Pair", "Cells", "Mean probability", "Prior", _unit(study).capitalize()]
    return _placed(study, Ranking(about, len(found), columns, found[:most].tolist(), rows))


def lone(study: Study, view: View, most: int) -> Ranking:
    tally, prior = study.tally(view.together, view.apart), study.result.pair_prior
    found, rows = lone_neurons(tally, prior), []
    for neuron in found[:most].tolist():
        always = np.sum((tally.apart[neuron] == tally.cells[neuron]) & (tally.cells[neuron] > 0))
        others = f"{always} of {np.count_nonzero(tally.cells[neuron])}"
        rows.append([others, round(float(tally.mean[neuron].max()), 3), round(prior, 3), _rate(study, [neuron])])
    about = f"Never together with another neuron, apart from each in over 80% of the cells, {_against_prior(prior)}"
    columns = ["Neuron", "Always apart from", "Highest mean probability", "Prior", _unit(study).capitalize()]
    return Ranking(about, len(found), columns, found[:most, None].tolist(), rows)


def decoding(study: Study, view: View, most: int) -> Ranking:
    found = study.decoding(view.size)
    members = [np.flatnonzero(found.group == number).tolist() for number in range(1, found.group.max() + 1)]
    members += np.argwhere(found.group == 0).tolist()
    rows = [[len(who), _sources(study, who)] for who in members[:most]]
    about = (
        f"Every analysed neuron in one set of at most {view.size}, for a decoder to model jointly. The sets keep "
        f"{found.kept:.0%} of the shared variability (summed squared fitted correlations)."
    )
    return Ranking(about, len(members), ["Neurons", "Size", "From clusters"], members[:most], rows)


RANKINGS: dict[str, tuple[str, Callable[[Study, View, int], Ranking]]] = {
    "groups": ("Stable groups", groups),
    "switching": ("Switching pairs", switching),
    "together": ("Pairs together", together),
    "apart": ("Pairs apart", apart),
    "lone": ("Lone neurons", lone),
    "decoding": ("For decoding", decoding),
}


def offered(study: Study) -> list[str]:
    """Switching needs cells, and decoding needs trials."""
    lacking = ["switching"] * (study.cells == 1) + ["decoding"] * study.recording.is_profiles
    return [name for name in RANKINGS if name not in lacking]


def _placed(study: Study, ranking: Ranking) -> Ranking:
    """With a second column that says where each row's neurons are, and so gives their clusters' verdicts."""
    if study.result.cluster_distinct is None:
        return ranking
    rows = [[_sources(study, who), *row] for who, row in zip(ranking.neurons, ranking.rows, strict=True)]
    return ranking._replace(columns=[ranking.columns[0], "In", *ranking.columns[1:]], rows=rows)


def _against_prior(prior: float) -> str:
    return (
        f"and on average below {evidence_level(prior):.3f}: a third of the prior odds, so that too little data does "
        "not read as independence."
    )


def _sources(study: Study, neurons: list[int]) -> str:
    clusters, tested = study.result.cluster[neurons].tolist(), study.result.cluster_distinct is not None
    outside = {study.status[neuron] for neuron, cluster in zip(neurons, clusters, strict=True) if cluster < 1}
    inside = [study.title(k) if tested else f"#{k}" for k in sorted(set(clusters)) if k > 0]
    return ", ".join([*sorted(outside), *inside])


def _unit(study: Study) -> str:
    return rate_unit(study.recording)


def _short(values: np.ndarray, digits: int) -> list[float | None]:
    return [value if value == value else None for value in values.astype(float).round(digits).tolist()]


def _pair_rates(study: Study, pairs: np.ndarray) -> list[str]:
    texts = [f"{rate:.3g}" for rate in mean(study.rates, axis=(1, 2))]
    return [f"{texts[one]} and {texts[other]}" for one, other in pairs.tolist()]


def _rate(study: Study, neurons: Sequence[int]) -> float:
    """Continuous values may be in any unit, so they keep three digits wherever those are."""
    rate = float(mean(study.rates[list(neurons)]))
    return round(rate, 2) if study.recording.is_counts else float(f"{rate:.3g}")


def _rates(values: np.ndarray) -> str:
    return " and ".join(f"{value:.3g}" for value in values)
