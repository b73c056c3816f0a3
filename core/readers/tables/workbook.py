"""The sheets of an Excel or OpenDocument workbook."""

import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineSheet, CalamineWorkbook

from cofire.core.errors import InputError
from cofire.core.readers import limits
from cofire.core.readers.names import names_a_neuron, only, role, split_names, words
from cofire.core.readers.source import Source
from cofire.core.readers.tables.header import HEAD, find_header, is_headless, titles
from cofire.core.readers.tables.table import Cells

SHEET = "sheet"  # the column that says which of several sheets a row is from
_CONDITION_WORDS = {"deg", "degree", "degrees", "left", "right", "up", "down", "ori", "orientation", "target"}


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
        guess, question = only(sizes) or only(tables), f"Which sheet of {path.name} is meant?"
        alike = _alike(path, {name: sheets[name] for name in tables}) if field == "sheet" and not guess else []
        if alike and all(map(_names_a_part, alike)):
            guess = ",".join(alike)
        elif alike:
            question += " Sheets with the same columns can be read together, as a condition each."
        chosen = split_names(source.need(field, question, sizes, guess, ",".join(alike) or None), sizes) or []
        source.leave_out("sheet", [name for name in sizes if name not in chosen], f"in {path.name}, but not chosen")
        parts = {name: _cells(path, sheets[name]) for name in chosen}
    return parts[chosen[0]] if len(parts) == 1 else _stacked(source, parts)


def _cells(path: Path, sheet: CalamineSheet, rows: int | None = None) -> Cells:
    limits.check_count(path, "cells", (sheet.total_height + 1) * (sheet.total_width + 1), limits.SHEET_CELLS)
    grid = [[_as_typed(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False, nrows=rows)]
    for (first, column), (last, _) in sheet.merged_cell_ranges or []:  # a label merged down its rows
        for row in grid[first + 1 : last + 1]:
            row[column : column + 1] = grid[first][column : column + 1]
    top = find_header(path, grid[:HEAD])
    header, top = ([""] * len(grid[0]), top - 1) if is_headless(grid[top], grid[top + 1 : HEAD]) else (grid[top], top)
    columns = [pa.chunked_array([column[top + 1 :]], pa.string()) for column in zip(*grid, strict=True)]
    return Cells(header, columns, np.arange(top + 2, len(grid) + 1), titles=titles(grid[: max(top, 0)]))


def _alike(path: Path, sheets: dict[str, CalamineSheet]) -> list[str]:
    """The largest set of sheets that have the same columns, if there is one."""
    headers = {
        name: sorted(_cells(path, sheet, (sheet.start or (0, 0))[0] + HEAD).header) for name, sheet in sheets.items()
    }
    sets = [[name for name in headers if headers[name] == header] for header in headers.values() if any(header)]
    return max((names for names in sets if len(names) > 1), key=len, default=[])


def _names_a_part(sheet: str) -> bool:
    """Whether the name is that of a condition or a neuron, and not of a day or of another measure."""
    conditional = any(word in _CONDITION_WORDS or role(word) == "condition" for word in words(sheet))
    return conditional or "°" in sheet or _names_one_neuron(sheet)


def _names_one_neuron(sheet: str) -> bool:
    return len(words(sheet)) == 1 and names_a_neuron(sheet) and bool(re.search(r"\d", sheet))


def _stacked(source: Source, parts: dict[str, Cells]) -> Cells:
    """One table of several sheets, with their names in a column: as the neuron or the condition, if that is lacking."""
    first, *_ = parts.values()
    for name, part in parts.items():
        if sorted(part.header) != sorted(first.header):
            raise source.error(f"sheet {name!r} has other columns than {next(iter(parts))!r}. Give them the same.")
    columns = [
        pa.chunked_array(
            [part.columns[place if part.header == first.header else part.header.index(name)] for part in parts.values()]
        )
        for place, name in enumerate(first.header)
    ]
    meant = "neuron" if all(map(_names_one_neuron, parts)) else "condition"
    heading = SHEET if meant in map(role, first.header) else meant
    names = pa.chunked_array([[name] * len(part.rows) for name, part in parts.items()], pa.string())
    source.note(f"The sheets are read one after another, with their names as a column {heading!r}.")
    rows = np.concatenate([part.rows for part in parts.values()])
    return Cells([*first.header, heading], [*columns, names], rows, titles=first.titles)


def _check_workbook(path: Path) -> None:
    """Before calamine opens it, which sets aside room for every cell up to the furthest that holds a value."""
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        limits.check_bytes(path, "unpacked, the workbook", size, limits.TABLE_BYTES)
        for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            with archive.open(name) as sheet:
                claimed = re.findall(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', sheet.read(4096))
            if _extent(claimed)[1] > limits.SHEET_CELLS:  # that counts cells which are only coloured, too
                filled = re.findall(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>(?!</c>)', archive.read(name))
                corner, cells = _extent(filled)
                limits.check_count(path, f"cells, up to {corner}", cells, limits.SHEET_CELLS)


def _extent(addresses: list[tuple[bytes, bytes]]) -> tuple[str, int]:
    """The far corner of these cells, and how many cells lie within it."""
    letters = max((letters for letters, _ in addresses), key=lambda letters: (len(letters), letters), default=b"A")
    rows = max((int(row) for _, row in addresses), default=0)
    return f"{letters.decode()}{rows}", rows * sum((code - 64) * 26**place for place, code in enumerate(letters[::-1]))


def _as_typed(cell: Any) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
