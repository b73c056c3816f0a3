"""A card per cluster: would a reviewer believe it?"""

from collections import Counter
from typing import Any

from dash import html

from cofire.app.pages.parts import badge, card, muted, row, tiles
from cofire.app.pages.scene import Scene, unfinished
from cofire.app.pages.verdicts import swatch, verdict_badge
from cofire.app.pages.widgets import Checks, Choose
from cofire.app.wording import CARD_WORDS, CHECK_WORDS, named
from cofire.core.findings.cards import Card, stored_cards

TITLE = "Would a reviewer believe these clusters?"
ABOUT = (
    "Each cluster is sought again in parts of the data and tested for the usual artefacts. A doubt often means only "
    "that half the trials are too few; a failure means that the cluster should not be reported."
)


def sections(scene: Scene) -> list[Any]:
    if not scene.study.clusters:
        return [card(muted("This run found no cluster, so there is nothing to test."), title=TITLE)]
    job = scene.job("evidence")
    if job.state != "done":
        return [card(muted(ABOUT), unfinished(job), title=TITLE)]
    cards = sorted(stored_cards(job.output), key=lambda one: one.cluster != scene.view.cluster)
    tally = Counter[str](one.outcome for one in cards)
    counts = [
        badge(f"{words}: {tally[outcome]}", tone) for outcome, (words, tone) in CARD_WORDS.items() if tally[outcome]
    ]
    return [card(row(html.H2(TITLE), *counts), muted(ABOUT)), tiles(*(_card(scene, one) for one in cards), least=520)]


def _card(scene: Scene, found: Card) -> html.Section:
    study, cluster = scene.study, found.cluster
    title = html.H2(swatch(study, cluster))
    onward = Choose(
        children="Its activity →",
        changes={"tab": "clusters", "cluster": cluster},
        current=False,
        className="button push",
    )
    rows = [[*CHECK_WORDS[check.outcome], check.name, check.detail] for check in found.checks]
    return card(
        row(title, verdict_badge(study, cluster), badge(*CARD_WORDS[found.outcome]), onward),
        muted(f"Neurons {named(study, study.members(cluster), 20)}"),
        Checks(rows=rows),
        id=f"evidence-{cluster}",
    )
