"""Several sortings of one recording, one for each probe."""

import re
from collections.abc import Iterable

import numpy as np

from cofire.core.readers.draft import Items, as_text
from cofire.core.readers.names import only, split_names
from cofire.core.readers.source import Source
from cofire.core.readers.spikes.trains import Trains

_PROBE = re.compile(r"(?i)(?:imec|probe|shank)[-_ ]?(?:\d+|[a-z]\b)")


def choose_sortings(source: Source, names: list[str], usual: str | None) -> list[str]:
    """Sortings whose names differ only in their probe are read together. Others may be of the same spikes."""
    if len(names) == 1:
        return names
    alike = only({_PROBE.sub("", name) for name in names}) is not None
    question = "Which sorting should be read? Choose several only if they are probes that recorded together."
    answer = source.need("folder", question, names, usual or (",".join(names) if alike else None))
    chosen = split_names(answer, names) or []
    source.leave_out("sorting", [name for name in names if name not in chosen], "not chosen")
    return chosen


def together(source: Source, sortings: dict[str, Trains]) -> Trains:
    """One set of trains, with IDs such as `imec0/7` and the probe as metadata."""
    first, *others = parts = list(sortings.values())
    if not others:
        return first
    if any((part.unit, bool(part.sample_rate)) != (first.unit, bool(first.sample_rate)) for part in others):
        raise source.error(
            "the sortings do not all give their unit of time and sample rate. Include each whole folder."
        )
    probes = ["_".join(dict.fromkeys(_PROBE.findall(name))) for name in sortings]
    probes = probes if all(probes) and len(set(probes)) == len(probes) else list(sortings)
    # Each probe has its own sample rate, so all are counted in the first one's samples.
    scales = [(first.sample_rate or 1) / (part.sample_rate or 1) if first.unit == "samples" else 1 for part in parts]
    places = [(number, unit) for number, part in enumerate(parts) for unit in range(part.neurons.length)]
    columns = {"probe": np.array([probes[number] for number, _ in places])}
    for name in dict.fromkeys(name for part in parts for name in part.neurons.columns if name != "probe"):
        columns[name] = _joined(
            [part.neurons.columns.get(name, np.full(part.neurons.length, np.nan)) for part in parts]
        )
    ids = [f"{probe}/{unit}" for probe, part in zip(probes, parts, strict=True) for unit in part.neurons.names]

    def pieces(neuron: int) -> Iterable[np.ndarray]:
        number, unit = places[neuron]
        return (times * scales[number] for times in parts[number].pieces(unit))

    spans = np.array([part.span for part in parts]) * np.array(scales)[:, None]
    source.note(f"The times of {', '.join(probes)} are taken to be on one clock, as they are once synchronised.")
    return Trains(
        Items(len(ids), np.array(ids), columns),
        pieces,
        (spans.min(), spans.max()),
        sum(part.spikes for part in parts),
        first.unit,
        first.sample_rate,
        first.units,
        observed=lambda neuron: parts[places[neuron][0]].observed(places[neuron][1]),
        invalid=lambda neuron: parts[places[neuron][0]].invalid(places[neuron][1]),
    )


def _joined(columns: list[np.ndarray]) -> np.ndarray:
    text = any(column.dtype.kind == "U" for column in columns)
    return np.concatenate([as_text(column) for column in columns] if text else columns)
