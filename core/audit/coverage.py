"""Findings about what was recorded: which neurons, conditions and bins have too little, and the trials' order."""

import numpy as np

from cofire.core.audit.finding import Finding
from cofire.core.prepare import FEWEST_CONTRASTS, order_is_lost
from cofire.core.readers.draft import as_text
from cofire.core.readers.names import counted
from cofire.core.recording import Recording

THIN = 5  # trials in a condition
_SPARSE = 0.05  # spikes per bin


def excluded_neurons(recording: Recording, excluded: dict[int, str]) -> Finding:
    by_reason: dict[str, list[str]] = {}
    for place, why in sorted(excluded.items(), key=lambda item: (item[1] != "silent", item[1])):
        by_reason.setdefault(why, []).append(recording.neuron[place])
    return Finding(
        "excluded",
        "handled",
        f"{counted(len(excluded), 'profile' if recording.is_profiles else 'neuron')} cannot be analysed",
        [f"{', '.join(names)} ({why})" for why, names in by_reason.items()],
        "The fit excludes them. They keep their place in every output, marked as excluded.",
    )


def missing_values(recording: Recording) -> Finding:
    share = np.isnan(recording.counts).mean(axis=(1, 2))
    percent = [f"{part:.0%}" if part >= 0.01 else "under 1%" for part in share]
    alike = len(share) > 1 and share.all() and not np.ptp(share)
    order = np.argsort(-share, kind="stable")[: np.count_nonzero(share)]
    return Finding(
        "missing",
        "handled",
        f"Missing values in {counted(len(order), 'profile' if recording.is_profiles else 'neuron')}",
        [f"all alike ({percent[0]})"] if alike else [f"{recording.neuron[i]} ({percent[i]})" for i in order],
        "The fit takes them as unknown, not as zero.",
    )


def thin_conditions(recording: Recording) -> Finding:
    sizes, labels = np.bincount(recording.condition_index), as_text(recording.conditions)
    thin = np.flatnonzero(sizes < THIN)
    return Finding(
        "thin",
        "check",
        counted(len(thin), "thin condition"),
        [f"{labels[c]} ({counted(sizes[c], 'trial')})" for c in thin],
        "The fit pools their trials with the rest, and can say little about these conditions by themselves. A lone "
        f"trial adds nothing, and a condition is fitted by itself only with {FEWEST_CONTRASTS + 1} trials or more.",
    )


def sorted_trials(recording: Recording) -> Finding:
    return Finding(
        "order",
        "check",
        "Trials are sorted by condition",
        ["All trials of each condition come together."] if order_is_lost(recording) else [],
        "The fit takes this for the order of recording. If it is not, slow drift is only partly removed: "
        "give the trials in the order in which they were recorded.",
    )


def narrow_bins(recording: Recording) -> Finding:
    bins = recording.counts.shape[2]
    means = np.nansum(recording.counts, axis=(1, 2)) / recording.counts[0].size
    typical = float(np.median(means[means > 0])) if bins > 20 and means.any() and recording.is_counts else np.inf
    return Finding(
        "bins",
        "check",
        "The bins are very narrow",
        [f"The typical neuron fires {typical:.2g} spikes in each of the {bins:,} bins."] if typical < _SPARSE else [],
        "The fit uses them as they are, which is slow and finds little. Merge bins to a width of 50 to 200 ms.",
    )
