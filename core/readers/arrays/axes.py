"""Turn an array into neuron x trial x bin, with the labels that lie beside it in the file."""

from itertools import permutations

import numpy as np

from cofire.core.readers.arrays.variables import Variable, choose_variable, is_vector, loaded, table_columns, vector
from cofire.core.readers.draft import Draft, Items, whole
from cofire.core.readers.finish import finish
from cofire.core.readers.mapping import NONE
from cofire.core.readers.names import counted, leaf, named, only, plain, role
from cofire.core.readers.source import Source
from cofire.core.recording import Recording

ORDER = ("neuron", "condition", "trial", "bin")
_AXES: dict[int, list[tuple[str, ...]]] = {
    2: [("neuron", "trial"), ("neuron", "bin")],
    3: [("neuron", "trial", "bin"), ("neuron", "condition", "trial")],
    4: [ORDER],
}
_AXIS_OF = {
    "neuron": "neuron",
    "area": "neuron",
    "depth": "neuron",
    "condition": "trial",
    "trial": "trial",
    "bin": "bin",
}


def read_variables(source: Source, variables: dict[str, Variable]) -> Recording:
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
    array = np.expand_dims(array, [place for place, axis in enumerate(ORDER) if axis not in axes])
    neurons, conditions, repeats, bins = array.shape
    counts = array.reshape(neurons, -1, bins)
    draft = Draft(counts, *labels(source, vectors, neurons, conditions * repeats), _times(source, vectors, bins))
    if "condition" in axes:
        _unfold_conditions(source, draft, vectors, conditions)
    if width := only(other for other, v in vectors.items() if plain(leaf(other)) == "binseconds" and v.size == 1):
        seconds = vector(source, width, vectors[width])
        draft.bin_seconds = float(seconds[0]) if seconds.dtype.kind in "iuf" and 0 < seconds[0] < np.inf else None
    return finish(source, draft)


def choose_axes(
    source: Source,
    name: str,
    shape: tuple[int, ...],
    kinds: list[tuple[str, ...]],
    vectors: dict[str, Variable],
    stated: tuple[str, ...] = (),
) -> list[str]:
    """What each axis runs over. It is guessed only if the file says, or the labels' lengths allow one order alone."""
    evidence = {other: axis for other, v in vectors.items() if (axis := _axis_of(other)) and v.size > 1}

    def misfits(axes: tuple[str, ...], labelled: dict[str, str]) -> list[str]:
        length = dict(zip(axes, shape, strict=True))
        fits = {axis: {length.get(axis, 1)} for axis in ORDER}
        fits["trial"] = {length.get("trial", 1) * length.get("condition", 1), length.get("condition", 0)}
        fits["bin"].add(length.get("bin", 1) + 1)  # the bins' edges
        return [other for other, axis in labelled.items() if vectors[other].size not in fits[axis]]

    orders = [axes for kind in kinds for axes in permutations(kind)]
    telling = {other: axis for other, axis in evidence.items() if vectors[other].size in shape}
    fitting = [axes for axes in orders if not misfits(axes, telling)]
    likely = [axes for axes in fitting if "condition" not in axes or len(shape) == 4]
    if telling:  # a single neuron is no recording
        likely = [axes for axes in likely if shape[axes.index("neuron")] > 1]
    guess = stated if stated in fitting else likely[0] if len(likely) == 1 else None
    options = {
        ",".join(axes): " x ".join(counted(shape[axes.index(axis)], axis) for axis in ORDER if axis in axes)
        for axes in dict.fromkeys(likely + orders)
    }
    size = " x ".join(f"{length:,}" for length in shape)
    question = f"{name} is {size}. What does each axis run over?"
    answer = tuple(source.need("axes", question, options, guess and ",".join(guess)).split(","))
    exact = {other: axis for other, axis in evidence.items() if leaf(other) in ("condition", "neuron", "area")}
    sure = {other: axis for other, axis in telling.items() if role(other)} if fitting else {}
    for other in misfits(answer, exact | sure):
        raise source.error(
            f"{other} has {vectors[other].size:,} values, expected one per {evidence[other]}; but {name} is read as "
            f"{options[','.join(answer)]}. Check the order of the axes, and the length of {other}."
        )
    return list(answer)


def _axis_of(name: str) -> str | None:
    return _AXIS_OF.get(role(name) or "") or ("trial" if "trial" in plain(leaf(name)) else None)


def labels(source: Source, vectors: dict[str, Variable], neurons: int, trials: int) -> tuple[Items, Items]:
    """The vectors that have a value per neuron, and those that have one per trial."""
    found = {"neuron": Items(neurons), "trial": Items(trials)}
    for name, variable in vectors.items():
        fits = [axis for axis, items in found.items() if items.length == variable.size]
        axis = _axis_of(name) or ("neuron" if role(name) == "electrode" else fits[-1] if fits else None)
        if axis in fits and (variable.size > 1 or _axis_of(name)):
            found[axis].columns[name] = vector(source, name, variable)
    columns = found["neuron"].columns
    if options := [
        name for name, column in columns.items() if len(np.unique(column)) == neurons or role(name) == "neuron"
    ]:
        guess = only(named(options, "neuron")) or ("neuron" if "neuron" in options else NONE)
        chosen = source.choose("neuron", "Which variable names the neurons?", [*options, NONE], guess)
        found["neuron"].ids = None if chosen == NONE else whole(columns.pop(chosen))
    return found["neuron"], found["trial"]


def _times(source: Source, vectors: dict[str, Variable], bins: int) -> np.ndarray | None:
    names = [n for n in named(vectors, "bin") if vectors[n].size in (bins, bins + 1) and vectors[n].dtype.kind in "iuf"]
    if not names:
        return None
    name = source.choose("bin", "Which variable times the bins?", [*names, NONE], names[0])
    times = None if name == NONE else vector(source, name, vectors[name])[:bins].astype(float)
    return times if times is not None and (np.diff(times) > 0).all() else None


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
