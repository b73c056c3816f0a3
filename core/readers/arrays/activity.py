"""From a file's named arrays to a recording: one holds the activity, and the vectors beside it label that."""

import numpy as np

from cofire.core.readers.arrays import spike_arrays
from cofire.core.readers.arrays.axes import ORDER, STACKED, bin_times, choose_axes, labels, note_stray_labels
from cofire.core.readers.arrays.stacked import rows_per_trial, unstacked
from cofire.core.readers.arrays.variables import Variable, choose_variable, is_vector, loaded, table_columns, vector
from cofire.core.readers.draft import Draft, Items, as_columns
from cofire.core.readers.finish import finish
from cofire.core.readers.names import leaf, listed, named, only, plain
from cofire.core.readers.source import Source
from cofire.core.readers.spikes.lists import read_lists
from cofire.core.readers.values import CONTINUOUS
from cofire.core.recording import Recording

_WIDEST_LABEL = 16  # columns of a matrix that labels the trials
_AXES: dict[int, list[tuple[str, ...]]] = {
    2: [("neuron", "trial"), ("neuron", "bin"), ("neuron", STACKED)],
    3: [("neuron", "trial", "bin"), ("neuron", "condition", "trial")],
    4: [ORDER],
}


def read_variables(source: Source, variables: dict[str, Variable]) -> Recording:
    if {"F", "iscell"} <= variables.keys() and "variable" not in source.given:
        raise source.error(f"this is Suite2p's output, with traces that run through the session. {CONTINUOUS}")
    recording = _read(source, variables)
    tables = tuple(f"{name}." for name in source.used if name in variables and variables[name].is_table)
    unused = [name for name, v in variables.items() if name not in source.used and not name.startswith(tables)]
    unused = [
        name for name in unused if not (variables[name].is_table and any(u.startswith(f"{name}.") for u in source.used))
    ]
    source.leave_out("variable", unused, "neither the activity nor one value per neuron, trial or bin")
    return recording


def _read(source: Source, variables: dict[str, Variable]) -> Recording:
    """Tables and spike cells go to their own readers, which are imported late since they load pyarrow."""
    vectors = {name: v for name, v in variables.items() if is_vector(v)}
    if spike_arrays.has_a_list_per_neuron(source, variables):
        silent = {name: np.empty(0) for name, v in variables.items() if not v.size}
        return read_lists(source, {name: vector(source, name, v) for name, v in vectors.items()} | silent)
    names = choose_variable(source, variables)
    source.used.update(names)
    vectors = {name: v for name, v in vectors.items() if name not in names}
    if not names or variables[names[0]].is_table:
        from cofire.core.readers.tables.layouts import read_table
        from cofire.core.readers.tables.load import from_vectors

        columns = table_columns(source, variables, only(names))
        prefixes = tuple(f"{name}." for name in names)
        beside = [name for name in vectors if name not in columns and not name.startswith(prefixes)]
        return read_table(from_vectors(source, columns, {n: vector(source, n, vectors[n]) for n in beside}))
    name, variable = names[0], variables[names[0]]
    parts = variable.parts if variable.parts is not None and spike_arrays.are_spike_times(variable.parts) else None
    if parts is None:
        source.progress(0.2, f"Reading {name}")
        shape = _shape(source, name, variable)
        array = _numbers(source, name, variable).reshape(shape)
        parts = (
            spike_arrays.padded_lists(array)
            if variable.parts is None and not variable.axes and len(shape) <= 3
            else None
        )
    if parts is not None:
        from cofire.core.readers.spikes.cells import read_spike_cells

        return read_spike_cells(source, name, parts, vectors)
    if len(shape) == 2 and min(shape) <= 3 and max(shape) >= 50 and "axes" not in source.given:
        from cofire.core.readers.spikes.table import as_spike_table, read_spike_table

        if table := as_spike_table(source, array, {n: vector(source, n, v) for n, v in vectors.items()}):
            return read_spike_table(table)
    return _read_array(source, names, array, variables, vectors)


def _shape(source: Source, name: str, variable: Variable) -> tuple[int, ...]:
    shape = variable.shape if len(variable.shape) <= 3 else tuple(length for length in variable.shape if length > 1)
    if len(shape) not in _AXES:
        raise source.error(f"{name} is {variable.described}; expected 2 to 4 axes: neuron, trial, bin, condition.")
    return shape


def _numbers(source: Source, name: str, variable: Variable) -> np.ndarray:
    if (array := loaded(source, name, variable)).dtype.kind == "c":
        raise source.error(f"{name} holds complex numbers. Save their size or their real part.")
    return array


