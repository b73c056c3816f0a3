"""Open a table, whichever of the three formats it is in, without the rows that hold no values."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cofire.core.readers import limits
from cofire.core.readers.kinds import KINDS, kind_of
from cofire.core.readers.report import UnusableFile
from cofire.core.readers.source import Source, unpacking
from cofire.core.readers.tables import numbers
from cofire.core.readers.tables.header import name_columns
from cofire.core.readers.tables.rows import without_summaries
from cofire.core.readers.tables.table import Cells, Table
from cofire.core.readers.tables.text import read_text
from cofire.core.readers.tables.workbook import read_sheet


def load_table(source: Source, path: Path, sheet_field: str = "sheet") -> Table:
    """`sheet_field` is the field of the mapping that picks the sheet, should this be a workbook."""
    kind = kind_of(path)
    if kind not in ("text", "workbook", "parquet"):
        raise UnusableFile(f"{path.name}: expected a table (CSV, TSV, XLSX or Parquet); found a {KINDS[kind][0]}.")
    with unpacking(path):
        if kind == "text":
            limits.check_bytes(path, "the table", path.stat().st_size, limits.TABLE_BYTES)
            cells = read_text(source, path, path.read_bytes())
        elif kind == "workbook":
            cells = read_sheet(source, path, sheet_field)
        else:
            from cofire.core.readers.tables.parquet import read_parquet

            cells = read_parquet(path)
    return from_cells(source, path, cells)


def from_cells(source: Source, path: Path, cells: Cells) -> Table:
    columns = name_columns(path, cells.header, cells.columns)
    table = Table(source, path, columns, cells.rows, cells.separator == ";", cells.unfinished)
    table = without_summaries(_without_blanks(table))
    source.leave_out("row", cells.titles, f"above the header of {path.name}")
    if not len(table.rows):
        raise table.error("there are no rows of values below the header. Export the table again.")
    if cells.unfinished:
        source.note(
            f"{path.name} ends in row {table.rows[-1]:,} without a line break, as a file does that was cut short. "
            "Check that its last value is whole, and that no neuron or trial is missing."
        )
    return table


def from_vectors(source: Source, vectors: dict[str, np.ndarray], beside: dict[str, np.ndarray]) -> Table:
    """Arrays of one length, as a table's columns."""
    columns = {
        name: pa.chunked_array([vector.astype(np.int8) if vector.dtype == bool else vector])
        for name, vector in vectors.items()
    }
    return Table(source, source.path, columns, np.arange(1, len(next(iter(vectors.values()))) + 1), beside=beside)


def _without_blanks(table: Table) -> Table:
    """Without empty rows, and without the rows that repeat the header where files were joined."""
    empty = repeats = np.arange(len(table.rows))
    for name, column in table.columns.items():
        if pa.types.is_string(column.type):
            empty = empty[_equal(column, empty, "")]
            repeats = repeats[_equal(column, repeats, name)]
        else:
            empty, repeats = empty[pc.is_null(column.take(empty), nan_is_null=True).to_numpy()], repeats[:0]
        if not len(empty) and not len(repeats):
            return table
    keep = np.ones(len(table.rows), bool)
    keep[empty] = False
    keep[repeats] = all(map(numbers.looks_numeric, table.columns))
    return table.filtered(keep)


def _equal(column: pa.ChunkedArray, places: np.ndarray, text: str) -> np.ndarray:
    cells = column if len(places) == len(column) else column.take(places)
    return pc.fill_null(pc.equal(pc.utf8_trim_whitespace(cells), text), not text).to_numpy()
