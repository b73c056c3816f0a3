"""Further tests of a run: clusters against tuning, interactions beyond pairs, and how well models predict."""

from collections.abc import Callable
from typing import Any

from dash import html

from cofire.app.pages.context import services
from cofire.app.pages.parts import button, card, download, figure, muted, notice, row, segments, stack, tiles
from cofire.app.pages.scene import Scene, unfinished
from cofire.app.pages.widgets import Bound, Figure, Listing
from cofire.app.server.guard import actor
from cofire.app.services.infos import JobInfo
from cofire.app.wording import named
from cofire.core.checks.catalogue import FEWEST_NEURONS, MOST_NEURONS
from cofire.core.models import MODELS

TESTS = {"tuning": "Tuning", "interactions": "Beyond pairs", "prediction": "Prediction"}
DIGITS = {"preferred": 0, "alignment": 2, "z": 2}  # decimals, by column; otherwise 3
PERIODS = {"360": "Directions, over 360°", "180": "Orientations, over 180°"}


def sections(scene: Scene) -> list[Any]:
    parts: dict[str, Callable[[Scene], list[Any]]] = {
        "tuning": _tuning,
        "interactions": _interactions,
        "prediction": _prediction,
    }
    first = "tuning" if len(scene.study.recording.conditions) > 2 else "interactions"
    chosen = scene.view.get("test") if scene.view.get("test") in TESTS else first
    return [card(row(segments("test", TESTS, chosen))), *parts[chosen](scene)]


def _tuning(scene: Scene) -> list[Any]:
    period = scene.view.get("period") if scene.view.get("period") in PERIODS else "360"
    arguments = {"circle": period, "angles": scene.view.get("angles").replace(",", " ").split()}
    field = {
        "label": "Angles of the conditions, in order",
        "placeholder": "As their labels say",
        "size": "xs",
        "w": 300,
    }
    controls = row(
        segments("period", PERIODS, period),
        Bound(kind="TextInput", field="angles", fallback="", options=field),
        kind="ends",
    )

    def body(job: JobInfo) -> Any:
        columns = {"cluster": "Cluster", "tuned": "Tuned members", "preferred": "Mean direction (°)"}
        clusters = _listing(scene, job, "clusters", columns | {"alignment": "Alignment, 0 to 1", "p": "Adjusted p"})
        return tiles(_figure(job, "preferred-directions", 320), clusters, least=440)

    about = (
        "A cosine is fitted to each neuron's mean rate. The preferred directions of the tuned neurons are then dealt "
        "anew 9,999 times, to see whether those of a cluster lie closer together than chance would put them."
    )
    return [
        _card("Do a cluster's members prefer the same direction?", about, scene, "tuning", arguments, body, controls)
    ]


def _interactions(scene: Scene) -> list[Any]:
    study, title = scene.study, "Do pairs explain these neurons' firing patterns?"
    chosen, cluster = study.selected(scene.view), study.cluster(scene.view)
    if len(chosen) < FEWEST_NEURONS and cluster:
        chosen = study.members(cluster)[:MOST_NEURONS].tolist()
    if not FEWEST_NEURONS <= len(chosen) <= MOST_NEURONS:
        return [card(notice(f"Choose {FEWEST_NEURONS} to {MOST_NEURONS} neurons above, or a cluster."), title=title)]

    def body(job: JobInfo) -> Any:
        columns = {"neurons": "Strongest terms", "order": "Order", "strength": "Strength", "z": "z", "p": "Adjusted p"}
        figures = tiles(_figure(job, "on-together"), _figure(job, "patterns"), least=400)
        return stack(figures, _listing(scene, job, "terms", columns))

    about = (
        f"Neurons {named(study, sorted(chosen))}; choose others above. A neuron is on in a bin when it is above its "
        "usual count there. A loglinear model of the patterns has a term for each pair, and each higher term is tested."
    )
    return [_card(title, about, scene, "interactions", {"neurons": [study.ids[i] for i in sorted(chosen)]}, body)]


def _prediction(scene: Scene) -> list[Any]:
    def figures(job: JobInfo) -> Any:
        fano = "fano.csv" in job.files and _figure(job, "fano")
        return tiles(_figure(job, "correlations"), fano, least=400)

    def scores(job: JobInfo) -> Any:
        columns = {"scale": "Predicts", "model": "Model", "bits_per_trial": "Bits per trial"}
        return _listing(
            scene, job, "scores", columns | {"behind_best": "Behind the best", "standard_error": "Standard error"}
        )

    entry, title = MODELS[scene.study.result.settings.model], "Which model best predicts new trials?"
    simulated = "Recordings are simulated from the fit, and put through the same sums as the real one."
    about = (
        "Each model is fitted to three quarters of the trials and scored on the rest, four times over. Independent "
        "neurons score 0. Scores can be compared only among models that predict the same thing."
    )
    begun = services().jobs.find(actor(), "held-out", run=scene.run.id)
    start = row(button("Compare models", {"start-job": "held-out", "arguments": "{}"}, main=True))
    return [
        None
        if entry.baseline or entry.profiles
        else _card("Does the fit look like the data?", simulated, scene, "predictive", {}, figures),
        _card(title, about, scene, "held-out", {}, scores) if begun else card(muted(about), start, title=title),
    ]


def _card(
    title: str,
    about: str,
    scene: Scene,
    kind: str,
    arguments: dict[str, Any],
    body: Callable[[JobInfo], Any],
    controls: Any = None,
) -> html.Section:
    job = scene.job(kind, **arguments)
    if job.state != "done" or not job.output:
        return card(muted(about), controls, unfinished(job, **arguments), title=title)
    files = [download(name, f"/api/v1/jobs/{job.id}/files/{name}") for name in job.files]
    finding = html.P(html.B(job.output["summary"]), id=f"finding-{kind}")
    return card(muted(about), controls, finding, body(job), row(*files), title=title)


def _figure(job: JobInfo, name: str, height: int = 260) -> Figure:
    return figure(f"/jobs/{job.id}", name, height)


def _listing(scene: Scene, job: JobInfo, name: str, columns: dict[str, str]) -> Listing:
    table = (job.output or {})["tables"][name]
    table = table | {"cluster": [scene.study.name(cluster) for cluster in table.get("cluster", ())]}
    rows = list(zip(*([_shown(key, value) for value in table[key]] for key in columns), strict=True))
    return Listing(label=name.capitalize(), columns=list(columns.values()), rows=rows)


def _shown(column: str, value: Any) -> Any:
    if column == "p":
        return "untested" if value is None else f"{value:.2g}"
    return round(value, DIGITS.get(column, 3)) if isinstance(value, float) else value
