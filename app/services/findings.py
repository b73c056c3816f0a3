"""The jobs behind evidence cards, the power analysis and the bundle. They run on the workers."""

from typing import Any

from cofire.app.figures.study import Study
from cofire.core.findings.evidence import evidence_cards
from cofire.core.findings.power import Curve, power_curves
from cofire.worker.context import Context


def evidence(job: Context) -> dict[str, Any]:
    cards = evidence_cards(job.recording(), job.result(), job.progress, threads=1)
    return {
        "cards": [{"cluster": card.cluster, "checks": [check._asdict() for check in card.checks]} for card in cards]
    }


def power(job: Context) -> dict[str, Any]:
    size, curves = power_curves(job.recording(), job.progress, threads=1)
    return {"size": size, "curves": [curve._asdict() for curve in curves], "summary": _summary(size, *curves[:2])}


def bundle(job: Context) -> dict[str, Any]:
    from cofire.app.exports.bundle import write_bundle

    study = Study(job.result(), job.recording())
    study.annotate(job.run.clusters)
    write_bundle(study, job.folder, job.run.name, job.run.notes, job.progress, threads=1)
    return {}


def _summary(size: int, now: Curve, doubled: Curve) -> str:
    more = f" With twice the trials, {doubled.weakest:.2g} would do." if doubled.weakest else ""
    if now.weakest is None:
        return f"These data would miss a cluster of {size} even at a correlation of {now.correlation[-1]:.2g}.{more}"
    return f"A cluster of {size} neurons would be found if their correlation is about {now.weakest:.2g} or more.{more}"
