"""What the methods paragraph says of the background and of the test for an edge."""

import numpy as np

from cofire.core.census import census
from cofire.core.models.trials import NEURONS_PER_FACTOR
from cofire.core.readers.names import counted
from cofire.core.result import EXCLUDED, Result

LEARNED = (
    "Clusters were sought above a background of smooth shared variability, learned from the data. Its dimensions were "
    "those of a factor analysis whose eigenvalues exceeded the largest that independent neurons give by chance{limit}. "
    "Directions on which some neurons loaded clearly and the others not at all were kept out of it, as possible groups."
)
WITHOUT = "The run was fitted without a learned background, and its clusters were not tested for an edge."
FIRST_FACTORS = (  # only release 0.1.0 fitted these
    "Factors common to the population were fitted with the clusters, and carried {share:.1%} of the variance."
)
EDGE = (
    "On all trials, each cluster was then tested for an edge, by a logistic regression that was fitted to simulated "
    "recordings. It weighs how sharply loadings drop from members to other neurons against how well they are "
    "predicted by the neurons most alike in the other dimensions."
)


def background_sentences(result: Result) -> list[str]:
    asked, share = result.settings.population, float(result.extras.get("population_share", np.nan))
    if result.background_loading is None:
        return [FIRST_FACTORS.format(share=share)] * ("population_share" in result.extras) + [WITHOUT]
    neurons = int(np.sum(result.cluster != EXCLUDED))
    if asked == "off":
        return ["The background of smooth shared variability was turned off."]
    if neurons < NEURONS_PER_FACTOR:
        return [f"No background was sought, since there were fewer than {NEURONS_PER_FACTOR} neurons."]
    limit = "" if asked == "auto" else f", up to {min(1 if asked == 'on' else asked, neurons // NEURONS_PER_FACTOR)}"
    dimensions = result.background_loading.shape[1]
    found = f"it had {counted(dimensions, 'dimension')}, and carried {share:.1%} of the variance"
    return [LEARNED.format(limit=limit), f"Over all trials {found if dimensions else 'no background was found'}."]


def edge_sentences(result: Result) -> list[str]:
    counts = census(result)
    if not counts.clusters or counts.distinct_groups is None or counts.stretches is None:
        return []
    stretches = f"{counts.stretches:,} {'stretch' if counts.stretches == 1 else 'stretches'} of a gradient"
    return [EDGE, f"It gave {counted(counts.distinct_groups, 'distinct group')} and {stretches}."]
