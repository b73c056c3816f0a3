"""The report, and the bundle that holds it with every figure, every table and the data that reproduce the run."""

import hashlib
import io
import json
from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from jinja2 import Environment

from cofire.app.exports import methods
from cofire.app.exports.tables import all_tables, to_xlsx
from cofire.app.figures import FIGURES
from cofire.app.figures.chart import Empty, colour, numbers
from cofire.app.figures.paper import to_paper
from cofire.app.figures.study import Study
from cofire.app.overview import finding
from cofire.app.rankings import RANKINGS, offered
from cofire.app.view import View
from cofire.app.wording import CARD_WORDS, CHECK_WORDS, meaning, named
from cofire.core.census import census
from cofire.core.findings.cards import Card
from cofire.core.findings.pairs import call_pairs
from cofire.core.outputs import made_by, to_csv, write_outputs
from cofire.core.progress import Progress, silent
from cofire.core.readers import native

REPORT, BUNDLE = "report.html", "bundle.zip"
MOST_CLUSTERS, MOST_LISTED = 8, 12  # drawn one by one; rows of a list in the report
OPENING = ("map", "variance", "dimensions")
COMMON = ("coclustering", "fitted-correlation", "raw-correlation", "atlas", "flow", "pair-probabilities")
OF_MODELS = ("jump", "block-correlation", "block-intervals", "contribution", "dendrogram", "spreads", "factor-numbers")
PER_CLUSTER = ("members", "strength", "psth", "residuals", "mean-profile", "loadings")


def write_bundle(
    study: Study,
    evidence: Callable[[], Sequence[Card]],
    folder: Path,
    title: str,
    notes: str = "",
    progress: Progress = silent,
) -> None:
    """Write report.html and bundle.zip. The lists use the default cut-offs.

    Args:
        evidence: gives the cards. It is called after the figures are drawn, so that the cards can be made meanwhile.
    """
    result, view = study.result, View()
    data = io.BytesIO()
    native.write(study.recording, data)
    provenance = {
        "command": methods.command(result),
        "data_sha256": hashlib.sha256(data.getbuffer()).hexdigest(),
        "seed": result.settings.seed,
        "versions": made_by(result),
    }
    contents: dict[str, bytes] = {}
    drawn = _draw(study, contents, progress)
    cards = evidence()
    tables = all_tables(study, view, cards)
    contents |= {f"tables/{name}.csv": to_csv(table).encode() for name, table in tables.items()}
    report = _template().render(
        title=title,
        notes=notes,
        study=study,
        result=result,
        finding=finding(result, study.noun),
        census=census(result),
        meaning=meaning(result.settings),
        calls=call_pairs(result.coclustering, result.pair_prior, view.together, view.apart),
        rankings=[(RANKINGS[name][0], RANKINGS[name][1](study, view, MOST_LISTED)) for name in offered(study)],
        cards={card.cluster: card for card in cards},
        methods=methods.methods(study),
        figures=drawn,
        membership=tables["membership"],
        **provenance,
    )
    contents |= {
        REPORT: report.encode(),
        methods.DATA: data.getvalue(),
        "tables.xlsx": to_xlsx(tables),
        "methods.txt": f"{methods.methods(study)}\n".encode(),
        "provenance.json": f"{json.dumps(provenance, indent=2)}\n".encode(),
    }
    progress(0.95, "Packing")
    # Harder compression takes twice as long, for a file that is only a little smaller.
    with (
        TemporaryDirectory(dir=folder) as scratch,
        ZipFile(folder / BUNDLE, "w", ZIP_DEFLATED, compresslevel=1) as bundle,
    ):
        write_outputs(result, Path(scratch), study.recording.metadata)
        for path in sorted(Path(scratch).iterdir()):
            bundle.write(path, f"result/{path.name}")
        for name, content in contents.items():
            bundle.writestr(name, content)
    (folder / REPORT).write_bytes(contents[REPORT])


def _wanted(study: Study) -> Iterator[tuple[str, str, View]]:
    """The part of the report, the figure and its view."""
    yield from (("overview", name, View()) for name in OPENING)
    yield from (("overall", name, View()) for name in COMMON + OF_MODELS)
    for cluster in study.clusters[:MOST_CLUSTERS]:
        yield from ((f"cluster-{cluster}", name, View(cluster=cluster)) for name in PER_CLUSTER)
    if "switching" in offered(study):
        for pair in RANKINGS["switching"][1](study, View(), 1).neurons:
            view = View(neuron=tuple(study.ids[neuron] for neuron in pair))
            yield from (("switching", name, view) for name in ("joint", "scatter", "rates"))
    yield from (("diagnostics", name, View()) for name in ("trace", "number-of-clusters"))


def _draw(study: Study, contents: dict[str, bytes], progress: Progress) -> dict[str, list[dict[str, str]]]:
    """Add the figures' files to `contents`, and return what the report needs of each, by part."""
    wanted = [(part, name, view) for part, name, view in _wanted(study) if FIGURES[name].applies(study)]
    drawn: dict[str, list[dict[str, str]]] = {}
    for step, (part, name, view) in enumerate(wanted):
        progress(0.95 * step / len(wanted), f"Drawing figure {step + 1} of {len(wanted)}")
        try:
            chart = FIGURES[name].draw(study, view)
        except Empty:
            continue
        svg, pdf = to_paper(chart, ("svg", "pdf"))
        made = {"svg": svg, "pdf": pdf, "csv": to_csv(numbers(chart)).encode()}
        contents |= {f"figures/{part}-{name}.{suffix}": content for suffix, content in made.items()}
        entry = {"name": name, "title": chart.title, "caption": chart.caption, "svg": b64encode(svg).decode()}
        drawn.setdefault(part, []).append(entry)
    return drawn


def _template() -> Any:
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.globals.update(named=named, colour=colour, card_words=CARD_WORDS, check_words=CHECK_WORDS)
    return environment.from_string((files("cofire.assets") / "report.html").read_text("utf-8"))
