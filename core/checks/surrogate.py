"""A control: the same fit on a copy of the recording that shares as much variance but has no groups."""

from typing import Any

import numpy as np

from cofire.core import versions
from cofire.core.census import Census, census, cluster_verdicts
from cofire.core.checks.finding import Finding, table
from cofire.core.errors import InputError
from cofire.core.local import fit
from cofire.core.models import MODELS
from cofire.core.no_groups import Copy, Sharing, copy_without_groups
from cofire.core.progress import Progress, silent
from cofire.core.readers.names import counted
from cofire.core.recording import Recording
from cofire.core.result import Result

SIDES = ("recording", "copy")
CLOSE = 0.1  # the relative gap in shared variance up to which the copy counts as a match


def surrogate(recording: Recording, result: Result, progress: Progress = silent, threads: int | None = None) -> Finding:
    """Tables: `comparison`, a row for each side; `recording` and `copy`, each neuron's cluster and shared loadings."""
    settings, entry = result.settings, MODELS[result.settings.model]
    if entry.profiles:
        raise InputError(
            f"“{entry.title}” compares mean profiles, and a copy keeps those. This control is for models of "
            "trial-to-trial variability, such as the factor model."
        )

    def fitted(data: Recording, doing: str) -> Result:
        return fit(data, settings, progress=lambda done, planned: progress(done / planned, doing), threads=threads)

    outdated = result.sampler != versions.SAMPLER
    if outdated:
        result = fitted(recording, "Fitting the recording anew")
    progress(0, "Making a copy without groups")
    copy = copy_without_groups(recording, settings.covariates, settings.seed)
    results, sharings = (result, fitted(copy.recording, "Fitting the copy")), (copy.original, copy.achieved)
    counts = [census(one) for one in results]

    comparison = table(
        data=SIDES,
        **{name: [getattr(one, name) for one in counts] for name in ("clusters", "distinct_groups", "stretches")},
        members=[one.members for one in counts],
        pairs_called=[one.pairs_called for one in counts],
        shared_variance=[one.share for one in sharings],
        dimensions=[one.dimensions for one in sharings],
    )
    sentences = [conclusion(*counts), *_caveats(copy, results)]
    if outdated:
        sentences.append("Another version of cofire made this run, so the recording was fitted anew as well.")
    sides = {side: _neurons(one, sharing) for side, one, sharing in zip(SIDES, results, sharings, strict=True)}
    return Finding(" ".join(sentences), {"comparison": comparison, **sides})


def conclusion(real: Census, copy: Census) -> str:
    """One sentence. It claims no more than one copy can show."""
    if copy.distinct_groups:
        meaning = "these settings can report a distinct group where there is none"
    elif copy.clusters and copy.distinct_groups is None:
        meaning = "these settings report clusters where there are none"
    elif copy.stretches:
        meaning = "with these settings, smooth variability alone makes stretches, but it made no distinct group"
    elif real.distinct_groups or (real.clusters and real.distinct_groups is None):
        meaning = f"shared variance alone did not make {'groups' if real.distinct_groups else 'clusters'}"
    elif real.clusters or real.pairs_called or copy.pairs_called:
        meaning = f"neither shows a {'cluster' if real.distinct_groups is None else 'distinct group'}"
    else:
        return "The fit finds no cluster and calls no pair, in the recording or in its copy without groups."
    return (
        f"The fit finds {_found(real)} in the recording, against {_found(copy)} in its copy without groups: {meaning}."
    )


def _found(counts: Census) -> str:
    kinds = [counted(counts.clusters, "cluster")] * (counts.distinct_groups is None and counts.clusters > 0)
    if counts.distinct_groups:
        kinds.append(counted(counts.distinct_groups, "distinct group"))
    if counts.stretches:
        kinds.append(f"{counts.stretches} stretch{'es' * (counts.stretches > 1)}")
    pairs = counted(counts.pairs_called, "called pair") if counts.pairs_called else "no called pair"
    return f"{', '.join(kinds) or 'no cluster'} and {pairs}"


def _caveats(copy: Copy, results: tuple[Result, Result]) -> list[str]:
    wanted, got = copy.original.share, copy.achieved.share
    unsettled = [side for side, one in zip(SIDES, results, strict=True) if not one.converged]
    caveats = [f"The fit has not converged on the {' or on the '.join(unsettled)}."] if unsettled else []
    if not wanted:
        caveats.append(
            "No shared dimension stands out from chance in the recording, so the copy's neurons are independent."
        )
    elif abs(got - wanted) > CLOSE * wanted:
        caveats.append(
            f"The copy is a loose match: it shares {got:.1%} of its variance, and the recording {wanted:.1%}."
        )
    return caveats


def _neurons(result: Result, sharing: Sharing) -> dict[str, list[Any]]:
    cluster, verdicts = result.cluster[sharing.neurons], cluster_verdicts(result.cluster_distinct)
    return table(
        neuron=result.neuron[sharing.neurons],
        cluster=cluster,
        verdict=np.array([verdicts.get(number) for number in cluster.tolist()], object),
        **{f"loading_{number}": column.round(3) for number, column in enumerate(sharing.loadings.T, 1)},
    )
