"""Each trial's condition: chosen by the columns' names and values, then checked against the activity.

Tuning passes for shared variability if any part of the condition is overlooked.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from cofire.core.readers.draft import Items, as_text, filled_down, heads_blocks, is_blank, joined, whole
from cofire.core.readers.explained import explaining
from cofire.core.readers.mapping import NONE
from cofire.core.readers.names import counted, leaf, listed, named, only, role, split_names, words
from cofire.core.readers.source import Source
from cofire.core.recording import CROSSED

if TYPE_CHECKING:
    from cofire.core.readers.selection import Trials

_QUESTION = "Which of these is each trial's condition, such as its direction or stimulus?"
_LAST_WORDS = {"direction", "dir", "orientation", "ori", "condition", "stimulus"}  # as in "Reach direction"
_STIMULI = {"image", "movie", "odor", "odour", "tone", "target", "angle"}  # beside a column that only names their set


def choose_condition(source: Source, trials: Items) -> list[str]:
    """The columns that make the condition. None are, for now, if the question is open."""
    levels = {name: np.unique(column[~is_blank(column)]) for name, column in trials.columns.items()}
    levels = {name: found for name, found in levels.items() if len(found)}
    likely = [name for name, found in levels.items() if 1 < len(found) <= trials.length / 2]
    titled = named(levels, "condition")
    repeating = [name for name in titled if len(levels[name]) <= max(0.9 * trials.length, 7)]
    varying = [name for name in repeating if len(levels[name]) > 1]
    guess = only(varying) or only(name for name in varying if name in likely)
    if "condition" in varying and all(leaf(name) == "condition" or name not in likely for name in varying):
        guess = "condition"
    if not varying:
        said = words(only(likely) or "")
        hinted = _LAST_WORDS.intersection(said[-1:]) or (repeating and _STIMULI.intersection(said))
        unsure = likely or named(trials.columns, "condition")
        guess = likely[0] if hinted else repeating[0] if repeating else None if unsure else NONE
    options = {
        name: f"{counted(len(levels[name]), 'value')}: {listed((text[:12] for text in as_text(levels[name][:3])), 3)}"
        + ", ..." * (len(levels[name]) > 3)
        for name in dict.fromkeys([*varying, *likely, *titled, *levels])
    }
    unrepeated = f"{titled[0]!r} hardly ever repeats, as a condition must. " if titled and not repeating else ""
    if len(levels.get(source.recorded.get("condition", ""), "..")) == 1 and varying:
        source.forget("condition")
    suggestion = _kin(likely) or next(iter(varying + likely), None)
    answer = source.choose(
        "condition", unrepeated + _QUESTION, options | {NONE: "all trials are alike"}, guess, suggestion
    )
    return [name for name in split_names(answer or NONE, [*levels, NONE]) or [] if name in levels]


def _kin(names: list[str]) -> str:
    """Those that share their first word, as contrastLeft and contrastRight do."""
    kin = [name for name in names if words(name)[:1] == words(names[0])[:1]]
    return ",".join(kin) if len(kin) > 1 else ""


def labelled(source: Source, trials: Items, names: list[str], keep: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each trial's condition, and which of the trials to `keep` still are."""
    if not names:
        return np.ones(trials.length, int), keep
    parts = [trials.columns[name] for name in names]
    condition = joined(parts, CROSSED)
    alternatives = len(parts) > 1 and (np.sum([~is_blank(part) for part in parts], axis=0) == 1).all()
    in_blocks = any(map(heads_blocks, parts)) and not alternatives
    if in_blocks or (is_blank(condition) & keep).any():
        blank = is_blank(condition) & keep
        options = {"drop": "leave them out", "keep": "make them a condition of their own"}
        options |= {} if is_blank(condition)[0] else {"above": "an empty cell means the one above"}
        lacking = f"{counted(blank.sum(), 'trial')} ({listed(trials.names[blank])})"
        question = f"{','.join(names)!r} is empty for {lacking}. What should be done?"
        answer = source.need("unlabelled", question, options, "above" if in_blocks else None)
        if answer == "above":
            condition = joined([filled_down(part) for part in parts], CROSSED)
            source.note(f"An empty cell of {listed(names)} is read as the one above it.")
        elif answer == "drop":
            source.leave_out("trial", trials.names[blank], "no condition")
            keep = keep & ~blank
        else:
            condition = np.where(blank, "(none)", as_text(condition))
    levels = as_text(np.unique(condition[keep]))
    if wanted := source.choose("keep_conditions", "Which conditions should be kept?", levels, []):
        chosen = np.isin(as_text(condition), wanted)
        source.leave_out("trial", trials.names[keep & ~chosen], "not in the conditions to keep")
        keep = keep & chosen
    return condition, keep


def reviewed(source: Source, counts: np.ndarray, trials: Trials, settled: bool = False) -> Trials:
    """Stop with a question if an unused label explains the activity. If the condition is `settled`, only warn."""
    choice = source.choice("condition")
    assert choice
    labels = {
        name: filled_down(column) if heads_blocks(column) else column
        for name, column in trials.others.items()
        if role(name) != "trial" and 1 < len(np.unique(column)) <= len(column) / 3
    }
    found = explaining(counts, trials.condition, labels) if labels else {}
    alike = len(np.unique(trials.condition)) == 1
    if found:
        cause = (
            f"The activity depends on {' and '.join(map(repr, found))} (up to {max(found.values()):.0%} of the variance"
            + ("). " if alike else f" that {choice.value!r} leaves). ")
            + "Left out of the condition, that would come back as a cluster."
        )
        suggestion = ",".join(found if alike else [choice.value, *found])
        if choice.origin == "given" or settled:
            source.warn(f"{cause} To prevent it, choose {suggestion} as the condition.")
        elif choice.value and alike and _can_stand_in(source, found, trials):
            source.note(f"{choice.value!r} is the same in every trial, so {suggestion!r} is taken as the condition.")
            choice.value, (name,) = suggestion, found
            trials = replace(trials, condition=whole(trials.others[name])).without(name)
        else:
            source.recorded.pop("condition", None)
            source.choose("condition", f"{cause} {_QUESTION}", choice.options, None, suggestion)
    source.settle()
    unused = [name for name in trials.others if name not in trials.covariates and name not in trials.used]
    constant = [name for name in unused if len(np.unique(trials.others[name])) == 1]
    source.leave_out("column", constant, "the same in every trial")
    source.leave_out("column", [name for name in unused if name not in constant], "not the condition, nor a covariate")
    return trials


def _can_stand_in(source: Source, found: dict[str, float], trials: Trials) -> bool:
    """Whether one label leaves no other reading, and nothing was yet done by condition."""
    name = only(found)
    by_condition = "landmarks" in source.given or "keep_conditions" in source.given
    return name is not None and not by_condition and not is_blank(trials.others[name]).any()
