"""What a result says, in sentences. The pages and the report use the same ones."""

from collections.abc import Sequence

import numpy as np

from cofire.app.figures.study import Study
from cofire.app.overview import finding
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


def background_limit(population: str | int) -> str:
    """A value of the setting."""
    if population in ("auto", "off"):
        return "Learned from the data (auto)" if population == "auto" else "None"
    return f"At most {counted(1 if population == 'on' else int(population), 'dimension')}"


def headline(study: Study) -> str:
    return finding(study.result, study.noun).clusters


def departure(study: Study, switch: Switch) -> str:
    home, name = int(study.result.cluster[switch.neuron]), study.ids[switch.neuron]
    usually = "usually alone" if study.status[switch.neuron] == "alone" else "whose home is unsure"
    who = f"Neuron {name} of {study.title(home)}" if home else f"Neuron {name}, {usually},"
    goes = f"joins {study.title(switch.to)}" if switch.to else "leaves it"
    return f"{who} {goes} in {np.sum(switch.where == switch.to)} of {study.cells} tiles"


def named(study: Study, neurons: Sequence[int] | np.ndarray, most: int = MOST_NAMED) -> str:
    most += len(neurons) == most + 1
    more = f" and {len(neurons) - most} more" if len(neurons) > most else ""
    return ", ".join(study.ids[neuron] for neuron in neurons[:most]) + more
