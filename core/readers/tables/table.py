"""A table whose cells stay as typed until a reader asks for a column as numbers or as labels."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cofire.core.errors import InputError
from cofire.core.readers.draft import filled_down, heads_blocks, is_blank, whole
from cofire.core.readers.names import as_seen, listed, named, plain, role
from cofire.core.readers.source import Source
from cofire.core.readers.tables import numbers

_SAMPLE = 500  # rows that show what a column holds


class Cells(NamedTuple):
    """A table as its format hands it over."""

    header: list[str]  # all empty if the table has none
    columns: list[pa.ChunkedArray]
    rows: np.ndarray
    separator: str = ""
    titles: tuple[int, ...] = ()  # the rows above the header
    unfinished: bool = False  # whether the last line lacks its line break


class Labels(NamedTuple):
    codes: np.ndarray  # per row, its place in `levels`
    levels: np.ndarray  # the distinct labels, in order of first appearance

    @classmethod
    def of(cls, column: np.ndarray) -> Labels:
        levels, first, place = np.unique(column, return_index=True, return_inverse=True)
        order = np.argsort(first)
        return cls(np.argsort(order).astype(np.int32)[place], levels[order])

    @property
    def blank(self) -> np.ndarray:
        """Per level, whether it stands for an empty cell."""
        return is_blank(self.levels)


@dataclass
class Table:
    source: Source
    path: Path
    columns: dict[str, pa.ChunkedArray]
    rows: np.ndarray  # each row's number in the file
    continental: bool = False  # separated by semicolons, where 1.234 may be over a thousand
    unfinished: bool = False
    properties: dict[str, dict[str, str]] = field(default_factory=dict)  # rows that describe the columns, by label
    beside: dict[str, np.ndarray] = field(default_factory=dict)  # in a file of arrays, its vectors of other lengths
    _labels: dict[tuple[str, bool], Labels] = field(default_factory=dict, init=False)
    _samples: dict[tuple[str, int], list[str]] = field(default_factory=dict, init=False)

    def filtered(self, keep: np.ndarray) -> Table:
        return replace(self, columns={n: c.filter(keep) for n, c in self.columns.items()}, rows=self.rows[keep])

    def error(self, text: str) -> InputError:
        return InputError(f"{self.path.name}: {text}")

    def sample(self, name: str, rows: int = _SAMPLE) -> list[str]:
        """The first cells that are not missing."""
        if (name, rows) not in self._samples:
            cells = (str(cell).strip() for cell in self.columns[name].slice(0, rows).to_pylist())
            self._samples[name, rows] = [cell for cell in cells if cell.lower() not in numbers.MISSING]
        return self._samples[name, rows]

    def describe(self, names: list[str]) -> dict[str, str]:
        return {name: listed(list(dict.fromkeys(self.sample(name, 50)))[:4]) for name in names}

    def is_numeric(self, name: str) -> bool:
        """Whether most cells are numbers, so that a stray word is reported and does not hide the column."""
        cells = self.sample(name, 50)
        return 2 * sum(map(numbers.looks_numeric, cells)) >= len(cells)

    def role(self, name: str) -> str | None:
        """What the name says that the column holds, unless its values cannot be that."""
        found = role(name)
        if found not in ("value", "spike", "bin") or "bin" in plain(name):
            return found
        cells = self.sample(name, 50) or self.sample(name, len(self.rows))
        if found == "bin":
            varies = len(set(cells)) > 1 or pc.count_distinct(self.columns[name]).as_py() > 1 + (len(cells) < 50)
            return found if varies and (self.is_numeric(name) or len(cells) >= min(50, len(self.rows))) else None
        return found if cells and 2 * sum(map(numbers.looks_numeric, cells)) >= len(cells) else None

    def named(self, *roles: str) -> list[str]:
        return [name for name in named(self.columns, *roles) if self.role(name)]

    def numbers(self, names: list[str]) -> np.ndarray:
        """column x row, NaN where missing."""
        columns = [self.columns[name] for name in names]
        if len({column.type for column in columns}) > 1:
            columns = [pc.cast(column, pa.string()) for column in columns]
        cells = pa.chunked_array([chunk for column in columns for chunk in column.chunks])
        codes = [code for code in self.source.given.get("missing", []) if not numbers.looks_numeric(code)]
        if codes and pa.types.is_string(cells.type):
            self.source.choose("missing")
            cells = pc.if_else(pc.is_in(pc.utf8_trim_whitespace(cells), pa.array(codes)), "", cells)
        values, bad = self.parse(cells)
        if len(bad := np.union1d(bad, np.flatnonzero(np.isinf(values)))):
            self.source.choose("missing")
            column, row = divmod(int(bad[0]), len(self.rows))
            others = f" ({len(bad) - 1:,} more cells are like it)" if len(bad) > 1 else ""
            raise self.error(
                f"row {self.rows[row]}, column {names[column]!r} holds {str(columns[column][row])[:40]!r}; expected "
                f"a number{others}. Correct it, or if it stands for a missing value, give it as a code for that "
                "(--missing)."
            )
        return values.reshape(len(names), -1)

    def parse(self, cells: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
        """The cells' values, and the places of those that are not numbers."""
        with suppress(pa.ArrowInvalid):  # first the quick ways, which serve tidy tables
            if not pa.types.is_string(cells.type):
                return numbers.to_floats(cells), np.empty(0, int)
            shown = numbers.marks_shown(cells.slice(0, _SAMPLE))
            pointless = (self.continental or "comma" in shown) and not pc.any(pc.match_substring(cells, ".")).as_py()
            filled = pc.if_else(pc.equal(cells, ""), None, cells) if pc.min(cells).as_py() == "" else cells
            if pointless and "comma" in shown:
                return numbers.to_floats(pc.replace_substring(filled, ",", ".")), np.empty(0, int)
            if pointless or "point" in shown or not self.continental:
                return numbers.to_floats(filled), np.empty(0, int)
        text = numbers.tidy(cells)
        return numbers.parse(text, self._decimal_mark(text))

    def _decimal_mark(self, text: pa.ChunkedArray) -> str:
        marked = text.filter(pc.match_substring_regex(text, r"[.,]\d" if self.continental else r"\d,\d"))
        marked = marked.filter(pc.match_substring_regex(marked, numbers.NUMBER))
        if not len(marked):
            return "point"
        shown = numbers.marks_shown(text)
        if len(shown) == 2:  # the rarer kind is then reported, with its row
            return min(shown, key=lambda mark: len(numbers.parse(text.slice(0, 10_000), mark)[1]))
        if not shown:
            rest = [cell for name in list(self.columns)[:100] for cell in self.sample(name)]
            shown = numbers.marks_shown(pa.chunked_array([rest], pa.string()))
        if len(shown) == 1:
            return shown.pop()
        question = f"In {self.path.name}, {marked[0]} can be read in two ways. Which is the decimal mark?"
        return self.source.need("decimal", question, {"point": "1,234.5", "comma": "1.234,5"})

    def labels(self, name: str, typed: bool = True) -> Labels:
        """The column's distinct values: numbers if `typed` and all are, else text as it was typed."""
        if (name, typed) not in self._labels:
            self._labels[name, typed] = self._find_labels(name, typed)
        return self._labels[name, typed]

    def _find_labels(self, name: str, typed: bool) -> Labels:
        column = self.columns[name]
        distinct = pc.unique(column)
        codes = pc.index_in(column, distinct).to_numpy()
        levels = self._typed(pa.chunked_array([distinct])) if typed else None
        if levels is None:
            text = pc.utf8_trim_whitespace(pc.fill_null(pc.cast(distinct, pa.string()), ""))
            levels = np.array([as_seen(label) for label in text.to_pylist()], str)
            if typed:  # "none" is left, for it is a fair name for a condition
                levels[np.isin(levels, ["NA", "NaN", "nan", "N/A", "#N/A", "<NA>", "NULL"])] = ""
            levels = self._one_case(name, levels)
        merged = Labels.of(levels)
        return Labels(merged.codes[codes], merged.levels)

    def values(self, name: str) -> np.ndarray:
        codes, levels = self.labels(name)
        return levels[codes]

    def keys(self, name: str, typed: bool = True) -> Labels:
        """Labels that every row must have."""
        labels = self.labels(name, typed)
        if labels.blank.any() and heads_blocks(column := labels.levels[labels.codes]):
            self.source.note(f"An empty cell of {name} is read as the one above it.")
            return Labels.of(filled_down(column))
        if labels.blank.any():
            rows = self.rows[labels.blank[labels.codes]]
            raise self.error(
                f"column {name!r} is empty in row {listed(rows)}. Fill it in on every row, "
                "and remove totals or notes below the table."
            )
        return labels

    def _typed(self, distinct: pa.ChunkedArray) -> np.ndarray | None:
        if pa.types.is_string(distinct.type):
            text = pc.utf8_trim_whitespace(distinct)
            if pc.any(pc.match_substring_regex(text, r"^0\d+$|^\d{16,}$|(?i)^(none|[-+]?inf.*)$")).as_py():
                return None
            if not pc.all(pc.match_substring_regex(numbers.tidy(text), numbers.NUMBER), min_count=0).as_py():
                return None
        values, bad = self.parse(distinct)
        return None if len(bad) else whole(values)

    def _one_case(self, name: str, levels: np.ndarray) -> np.ndarray:
        _, first, place = np.unique(np.strings.lower(levels), return_index=True, return_inverse=True)
        merged = levels[first[place]]
        if not len(clash := np.flatnonzero(merged != levels)):
            return levels
        question = f"Column {name!r} holds both '{merged[clash[0]]}' and '{levels[clash[0]]}'. Are they the same?"
        answer = self.source.need("letter_case", question, ["same", "different"], suggestion="same")
        return merged if answer == "same" else levels
