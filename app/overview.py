"""A result's finding in three sentences. The Overview, the report and the command line all print these."""

from typing import NamedTuple

import numpy as np

from cofire.core.census import variance_shares
from cofire.core.models import MODELS
from cofire.core.models.trials import NEURONS_PER_FACTOR
from cofire.core.posterior.coclustering import CALLED
from cofire.core.readers.names import counted
from cofire.core.result import EXCLUDED, Result


class Sentences(NamedTuple):
    clusters: str  # the answer: the groups and the stretches
    variance: str  # how it divides, or why this fit cannot say
    others: str  # the neurons that are in no cluster


def finding(result: Result, noun: str = "neuron") -> Sentences:
    """`" ".join(finding(result))` is a paragraph. `noun` is what a row of the recording is called."""
    return Sentences(_clusters(result, noun), _variance(result), _others(result, noun))


def cluster_noun(result: Result, cluster: int) -> str:
    """A "group" has an edge and a "stretch" has none. A "cluster" was not tested for one."""
    distinct = result.cluster_distinct
    if distinct is None or cluster > len(distinct):  # one of a single condition and bin has a number past the others
        return "cluster"
    return "group" if distinct[cluster - 1] else "stretch"


def learned_background(result: Result) -> bool:
    """Whether the background could take all the dimensions that it found, so that what is left is not shared."""
    return result.settings.population == "auto" and np.sum(result.cluster != EXCLUDED) >= NEURONS_PER_FACTOR


def percent(share: float) -> str:
    return "under 1%" if 0 < share <= 0.005 else f"{share:.0%}"


def _clusters(result: Result, noun: str) -> str:
    sizes, analysed = np.bincount(result.cluster[result.cluster > 0])[1:], int(np.sum(result.cluster != EXCLUDED))
    tested = result.cluster_distinct is not None
    kept = sizes if result.cluster_distinct is None else sizes[result.cluster_distinct]
    kind, stretches = "distinct group" if tested else "cluster", len(sizes) - len(kept)
    everyone = counted(analysed, f"analysed {noun}" if analysed < len(result.cluster) else noun)
    if len(kept):
        hold, part = "holds" if len(kept) == 1 else "hold", "all" if kept.sum() == analysed else f"{kept.sum():,} of"
        text = f"{counted(len(kept), kind)} {hold} {part} {everyone}"
    else:
        text = f"No {kind}s were found among {everyone}"
    if result.draws.shape[1] > 1:
        text += " over the recording as a whole"
    if stretches:
        text += f"; {sizes.sum() - kept.sum():,}{' more' * bool(len(kept))} lie in "
        text += "1 stretch of a gradient" if stretches == 1 else f"{stretches} stretches of a gradient"
    if not result.converged:
        text += ", but the fit has not converged"
    elif len(sizes) and not np.triu(result.coclustering > CALLED, 1).any():
        text += ", but no pair is surely together"
    elif result.verdict.status == "cannot tell":
        text += ", but these data cannot tell for sure"
    return f"{text}."


def _variance(result: Result) -> str:
    shares = variance_shares(result)
    if shares is None or result.background_loading is None:
        return _without_background(result)
    dimensions = result.background_loading.shape[1]
    places = {
        "groups": "within groups",
        "stretches": "along stretches",
        "background": f"smoothly, over {counted(dimensions, 'dimension')}",
    }
    parts = [(percent(shares[part]), place) for part, place in places.items() if shares[part] > 0]
    told = [f"{share}{' of the variance is shared' * (at == 0)} {place}" for at, (share, place) in enumerate(parts)]
    shared = " and ".join(filter(None, [", ".join(told[:-1]), *told[-1:]])) or "no shared variance was found"
    if not learned_background(result):
        rest = f"{_limit(result)}, so more may be shared"
    elif not told:
        rest = "each neuron varies by itself"
    else:
        rest = "no smooth background was found, and " * (not dimensions) + "the rest is each neuron's own"
    return f"{shared[0].upper()}{shared[1:]}; {rest}."


def _limit(result: Result) -> str:
    if result.settings.population == "off":
        return "the background was turned off"
    if np.sum(result.cluster != EXCLUDED) < NEURONS_PER_FACTOR:
        return f"no background is sought among fewer than {NEURONS_PER_FACTOR} neurons"
    return "the settings limited the background"


def _without_background(result: Result) -> str:
    entry, share = MODELS[result.settings.model], float(result.extras.get("population_share", 0))
    if entry.profiles:
        return "This model compares mean profiles, not shared variability, so it was fitted without a background."
    if result.sampler == 0:
        who = "This run of release 0.1.0"
    else:
        who = "This conventional method" if entry.baseline else "The method as published"
    only = f" (population factors took {percent(share)} of the variance)" * (share > 0)
    risk = ", so its clusters may be slices of smooth variability" * bool(result.cluster.max() > 0)
    return f"{who} was fitted without a learned background{only}{risk}."


def _others(result: Result, noun: str) -> str:
    alone, unsure, excluded = (int(np.sum(result.status == status)) for status in ("alone", "unsure", "excluded"))
    text = f"{counted(alone, noun)} {'is' if alone == 1 else 'are'} alone" if alone else f"No {noun} is alone"
    if alone and result.background_loading is not None and result.background_loading.size:
        text = f"Beyond the background, {text}"
    if unsure:
        text += f", and the place of {unsure:,} is unsure"
    return text + f"; {counted(excluded, noun)} could not be analysed" * (excluded > 0) + "."
