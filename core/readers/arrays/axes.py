"""What each axis of an array runs over, and the vectors in the file that label each."""

from itertools import permutations

import numpy as np

from cofire.core.readers.arrays.variables import Variable, vector
from cofire.core.readers.draft import Items, whole
from cofire.core.readers.mapping import NONE
from cofire.core.readers.names import counted, leaf, named, only, plain, role
from cofire.core.readers.source import Source

ORDER = ("neuron", "condition", "trial", "bin")
_AXIS_OF = {
    "neuron": "neuron",
    "area": "neuron",
    "depth": "neuron",
    "condition": "trial",
    "trial": "trial",
    "bin": "bin",
}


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
    if wrong := misfits(answer, exact | sure):
        other = wrong[0]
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


def note_stray_labels(source: Source, vectors: dict[str, Variable], shape: tuple[int, ...]) -> None:
    """Few labels, one per bin of this neuron x trial x bin shape, are more likely the conditions of trials."""
    bins = shape[2]
    for name in (name for name, v in vectors.items() if v.size == bins and bins not in shape[:2] and not role(name)):
        if 1 < len(np.unique(vector(source, name, vectors[name]))) <= bins / 4:
            source.note(f"{name} has a label for each of the {bins:,} bins. If it labels trials, the axes are swapped.")


def bin_times(source: Source, vectors: dict[str, Variable], bins: int) -> np.ndarray | None:
    names = [n for n in named(vectors, "bin") if vectors[n].size in (bins, bins + 1) and vectors[n].dtype.kind in "iuf"]
    if not names:
        return None
    name = source.choose("bin", "Which variable times the bins?", [*names, NONE], names[0])
    times = None if name == NONE else vector(source, name, vectors[name])[:bins].astype(float)
    return times if times is not None and (np.diff(times) > 0).all() else None
