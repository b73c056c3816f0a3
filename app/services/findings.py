"""The jobs behind evidence cards, the power analysis and the bundle. They run on the workers."""

from typing import Any

from cofire.app.figures.study import Study
from cofire.core.findings.cards import Card, stored_cards
from cofire.core.findings.evidence import evidence_cards
from cofire.core.findings.power import analyse_power
from cofire.worker.jobs.context import Context


def evidence(job: Context) -> dict[str, Any]:
    cards = evidence_cards(job.recording(), job.result(), job.progress, job.threads)
    return {"cards": [card.plain() for card in cards]}


def power(job: Context) -> dict[str, Any]:
    found = analyse_power(job.recording(), job.progress, job.threads)
    return {"size": found.size, "curves": [curve._asdict() for curve in found.curves], "summary": found.summary}


def bundle(job: Context) -> dict[str, Any]:
    from cofire.app.exports.bundle import write_bundle

    def cards() -> list[Card]:
        output = job.output_of(job.arguments["evidence"], "Waiting for the evidence cards")
        return stored_cards(output or evidence(job))

    study = Study(job.result(), job.recording())
    study.annotate(job.run.clusters)
    write_bundle(study, cards, job.folder, f"{job.run.recording.name}: {job.run.name}", job.run.notes, job.progress)
    return {}
