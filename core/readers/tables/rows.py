"""The rows that people add to a table: sums and means, and rows that describe the columns."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cofire.core.readers.mapping import NONE
from cofire.core.readers.names import SITES, SUMMARIES, listed, plain, role, words
from cofire.core.readers.tables.numbers import looks_numeric
from cofire.core.readers.tables.table import Table

_WHOLE = 5000  # rows up to which all of a table is searched; of a longer one, only its ends are
_END = 40
_WITH_SUMMARIES = {"n", "count", "min", "max", "var", "variance", "cv", "fano", "fanofactor", "se", "range"}
_SUMMARY = rf"(?i)(^|[^a-z0-9])({'|'.join(sorted(SUMMARIES))})($|[^a-z0-9])"
_PROPERTIES = ("area", "depth", "quality", *SITES)


def without_summaries(table: Table) -> Table:
    """Without rows labelled as sums or means; rows labelled as a neuron's property become the table's `properties`."""
    length, summaries = len(table.rows), set[int]()
    leading = [name for name in list(table.columns)[:3] if pa.types.is_string(table.columns[name].type)]
    properties: dict[int, str] = {}
    for name in leading if length > 1 else []:
        summaries |= _summaries(table, name)
        if role(name) != "neuron":
            properties |= _property_rows(table.columns[name])
    if not summaries and not properties:
        return table
    for row, label in properties.items():
        table.properties[label] = {name: str(column[row]).strip() for name, column in table.columns.items()}
        table.source.note(f"Row {table.rows[row]} of {table.path.name}, {label!r}, describes the columns.")
    table.source.leave_out("row", table.rows[sorted(summaries)], f"sums or means in {table.path.name}")
    return table.filtered(~np.isin(np.arange(length), [*summaries, *properties]))


def _property_rows(column: pa.ChunkedArray) -> dict[int, str]:
    """By place, the rows at either end that are labelled as a neuron's depth, area and so on."""
    found: dict[int, str] = {}
    for start in {0, max(len(column) - 6, 0)}:
        cells = column[start : start + 6].to_pylist()
        found |= {start + row: cell for row, cell in enumerate(cells) if cell and role(cell) in _PROPERTIES}
    once = {row: cell.strip() for row, cell in found.items() if pc.sum(pc.equal(column, cell)).as_py() == 1}
    return once if len(once) < len(column) else {}


def _summaries(table: Table, name: str) -> set[int]:
    """A word such as "total" marks a row, unless it is one label among others of its column, like a gene's name."""
    column, length = table.columns[name], len(table.rows)
    start = 0 if length <= _WHOLE else length - _END
    marked = pc.fill_null(pc.match_substring_regex(column[start:], _SUMMARY), False).to_numpy()
    if not marked.any() or marked.all():
        return set()
    cells = [cell or "" for cell in column[start:].to_pylist()]
    uses, plain_cells = Counter(cells), [cell for cell, mark in zip(cells, marked, strict=True) if not mark]
    among_numbers = all(
        looks_numeric(cell) or not cell.strip() or plain(cell) in _WITH_SUMMARIES for cell in plain_cells
    )
    usual = float(np.median([uses[cell] for cell in plain_cells]))
    last_plain = max(row for row, cell in enumerate(cells) if not marked[row] and plain(cell) not in _WITH_SUMMARIES)
    found = set()
    for row in np.flatnonzero(marked).tolist():
        bare = set(words(cells[row])) <= SUMMARIES
        if (
            among_numbers
            or (uses[cells[row]] == 1 and (usual > 2 or row > last_plain))
            or (bare and _closes_a_block(cells, marked, cells[row]))
        ):
            found.add(row)
    if found:
        found |= {row for row in range(last_plain + 1, len(cells)) if plain(cells[row]) in _WITH_SUMMARIES}
    return {start + row for row in found}


def _closes_a_block(cells: list[str], marked: np.ndarray, label: str) -> bool:
    """Whether the label comes only, and always, after a run of rows with one other label."""
    runs = [run[~marked[run]] for run in np.split(np.arange(len(cells)), np.flatnonzero(np.array(cells) == label))[:-1]]
    return len(runs) > 1 and all(len(run) > 2 and len({cells[row] for row in run} - {""}) == 1 for run in runs)


def without_strays(table: Table, activity: list[str], others: list[str]) -> Table:
    """Where no column numbers the trials: a row with a label of its own and values unlike the rest is asked about."""
    source, strays = table.source, dict[str, str]()
    for name in others:
        codes, levels = table.labels(name)
        uses = np.bincount(codes)
        if levels.dtype.kind == "U" and np.median(uses[codes]) > 2 and len(lone := np.flatnonzero(uses[codes] == 1)):
            values = table.numbers(activity)
            deviation = np.abs(values - np.nanmedian(values, axis=1, keepdims=True))
            usual = 1.5 * np.nanmedian(deviation, axis=1, keepdims=True) + 0.1 * np.nanmean(np.abs(values))
            far = np.nan_to_num(deviation > 5 * usual).mean(axis=0) > 0.4
            strays |= {str(table.rows[row]): str(levels[codes[row]]) for row in lone if far[row]}
    if "other_rows" in source.given:
        answer = source.choose("other_rows")
    elif strays:
        question = (
            f"Row {listed(strays)} has a label of its own, and values unlike the rest. Which rows are not trials?"
        )
        answer = source.need("other_rows", question, strays | {NONE: "all are trials"})
    else:
        return table
    gone = np.isin(table.rows.astype(str), answer)
    source.leave_out("row", table.rows[gone], "not a trial")
    return table.filtered(~gone)
