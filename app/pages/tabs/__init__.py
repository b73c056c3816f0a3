"""The table of a run's tabs. A new tab is one module with a `sections` function, and one row here."""

from collections.abc import Callable
from typing import Any, NamedTuple

from cofire.app.figures.study import Study
from cofire.app.pages.scene import Scene
from cofire.app.pages.tabs import (
    atlas,
    checks,
    clusters,
    compare,
    diagnostics,
    evidence,
    export,
    model,
    overview,
    pairs,
    progress,
)
from cofire.core.findings.cards import has_evidence


class Tab(NamedTuple):
    title: str
    sections: Callable[[Scene], list[Any]]  # up to eight cards, or None in the place of one
    applies: Callable[[Study], bool] = lambda study: True
    selects: bool = True  # whether it follows the selection, and so shows its bar


TABS = {
    "overview": Tab("Overview", overview.sections, selects=False),
    "progress": Tab("Progress", progress.sections, selects=False),
    "atlas": Tab("Atlas", atlas.sections, lambda study: study.cells > 1),
    "clusters": Tab("Clusters", clusters.sections),
    "model": Tab("Model", model.sections, model.has_views),
    "pairs": Tab("Pairs and groups", pairs.sections),
    "evidence": Tab("Evidence", evidence.sections, lambda study: has_evidence(study.result.settings), selects=False),
    "checks": Tab("Further tests", checks.sections, lambda study: not study.recording.is_profiles),
    "compare": Tab("Compare", compare.sections),
    "diagnostics": Tab("Diagnostics", diagnostics.sections),
    "export": Tab("Export", export.sections, selects=False),
}
