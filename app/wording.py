"""What a result says, in sentences. The pages and the report use the same ones."""

from collections.abc import Sequence

import numpy as np

from cofire.app.figures.study import Study
from cofire.core.findings.switches import Switch
from cofire.core.models import MODELS
from cofire.core.readers.names import counted
from cofire.core.settings import Settings

MOST_NAMED = 12
# By outcome, the words and their tone.
CARD_WORDS = {"pass": ("Holds", "good"), "doubt": ("In doubt", "warn"), "fail": ("Fails", "bad")}
CHECK_WORDS = {
    "pass": ("Yes", "good"),
    "doubt": ("Unsure", "warn"),
    "fail": ("No", "bad"),
    "untested": ("Untested", "plain"),
}


def meaning(settings: Settings) -> str:
    """What a probability is."""
    if MODELS[settings.model].baseline:
        return (
            "This is a conventional method: its values show which neurons it groups, and are no posterior "
            "probabilities."
        )
    if settings.preset == "paper" or settings.model == "profile":
        return (
            "A probability is the share of posterior draws in which two neurons fall in one cluster, if the model is "
            "true."
        )
    return (
        "A probability is the share of draws, over many refits on resampled trials, in which two neurons fall in one "
        "cluster: it tells how sure the grouping is, not how strong."
    )


def headline(study: Study) -> str:
    cluster = study.result.cluster
    inside, alone, excluded = (int(np.sum(which)) for which in (cluster > 0, cluster == 0, cluster < 0))
    noun = "profile" if study.recording.is_profiles else "neuron"
    left_out = f" {counted(excluded, noun)} could not be analysed." * (excluded > 0)
    if not inside:
        return f"No cluster was found among {counted(alone, noun)}.{left_out}"
    hold = "holds" if len(study.clusters) == 1 else "hold"
    rest = f"; {alone:,} {'is' if alone == 1 else 'are'} alone" * (alone > 0)
    return f"{counted(len(study.clusters), 'cluster')} {hold} {inside:,} {noun}s{rest}.{left_out}"


def population(study: Study) -> str:
    share = study.result.extras.get("population_share")
    if share is None:
        return ""
    if share < 0.005:
        return "The population as a whole shares next to no variability."
    return (
        f"What the whole population has in common carries {float(share):.1%} of the variance; the clusters are what "
        "is shared beyond it."
    )


def departure(study: Study, switch: Switch) -> str:
    home, name = int(study.result.cluster[switch.neuron]), study.ids[switch.neuron]
    who = f"Neuron {name} of cluster {home}" if home else f"Neuron {name}, usually alone,"
    goes = f"joins cluster {switch.to}" if switch.to else "leaves it"
    return f"{who} {goes} in {np.sum(switch.where == switch.to)} of {study.cells} cells"


def named(study: Study, neurons: Sequence[int] | np.ndarray, most: int = MOST_NAMED) -> str:
    most += len(neurons) == most + 1
    more = f" and {len(neurons) - most} more" if len(neurons) > most else ""
    return ", ".join(study.ids[neuron] for neuron in neurons[:most]) + more
