"""Open a table, whichever of the three formats it is in."""

import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cofire.core.errors import InputError
from cofire.core.readers import limits
from cofire.core.readers.kinds import KINDS, kind_of
from cofire.core.readers.names import only
from cofire.core.readers.report import UnusableFile
from cofire.core.readers.source import Source, unpacking
from cofire.core.readers.tables.header import HEAD, find_header, is_headless, name_columns
from cofire.core.readers.tables.table import Table
from cofire.core.readers.tables.text import Cells, read_text


def load_table(source: Source, path: Path, sheet_field: str = "sheet") -> Table:
    """`sheet_field` is the field of the mapping that picks the sheet, should this be a workbook."""
    kind = kind_of(path)
    if kind not in ("text", "workbook", "parquet"):
        raise UnusableFile(f"{path.name}: expected a table (CSV, TSV, XLSX or Parquet); found a {KINDS[kind][0]}.")
    with unpacking(path):
        if kind == "text":
            cells = read_text(path)
        else:
            cells = _read_parquet(path) if kind == "parquet" else _read_sheet(source, path, sheet_field)
    columns = name_columns(path, cells.header, cells.columns)
    table = (
        Table(source, path, columns, cells.rows, continental=cells.separator == ";").without_blanks().without_totals()
    )
    if not len(table.rows):
        raise table.error("there are no rows of values below the header. Export the table again.")
    return table


def from_vectors(source: Source, vectors: dict[str, np.ndarray]) -> Table:
    """Arrays of one length, as a table's columns."""
    columns = {name: _plain(pa.chunked_array([vector])) for name, vector in vectors.items()}
    return Table(source, source.path, columns, np.arange(1, len(next(iter(vectors.values()))) + 1))


def _read_sheet(source: Source, path: Path, field: str) -> Cells:
    from python_calamine import CalamineWorkbook

    if zipfile.is_zipfile(path):
        _check_workbook(path)
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
        merges = path.suffix.lower() in (".xlsx", ".xlsm", ".xls")
        sheets = {name: workbook.get_sheet_by_name(name, load_merged_cells=merges) for name in workbook.sheet_names}
        sizes = {name: f"{s.height:,} rows, {s.width:,} columns" for name, s in sheets.items() if s.height}
        if not sizes:
            raise InputError(f"{path.name}: every sheet is empty. Expected a header row and rows of values.")
        tables = [name for name in sizes if min(sheets[name].height, sheets[name].width) > 1]
        guess = only(sizes) or only(tables)
        sheet = sheets[source.need(field, f"Which sheet of {path.name} is meant?", sizes, guess)]
        limits.check_count(path, "cells", (sheet.total_height + 1) * (sheet.total_width + 1), limits.SHEET_CELLS)
        grid = [[_as_typed(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
        for (first, column), (last, _) in sheet.merged_cell_ranges or []:  # a label merged down its rows
            for row in grid[first + 1 : last + 1]:
                row[column : column + 1] = grid[first][column : column + 1]
    top = find_header(path, grid[:HEAD])
    header, top = ([""] * len(grid[0]), top - 1) if is_headless(grid[top]) else (grid[top], top)
    columns = [pa.chunked_array([column[top + 1 :]], pa.string()) for column in zip(*grid, strict=True)]
    return Cells(header, columns, np.arange(top + 2, len(grid) + 1))


def _check_workbook(path: Path) -> None:
    """Before calamine opens it, which sets aside room for every cell up to the furthest one."""
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        limits.check_bytes(path, "unpacked, the workbook", size, limits.TABLE_BYTES)
        for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            with archive.open(name) as sheet:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', sheet.read(4096))
            if corner:
                columns = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
                what = f"cells, up to {corner[1].decode()}{int(corner[2])}"
                limits.check_count(path, what, columns * int(corner[2]), limits.SHEET_CELLS)


def _as_typed(cell: Any) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _read_parquet(path: Path) -> Cells:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        about = file.metadata
        limits.check_count(path, "cells", about.num_rows * about.num_columns, limits.TABLE_CELLS)
        size = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
        limits.check_bytes(path, "unpacked, the table", size, limits.TABLE_BYTES)
        table = file.read()
    columns = {}
    for index in (table.schema.pandas_metadata or {}).get("index_columns", []):  # pandas stores its index last
        if isinstance(index, str):
            columns[index] = table[index]
        elif index["name"]:
            columns[index["name"]] = pa.chunked_array([np.arange(len(table)) * index["step"] + index["start"]])
    columns |= dict(zip(table.column_names, table.columns, strict=True))
    for name, column in columns.items():
        if pa.types.is_nested(column.type):
            raise InputError(f"{path.name}: column {name!r} holds lists; expected one value a cell. Give each a row.")
    header = ["" if name.startswith("__index_level_") else name for name in columns]
    cells = [_plain(c) if name else pc.cast(c, pa.string()) for name, c in zip(header, columns.values(), strict=True)]
    return Cells(header, cells, np.arange(1, len(table) + 1))


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Numbers as they are, and all else as text."""
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return column
    return pc.cast(column, pa.int8() if pa.types.is_boolean(column.type) else pa.string())
