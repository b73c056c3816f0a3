"""This run beside another run of the same recording, or beside a column of the neurons' table."""

from collections import Counter
from typing import Any

import numpy as np

from cofire.app.figures.study import Study
from cofire.app.pages.context import services
from cofire.app.pages.parts import card, link, muted, notice, row, stats
from cofire.app.pages.run_status import described
from cofire.app.pages.scene import Scene
from cofire.app.pages.widgets import Bound, Listing
from cofire.app.server.guard import actor
from cofire.app.server.studies import study_of
from cofire.app.view import View
from cofire.app.wording import headline
from cofire.core.compare import Comparison, compare, reference
from cofire.core.errors import InputError

MOST_ROWS = 500


def sections(scene: Scene) -> list[Any]:
    run = scene.run
    runs = {
        f"run:{other.id}": other
        for other in services().runs.list(actor(), run.recording_id)
        if other.id != run.id and other.version
    }
    # The recording as it is now, so that a table of neurons added after the fit can serve.
    recording = services().recordings.load(actor(), run.recording_id)
    columns = {f"column:{name}": name for name in recording.metadata}
    labels = {key: f"Run: {other.name} ({described(other)})" for key, other in runs.items()}
    labels |= {key: f"Reference: {name}" for key, name in columns.items()}
    how = muted(
        "Fit another model to compare with it, or add a table of neurons and their known groups, on the ",
        link("recording's page", f"/recordings/{run.recording_id}"),
        ".",
    )
    if not labels:
        return [card(how, title="Nothing to compare with yet")]
    key = next(key for key in (scene.view.get("other"), *labels) if key in labels)
    options = {"label": "Compare with", "size": "xs", "flex": "0 1 520px", "allowDeselect": False}
    options["data"] = [{"value": value, "label": label} for value, label in labels.items()]
    choice = row(Bound(kind="Select", field="other", fallback=key, options=options))

    sides = [card(muted(headline(scene.study)), scene.figure("coclustering", 400), title="This run", span=6)]
    try:
        if key in runs:
            other = study_of(runs[key])
            found = compare(scene.study.result, other.result)
            theirs = _places(other, found)
            figure = Scene(runs[key], View(order=scene.view.order, neuron=scene.view.neuron)).figure(
                "coclustering", 400
            )
            sides.append(card(muted(headline(other)), figure, title=runs[key].name, span=6))
        else:
            known = reference(recording.neuron, recording.metadata[columns[key]])
            found, sides = compare(scene.study.result, known), []
            theirs = [known.names[cluster] for cluster in found.second]
    except InputError as error:
        return [card(choice, notice(str(error), "warn"), how)]
    places = list(zip(_places(scene.study, found), theirs, strict=True))
    return [card(choice, *_scores(found), how), *sides, _overlap(found, places), _moved(found, places)]


def _places(study: Study, found: Comparison) -> list[str]:
    return [study.place(neuron) for neuron in study.selected(View(neuron=tuple(found.neuron.tolist())))]


def _scores(found: Comparison) -> list[Any]:
    values = {
        "adjusted Rand index": f"{found.adjusted_rand:.2f}",
        "error rate": f"{found.error_rate:.3f}",
        "Stein's loss": None if found.stein_loss is None else f"{found.stein_loss:.2f}",
        f"of {len(found.neuron):,} neurons moved": f"{found.moved.sum():,}",
    }
    meaning = muted(
        "The index is 1 for the same clusters and near 0 by chance. The error rate is the probability that this run "
        "puts a neuron outside its cluster on the other side, averaged over those clusters.",
        " Stein's loss is that of this run's correlations, if the other's were true." * (found.stein_loss is not None),
    )
    return [stats({name: value for name, value in values.items() if value}), meaning]


def _overlap(found: Comparison, places: list[tuple[str, str]]) -> Any:
    """`places` has each neuron's on the two sides."""
    counts = Counter(zip(found.first.tolist(), places, strict=True)).most_common()
    counts.sort(key=lambda entry: entry[0][0] or np.inf)
    rows = [[*pair, count] for (_, pair), count in counts[:MOST_ROWS]]
    listing = Listing(label="Overlap", columns=["In this run", "On the other side", "Neurons"], rows=rows)
    return card(listing, title="How the clusters overlap", span=6)


def _moved(found: Comparison, places: list[tuple[str, str]]) -> Any:
    moved = np.flatnonzero(found.moved)
    rows = [[str(found.neuron[at]), *places[at]] for at in moved]
    columns, rows = ["Neuron", "In this run", "On the other side"], rows[:MOST_ROWS]
    listing = Listing(label="Moved", columns=columns, rows=rows, choices=[{"neuron": [row[0]]} for row in rows])
    more = len(moved) > MOST_ROWS and muted(f"The first {MOST_ROWS} are shown.")
    return card(listing if rows else muted("None did."), more, title="Neurons that moved", span=6)
