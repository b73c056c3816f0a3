"""Which neurons and trials to keep."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cofire.core.readers.conditions import choose_condition, labelled
from cofire.core.readers.draft import Items, as_text, is_blank, whole
from cofire.core.readers.mapping import Mapping
from cofire.core.readers.names import counted, in_full, listed, named, only, plain, role
from cofire.core.readers.source import Source
from cofire.core.recording import Recording

_CURATION = {"good", "mua", "noise", "unsorted", ""}  # Phy's labels, under whatever heading
_TESTS = {">=": operator.ge, "<=": operator.le, "!=": operator.ne, "=": operator.eq, ">": operator.gt, "<": operator.lt}


class Neurons(NamedTuple):
    kept: np.ndarray  # places in the file
    ids: np.ndarray
    metadata: dict[str, np.ndarray]


@dataclass(frozen=True)
class Trials:
    kept: np.ndarray
    names: np.ndarray  # as the file has them
    condition: np.ndarray
    covariates: dict[str, np.ndarray]
    others: dict[str, np.ndarray]  # every column but the condition's
    used: frozenset[str] = frozenset()  # those of the others that number or time the trials

    def take(self, places: np.ndarray) -> Trials:
        covariates, others = ({n: c[places] for n, c in columns.items()} for columns in (self.covariates, self.others))
        return Trials(self.kept[places], self.names[places], self.condition[places], covariates, others, self.used)

    def without(self, name: str) -> Trials:
        covariates = {other: column for other, column in self.covariates.items() if other != name}
        return replace(self, covariates=covariates, used=self.used | {name})


def pick_neurons(source: Source, neurons: Items, units: str = "not-noise") -> Neurons:
    """`units` says which to take by default, if they have curation labels."""
    if source.metadata:
        from cofire.core.readers.join import join  # loads pyarrow

        neurons = join(source, source.metadata, neurons, "neuron")
    metadata = {_usual_name(name, neurons): whole(column) for name, column in neurons.columns.items()}
    metadata.pop("bin_seconds", None)
    names = neurons.names
    usable = _usable(source, neurons, units)
    kept = np.flatnonzero(_kept(source, "neuron", names, names, metadata, usable))
    if not len(kept):
        raise source.error("the selection leaves no neuron. Keep more of them.")
    return Neurons(kept, names[kept], {name: column[kept] for name, column in metadata.items()})


def _usual_name(name: str, neurons: Items) -> str:
    usual = role(name)
    return usual if usual in ("area", "electrode", "depth") and only(named(neurons.columns, usual)) else name


def _usable(source: Source, neurons: Items, default: str) -> np.ndarray:
    """By the curation labels. Where a curator and a sorter both label a unit, the curator is right."""
    quality = np.full(neurons.length, "")
    for name in sorted(neurons.columns, key=lambda name: plain(name) != "kslabel"):
        labels = np.strings.lower(neurons.columns[name]) if neurons.columns[name].dtype.kind == "U" else None
        if labels is not None and (role(name) == "quality" or set(labels) <= _CURATION):
            quality = np.where(np.isin(labels, ["", "unsorted"]), quality, labels)
    kinds = {"good": quality == "good", "not-noise": quality != "noise", "all": np.ones(len(quality), bool)}
    if default != "good" and not np.isin(quality, ["good", "noise"]).any():
        return kinds["all"]
    if default == "good" and kinds["good"].sum() < 2:
        default = "not-noise"
        if "units" not in source.given:
            source.note("Fewer than two units are labelled good, so every unit that is not labelled noise is taken.")
    options = {kind: counted(int(kept.sum()), "unit") for kind, kept in kinds.items()}
    usable = kinds[source.choose("units", "Which units should be taken?", options, default)]
    for label in np.unique(quality[~usable]):
        source.leave_out("unit", neurons.names[quality == label], f"labelled {label}" if label else "not labelled")
    return usable


def pick_trials(source: Source, trials: Items) -> Trials:
    """This settles all open questions but the condition's, for which `conditions.reviewed` first sees the activity."""
    numbering = [name for name in named(trials.columns, "trial") if _names_each(trials.columns[name])][:1]
    if numbering and trials.ids is None:
        trials = replace(trials, ids=whole(trials.columns[numbering[0]]))
    chosen, names = choose_condition(source, trials), trials.names
    source.settle(but="condition")
    keep = np.ones(trials.length, bool)
    if trials.length > 1:
        places = np.arange(1, trials.length + 1).astype(str)
        own = {} if "trial" in map(plain, trials.columns) else {"trial": names}
        keep = _kept(source, "trial", places, names, trials.columns | own, keep)
    condition, keep = labelled(source, trials, chosen, keep)
    if not keep.any():
        raise source.error("the selection leaves no trial. Keep more of them.")
    others = {name: column[keep] for name, column in trials.columns.items() if name not in (*chosen, "bin_seconds")}
    covariates = {
        name: column.astype(float)
        for name, column in others.items()
        if role(name) != "trial" and column.dtype.kind in "biuf" and _varies(trials.columns[name])
    }
    return Trials(np.flatnonzero(keep), names[keep], whole(condition[keep]), covariates, others, frozenset(numbering))


def _names_each(column: np.ndarray) -> bool:
    return len(np.unique(column)) == len(column) and not is_blank(column).any()


def _varies(column: np.ndarray) -> bool:
    return len(np.unique(column[~is_blank(column)])) > 1


def _kept(
    source: Source, noun: str, ids: np.ndarray, names: np.ndarray, columns: dict[str, np.ndarray], keep: np.ndarray
) -> np.ndarray:
    """Terms refer to the `ids`, which for trials are their places; the account gives the `names`."""
    for verb in ("keep", "drop"):
        field = f"{verb}_{noun}s"
        if not (terms := source.choose(field)):
            continue
        gone = keep & (matching(source, field, terms, ids, columns) == (verb == "drop"))
        keep = keep & ~gone
        source.leave_out(noun, names[gone], "left out as you asked")
        if gone.any():
            source.report.left_out[field] = f"{noun.title()}{'s' * int(gone.sum() > 1)} {in_full(names[gone])}"
        if (ids != names)[gone].any() and not all(re.search("[<>=]", term) for term in terms):
            source.warn(
                f"{Mapping.model_fields[field].title} counts places in the file from 1, and this file numbers its "
                f"trials otherwise. To go by its own numbers, write a test such as trial={names[gone][0]}."
            )
    return keep


def trial_terms(recording: Recording, places: Sequence[int], trials: Sequence[int]) -> list[str]:
    """The terms that select these trials of a recording: by the file's own numbers, where those are not the places."""
    places = places or range(1, recording.counts.shape[1] + 1)
    if not len(recording.trial) or recording.trial.tolist() == list(map(str, places)):
        return [str(places[trial]) for trial in trials]
    return [f"trial={recording.trial[trial]}" for trial in trials]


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
