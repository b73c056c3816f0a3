"""Checks of binned values against what they were taken for, the same for every format."""

import re
from dataclasses import replace

import numpy as np

from cofire.core.readers.draft import Draft, Items, as_text
from cofire.core.readers.mapping import NONE
from cofire.core.readers.names import counted, listed
from cofire.core.readers.source import Source

CONTINUOUS = (
    "cofire compares repeated trials, and does not read continuous recordings yet. Cut it into trials and save an "
    "array of neuron x trial x bin, or give spike times with a table of events."
)
_LONGEST_PROFILE, _LONGEST_UNASKED = 2000, 200  # times in a single row of values
_FEWEST_SUMMED = 5


def checked(source: Source, draft: Draft) -> Draft:
    _refuse_continuous(source, draft)
    draft = replace(draft, counts=_without_codes(source, draft.counts))
    first_bin = draft.counts[:, :, 0]
    if first_bin.shape[1] >= 12 and np.mean((first_bin[:, 1:] > first_bin[:, :-1]).mean(axis=1) > 0.95) > 0.5:
        raise source.error(
            "the values rise from each trial to the next, as times do and activity does not. If they are spike times, "
            "choose a layout of spikes; if they are event times, give this file as the events."
        )
    if (trial := _summary(draft.counts.transpose(1, 0, 2))) is not None:
        source.leave_out("trial", draft.trials.names[[trial]], "the sum or mean of the others")
        draft = replace(draft, counts=np.delete(draft.counts, trial, 1), trials=_without(draft.trials, trial))
    if (neuron := _summary(draft.counts)) is not None:
        source.leave_out("neuron", draft.neurons.names[[neuron]], "the sum or mean of the others")
        draft = replace(draft, counts=np.delete(draft.counts, neuron, 0), neurons=_without(draft.neurons, neuron))
    return draft


def _refuse_continuous(source: Source, draft: Draft) -> None:
    """One long row per neuron is no profile, unless it is said to be or its times run from before an event."""
    neurons, trials, bins = draft.counts.shape
    layout = source.choice("layout")
    meant = {"layout", "axes"} & source.given.keys() or (layout and layout.value == "profiles")
    aligned = draft.times is not None and draft.times[0] < 0
    if trials == 1 and bins > (20 if source.events else _LONGEST_PROFILE if meant or aligned else _LONGEST_UNASKED):
        raise source.error(
            f"this is one stretch of {counted(bins, 'time')} for {counted(neurons, 'neuron')}. {CONTINUOUS}"
        )
    if bins == 1 and trials > _LONGEST_UNASKED and not source.events and not _has_labels(draft.trials):
        traces = np.nan_to_num(draft.counts[:50, :2000, 0].astype(float))
        # From one trial to the next, the mean square step is near twice the variance. In a trace it is far less.
        if np.mean(np.mean(np.diff(traces) ** 2, axis=1) < 0.7 * traces.var(axis=1)) > 0.5:
            raise source.error(f"its {trials:,} values per neuron change smoothly, as moments in time do. {CONTINUOUS}")


def _has_labels(trials: Items) -> bool:
    return any(1 < len(np.unique(column)) <= trials.length / 2 for column in trials.columns.values())


def _without_codes(source: Source, counts: np.ndarray) -> np.ndarray:
    """A value such as -999 is taken as missing. Any other lone negative number among counts is asked about."""
    codes = source.given.get("missing")
    if not codes:
        found = _codes(counts)
        if not len(found):
            return counts
        shown = as_text(found.astype(float)).tolist()
        plain = any(re.fullmatch(r"-9+|9{3,}|-1000+", code) for code in shown)
        question = f"The values hold {listed(shown)}, unlike all the rest. Does that stand for a missing value?"
        options = dict.fromkeys(shown, "it stands for a missing value") | {NONE: "all values are real"}
        codes = source.need("missing", question, options, shown if plain else None)
    else:
        source.choose("missing")
    coded = np.isin(counts, [float(code) for code in codes if re.fullmatch(r"-?\d+\.?\d*", code)])
    if not coded.any():
        return counts
    source.note(f"Read as missing: {listed(codes)}, in {counted(int(coded.sum()), 'place')}.")
    return np.where(coded, np.nan, counts)


def _codes(counts: np.ndarray) -> np.ndarray:
    low, high = float(np.fmin.reduce(counts, None)), float(np.fmax.reduce(counts, None))
    found = []
    if low < 0 and low.is_integer():
        negative, rest = np.unique(counts[counts < 0]), counts[counts > low]
        if len(negative) <= 2 and high > 1 and len(rest) > 20 and not (rest % 1).any():
            found += negative.tolist()
        elif re.fullmatch("-9{2,}", f"{low:.0f}") and len(rest) and low < 5 * min(rest.min(), -rest.std()):
            found.append(low)
    if re.fullmatch("9{3,}|65535", f"{high:g}") and high > 5 * counts[counts < high].max(initial=1):
        found.append(high)
    return np.array(found)


def _summary(values: np.ndarray) -> int | None:
    """The place along the first axis that holds the sum of the others, or their mean to two decimals."""
    if len(values) <= _FEWEST_SUMMED or values.shape[1] < 3:
        return None
    first = values[:, :16, 0].astype(float)  # enough to find a candidate
    first[np.isnan(first)] = 0
    others = first.sum(axis=0) - first
    for divisor in (1, len(values) - 1):
        for place in np.flatnonzero((np.abs(first - others / divisor) < 0.0051).all(axis=1))[:2]:
            row, rest = np.nan_to_num(values[place]), np.delete(values, place, 0)
            distinct = np.ptp(first, axis=0).mean() > 1 and np.ptp(row) > 0 and (first != 0).any(axis=1).mean() > 0.8
            telling = row.mean() > _FEWEST_SUMMED if divisor == 1 else (row % 1).any()
            if distinct and telling and np.allclose(row, np.nansum(rest, axis=0) / divisor, atol=0.0051):
                return int(place)
    return None


def _without(items: Items, place: int) -> Items:
    ids = np.arange(1, items.length + 1) if items.ids is None else items.ids
    columns = {name: np.delete(column, place) for name, column in items.columns.items()}
    return Items(items.length - 1, np.delete(ids, place), columns)
