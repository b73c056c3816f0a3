"""The views that belong to the run's model."""

from typing import Any

import numpy as np

from cofire.app.figures.blocks import LEVELS, block_draws
from cofire.app.figures.chart import Empty
from cofire.app.figures.study import Study
from cofire.app.pages.parts import card, muted, row, segments, tiles
from cofire.app.pages.scene import Scene
from cofire.app.pages.tabs import signals
from cofire.app.pages.widgets import Listing
from cofire.core.models import MODELS

MOST_PANELS = 12


def has_views(study: Study) -> bool:
    return bool({"covariance", "profiles", "tree"} & set(study.result.extras))


def sections(scene: Scene) -> list[Any]:
    result = scene.study.result
    entry, extras = MODELS[result.settings.model], result.extras
    cards = [
        card(muted(entry.question, " ", " ".join(result.notes)), title=entry.title),
        signals.section(scene),
        _jumps(scene) if "jump" in extras else None,
        *(_blocks(scene) if result.settings.model == "block" else ()),
        _profiles(scene) if "profiles" in extras else None,
        _loadings(scene) if "loading_profile" in extras else None,
        card(scene.figure("dendrogram", 280)) if "tree" in extras else None,
        _estimates(scene) if "covariance" in extras else None,
    ]
    return [one for one in cards if one is not None]


def _jumps(scene: Scene) -> Any:
    given = scene.study.result.settings.clusters
    how = "The fit used the K of the largest jump." if given == "auto" else f"The fit used K = {given}, as was asked."
    return card(
        muted(f"The jump is the rise of a negative power of the distortion, over all cells together. {how}"),
        tiles(scene.figure("jump", 220), scene.figure("distortion", 220)),
        title="How many clusters",
    )


def _blocks(scene: Scene) -> list[Any]:
    try:
        numbers, blocks = block_draws(scene.study, scene.study.cell(scene.view))
    except Empty as why:
        return [card(muted(str(why)), scene.figure("number-of-clusters", 200), title="Blocks")]

    def interval(draws: np.ndarray) -> str:
        return "{1:.2f} ({0:.2f} to {2:.2f})".format(*np.quantile(draws, LEVELS))

    rows = [
        [
            scene.study.name(number),
            *map(interval, (blocks.correlation[:, k, k], blocks.between[:, k, k], blocks.within[:, k])),
        ]
        for k, number in enumerate(numbers)
    ]
    listing = Listing(label="Blocks", columns=["Block", "Correlation within", "A, its diagonal", "Lambda"], rows=rows)
    meaning = muted(
        "Medians and 95% intervals. A is the covariance of the blocks' means times the roots of their sizes, and "
        "lambda the variance around a block's mean, both in the standardised unit of the fit. Draws are in result.npz."
    )
    return [
        card(scene.figure("block-correlation", 320), span=4),
        card(scene.figure("block-intervals", 320), span=8),
        card(tiles(listing, scene.figure("number-of-clusters", 220), least=380), meaning, title="Canonical form"),
    ]


def _profiles(scene: Scene) -> Any:
    extras = scene.study.result.extras
    best = scene.view.get("partition") == "best" and "best_partition" in extras
    count = len(extras["best_profiles" if best else "mean_profiles"])
    options = {"reported": "Reported clusters", "best": "Best partition"}
    what = "The single most probable partition that was found." if best else "The clusters that sum up all the draws."
    shown = [k for k in range(1, count + 1) if k <= MOST_PANELS or k == scene.view.cluster]
    return card(
        "best_partition" in extras and row(segments("partition", options, "best" if best else "reported"), muted(what)),
        best and scene.figure("contribution", 170),
        tiles(*(scene.figure("mean-profile", 190, cluster=k) for k in shown), least=340),
        not count and muted("No cluster was found."),
        len(shown) < count and muted(f"{len(shown)} of {count} clusters. Choose another above."),
        title="Mean profiles over their members",
    )


def _loadings(scene: Scene) -> Any:
    shown = [k for k in scene.study.clusters if k <= MOST_PANELS or k == scene.view.cluster]
    return card(
        muted("Each member's correlation with its cluster's factor, through the trial."),
        tiles(*(scene.figure("loadings", 190, cluster=k) for k in shown), least=280),
        not shown and muted("No cluster was found."),
        title="Loadings over time",
    )


def _estimates(scene: Scene) -> Any:
    figures = (scene.figure(name, 340) for name in ("raw-correlation", "fitted-correlation", "covariance"))
    return card(tiles(*figures), title="The estimate beside the sample correlation")
