"""The size and the number of each cluster's shared signals, from the models that estimate them."""

from typing import Any

from cofire.app.pages.parts import card, muted, tiles
from cofire.app.pages.scene import Scene

MOST_PLANES = 6


def section(scene: Scene) -> Any:
    extras = scene.study.result.extras
    if "shared_spread" in extras:
        about = (
            "A spread of 0.3 means that a neuron's rate, or its odds of a spike, typically lies 30% above or below the "
            "usual. Its own part is its overdispersion, its level in each trial and its slow drift together."
        )
        return card(muted(about), scene.figure("spreads", 360), title="Shared and private variability")
    if "factor_probability" not in extras:
        return None
    several = [k for k, row in enumerate(extras["factor_probability"], 1) if row.argmax()][:MOST_PLANES]
    about = (
        "Members of a one-factor cluster all follow one signal. With more, each follows its own mix, so two members "
        "may be uncorrelated. The factors are turned so that the first explains the most."
    )
    planes = (scene.figure("factor-plane", 300, cluster=k) for k in several)
    return card(muted(about), tiles(scene.figure("factor-numbers", 300), *planes, least=360), title="Factors")
