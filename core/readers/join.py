"""Join a second table to the neurons or the trials."""

from itertools import permutations
from pathlib import Path

import numpy as np

from cofire.core.readers.draft import Items, as_text
from cofire.core.readers.names import SITES, counted, listed, named, plain, role
from cofire.core.readers.source import Source
from cofire.core.readers.spikes.event_log import from_log
from cofire.core.readers.tables.header import UNNAMED
from cofire.core.readers.tables.identity import combined_key
from cofire.core.readers.tables.keys import Key, check_unique
from cofire.core.readers.tables.load import load_table
from cofire.core.readers.tables.numbers import looks_numeric
from cofire.core.readers.tables.table import Table


def join(source: Source, path: Path, items: Items, what: str) -> Items:
    """The items, `what` being "neuron" or "trial", with the table's columns added."""
    table = load_table(source, path, "metadata_sheet" if what == "neuron" else "events_sheet")
    keys = _id_columns(table, items, what)
    key = ",".join(keys) or None
    ids, rows = items.ids, np.arange(items.length)
    if key is not None:
        codes, listed_ids = combined_key(table, keys)
        check_unique(table, {what: Key(codes, listed_ids)})
        if ids is None and len(listed_ids) == items.length:
            rows = _by_place(listed_ids)
            ids = listed_ids[rows]
        else:
            rows = _by_id(table, key, listed_ids, items, what)
    elif len(table.rows) != items.length:
        raise table.error(
            f"there are {counted(len(table.rows), 'row')} for {counted(items.length, what)}, and no column of IDs. "
            f"Add a column named {what}, or give one row per {what} in order."
        )
    how = "in the order of its rows" if key is None or items.ids is None else f"by its column {key!r}"
    source.note(f"{path.name} is joined to the {what}s {how}.")
    columns = {name: _at(table.values(name), rows) for name in _useful(table) if name not in keys}
    for name, column in columns.items():
        if _is_spoilt(table, name, column) and (words := [cell for cell in column if cell and not looks_numeric(cell)]):
            source.note(
                f"Column {name!r} of {path.name} is read as text, not numbers, since it holds {listed(words, 3)}."
            )
    replaced = {role(name) or plain(name) for name in columns}
    kept = {name: column for name, column in items.columns.items() if (role(name) or plain(name)) not in replaced}
    source.leave_out("column", [name for name in items.columns if name not in kept], f"replaced from {path.name}")
    return Items(items.length, ids, kept | columns)


def trials_from(source: Source, path: Path) -> Items:
    """The trials that an events table lists."""
    table = load_table(source, path, "events_sheet")
    columns = {}
    for name in _useful(table):
        columns[name] = table.values(name)
        if _is_spoilt(table, name, columns[name]):
            columns[name] = table.numbers([name])[0]  # names the stray word among the times
    return from_log(source, Items(len(table.rows), None, columns))


def _is_spoilt(table: Table, name: str, column: np.ndarray) -> bool:
    """Whether it seems to hold measurements, and is text only because of a stray word."""
    return column.dtype.kind == "U" and table.is_numeric(name) and len(set(column)) > len(column) / 2


def _useful(table: Table) -> list[str]:
    """Without the row numbers that pandas and R put in front."""
    headless = all(name.startswith(UNNAMED) for name in table.columns)
    return [name for name in table.columns if headless or name != f"{UNNAMED}1" or not table.is_numeric(name)]


def _id_columns(table: Table, items: Items, what: str) -> list[str]:
    """Several, if the recording's IDs have several parts and no one column holds them whole."""
    last = _id_column(table, items, what)
    if last is None:
        return []
    if what == "neuron" and not np.isin(table.sample(last), items.names).any():
        sites = [name for site in SITES for name in named(table.columns, site)]
        for outer in permutations(sites, str(items.names[0]).count("/")):
            if np.isin(combined_key(table, [*outer, last]).ids, items.names).any():
                return [*outer, last]
    return [last]


def _id_column(table: Table, items: Items, what: str) -> str | None:
    names = named(table.columns, what) + [name for name in table.columns if plain(name) in ("id", "name")]
    if names or items.ids is None:
        return next(iter(names), None)
    first = next(iter(table.columns))
    matches = not table.is_numeric(first) and np.isin(table.sample(first), items.names).any()
    return first if matches else None


def _by_place(ids: np.ndarray) -> np.ndarray:
    """The row for each item of a file without IDs. Rows numbered from 0 or from 1 may be in any order."""
    if all(name.isdecimal() and len(name) < 10 for name in ids):
        numbers = ids.astype(int)
        if numbers.min() <= 1 and np.ptp(numbers) == len(ids) - 1:
            return np.argsort(numbers)
    return np.arange(len(ids))


def _by_id(table: Table, key: str, ids: np.ndarray, items: Items, what: str) -> np.ndarray:
    """The row for each item, or -1."""
    wanted = items.names
    row_of = {name: row for row, name in enumerate(ids)}
    loose = {_loose(name): row for row, name in enumerate(ids)}
    if len(loose) < len(ids) or len(set(map(_loose, wanted))) < len(wanted):
        loose = {}
    rows = np.array([row_of.get(name, loose.get(_loose(name), -1)) for name in wanted])
    lacking, spare = wanted[rows < 0], np.delete(ids, rows[rows >= 0])
    shifted = len(lacking) == len(spare) == 1 and "0" in (lacking[0], spare[0])
    if len(lacking) == len(wanted) or shifted or (items.ids is None and "0" in spare):
        raise table.error(
            f"column {key!r} ({listed(ids, 4)}) does not match the recording's {what}s ({listed(wanted, 4)}). "
            "Use the same IDs in both, counted from the same number."
        )
    table.source.leave_out(what, spare, f"in {table.path.name}, but not in the recording")
    if len(lacking):
        table.source.note(f"{table.path.name} has no row for {what} {listed(lacking)}.")
    return rows


def _loose(name: str) -> str:
    """An ID as a spreadsheet may have left it: 007 as 7, or 7 as 7.0."""
    return name.casefold().removesuffix(".0").lstrip("0")


def _at(column: np.ndarray, rows: np.ndarray) -> np.ndarray:
    if rows.min() >= 0:
        return column[rows]
    return (
        np.where(rows < 0, "", as_text(column)[rows])
        if column.dtype.kind == "U"
        else np.where(rows < 0, np.nan, column[rows])
    )
