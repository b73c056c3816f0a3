"""The columns that say which neuron, trial and bin a row belongs to."""

from typing import NamedTuple

import numpy as np

from cofire.core.readers.draft import Items, heads_blocks
from cofire.core.readers.mapping import NONE
from cofire.core.readers.names import listed, only, plain, role, time_unit
from cofire.core.readers.tables.header import UNNAMED
from cofire.core.readers.tables.table import Labels, Table
from cofire.core.readers.tables.times import even_width, in_seconds, numbered

_BLOCKS = ("block", "run", "target", "angle", "orientation", "sheet")  # in each, trials may be numbered afresh
_ASKED = {
    "trial": "Which column numbers the trials?",
    "bin": "Which column numbers or times the bins?",
    "value": "Which column holds the values?",
}


class Key(NamedTuple):
    codes: np.ndarray  # per row, its place along the axis
    ids: np.ndarray


def choose_column(table: Table, field: str, among: list[str], optional: bool = False, sure: bool = False) -> str | None:
    """The column for a field of the mapping. `sure` that there is none, unless one is so named."""
    likely = [name for name in table.named(field) if name in among]
    guess = only(likely) or only(name for name in likely if plain(name) == field != "value")
    options = table.describe(among[:60] + likely) | ({NONE: "there is no such column"} if optional else {})
    options |= table.describe([name for name in among if table.source.mentions(field, name)])
    answer = table.source.choose(field, _ASKED[field], options, guess or (NONE if sure and not likely else None))
    return None if answer == NONE else answer


def choose_bins(table: Table, trial: str | None, sure: bool) -> str | None:
    """The column of bins. One that gives each trial a single time of its own only says when the trial began."""
    names = list(table.columns)
    stamps = [name for name in table.named("bin") if trial and _stamps_trials(table, name, trial)]
    if any(table.source.mentions("bin", name) for name in stamps):
        if "bin" in table.source.given:
            raise table.error(f"{table.source.given['bin']!r} has one value in each trial, so it cannot be the bins.")
        table.source.forget("bin")
    return choose_column(table, "bin", [name for name in names if name not in stamps], True, sure)


def _stamps_trials(table: Table, name: str, trial: str) -> bool:
    times, trials = table.labels(name), table.labels(trial)
    if len(times.levels) < max(len(trials.levels) / 2, 2):
        return False
    starts_again = len(times.levels) == len(table.rows) and np.mean(np.diff(trials.codes) != 0) > 0.9
    return starts_again or per_item(times, Key(*trials)) is not None


def within_trials(table: Table, name: str | None, bins: Key, trial: Key) -> Key:
    """Bins that are timed on the session's clock, so that no two trials share one, as times from each trial's first."""
    if len(trial.ids) < 3 or len(bins.ids) <= len(trial.ids) or bins.ids.dtype.kind == "U":
        return bins
    owner = per_item(Labels(*trial), bins)
    if owner is None:
        return bins
    _, first, place = np.unique(owner, return_index=True, return_inverse=True)
    rank, offsets = np.arange(len(owner)) - first[place], bins.ids - bins.ids[first][place]
    times = np.bincount(rank, offsets) / np.bincount(rank)
    if np.count_nonzero(np.diff(place)) >= len(first) or np.abs(offsets - times[rank]).max() > times[1] / 4:
        raise table.error(
            f"no two trials have the same {name!r}, and its steps differ between them, so it does not number bins. "
            "Give each bin's time from the start of its trial. If the rows are spikes, choose the layout spikes."
        )
    table.source.note(f"{name!r} runs on from trial to trial, so bins are timed from the first of each trial.")
    return Key(rank[bins.codes].astype(np.int32), times.round(6))


def in_order(table: Table, name: str | None) -> Key:
    """Trials or bins: by number, also as in `t2` before `t10`; other text as it first appears."""
    if name is None:
        return Key(np.zeros(len(table.rows), np.int32), np.zeros(1, int))
    codes, levels = table.keys(name)
    rank = levels
    if levels.dtype.kind == "U":
        if table.is_numeric(name):
            table.numbers([name])  # names the stray word, if there is one
        numbers = numbered(list(levels))
        rank = np.arange(len(levels)) if numbers is None else numbers
    order = np.argsort(rank, kind="stable")
    return Key(np.argsort(order).astype(np.int32)[codes], levels[order])


def trial_key(table: Table, name: str | None, others: list[str], within: np.ndarray) -> Key:
    """Each row's trial. `within` tells the rows of one trial apart.

    Where keys repeat because the numbering starts again in each condition or block, that column joins the key.
    """
    key = in_order(table, name)
    if distinct(key.codes, within) > 0.9 * len(table.rows):
        return key
    outer = [name for name in others if _is_condition(table, name)]
    for column in outer + [name for name in others if plain(name) in _BLOCKS]:
        labels = table.keys(column)
        codes = labels.codes.astype(np.int64) * len(key.ids) + key.codes
        if distinct(codes, within) > 0.9 * len(table.rows):
            return by_appearance(table, column, codes)
    return key


