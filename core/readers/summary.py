"""A recording in a few words, by which its owner can tell whether it was read right."""

import numpy as np

from cofire.core.readers.draft import as_text
from cofire.core.readers.mapping import NONE, Mapping
from cofire.core.readers.names import counted, listed
from cofire.core.readers.report import Report
from cofire.core.readers.saved import as_typed
from cofire.core.recording import Recording


def shape(recording: Recording) -> str:
    neurons, trials, bins = recording.counts.shape
    if recording.is_profiles:
        return f"{counted(neurons, 'profile')} x {counted(bins, 'time')}" + f" x {trials} replicates" * (trials > 1)
    sizes = f"{counted(neurons, 'neuron')} x {counted(trials, 'trial')} x {counted(bins, 'bin')}"
    return f"{sizes} in {counted(len(recording.conditions), 'condition')}"


def decisions(report: Report) -> dict[str, str]:
    """The choices that give the values their meaning, by title."""
    explained = ("layout", "axes", "units", "absent")
    named = ("sheet", "folder", "variable", "time_unit", "event_unit", "sample_rate", "align", "landmarks", "condition")
    rows = {}
    for choice in report.choices:
        combined = choice.field == "neuron" and "," in (choice.value or "")
        if (
            (combined or choice.field in explained + named)
            and choice.value
            and choice.value not in (NONE, "condition", "counts")
        ):
            text = as_typed(choice.value)
            meaning = f" ({choice.options[text]})" if choice.field in explained else ""
            rows[str(Mapping.model_fields[choice.field].title)] = text + meaning
    return rows


def facts(recording: Recording) -> dict[str, str]:
    r = recording
    values = (
        f"{np.nansum(r.counts):,.0f} spikes"
        if r.is_counts
        else f"from {np.nanmin(r.counts):g} to {np.nanmax(r.counts):g}"
    )
    missing = int(np.isnan(r.counts).sum())
    sizes = zip(
        as_text(r.conditions.round(4) if r.conditions.dtype.kind == "f" else r.conditions),
        np.bincount(r.condition_index),
        strict=True,
    )
    rows = {
        "Values": values + f"; {missing:,} missing" * bool(missing),
        "IDs": listed(r.neuron),
        "Conditions": ""
        if r.is_profiles or len(r.conditions) == 1
        else listed((f"{name} ({size})" for name, size in sizes), 16),
        "Bins": f"{r.bin_seconds:g} s each, from {r.times[0]:g} s"
        if r.bin_seconds
        else listed(f"{t:g}" for t in r.times) * (len(r.times) > 1),
        "Metadata": listed(r.metadata),
        "Covariates": listed(r.covariates),
    }
    return {name: text for name, text in rows.items() if text}