def _read_array(
    source: Source, names: list[str], array: np.ndarray, variables: dict[str, Variable], vectors: dict[str, Variable]
) -> Recording:
    name, variable = names[0], variables[names[0]]
    vectors = vectors | _letters(source, vectors, array.shape)
    axes = _choose_axes(source, name, array, variable, vectors)
    if variable.parts is not None:
        array = _evened(source, name, array, variable.parts, axes)
    origin = None
    if len(names) > 1:
        array, origin = _side_by_side(source, array, {other: variables[other] for other in names}, axes.index("neuron"))
    if STACKED in axes:
        (array, vectors), axes = (
            unstacked(source, array if axes[0] == "neuron" else array.T, vectors),
            ["neuron", "trial", "bin"],
        )
    array = array.transpose([axes.index(axis) for axis in ORDER if axis in axes])
    array = np.expand_dims(array, tuple(place for place, axis in enumerate(ORDER) if axis not in axes))
    neurons, conditions, repeats, bins = array.shape
    counts = array.reshape(neurons, -1, bins)
    note_stray_labels(source, vectors, counts.shape)
    draft = Draft(counts, *labels(source, vectors, neurons, conditions * repeats), bin_times(source, vectors, bins))
    draft.trials.columns |= _label_matrices(source, variables, neurons, draft.trials.length)
    if origin is not None:
        draft.neurons.columns["variable"] = origin
    if "condition" in axes:
        _unfold_conditions(source, draft, vectors, conditions)
    if width := only(other for other, v in vectors.items() if plain(leaf(other)) == "binseconds" and v.size == 1):
        source.used.add(width)
        seconds = vector(source, width, vectors[width])
        draft.bin_seconds = float(seconds[0]) if seconds.dtype.kind in "iuf" and 0 < seconds[0] < np.inf else None
    documented = name == "counts" and "condition" in vectors and source.path.suffix.lower() == ".npz"
    return finish(source, draft, settled=documented)


def _choose_axes(
    source: Source, name: str, array: np.ndarray, variable: Variable, vectors: dict[str, Variable]
) -> list[str]:
    def doubt(axes: tuple[str, ...]) -> tuple[str, str] | None:
        if set(axes) != {"neuron", "trial"}:
            return None
        if rows_per_trial(source, vectors, array.shape[axes.index("trial")]):
            return "Each trial has several rows, which would be its bins. ", ",".join(axes).replace("trial", STACKED)
        if spike_arrays.looks_like_a_raster(array if axes[0] == "neuron" else array.T):
            return "It looks like one neuron's raster of trials and moments. ", ",".join(axes).replace("neuron", "bin")
        return None

    return choose_axes(source, name, array.shape, _AXES[array.ndim], vectors, variable.axes, doubt)


def _side_by_side(
    source: Source, first: np.ndarray, variables: dict[str, Variable], axis: int
) -> tuple[np.ndarray, np.ndarray]:
    """Arrays with different neurons as one, and the name of each neuron's array."""
    arrays = [first, *(_numbers(source, n, v).reshape(_shape(source, n, v)) for n, v in list(variables.items())[1:])]
    if len({array.shape[:axis] + array.shape[axis + 1 :] for array in arrays}) > 1:
        shapes = listed(f"{name} ({variable.described})" for name, variable in variables.items())
        raise source.error(f"{shapes} differ in more than their neurons. Check the axes, or choose one of them.")
    return np.concatenate(arrays, axis), np.repeat(list(variables), [array.shape[axis] for array in arrays])


def _letters(source: Source, vectors: dict[str, Variable], shape: tuple[int, ...]) -> dict[str, Variable]:
    """A text such as LRRL with a letter per trial, as MATLAB's char vectors are, as so many labels."""
    texts = {
        name: str(vector(source, name, v)[0]) for name, v in vectors.items() if v.size == 1 and v.dtype.kind == "U"
    }
    fitting = {name: text for name, text in texts.items() if len(text) in shape and 3 * len(set(text)) <= len(text)}
    return {name: Variable.of(np.array(list(text))) for name, text in fitting.items()}


def _label_matrices(source: Source, variables: dict[str, Variable], neurons: int, trials: int) -> dict[str, np.ndarray]:
    """Small matrices with a row per trial, such as each target's x and y, as columns."""
    columns: dict[str, np.ndarray] = {}
    for name, variable in variables.items():
        if name in source.used or variable.rank < 2:
            continue
        small = len(variable.shape) == 2 and trials in variable.shape and variable.size <= trials * _WIDEST_LABEL
        if (
            small
            and not (named([name], "condition") and neurons in variable.shape)
            and variable.parts is None
            and variable.dtype.kind in "biufU"
        ):
            matrix = loaded(source, name, variable)
            found = as_columns(name, matrix if len(matrix) == trials else matrix.T)
            if name in found or len(found) <= 3:
                columns |= found
                source.used.add(name)
        if (
            name not in columns
            and named([name], "condition")
            and not (named(variables.keys() & source.used, "condition") or source.events or "condition" in source.given)
        ):
            raise source.error(
                f"{name} is {variable.described}; expected one label per trial, the same for every neuron."
            )
    return columns


def _unfold_conditions(source: Source, draft: Draft, vectors: dict[str, Variable], conditions: int) -> None:
    """Label trials that came in a block per condition, and drop the empty ones that pad the blocks."""
    name = only(name for name in named(vectors, "condition") if vectors[name].size == conditions)
    source.used.add(name or "")
    levels = vector(source, name, vectors[name]) if name else np.arange(1, conditions + 1)
    columns = draft.trials.columns | {"condition": np.repeat(levels, draft.trials.length // conditions)}
    real = ~np.isnan(draft.counts).all(axis=(0, 2))
    draft.counts = draft.counts[:, real]
    draft.trials = Items(int(real.sum()), None, {name: column[real] for name, column in columns.items()})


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
