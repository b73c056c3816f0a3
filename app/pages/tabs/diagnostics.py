"""Trace, distribution and autocorrelation of any monitored quantity, in any cell."""

from typing import Any

from cofire.app.figures.traces import TITLES
from cofire.app.pages.parts import card, muted, row, segments, tiles
from cofire.app.pages.scene import Scene


def sections(scene: Scene) -> list[Any]:
    verdict = scene.study.result.verdict
    names = {str(number): TITLES.get(name, name) for number, name in enumerate(scene.study.result.quantities, 1)}
    hint = scene.study.cells > 1 and muted("Choose a condition and a bin above to follow one cell.")
    rule = "Converged means that 95% of the pairs above 0.1 have a Monte Carlo standard error of at most 0.05"
    if verdict.r_hat is None:
        rule += ". Refits see different trials, so their traces may differ, and R-hat is no part of the verdict."
    else:
        rule += f", and that R-hat is at most 1.05. The worst R-hat here is {verdict.r_hat:.3f}."
    return [
        card(row(segments("quantity", names, str(scene.view.quantity)), hint), scene.figure("trace", 220), muted(rule)),
        card(tiles(*(scene.figure(name, 220) for name in ("distribution", "autocorrelation", "number-of-clusters")))),
    ]
