"""A list of spike times per neuron, as NeuroExplorer exports them, and the events that lie beside such lists."""

from collections import Counter

import numpy as np

from cofire.core.readers.draft import Items
from cofire.core.readers.names import counted, leaf, names_a_neuron, names_an_event, only, stem
from cofire.core.readers.source import Source
from cofire.core.readers.spikes.binning import NEED_EVENTS, bin_spikes
from cofire.core.readers.spikes.trains import from_spikes
from cofire.core.recording import Recording


def unpadded(values: np.ndarray) -> np.ndarray:
    """Without the empty cells, or the zeros at the end, that fill a short list up to the length of the longest."""
    return np.trim_zeros(values[~np.isnan(values)].astype(float), "b")


def is_train(values: np.ndarray) -> bool:
    """Whether the values rise, as times do and counts do not, and by more than a mere numbering."""
    steps = np.diff(unpadded(values)) if values.dtype.kind in "iuf" else np.empty(0)
    return len(steps) > 1 and bool((steps > 0).mean() > 0.95 and not (steps == 1).all())


def read_lists(source: Source, vectors: dict[str, np.ndarray]) -> Recording:
    """Vectors of which the longest series are neurons, and the others events or their labels."""
    from cofire.core.readers.tables.columns import choose_others  # loads pyarrow

    names = list(vectors)
    numeric = [name for name in names if vectors[name].dtype.kind in "iuf"]
    rising = [name for name in numeric if is_train(vectors[name])]
    trains = [name for name in rising if not names_an_event(name) and not any(name.startswith(f"{n}_") for n in rising)]
    series = Counter(map(stem, trains))
    sparse = [name for name in numeric if series[stem(name)] > 1 and len(unpadded(vectors[name])) < 3]
    longest = max(series.values(), default=0)
    odd = [name for name in trains if series[stem(name)] < max(longest, 2) and not names_a_neuron(leaf(name))]
    others = choose_others(source, names, [name for name in names if name not in trains + sparse], odd, "neurons")
    lists = {name: unpadded(vectors[name]) for name in names if name not in others}
    source.leave_out("neuron", [name for name, times in lists.items() if not len(times)], "no spike times")
    if not (lists := {name: times for name, times in lists.items() if len(times)}):
        raise source.error("no list of spike times rises, as times do. Check the layout.")
    ids = [leaf(name) for name in lists] if len(set(map(leaf, lists))) == len(lists) else list(lists)
    neuron = np.repeat(np.arange(len(lists)), [len(times) for times in lists.values()])
    source.used.update(names)
    found = from_spikes(source, Items(len(ids), np.array(ids)), neuron, np.concatenate(list(lists.values())))
    return bin_spikes(source, found, trials_beside(source, {name: vectors[name] for name in others}))


def trials_beside(source: Source, vectors: dict[str, np.ndarray]) -> Items:
    """The trials of the events table, or else the file's own: vectors of one length, of which one holds times."""
    groups: dict[int, dict[str, np.ndarray]] = {}
    for name, values in vectors.items():
        groups.setdefault(len(values), {})[name] = values
    timed = {}
    for group in groups.values():
        if clocks := [name for name, values in group.items() if is_train(values)]:
            timed[next(filter(names_an_event, clocks), clocks[0])] = group
    source.used.update(vectors)
    if source.events or not timed:
        from cofire.core.readers.join import trials_from  # loads pyarrow

        source.leave_out("variable", vectors, "neither spike times nor from the events table")
        return trials_from(source, source.need_events(NEED_EVENTS))
    options = {name: counted(len(group[name]), "event") for name, group in timed.items()}
    name = source.need("intervals", "Which events are the trials?", options, only(timed))
    source.leave_out("variable", [other for other in vectors if other not in timed[name]], "not one value per trial")
    return Items(len(vectors[name]), None, timed[name])
