"""Which neurons and trials to keep, and each trial's condition."""

import operator
import re
from typing import NamedTuple

import numpy as np

from cofire.core.readers.draft import Items, as_text, is_blank, whole
from cofire.core.readers.mapping import NONE, Mapping
from cofire.core.readers.names import counted, leaf, listed, named, only, plain, role
from cofire.core.readers.source import Source

_TESTS = {">=": operator.ge, "<=": operator.le, "!=": operator.ne, "=": operator.eq, ">": operator.gt, "<": operator.lt}


class Neurons(NamedTuple):
    kept: np.ndarray  # places in the file
    ids: np.ndarray
    metadata: dict[str, np.ndarray]


class Trials(NamedTuple):
    kept: np.ndarray
    condition: np.ndarray
    covariates: dict[str, np.ndarray]

    def take(self, places: np.ndarray) -> Trials:
        return Trials(self.kept[places], self.condition[places], {n: c[places] for n, c in self.covariates.items()})


def pick_neurons(source: Source, neurons: Items, usable: np.ndarray | bool = True) -> Neurons:
    if source.metadata:
        from cofire.core.readers.join import join  # loads pyarrow

        neurons = join(source, source.metadata, neurons, "neuron")
    metadata = {_usual_name(name, neurons): whole(column) for name, column in neurons.columns.items()}
    metadata.pop("bin_seconds", None)
    kept = np.flatnonzero(_kept(source, "neurons", neurons.names, metadata) & usable)
    if not len(kept):
        raise source.error("the selection leaves no neuron. Keep more of them.")
    return Neurons(kept, neurons.names[kept], {name: column[kept] for name, column in metadata.items()})


def _usual_name(name: str, neurons: Items) -> str:
    usual = role(name)
    return usual if usual in ("area", "electrode", "depth") and only(named(neurons.columns, usual)) else name


def pick_trials(source: Source, trials: Items) -> Trials:
    """This settles all open questions."""
    name = _condition_name(source, trials)
    source.settle()
    if trials.length == 1 and name == NONE:
        return Trials(np.zeros(1, int), np.ones(1, int), {})
    condition = trials.columns.get(name, np.ones(trials.length, int))
    keep = _kept(source, "trials", np.arange(1, trials.length + 1).astype(str), trials.columns)
    if (blank := is_blank(condition) & keep).any():
        lacking = f"{counted(blank.sum(), 'trial')} ({listed(np.flatnonzero(blank) + 1)})"
        options = {"drop": "leave them out", "keep": "make them a condition of their own"}
        if source.need("unlabelled", f"{name!r} is empty for {lacking}. What should be done?", options) == "drop":
            keep &= ~blank
        else:
            condition = np.where(blank, "(none)", as_text(condition))
    levels = as_text(np.unique(condition[keep]))
    if name != NONE and (wanted := source.choose("keep_conditions", "Which conditions should be kept?", levels, [])):
        keep &= np.isin(as_text(condition), wanted)
    if not keep.any():
        raise source.error("the selection leaves no trial. Keep more of them.")
    covariates = {
        other: column[keep].astype(float)
        for other, column in trials.columns.items()
        if other != name
        and role(other) != "trial"
        and column.dtype.kind in "biuf"
        and len(set(column[~is_blank(column)])) > 1
    }
    covariates.pop("bin_seconds", None)
    return Trials(np.flatnonzero(keep), whole(condition[keep]), covariates)


def _condition_name(source: Source, trials: Items) -> str:
    """Tuning would pass for shared variability if the condition were overlooked, so a likely column is asked about."""
    levels = {name: np.unique(column[~is_blank(column)]) for name, column in trials.columns.items()}
    likely = [name for name, found in levels.items() if 1 < len(found) <= trials.length / 2]
    titled = [name for name in named(levels, "condition") if len(levels[name])]
    guess = (
        only(titled)
        or only(name for name in titled if name in likely)
        or (None if likely or named(levels, "condition") else NONE)
    )
    if "condition" in titled and all(leaf(name) == "condition" or name not in likely for name in titled):
        guess = "condition"
    options = {
        name: f"{counted(len(levels[name]), 'value')}: {listed((text[:12] for text in as_text(levels[name][:3])), 3)}"
        + ", ..." * (len(levels[name]) > 3)
        for name in dict.fromkeys([*titled, *likely, *levels])
        if len(levels[name])
    }
    question = "Which of these is each trial's condition, such as its direction or stimulus?"
    return source.choose("condition", question, options | {NONE: "all trials are alike"}, guess, only(likely))


def _kept(source: Source, what: str, ids: np.ndarray, columns: dict[str, np.ndarray]) -> np.ndarray:
    keep = np.ones(len(ids), bool)
    if terms := source.choose(f"keep_{what}"):
        keep = matching(source, f"keep_{what}", terms, ids, columns)
    if terms := source.choose(f"drop_{what}"):
        keep &= ~matching(source, f"drop_{what}", terms, ids, columns)
    return keep


def matching(
    source: Source, field: str, terms: list[str], ids: np.ndarray, columns: dict[str, np.ndarray]
) -> np.ndarray:
    """Which items the terms name. IDs, ranges and `=` tests of one column add up; all else must hold together."""
    groups: dict[str, np.ndarray] = {}
    for term in terms:
        place = f"{Mapping.model_fields[field].title}: {term!r}"
        group, found = "", ids == term
        if not found.any() and (span := re.fullmatch(r"(\d+) *[-–] *(\d*)|(\d+)", term)):
            low, high = (span[3], span[3]) if span[3] else (span[1], span[2] or "inf")
            numbers = np.array([float(name) if name.isdecimal() else np.nan for name in ids])
            found = (numbers >= float(low)) & (numbers <= float(high))
        elif not found.any() and (test := re.fullmatch(f"(.+?) *({'|'.join(_TESTS)}) *(.*)", term)):
            name = only(name for name in columns if plain(name) == plain(test[1]))
            if name is None:
                raise source.error(f"{place} names no column. There are: {listed(columns, 20) or 'none'}.")
            group, found = name if test[2] == "=" else term, _passes(source, place, columns[name], test[2], test[3])
        if not found.any() and not (group and field.startswith("drop")):
            have = np.unique(as_text(columns[group])) if group in columns else ids
            raise source.error(f"{place} matches nothing. The file has {listed(have)}.")
        groups[group] = groups.get(group, False) | found
    combine = np.any if field.startswith("drop") else np.all
    return combine(list(groups.values()), axis=0)


def _passes(source: Source, place: str, column: np.ndarray, sign: str, value: str) -> np.ndarray:
    if column.dtype.kind == "U" and sign in ("=", "!="):
        return _TESTS[sign](np.strings.lower(column), value.lower())
    try:
        return _TESTS[sign](column.astype(float), float(value))
    except ValueError:
        raise source.error(f"{place} compares text with a number. Use = or != for text.") from None
