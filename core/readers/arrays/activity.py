"""From a file's named arrays to a recording: one holds the activity, and the vectors beside it label that."""

import numpy as np

from cofire.core.readers.arrays.axes import ORDER, bin_times, choose_axes, labels, note_stray_labels
from cofire.core.readers.arrays.variables import Variable, choose_variable, is_vector, loaded, table_columns, vector
from cofire.core.readers.draft import Draft, Items
from cofire.core.readers.finish import finish
from cofire.core.readers.names import leaf, named, only, plain
from cofire.core.readers.source import Source
from cofire.core.recording import Recording

_AXES: dict[int, list[tuple[str, ...]]] = {
    2: [("neuron", "trial"), ("neuron", "bin")],
    3: [("neuron", "trial", "bin"), ("neuron", "condition", "trial")],
    4: [ORDER],
}


def read_variables(source: Source, variables: dict[str, Variable]) -> Recording:
    """Tables and spike times go to their own readers, which are imported late since they load pyarrow."""
    name = choose_variable(source, variables)
    if name is None or variables[name].is_table:
        from cofire.core.readers.tables.layouts import read_table
        from cofire.core.readers.tables.load import from_vectors

        return read_table(from_vectors(source, table_columns(source, variables, name)))
    variable = variables[name]
    if "condition" in variables and variables["condition"].rank > 1 and not (source.mapping.condition or source.events):
        raise source.error(f"condition is {variables['condition'].described}; expected one label per trial.")
    vectors = {other: v for other, v in variables.items() if other != name and is_vector(v)}
    if variable.parts is not None and _are_spike_times(variable.parts):
        from cofire.core.readers.spikes.cells import read_spike_cells

        return read_spike_cells(source, name, variable.parts, vectors)
    shape = variable.shape if len(variable.shape) <= 3 else tuple(length for length in variable.shape if length > 1)
    if len(shape) not in _AXES:
        raise source.error(f"{name} is {variable.described}; expected 2 to 4 axes: neuron, trial, bin, condition.")
    axes = choose_axes(source, name, shape, _AXES[len(shape)], vectors, variable.axes)
    source.progress(0.2, f"Reading {name}")
    array = loaded(source, name, variable).reshape(shape)
    if variable.parts is not None:
        array = _evened(source, name, array, variable.parts, axes)
    array = array.transpose([axes.index(axis) for axis in ORDER if axis in axes])
    array = np.expand_dims(array, tuple(place for place, axis in enumerate(ORDER) if axis not in axes))
    neurons, conditions, repeats, bins = array.shape
    counts = array.reshape(neurons, -1, bins)
    note_stray_labels(source, vectors, counts.shape)
    draft = Draft(counts, *labels(source, vectors, neurons, conditions * repeats), bin_times(source, vectors, bins))
    if "condition" in axes:
        _unfold_conditions(source, draft, vectors, conditions)
    if width := only(other for other, v in vectors.items() if plain(leaf(other)) == "binseconds" and v.size == 1):
        seconds = vector(source, width, vectors[width])
        draft.bin_seconds = float(seconds[0]) if seconds.dtype.kind in "iuf" and 0 < seconds[0] < np.inf else None
    return finish(source, draft)


def _unfold_conditions(source: Source, draft: Draft, vectors: dict[str, Variable], conditions: int) -> None:
    """Label trials that came in a block per condition, and drop the empty ones that pad the blocks."""
    name = only(name for name in named(vectors, "condition") if vectors[name].size == conditions)
    levels = vector(source, name, vectors[name]) if name else np.arange(1, conditions + 1)
    columns = draft.trials.columns | {"condition": np.repeat(levels, draft.trials.length // conditions)}
    real = ~np.isnan(draft.counts).all(axis=(0, 2))
    draft.counts = draft.counts[:, real]
    draft.trials = Items(int(real.sum()), None, {name: column[real] for name, column in columns.items()})


def _are_spike_times(parts: np.ndarray) -> bool:
    """Whether cells of unequal size are lists that rise, as times do and counts do not."""
    if any(part.ndim > 1 for part in parts.flat):
        return False
    steps = np.concatenate([np.diff(part.astype(float)) for part in parts.flat])
    return bool((steps > 0).mean() > 0.95)


def _evened(source: Source, name: str, padded: np.ndarray, parts: np.ndarray, axes: list[str]) -> np.ndarray:
    """Cells of unequal size, which arrive padded with NaN, cut to the shortest if the user prefers."""
    sizes = np.array([part.shape for part in parts.flat if part.size])
    sizes = sizes[:, sizes.max(axis=0) > 1]
    for axis, shortest, longest in zip(axes[parts.ndim :], sizes.min(axis=0), sizes.max(axis=0), strict=False):
        if shortest == longest or (axis == "trial" and "condition" in axes):
            continue
        if axis != "bin":
            raise source.error(
                f"the cells of {name} have from {shortest:,} to {longest:,} {axis}s; expected the same in each. "
                "Check the order of the axes. Only neurons that were recorded together can be compared."
            )
        options = {"crop": f"keep the first {shortest:,} bins", "pad": f"keep {longest:,} bins, missing where shorter"}
        question = f"Trials have from {shortest:,} to {longest:,} bins. How should they be made equal?"
        if source.need("unequal", question, options, suggestion="crop") == "crop":
            padded = padded.take(np.arange(shortest), axes.index("bin"))
    return padded