def _is_condition(table: Table, name: str) -> bool:
    return role(name) == "condition" or table.source.mentions("condition", name)


def by_appearance(table: Table, column: str, codes: np.ndarray) -> Key:
    """Trials whose numbers start again for each value of a column."""
    _, first, place = np.unique(codes, return_index=True, return_inverse=True)
    table.source.note(f"Trial numbers start again for each {column}, so trials are taken in the order of the rows.")
    return Key(np.argsort(np.argsort(first))[place], np.arange(1, len(first) + 1))


def distinct(codes: np.ndarray, within: np.ndarray) -> int:
    flat = codes.astype(np.int64) * (int(within.max()) + 1) + within
    if (top := int(flat.max())) > 20 * len(flat):
        return len(np.unique(flat))
    seen = np.zeros(top + 1, bool)
    seen[flat] = True
    return int(seen.sum())


def check_unique(table: Table, keys: dict[str, Key]) -> np.ndarray:
    """Each row's place in the array of these axes; no two rows may have the same."""
    flat = np.ravel_multi_index([key.codes for key in keys.values()], [len(key.ids) for key in keys.values()])
    if extra := len(flat) - distinct(flat, np.zeros(1, int)):
        _, first = np.unique(flat, return_index=True)
        row = np.flatnonzero(np.bincount(first, minlength=len(flat)) == 0)[0]
        place = ", ".join(f"{axis} {key.ids[key.codes[row]]}" for axis, key in keys.items() if len(key.ids) > 1)
        raise table.error(
            f"rows {listed(table.rows[flat == flat[row]])} are duplicates: each is for {place or 'the same value'}"
            + (f" ({extra:,} rows in all repeat an earlier one)" if extra > 1 else "")
            + ". Remove the repeats, or give each its own ID; sessions belong in separate files."
        )
    return flat


def describe(table: Table, names: list[str], neuron: Key | None, trial: Key | None) -> tuple[Items, Items]:
    """Sort the other columns into those that describe neurons and those that describe trials."""
    neurons, trials = (Items(len(k.ids), k.ids) if k else Items(0) for k in (neuron, trial))
    for name in names:
        conditional = _is_condition(table, name)
        if name == f"{UNNAMED}1" and not conditional and _numbers_rows(table, name):
            table.source.leave_out("column", ["1"], "it only numbers the rows")
            continue
        labels = table.labels(name)
        if labels.blank.any() and heads_blocks(labels.levels[labels.codes]) and neuron and trial:
            labels = table.keys(name)
        if neuron and not conditional and len(neuron.ids) > 1 and (column := per_item(labels, neuron)) is not None:
            neurons.columns[name] = column
        elif trial and (column := per_item(labels, trial)) is not None:
            trials.columns[name] = column
        elif trial and conditional and (table.source.mentions("condition", name) or only(table.named("condition"))):
            raise _two_conditions(table, name, labels, trial)
        else:
            table.source.leave_out("column", [name], "describes neither a neuron nor a trial")
    return neurons, trials


def _numbers_rows(table: Table, name: str) -> bool:
    cells = table.sample(name)
    return table.is_numeric(name) and len(set(cells)) == len(cells)


def per_item(labels: Labels, key: Key) -> np.ndarray | None:
    """One label per item, if its rows agree. Empty cells agree with any, as merged cells leave them."""
    filled = ~labels.blank[labels.codes] if labels.blank.any() else slice(None)
    chosen = np.full(len(key.ids), labels.blank.argmax(), np.int32)
    chosen[key.codes[filled]] = labels.codes[filled]
    return labels.levels[chosen] if (chosen[key.codes[filled]] == labels.codes[filled]).all() else None


def _two_conditions(table: Table, name: str, labels: Labels, trial: Key) -> Exception:
    rows = np.flatnonzero(~labels.blank[labels.codes])
    first = np.zeros(len(trial.ids), int)
    first[trial.codes[rows[::-1]]] = rows[::-1]
    second = rows[labels.codes[rows] != labels.codes[first[trial.codes[rows]]]][0]
    says = [f"{labels.levels[labels.codes[r]]} in row {table.rows[r]}" for r in (first[trial.codes[second]], second)]
    return table.error(
        f"trial {trial.ids[trial.codes[second]]} has {name} {says[0]} but {says[1]}. A trial has one condition."
    )


def bin_times(name: str | None, bins: Key) -> tuple[np.ndarray | None, float | None]:
    """The bins' times; in seconds and with their width, if the labels or the column's name give the unit."""
    if bins.ids.dtype.kind == "U":
        return label_times(list(bins.ids))
    scale = {"s": 1, "ms": 1e-3}.get(time_unit(name or "") or "")
    seconds = np.round(bins.ids * scale, 12) if scale else None
    return (seconds, width) if (width := even_width(seconds)) else (bins.ids, None)


def label_times(labels: list[str]) -> tuple[np.ndarray | None, float | None]:
    seconds = in_seconds(labels)
    return (seconds, width) if (width := even_width(seconds)) else (numbered(labels), None)
