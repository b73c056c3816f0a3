"""What each axis of an array runs over, and the vectors in the file that label each."""

from collections.abc import Callable
from itertools import permutations

import numpy as np

from cofire.core.readers.arrays.variables import Variable, vector
from cofire.core.readers.draft import Items, joined, whole
from cofire.core.readers.mapping import NONE
from cofire.core.readers.names import SITES, counted, leaf, named, only, plain, role, split_names
from cofire.core.readers.source import Source

STACKED = "trial-bin"  # one axis that runs through the bins of one trial after another
_NAMES = ("id", "ids", "name", "names", "label", "labels")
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
    doubt: Callable[[tuple[str, ...]], tuple[str, str] | None] = lambda axes: None,
) -> list[str]:
    """What each axis runs over. It is guessed only if the file says, or the labels' lengths allow one order alone.

    `doubt` says what in the values speaks against an order, and which is likelier.
    """
    evidence = {other: axis for other, v in vectors.items() if (axis := _axis_of(other)) and v.size > 1}

    def misfits(axes: tuple[str, ...], labelled: dict[str, str]) -> list[str]:
        if STACKED in axes:
            return [
                other
                for other, axis in labelled.items()
                if axis == "neuron" and vectors[other].size != shape[axes.index(axis)]
            ]
        length = dict(zip(axes, shape, strict=True))
        fits = {axis: {length.get(axis, 1)} for axis in ORDER}
        fits["trial"] = {length.get("trial", 1) * length.get("condition", 1), length.get("condition", 0)}
        fits["bin"].add(length.get("bin", 1) + 1)  # the bins' edges
        return [other for other, axis in labelled.items() if vectors[other].size not in fits[axis]]

    orders = [axes for kind in kinds for axes in permutations(kind)]
    telling = {other: axis for other, axis in evidence.items() if vectors[other].size in shape}
    fitting = [axes for axes in orders if STACKED not in axes and not misfits(axes, telling)]
    likely = [axes for axes in fitting if "condition" not in axes or len(shape) == 4]
    if telling:  # a single neuron is no recording
        likely = [axes for axes in likely if shape[axes.index("neuron")] > 1]
    guess = stated if stated in fitting else likely[0] if len(likely) == 1 else None
    options = {",".join(axes): _described(shape, axes) for axes in dict.fromkeys(likely + orders)}
    recorded = tuple(source.recorded.get("axes", ()))
    if recorded not in orders or misfits(recorded, telling):
        source.forget("axes")
    size, cause, suggestion = " x ".join(f"{length:,}" for length in shape), "", None
    if guess and guess != stated and (against := doubt(guess)):
        (cause, suggestion), guess = against, None
        options.setdefault(suggestion, "one neuron")
        source.recorded.pop("axes", None)
    question = f"{name} is {size}. {cause}What does each axis run over?"
    answer = tuple(source.need("axes", question, options, guess and ",".join(guess), suggestion).split(","))
    if "neuron" not in answer:
        raise source.error(
            f"{name} is one neuron, and cofire compares several that were recorded together. Save them as one array "
            "of neuron x trial x bin."
        )
    exact = {other: axis for other, axis in evidence.items() if leaf(other) in ("condition", "neuron", "area")}
    sure = {other: axis for other, axis in telling.items() if role(other)} if fitting else {}
    if wrong := misfits(answer, exact | sure):
        other = wrong[0]
        raise source.error(
            f"{other} has {vectors[other].size:,} values, expected one per {evidence[other]}; but {name} is read as "
            f"{options[','.join(answer)]}. Check the order of the axes, and the length of {other}."
        )
    return list(answer)


def _described(shape: tuple[int, ...], axes: tuple[str, ...]) -> str:
    if STACKED in axes:
        return f"{counted(shape[axes.index('neuron')], 'neuron')}, with the bins of one trial after another"
    return " x ".join(counted(shape[axes.index(axis)], axis) for axis in ORDER if axis in axes)


def _axis_of(name: str) -> str | None:
    return _AXIS_OF.get(role(name) or "") or ("trial" if "trial" in plain(leaf(name)) else None)


def labels(source: Source, vectors: dict[str, Variable], neurons: int, trials: int) -> tuple[Items, Items]:
    """The vectors that have a value per neuron, and those that have one per trial."""
    found = {"neuron": Items(neurons), "trial": Items(trials)}
    for name, variable in vectors.items():
        fits = [axis for axis, items in found.items() if items.length == variable.size]
        axis = _axis_of(name) or ("neuron" if role(name) in (*SITES, "quality") else fits[-1] if fits else None)
        if axis in fits and (variable.size > 1 or _axis_of(name)):
            source.used.add(name)
            if (values := vector(source, name, variable)).dtype.kind == "c":
                source.leave_out("variable", [name], "complex numbers")
            else:
                found[axis].columns[name] = values
    columns = found["neuron"].columns
    if options := [
        name for name, column in columns.items() if len(np.unique(column)) == neurons or role(name) == "neuron"
    ]:
        _name_neurons(source, found["neuron"], options)
    return found["neuron"], found["trial"]


def _name_neurons(source: Source, neurons: Items, options: list[str]) -> None:
    """By one vector, or together with their channels or probes if its numbers start again on each."""
    columns = neurons.columns
    titled = named(options, "neuron") or [name for name in options if plain(leaf(name)) in _NAMES]
    titled = [
        name
        for name in titled
        if role(name) == "neuron" or columns[name].dtype.kind != "f" or not (columns[name] % 1).any()
    ]
    parts = [only(titled) or ("neuron" if "neuron" in options else NONE)]
    sites = [name for site in SITES for name in named(columns, site)]
    for site in sites:
        if parts != [NONE] and len(set(joined([columns[name] for name in parts], "/"))) < neurons.length:
            parts.insert(-1, site)
    known = [*options, *sites, NONE]
    answer = source.choose("neuron", "Which variable names the neurons?", known, ",".join(parts))
    if parts := [name for name in split_names(answer, known) or [] if name != NONE]:
        neurons.ids = joined([whole(columns[name]) for name in parts], "/")
        del columns[parts[-1]]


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
    source.used.add(name)
    times = None if name == NONE else vector(source, name, vectors[name])[:bins].astype(float)
    return times if times is not None and (np.diff(times) > 0).all() else None
