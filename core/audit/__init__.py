"""What to know about a recording before fitting it, and what the fit will do about each thing."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from cofire.core.audit import detect
from cofire.core.dropouts import lost_trials
from cofire.core.errors import InputError
from cofire.core.models import model_class
from cofire.core.prepare import FEWEST_CONTRASTS, exclusions, order_is_lost, residuals
from cofire.core.readers.draft import as_text
from cofire.core.readers.names import counted, listed
from cofire.core.recording import Recording
from cofire.core.settings import parse_settings

THIN = 5  # trials in a condition
_SPARSE = 0.05  # spikes per bin
_MOST_VALUES = 4_000_000  # beyond this, bins are pooled before looking for duplicates and drift


class Finding(NamedTuple):
    kind: str
    level: Literal["handled", "check", "stop"]  # the fit copes by itself; the user should look; no fit is possible
    title: str
    items: list[str]  # each by name, with its figures
    action: str  # what the fit will do
    neurons: tuple[int, ...] = ()  # positions that the user might leave out
    trials: tuple[int, ...] = ()


def audit(recording: Recording, trial_numbers: list[int] | None = None) -> list[Finding]:
    """The findings for a fit with default settings, gravest first. Trials are named by `trial_numbers`, else 1, 2..."""
    numbers = np.array(trial_numbers or range(1, recording.counts.shape[1] + 1))
    findings = [_missing(recording)]
    try:
        if recording.is_profiles:
            model = model_class("profile")(recording, parse_settings({"model": "profile"}))
            findings.append(_excluded(recording, model.excluded))
        else:
            excluded = exclusions(recording)
            findings += [_excluded(recording, excluded), _thin(recording), _order(recording), _bins(recording)]
            findings += _variability(recording, np.setdiff1d(np.arange(len(recording.neuron)), list(excluded)), numbers)
    except InputError as error:
        findings.append(Finding("unfit", "stop", "No fit as it stands", [str(error)], "The fit will not start."))
    return sorted((f for f in findings if f.items), key=lambda f: ("stop", "check", "handled").index(f.level))


def _variability(recording: Recording, usable: np.ndarray, numbers: np.ndarray) -> list[Finding]:
    pooled = _pooled(recording.select(usable) if len(usable) else recording)
    prepared = residuals(pooled, whiten=False)
    if len(usable) < 2:
        raise InputError("Fewer than two neurons can be analysed. Check the axes, or use wider bins or more trials.")
    names, seen = pooled.neuron, prepared.observed.max(axis=2)
    totals = prepared.values.sum(axis=2, dtype=float)
    lost = {i: np.flatnonzero(gone) for i, gone in enumerate(lost_trials(recording)[usable]) if gone.any()}
    drift = {i: share for i, share in detect.drifting(totals, seen).items() if i not in lost}
    artefacts = detect.artefacts(totals, seen)
    strength = np.nansum(pooled.counts, axis=(1, 2))
    groups = detect.duplicates(pooled, residuals(pooled))
    return [
        Finding(
            "axes",
            "check",
            "The axes may be swapped",
            ["Mean activity differs far more from trial to trial than from neuron to neuron, which is rare."]
            * (len(recording.conditions) == 1 and detect.looks_swapped(pooled)),
            f"The fit takes it as read: {counted(len(recording.neuron), 'neuron')} and "
            f"{counted(len(numbers), 'trial')}. If that is wrong, change the axes or the layout.",
        ),
        Finding(
            "duplicates",
            "check",
            f"{counted(len(groups), 'set')} of probable duplicates",
            [f"{', '.join(names[group])} (correlation {r:.2f})" for group, r in groups],
            "These look like one neuron picked up more than once. The fit keeps them all and is likely to "
            "cluster them, which says nothing about the brain: leave out all but one of each set.",
            neurons=tuple(int(i) for group, _ in groups for i in usable[np.delete(group, strength[group].argmax())]),
        ),
        Finding(
            "dropouts",
            "handled",
            f"{counted(len(lost), 'neuron')} dropped out",
            [f"{names[i]} (silent in trials {_spans(gone, numbers)})" for i, gone in lost.items()],
            "The fit takes those trials as missing for them, so that neurons lost together do not look alike.",
            neurons=tuple(usable[list(lost)].tolist()),
        ),
        Finding(
            "drift",
            "handled",
            f"{counted(len(drift), 'neuron')} drifting",
            [f"{names[i]} ({share:.0%} of its variance)" for i, share in drift.items()],
            "The fit removes each neuron's slow drift, so that it does not pass for shared variability.",
            neurons=tuple(usable[list(drift)].tolist()),
        ),
        Finding(
            "artefacts",
            "handled",
            counted(len(artefacts), "artefact trial"),
            [
                f"trial {numbers[j]} (the population is {abs(z):.0f} SD {'low' if z < 0 else 'high'})"
                for j, z in artefacts.items()
            ],
            "For each neuron, the fit treats a trial that lies 5 SD out as missing and caps the others, so an extreme "
            "trial counts for little more than an ordinary one. If there are many, leave them out.",
            trials=tuple(artefacts),
        ),
    ]


def _spans(trials: np.ndarray, numbers: np.ndarray) -> str:
    runs = np.split(trials, np.flatnonzero(np.diff(trials) > 1) + 1)
    return listed((f"{numbers[run[0]]}-{numbers[run[-1]]}" for run in runs), 3)


def _pooled(recording: Recording) -> Recording:
    bins = recording.counts.shape[2]
    starts = np.arange(0, bins, -(-recording.counts.size // _MOST_VALUES))
    if len(starts) == bins:
        return recording
    total = np.add.reduceat(np.nan_to_num(recording.counts), starts, axis=2)
    seen = np.logical_or.reduceat(~np.isnan(recording.counts), starts, axis=2)
    return replace(recording, counts=np.where(seen, total, np.nan), times=recording.times[starts])


def _excluded(recording: Recording, excluded: dict[int, str]) -> Finding:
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


def _missing(recording: Recording) -> Finding:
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


def _thin(recording: Recording) -> Finding:
    sizes, labels = np.bincount(recording.condition_index), as_text(recording.conditions)
    thin = np.flatnonzero(sizes < THIN)
    return Finding(
        "thin",
        "check",
        counted(len(thin), "thin condition"),
        [f"{labels[c]} ({counted(sizes[c], 'trial')})" for c in thin],
        "The fit pools their trials with the rest, and can say little about these conditions by themselves. A lone "
        f"trial adds nothing, and a cell is fitted by itself only with {FEWEST_CONTRASTS + 1} trials or more.",
    )


def _order(recording: Recording) -> Finding:
    return Finding(
        "order",
        "check",
        "Trials are sorted by condition",
        ["All trials of each condition come together."] * order_is_lost(recording),
        "The fit takes this for the order of recording. If it is not, slow drift is only partly removed: "
        "give the trials in the order in which they were recorded.",
    )


def _bins(recording: Recording) -> Finding:
    bins = recording.counts.shape[2]
    means = np.nansum(recording.counts, axis=(1, 2)) / recording.counts[0].size
    typical = float(np.median(means[means > 0])) if bins > 20 and means.any() and recording.is_counts else np.inf
    return Finding(
        "bins",
        "check",
        "The bins are very narrow",
        [f"The typical neuron fires {typical:.2g} spikes in each of the {bins:,} bins."] * (typical < _SPARSE),
        "The fit uses them as they are, which is slow and finds little. Merge bins to a width of 50 to 200 ms.",
    )
