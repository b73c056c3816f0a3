"""The columns that say which neuron, trial and bin a row belongs to."""

import re
from typing import NamedTuple

import numpy as np

from cofire.core.readers.draft import Items
from cofire.core.readers.mapping import NONE
from cofire.core.readers.names import listed, named, only, plain, role
from cofire.core.readers.tables.header import UNNAMED
from cofire.core.readers.tables.table import Labels, Table

_ASKED = {
    "neuron": "Which column names the neuron?",
    "trial": "Which column numbers the trials?",
    "bin": "Which column numbers or times the bins?",
    "value": "Which column holds the values?",
}


class Key(NamedTuple):
    codes: np.ndarray  # per row, its place along the axis
    ids: np.ndarray


def choose_column(table: Table, field: str, among: list[str], optional: bool = False, sure: bool = False) -> str | None:
    """The column for a field of the mapping. `sure` that there is none, unless one is so named."""
    likely = named(among, field)
    guess = only(likely) or only(name for name in likely if plain(name) == field)
    options = table.describe(among[:60] + likely) | ({NONE: "there is no such column"} if optional else {})
    given = getattr(table.source.mapping, field)
    options |= table.describe([given] if given in among else [])
    answer = table.source.choose(field, _ASKED[field], options, guess or (NONE if sure and not likely else None))
    return None if answer == NONE else answer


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


def numbered(names: list[str]) -> np.ndarray | None:
    """The numbers in names such as `bin 3`, `t=-0.1` or `100-200 ms`, if they differ in nothing else."""
    number = r"[-−]?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?"
    found = [re.search(number, name) for name in names]
    if not all(found) or len({re.sub(number, "", name).casefold().replace(" ", "") for name in names}) > 1:
        return None
    values = np.array([float(match[0].replace(",", ".").replace("−", "-")) for match in found if match])
    if all(match and match.start() and match[0][0] == "-" for match in found):  # a hyphen, as in bin-1
        values = -values
    return values if len(set(values)) == len(values) else None


def trial_key(table: Table, name: str | None, others: list[str], within: np.ndarray) -> Key:
    """Each row's trial. `within` tells the rows of one trial apart.

    Where keys repeat because the numbering starts again in each condition or block, that column joins the key.
    """
    key = in_order(table, name)
    if _distinct(key.codes, within) > 0.9 * len(table.rows):
        return key
    given = plain(table.source.mapping.condition or "")
    outer = [n for n in others if role(n) == "condition" or plain(n) == given]
    for column in outer + [n for n in others if plain(n) in ("block", "run", "target", "angle", "orientation")]:
        labels = table.keys(column)
        codes = labels.codes.astype(np.int64) * len(key.ids) + key.codes
        if _distinct(codes, within) > 0.9 * len(table.rows):
            return by_appearance(table, column, codes)
    return key


def by_appearance(table: Table, column: str, codes: np.ndarray) -> Key:
    """Trials whose numbers start again for each value of a column."""
    _, first, place = np.unique(codes, return_index=True, return_inverse=True)
    table.source.note(f"Trial numbers start again for each {column}, so trials are taken in the order of the rows.")
    return Key(np.argsort(np.argsort(first))[place], np.arange(1, len(first) + 1))


def _distinct(codes: np.ndarray, within: np.ndarray) -> int:
    flat = codes.astype(np.int64) * (int(within.max()) + 1) + within
    if (top := int(flat.max())) > 20 * len(flat):
        return len(np.unique(flat))
    seen = np.zeros(top + 1, bool)
    seen[flat] = True
    return int(seen.sum())


def check_unique(table: Table, keys: dict[str, Key]) -> np.ndarray:
    """Each row's place in the array of these axes; no two rows may have the same."""
    flat = np.ravel_multi_index([key.codes for key in keys.values()], [len(key.ids) for key in keys.values()])
    if extra := len(flat) - _distinct(flat, np.zeros(1, int)):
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
    given = plain(table.source.mapping.condition or "")
    for name in names:
        if name == f"{UNNAMED}1" and plain(name) != given and table.is_numeric(name):
            continue
        labels = table.labels(name)
        conditional = role(name) == "condition" or plain(name) == given
        if neuron and not conditional and len(neuron.ids) > 1 and (column := per_item(labels, neuron)) is not None:
            neurons.columns[name] = column
        elif trial and (column := per_item(labels, trial)) is not None:
            trials.columns[name] = column
        elif trial and conditional:
            raise _two_conditions(table, name, labels, trial)
        else:
            table.source.note(f"Column {name!r} is not used: it describes neither a neuron nor a trial.")
    return neurons, trials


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


def bin_times(bins: Key) -> np.ndarray | None:
    return numbered(list(bins.ids)) if bins.ids.dtype.kind == "U" else bins.ids
