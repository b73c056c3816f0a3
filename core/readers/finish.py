"""The last steps, the same for every format: join, select, merge bins, and make the recording."""

from dataclasses import replace

import numpy as np

from cofire.core.errors import InputError
from cofire.core.readers import limits
from cofire.core.readers.conditions import reviewed
from cofire.core.readers.draft import Draft
from cofire.core.readers.names import counted
from cofire.core.readers.selection import Neurons, Trials, matching, pick_neurons, pick_trials
from cofire.core.readers.source import Source
from cofire.core.readers.values import checked
from cofire.core.recording import Recording


def finish(source: Source, draft: Draft, settled: bool = False) -> Recording:
    """From values that the file holds in bins. The condition is `settled` if the format says which it is."""
    source.progress(0.9, "Selecting")
    draft = draft if draft.vetted else checked(source, draft)
    listed_trials = draft.trials
    if source.events:
        from cofire.core.readers.join import join  # loads pyarrow

        listed_trials = join(source, source.events, listed_trials, "trial")
    width, widen = _width(source, draft)
    trials = pick_trials(source, listed_trials)
    neurons = pick_neurons(source, draft.neurons, "all" if draft.vetted else "not-noise")
    counts = draft.counts
    counts = counts if len(neurons.kept) == counts.shape[0] else counts[neurons.kept]
    counts = counts if len(trials.kept) == counts.shape[1] else counts[:, trials.kept]
    times = np.arange(counts.shape[2]) if draft.times is None else draft.times
    times = _in_seconds(times, width) if width else times
    trials = reviewed(source, counts, trials, settled and not source.events)
    recording = assemble(source, counts, neurons, trials, times, width, widen)
    if draft.simulated or draft.replicates:
        return replace(recording, simulated=draft.simulated, replicates=draft.replicates)
    return recording


def _width(source: Source, draft: Draft) -> tuple[float | None, int]:
    """The seconds in one of the file's bins, and how many of them make a bin of the width that was asked for."""
    column = (draft.neurons.columns | draft.trials.columns).get("bin_seconds", np.empty(0))
    known = draft.bin_seconds or (float(column[0]) if column.dtype.kind in "if" and len(set(column)) == 1 else None)
    wanted = source.given.get("bin_seconds")
    steps = np.diff(draft.times) if draft.times is not None else np.empty(0)
    if wanted and not known and len(steps) and steps[0] < 1 and np.allclose(steps, steps[0], rtol=1e-3):
        known = round(float(steps.mean()), 9)  # such times can only be seconds
    if not known:
        source.choose("bin_seconds")
        source.report.choices[-1].hint = "The width that the file's bins have. For wider ones, use Merge bins."
        return wanted, 1
    widen = round((wanted or known) / known)
    if wanted and not (1 <= widen <= draft.counts.shape[2] and np.isclose(widen * known, wanted, rtol=1e-3)):
        if source.is_saved("bin_seconds"):
            return source.stated("bin_seconds", known), 1
        source.choose("bin_seconds")
        raise source.error(
            f"it has {counted(draft.counts.shape[2], 'bin')} of {known:g} s, which cannot be made into bins of "
            f"{wanted:g} s. Choose a whole multiple of {known:g} s that fits in a trial."
        )
    source.choose("bin_seconds", guess=known)
    if widen > 1:
        source.note(f"The file's bins of {known:g} s are merged {widen} at a time, into bins of {wanted:g} s.")
    return known, widen


def _in_seconds(times: np.ndarray, width: float) -> np.ndarray:
    """Where the width is known, times are in seconds, whether the file numbers its bins or times them."""
    step = np.diff(times).min() if len(times) > 1 else width
    scale = next((scale for scale in (1, 1000) if np.isclose(step, width * scale, rtol=1e-3)), None)
    return times / scale if scale else (times - times[0]) / step * width


def assemble(
    source: Source,
    counts: np.ndarray,
    neurons: Neurons,
    trials: Trials,
    times: np.ndarray,
    width: float | None,
    widen: int = 1,
) -> Recording:
    """From the values of the kept neurons and trials. `widen` bins are merged, besides what the mapping asks for."""
    bins, merge = np.arange(len(times)), 1
    if len(bins) > 1:
        if terms := source.choose("keep_bins"):
            bins = np.flatnonzero(matching(source, "keep_bins", terms, (bins + 1).astype(str), {}))
            source.leave_out("bin", np.delete(np.arange(len(times)), bins) + 1, "left out as you asked")
        too_many = len(neurons.kept) * len(trials.kept) * len(bins) // widen > limits.VALUES
        question = f"{counted(len(bins), 'bin')} make more than {limits.VALUES:,} values. How many should be merged?"
        merge = widen * (source.need("merge", question) if too_many else source.choose("merge") or 1)
        bins = _mergeable(source, bins, merge)
    limits.check_shape(source.path, len(neurons.kept), len(trials.kept), len(bins) // merge)
    counts = counts[:, :, bins[0] : bins[-1] + 1] if np.ptp(bins) + 1 == len(bins) else counts[:, :, bins]
    if merge > 1:
        counts = _merged(source, counts, merge)
    if not np.array_equal(trials.kept, np.arange(len(trials.kept))):
        source.report.trial_numbers = (trials.kept + 1).tolist()
    if counts.dtype.kind == "f" and np.isnan(counts).all():
        raise source.error("every value is missing. Check which part of the file is read.")
    numbered = np.array_equal(trials.names, np.arange(1, len(trials.kept) + 1).astype(str))
    try:
        return Recording(
            counts=np.ascontiguousarray(counts, float),
            condition=trials.condition,
            neuron=neurons.ids,
            bin_seconds=width and round(width * merge, 12),
            times=times[bins[::merge]],
            metadata=neurons.metadata,
            covariates=trials.covariates,
            trial=trials.names[:0] if numbered else trials.names,
        )
    except InputError as error:
        raise source.error(str(error)) from None


def _mergeable(source: Source, bins: np.ndarray, merge: int) -> np.ndarray:
    if merge > len(bins):
        raise source.error(f"cannot merge {merge:,} bins into one, as there are only {len(bins):,}. Merge fewer.")
    if left := len(bins) % merge:
        source.note(f"The last {counted(left, 'bin')} would not fill a merged bin, and so are left out.")
    groups = bins[: len(bins) - left].reshape(-1, merge)
    if (np.ptp(groups, axis=1) >= merge).any():
        raise source.error(f"merging would join bins that are not neighbours. Keep runs of {merge} bins.")
    return groups.ravel()


def _merged(source: Source, counts: np.ndarray, merge: int) -> np.ndarray:
    """Counts add up; other values are averaged. A merged bin is missing if any part of it is."""
    total = np.stack([rows.reshape(len(rows), -1, merge).sum(axis=2, dtype=float) for rows in counts])
    if any((rows < 0).any() or (rows.dtype.kind == "f" and (np.floor(rows) < rows).any()) for rows in counts):
        source.note("The values are not counts, so merged bins hold their mean.")
        return total / merge
    return total
