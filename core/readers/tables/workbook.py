"""A sheet of an Excel or OpenDocument workbook."""

import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineWorkbook

from cofire.core.errors import InputError
from cofire.core.readers import limits
from cofire.core.readers.names import only
from cofire.core.readers.source import Source
from cofire.core.readers.tables.header import HEAD, find_header, is_headless
from cofire.core.readers.tables.table import Cells


def read_sheet(source: Source, path: Path, field: str) -> Cells:
    """`field` is the field of the mapping that picks the sheet."""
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
