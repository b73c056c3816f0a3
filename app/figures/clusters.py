"""One cluster's members and activity, and how neurons flow between clusters over the bins."""

from collections import Counter

import numpy as np

from cofire.app.figures.chart import GREY, MARK, Axis, Chart, Empty, Heat, Scale, Series, boxes, colour, spaced
from cofire.app.figures.study import Study
from cofire.app.figures.values import condition_names, mean, rate_unit
from cofire.app.view import View

MOST_LINES, MOST_ENTRIES = 40, 300_000


def members(study: Study, view: View) -> Chart:
    cluster, neurons = _chosen(study, view)
    ids, places = [study.ids[neuron] for neuron in neurons], np.arange(len(neurons))
    loading = study.result.loading[neurons]
    series = [Series("bars", places, loading, "Signed loading", colour(cluster))] * bool(np.isfinite(loading).any())
    series.append(Series("dots", places, study.result.probability[neurons], "Probability of membership", GREY, 1.2))
    y = Axis(span=(min(np.nan_to_num(loading).min(), 0) - 0.05, 1.08))
    return Chart(f"Members of {study.title(cluster)}", Axis("Neuron", ids, picks=("neuron", ids)), y, series)


def residuals(study: Study, view: View) -> Chart:
    cluster, neurons = _chosen(study, view)
    neurons = neurons[: MOST_ENTRIES // study.residuals.shape[1] + 2]
    ids, bins = [study.ids[neuron] for neuron in neurons], study.entries(study.cell(view))[1]
    values = mean(study.residuals[neurons][:, :, bins], axis=2)
    values /= np.maximum(np.sqrt(mean(values**2, axis=1)), 1e-9)[:, None]
    trials = values.shape[1]
    step = 10 ** int(np.log10(max(trials / 2, 1))) * (2 if 80 < trials < 200 or trials > 800 else 1)
    ticks = {trial - 1.0: str(trial) for trial in range(step, trials + 1, step)}
    return Chart(
        f"Residuals of {study.title(cluster)}, trial by trial" + f", bin {bins[0] + 1}" * (len(bins) == 1),
        Axis("Trial, in recording order", [f"trial {t + 1}" for t in range(trials)], ticks, (-0.5, trials - 0.5)),
        Axis(
            "Neuron", [f"neuron {one}" for one in ids], Axis("", ids).marks(), (len(ids) - 0.5, -0.5), ("neuron", ids)
        ),
        heat=Heat(values, Scale("Residual (s.d.)", -3, 3)),
        caption="Shared variability shows as vertical stripes; drift as slow bands.",
    )


def time_course(study: Study, view: View) -> Chart:
    cluster, neurons = _chosen(study, view)
    recording, condition = study.recording, view.condition
    if recording.is_profiles:
        x, times = Axis("Time"), recording.times
    else:
        x, times = Axis("Bin", [str(b + 1) for b in range(len(recording.times))]), np.arange(len(recording.times))
    if condition and 1 < len(recording.conditions) >= condition:
        rates, where = study.rates[neurons, condition - 1], f", condition {condition_names(recording)[condition - 1]}"
    else:
        rates, where = mean(study.rates[neurons], axis=1), ""
    title = f"{'Profiles' if recording.is_profiles else 'PSTHs'} of {study.title(cluster)}{where}"
    return Chart(title, x, rate_axis(study), member_lines(study, view, cluster, neurons, times, rates))


def tuning(study: Study, view: View) -> Chart:
    cluster, neurons = _chosen(study, view)
    names = condition_names(study.recording)
    series = member_lines(study, view, cluster, neurons, np.arange(len(names)), mean(study.rates[neurons], axis=2))
    return Chart(f"Tuning of {study.title(cluster)}", Axis("Condition", names), rate_axis(study), series)


def make_up(study: Study, view: View) -> Chart:
    cluster, neurons = _chosen(study, view)
    if "area" not in study.recording.metadata:
        raise Empty("The recording names no areas.")
    names, index = np.unique(study.recording.metadata["area"].astype(str), return_inverse=True)
    places = np.arange(len(names))
    inside, everyone = (np.bincount(index[who], minlength=len(names)) for who in (neurons, study.result.cluster >= 0))
    series = [
        Series("bars", places, inside, "Members", colour(cluster), 0.7, 0.8),
        Series("dots", places, everyone * len(neurons) / everyone.sum(), "If area did not matter", MARK, 1.2),
    ]
    return Chart(f"Areas of {study.title(cluster)}", Axis("Area", names.tolist()), Axis("Neurons"), series)


def flow(study: Study, view: View) -> Chart:
    """Clusters as stacked blocks in each bin, joined by ribbons as wide as the number of neurons that take them."""
    rows, bins = study.result.grid
    if bins < 2:
        raise Empty("This run pools the bins.")
    places, caption = study.result.cell_cluster, "The most probable clustering of each cell; the atlas shows how sure."
    if study.result.draws.shape[1] == 1:
        places, caption = np.tile(study.result.cluster, (rows, bins, 1)), "Only sure switches are drawn."
        for neuron, switch in study.switches.items():
            places[switch.where >= 0, neuron] = switch.where[switch.where >= 0]
    busiest = int((np.diff(places, axis=1) != 0).sum(axis=(1, 2)).argmax())
    row = view.condition - 1 if view.condition and view.condition <= rows else busiest
    ever = (places[row] > 0).any(axis=0)
    labels, ids = np.maximum(places[row][:, ever], 0), study.result.neuron[ever]
    if not labels.size:
        raise Empty("No neuron is in a cluster here.")
    present = sorted(np.unique(labels).tolist(), key=lambda cluster: cluster or np.inf)
    sizes = np.array([[np.sum(column == cluster) for cluster in present] for column in labels])
    room = sizes.max(axis=0) + 0.03 * len(ids)
    top = dict(zip(present, (room.cumsum() - room).tolist(), strict=True))

    ease = np.linspace(0, 1, 10)
    along, ease = 0.06 + 0.88 * ease, ease**2 * (3 - 2 * ease)
    ribbons: dict[tuple[int, bool], list[np.ndarray]] = {}
    moves: list[tuple[float, float, str]] = []
    for bin_ in range(bins - 1):
        leaving, arriving = dict(top), dict(top)
        steps = Counter(zip(labels[bin_].tolist(), labels[bin_ + 1].tolist(), strict=True))
        for (source, target), count in sorted(steps.items(), key=lambda step: step[0][0] != step[0][1]):
            upper = leaving[source] + ease * (arriving[target] - leaving[source])
            outline = [np.r_[bin_ + along, bin_ + along[::-1], np.nan], np.r_[upper, upper[::-1] + count, np.nan]]
            ribbons.setdefault((source, source != target), []).append(np.array(outline))
            leaving[source], arriving[target] = leaving[source] + count, arriving[target] + count
            if source != target:
                who = ", ".join(ids[(labels[bin_] == source) & (labels[bin_ + 1] == target)][:8])
                step = " → ".join(study.name(k) if k else "No cluster" for k in (source, target))
                moves.append((bin_ + 0.5, upper.mean() + count / 2, f"{who}: {step}"))
    series = [
        Series("area", *np.hstack(parts), colour=colour(cluster), opacity=0.85 if moving else 0.3)  # type: ignore[misc]
        for (cluster, moving), parts in sorted(ribbons.items(), key=lambda item: item[0][1])
    ]
    for cluster, counts in zip(present, sizes.T, strict=True):
        corners = [(b - 0.06, b + 0.06, top[cluster], top[cluster] + count) for b, count in enumerate(counts) if count]
        series.append(Series("area", *boxes(corners), colour=colour(cluster)))
    if moves:
        across, down, notes = zip(*moves, strict=True)
        series.append(Series("dots", across, down, "Neurons that move", MARK, 0.8, notes=notes))
    ticks = {
        top[k] + size / 2: study.tick(k) if k else "none" for k, size in zip(present, sizes.max(axis=0), strict=True)
    }
    return Chart(
        "Membership across bins" + f", condition {study.grid_names[0][row]}" * (rows > 1),
        Axis("Bin", ticks=Axis("", study.grid_names[1]).marks()),
        Axis("Cluster", ticks=spaced(ticks, room.sum() / 16), span=(float(room.sum()), -0.5)),
        series,
        caption=caption + " S marks a stretch of a gradient." * bool(study.stretches),
        table={"neuron": ids.tolist()} | {f"bin {b + 1}": column.tolist() for b, column in enumerate(labels)},
    )


def rate_axis(study: Study) -> Axis:
    return Axis(f"Mean, {rate_unit(study.recording)}".replace(", value", " value"))


def _chosen(study: Study, view: View) -> tuple[int, np.ndarray]:
    cluster = study.cluster(view)
    if cluster is None:
        raise Empty("This run found no cluster.")
    return cluster, study.members(cluster)


def member_lines(
    study: Study, view: View, cluster: int, neurons: np.ndarray, x: np.ndarray, rates: np.ndarray
) -> list[Series]:
    """The members as one thin broken line, which draws much faster than a trace each, under their mean."""
    selected = np.isin(neurons, study.selected(view))
    series = []
    for name, shade, rows in (
        ("Members", colour(cluster), np.flatnonzero(~selected)[:MOST_LINES]),
        ("Selected", MARK, np.flatnonzero(selected)),
    ):
        if len(rows):
            y = np.c_[rates[rows], np.full(len(rows), np.nan)].ravel()
            notes = np.repeat([f"neuron {study.ids[neuron]}" for neuron in neurons[rows]], len(x) + 1).tolist()
            across, opacity = np.tile(np.r_[x, np.nan], len(rows)), 0.4 if name == "Members" else 1
            series.append(Series("line", across, y, name, shade, 0.7, opacity, name != "Members", notes))
    return [*series, Series("line", x, mean(rates, axis=0), "Mean of members", colour(cluster), 1.8)]
