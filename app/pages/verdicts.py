"""A cluster on a page: its colour and name, and whether it is a distinct group or a stretch of a gradient."""

from dash import html

from cofire.app.figures.chart import colour
from cofire.app.figures.study import Study
from cofire.app.pages.parts import badge
from cofire.core.census import GROUP, cluster_verdicts
from cofire.core.readers.names import counted


def swatch(study: Study, cluster: int, after: str = "") -> html.Span:
    return html.Span(study.name(cluster) + after, className="swatch", style={"--colour": colour(cluster)})


def tally(study: Study) -> html.Span:
    """What the run found, in a few words that stand over every tab."""
    groups, stretches = len(study.blocks), len(study.stretches)
    if study.result.cluster_distinct is None:
        words = f"{counted(groups, 'cluster')} · no learned background"
    else:
        words = counted(groups, "distinct group") if groups else "No distinct groups found"
        words += f" · {stretches} stretch{'es' * (stretches > 1)}" * (stretches > 0)
    return html.Span(words, id="run-tally", className="muted push")


def verdict_badge(study: Study, cluster: int) -> html.Span | None:
    verdict = cluster_verdicts(study.result.cluster_distinct).get(cluster)
    return badge(verdict.capitalize(), "good" if verdict == GROUP else "warn") if verdict else None
