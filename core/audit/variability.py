"""Findings about what would pass for shared variability: duplicates, dropouts, drift, artefacts and swapped axes."""

from dataclasses import replace

import numpy as np

from cofire.core.audit import detect
from cofire.core.audit.finding import Finding
from cofire.core.bursts import crowded_bins
from cofire.core.dropouts import lost_trials
from cofire.core.errors import InputError
from cofire.core.prepare import residuals
from cofire.core.readers.names import counted, listed
from cofire.core.recording import Recording

_MOST_VALUES = 4_000_000  # beyond this, bins are pooled before looking for duplicates and drift


def suspect_variability(recording: Recording, usable: np.ndarray, numbers: np.ndarray) -> list[Finding]:
    """`usable` are the positions of the neurons that the fit takes, and `numbers` name the trials."""
    pooled = _pooled(recording.select(usable) if len(usable) else recording)
    prepared = residuals(pooled, whiten=False)
    if len(usable) < 2:
        raise InputError("Fewer than two neurons can be analysed. Check the axes, or use wider bins or more trials.")
    totals, seen = prepared.values.sum(axis=2, dtype=float), prepared.observed.max(axis=2)
    lost = {
        int(i): np.flatnonzero(gone)
        for i, gone in zip(usable, lost_trials(recording)[usable], strict=True)
        if gone.any()
    }
    drift = {int(usable[i]): share for i, share in detect.drifting(totals, seen).items() if usable[i] not in lost}
    return [
        _swapped(recording, pooled),
        _duplicates(pooled, usable),
        _dropouts(recording, lost, numbers),
        _drift(recording, drift),
        _artefacts(detect.artefacts(totals, seen), numbers),
        _crowds(recording, numbers),
    ]


def _swapped(recording: Recording, pooled: Recording) -> Finding:
    neurons, trials, _ = recording.counts.shape
    likely = len(recording.conditions) == 1 and detect.looks_swapped(pooled)
    sign = "Mean activity differs far more from trial to trial than from neuron to neuron, which is rare."
    return Finding(
        "axes",
        "check",
        "The axes may be swapped",
        [sign] if likely else [],
        f"The fit takes it as read: {counted(neurons, 'neuron')} and {counted(trials, 'trial')}. "
        "If that is wrong, change the axes or the layout.",
    )


def _duplicates(pooled: Recording, usable: np.ndarray) -> Finding:
    groups, strength = detect.duplicates(pooled, residuals(pooled)), np.nansum(pooled.counts, axis=(1, 2))
    return Finding(
        "duplicates",
        "check",
        f"{counted(len(groups), 'set')} of probable duplicates",
        [f"{', '.join(pooled.neuron[group])} (correlation {r:.2f})" for group, r in groups],
        "These vary together more than shared input usually allows, as one neuron does that is picked up twice. The "
        "fit keeps them and is likely to cluster them. If their spikes coincide, leave out all but one of each set.",
        neurons=tuple(int(i) for group, _ in groups for i in usable[np.delete(group, strength[group].argmax())]),
    )


def _dropouts(recording: Recording, lost: dict[int, np.ndarray], numbers: np.ndarray) -> Finding:
    return Finding(
        "dropouts",
        "handled",
        f"{counted(len(lost), 'neuron')} dropped out",
        [f"{recording.neuron[i]} (silent in trials {_spans(gone, numbers)})" for i, gone in lost.items()],
        "The fit takes those trials as missing for them, so that neurons lost together do not look alike.",
        neurons=tuple(lost),
    )


def _drift(recording: Recording, drift: dict[int, float]) -> Finding:
    return Finding(
        "drift",
        "handled",
        f"{counted(len(drift), 'neuron')} drifting",
        [f"{recording.neuron[i]} ({share:.0%} of its variance)" for i, share in drift.items()],
        "The fit removes each neuron's slow drift, so that it does not pass for shared variability.",
        neurons=tuple(drift),
    )


def _crowds(recording: Recording, numbers: np.ndarray) -> Finding:
    spiking = (crowded_bins(recording) & (recording.counts > 0)).sum(axis=0)
    return Finding(
        "crowds",
        "handled",
        f"{counted(int(np.sum(spiking > 0)), 'bin')} in which many quiet neurons spike at once",
        [f"trial {numbers[j]}, bin {b + 1} ({spiking[j, b]} neurons)" for j, b in np.argwhere(spiking)],
        "That is most often an electrical artefact. The fit takes those bins as missing for the quiet neurons, which "
        "would otherwise look like a cluster.",
        trials=tuple(np.flatnonzero(spiking.any(axis=1)).tolist()),
    )


def _artefacts(artefacts: dict[int, float], numbers: np.ndarray) -> Finding:
    return Finding(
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
    )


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
