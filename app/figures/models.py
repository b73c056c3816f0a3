"""Figures that belong to one model or another. Each draws what the model left in `Result.extras`."""

import numpy as np

from cofire.app.figures.chart import GREY, MARK, PALETTE, Axis, Chart, Empty, Heat, Scale, Series, colour
from cofire.app.figures.matrices import MOST_SIDE_BY_SIDE, neuron_matrix
from cofire.app.figures.study import Study
from cofire.app.view import View

MOST_MEMBERS = 60


def jumps(study: Study, view: View) -> Chart:
    jump = study.result.extras["jump"]
    counts, best = np.arange(1, len(jump) + 1), int(jump.argmax())
    series = [
        Series("bars", counts, jump, "Jump", PALETTE[0], legend=False),
        Series("bars", [best + 1], [jump[best]], f"Largest: K = {best + 1}", MARK),
    ]
    return Chart("Sugar and James's jump statistic", _counts(counts), Axis("Jump, against the largest"), series)


def distortion(study: Study, view: View) -> Chart:
    values = study.result.extras["distortion"]
    counts = np.arange(1, len(values) + 1)
    series = [
        Series("line", counts, values, colour=PALETTE[0]),
        Series("dots", counts, values, "Distortion", PALETTE[0]),
    ]
    return Chart("Distortion", _counts(counts), Axis("Share of variance left"), series)


def covariance(study: Study, view: View) -> Chart:
    neurons = study.shown(view, MOST_SIDE_BY_SIDE)
    values = study.result.extras["covariance"][np.ix_(neurons, neurons)]
    reach = float(f"{np.nanmedian(np.diag(values)) / 2:.1g}") or 1.0
    roots = study.recording.is_counts and "counting_noise" not in study.result.extras
    title = "Covariance" + " of square-root counts" * roots
    return neuron_matrix(
        study, view, neurons, "Fitted covariance, all cells", Heat(values, Scale(title, -reach, reach))
    )


def loadings(study: Study, view: View) -> Chart:
    cluster, extras = study.cluster(view), study.result.extras
    if cluster is None:
        raise Empty("No cluster was found.")
    times = extras["loading_times"]
    series = [Series("dashes", times[[0, -1]], [0, 0])]
    series += _lines(study, view, study.members(cluster), times, extras["loading_profile"], colour(cluster), 0.7)
    x = Axis("Time" + ", at each spline's centre" * ("knots" in extras))
    return Chart(f"Loadings of {study.name(cluster)}", x, Axis("Loading", span=(-1, 1)), series)


def profile(study: Study, view: View) -> Chart:
    """A cluster's mean profile over its members. `partition=best` takes the best partition's cluster instead."""
    extras = study.result.extras
    best = view.get("partition") == "best" and "best_partition" in extras
    labels, means = (
        (extras["best_partition"], extras["best_profiles"]) if best else (study.result.cluster, extras["mean_profiles"])
    )
    cluster = view.cluster or 1
    if cluster > len(means):
        raise Empty("No such cluster was found.")
    members, order = np.flatnonzero(labels == cluster), np.argsort(extras["profile_times"], kind="stable")
    times, shade = extras["profile_times"][order], GREY if best else colour(cluster)
    x = Axis(str(extras["profile_axis"]).capitalize())
    if study.result.settings.time_scale == "rank":
        x, times = x._replace(names=[f"{time:g}" for time in times]), np.arange(len(times))
    series = _lines(study, view, members, times, extras["profiles"][:, order], shade, 0.3)
    name = "BLUP mean profile" if "best_partition" in extras else "Mean profile"
    series.append(Series("line", times, means[cluster - 1, order], name, PALETTE[0] if best else shade, 2.2))
    title = f"Number {cluster} by contribution" if best else study.name(cluster)
    y = Axis("Value" if study.result.settings.preset == "paper" else "Standardised value")
    shown = f"{MOST_MEMBERS} of them are drawn." * (len(members) > MOST_MEMBERS)
    return Chart(f"{title}: {len(members)} profile{'s' * (len(members) > 1)}", x, y, series, caption=shown)


def contributions(study: Study, view: View) -> Chart:
    values, labels = study.result.extras["contribution"], study.result.extras["best_partition"]
    if not len(values):
        raise Empty("In the best partition every profile is alone.")
    counts = np.arange(1, len(values) + 1)
    notes = [f"{np.sum(labels == k)} profiles" for k in counts]
    series = [Series("bars", counts, values, "Contribution", PALETTE[0], legend=False, notes=notes)]
    x = _counts(counts)._replace(title="Cluster of the best partition")
    return Chart("Contribution to the log likelihood", x, Axis("Nats"), series)


def dendrogram(study: Study, view: View) -> Chart:
    """From SciPy's linkage matrix over the analysed neurons. A branch within one cluster has its colour."""
    tree, neurons = study.result.extras["tree"], np.flatnonzero(study.result.cluster >= 0)
    leaves: list[list[int]] = [[leaf] for leaf in range(len(neurons))]
    for left, right in tree[:, :2].astype(int):
        leaves.append(leaves[left] + leaves[right])
    places, heights = np.argsort(leaves[-1]).astype(float).tolist(), [0.0] * len(neurons)
    clusters, branches = study.result.cluster[neurons].tolist(), dict[str, list[tuple[float, float]]]()
    for (left, right), height in zip(tree[:, :2].astype(int).tolist(), tree[:, 2].tolist(), strict=True):
        places.append((places[left] + places[right]) / 2)
        heights.append(height)
        clusters.append(clusters[left] if clusters[left] == clusters[right] else 0)
        corners = [(places[left], heights[left]), (places[left], height), (places[right], height)]
        branches.setdefault(colour(clusters[-1]), []).extend([*corners, (places[right], heights[right]), (np.nan,) * 2])
    lines = {shade: np.array(points) for shade, points in branches.items()}
    ids = [study.ids[neuron] for neuron in neurons[leaves[-1]]]
    series = [Series("line", xy[:, 0], xy[:, 1], "", shade, 0.8) for shade, xy in lines.items()]
    series.append(Series("dots", np.arange(len(ids)), np.zeros(len(ids)), "Neuron", size=0.5, legend=False))
    table = dict(zip(("left", "right", "height", "size"), tree.T.tolist(), strict=True))
    x = Axis("Neuron", ids, picks=("neuron", ids))
    return Chart("Dendrogram of all the data", x, Axis("Distance"), series, table=table)


def _counts(counts: np.ndarray) -> Axis:
    return Axis("Clusters", ticks={float(k): str(k) for k in counts[:: len(counts) // 21 + 1]})


def _lines(
    study: Study, view: View, neurons: np.ndarray, x: np.ndarray, rows: np.ndarray, shade: str, opacity: float
) -> list[Series]:
    """One line per neuron, bridging its gaps; the selected neurons stand out."""
    chosen = [neuron for neuron in study.selected(view) if neuron in neurons]
    others = [neuron for neuron in neurons.tolist() if neuron not in chosen][:MOST_MEMBERS]
    series = []
    for neuron in others + chosen:
        seen, marked = np.isfinite(rows[neuron]), neuron in chosen
        look = (MARK, 1.2, 1.0) if marked else (shade, 0.7, opacity)
        series.append(Series("line", x[seen], rows[neuron, seen], f"Neuron {study.ids[neuron]}", *look, legend=marked))
    return series
