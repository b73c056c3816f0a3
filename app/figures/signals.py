"""How large, and how many, the shared signals are: the views of the count and multi-factor models."""

import numpy as np

from cofire.app.figures.chart import SEQUENTIAL, Axis, Chart, Empty, Series, colour
from cofire.app.figures.study import Study
from cofire.app.view import View
from cofire.core.checks.finding import table


def _notes(study: Study, neurons: np.ndarray) -> list[str]:
    return [f"Neuron {study.ids[neuron]}" for neuron in neurons]


def spreads(study: Study, view: View) -> Chart:
    private, shared = (study.result.extras[name] for name in ("private_spread", "shared_spread"))
    # A run of release 0.1.0 keeps the series that it had.
    outside = "Alone or unsure" if study.result.sampler and "unsure" in study.status else "Alone"
    sets = {k: study.members(k) for k in (*study.clusters, 0)}
    series = [
        Series(
            "dots", private[who], shared[who], study.name(k) if k else outside, colour(k), 1.4, notes=_notes(study, who)
        )
        for k, who in sets.items()
        if len(who)
    ]
    link = "log rate" if study.result.settings.model == "poisson" else "logit"
    x, y = Axis("The neuron's own"), Axis("Shared with its cluster")
    return Chart(f"Standard deviations of the {link} from trial to trial", x, y, series)


def factor_numbers(study: Study, view: View) -> Chart:
    chances = study.result.extras["factor_probability"]
    if not len(chances):
        raise Empty("No cluster was found.")
    names, below = [study.tick(k) for k in study.clusters], chances.cumsum(axis=1) - chances
    series = [
        Series("bars", np.arange(len(names)), chances[:, q], f"{q + 1} factor{'s' * (q > 0)}", shade, base=below[:, q])
        for q, shade in zip(range(chances.shape[1]), SEQUENTIAL[1::2] + SEQUENTIAL[2::2], strict=False)
    ]
    return Chart("How many factors each cluster has", Axis("Cluster", names), Axis("Probability", span=(0, 1)), series)


def factor_plane(study: Study, view: View) -> Chart:
    cluster = study.cluster(view)
    if cluster is None:
        raise Empty("No cluster was found.")
    members = study.members(cluster)
    loading = study.result.extras["factor_loading"][members]
    first, second = np.nan_to_num(np.c_[loading, np.zeros(len(members))])[:, :2].T
    reach = 1.15 * max(np.abs(first).max(), np.abs(second).max(), 0.1)
    series = [
        Series("dashes", [-reach, reach, np.nan, 0, 0], [0, 0, np.nan, -reach, reach]),
        Series(
            "dots", first, second, study.name(cluster), colour(cluster), 1.6, legend=False, notes=_notes(study, members)
        ),
    ]
    x, y = (Axis(f"Correlation with factor {q}", span=(-reach, reach)) for q in (1, 2))
    numbers = table(neuron=study.result.neuron[members], **{f"factor {q}": row for q, row in enumerate(loading.T, 1)})
    return Chart(f"{study.name(cluster)}: loadings", x, y, series, aspect=1.0, table=numbers)
