"""CSV, TSV and other separated text."""

import csv
import re
from collections import Counter
from itertools import islice
from pathlib import Path

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.csv

from cofire.core.errors import InputError
from cofire.core.readers import limits
from cofire.core.readers.tables.header import HEAD, find_header, is_headless
from cofire.core.readers.tables.numbers import looks_numeric
from cofire.core.readers.tables.table import Cells

_SEPARATORS = "\t;|, "  # in order of preference, since commas and spaces also occur inside cells
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # what spreadsheets write, strictest first
_NO_SEPARATOR = "\x1f"


def read_text(path: Path, data: bytes) -> Cells:
    """The cells in `data`, which is the content of the file that messages name as `path`."""
    data = _utf8(path, data)
    lines = [line[0].decode().rstrip("\r\n") for line in islice(re.finditer(rb"[^\r\n]*(\r\n|\r|\n|$)", data), HEAD)]
    separator = _separator(lines)
    if separator == " ":
        data = re.sub(rb"(?m)^ +| +(?= |\r|$)", b"", data)
    head = [_split(line, separator) for line in lines]
    top = find_header(path, head)
    header = head[top][1:] if separator == " " and head[top][0] == "#" else head[top]
    width = Counter(len(row) for row in head[top + 1 :] if any(row)).most_common(1) or [(len(header), 0)]
    header = _fitted(header, width[0][0], head[top + 1 :])
    limits.check_count(path, "columns", len(header), limits.COLUMNS)
    if is_headless(header):
        header, top = [""] * len(header), top - 1
    return Cells(header, *_body(path, data, separator, top + 1, len(header)), separator)


def _utf8(path: Path, data: bytes) -> bytes:
    readings = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
    text = min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding), default=None)
    if text is None:
        raise InputError(f"{path.name}: this is not readable text. Save the table as CSV in UTF-8.")
    return str(text).encode()


def _split(line: str, separator: str) -> list[str]:
    try:
        spaced = separator == " "
        return next(csv.reader([line.strip() if spaced else line], delimiter=separator, skipinitialspace=spaced), [])
    except csv.Error:
        return [line]


def _separator(lines: list[str]) -> str:
    """The one that gives most lines the same number of cells."""
    lines = [line for line in lines if line.strip()]

    def agreeing(separator: str) -> int:
        widths = Counter(len(_split(line, separator)) for line in lines)
        return max((times for width, times in widths.items() if width > 1), default=0)

    scores = {separator: agreeing(separator) for separator in _SEPARATORS}
    best = max(_SEPARATORS[:-1], key=scores.__getitem__)
    if 2 * scores[best] <= len(lines) and scores[" "] > scores[best]:
        best = " "
    one_column = len(lines) > 1 and best not in lines[0] and all(map(looks_numeric, lines[1:]))
    return _NO_SEPARATOR if one_column or 2 * scores[best] < len(lines) else best


def _fitted(header: list[str], width: int, body: list[list[str]]) -> list[str]:
    """The header, as wide as the rows where that is plain."""
    if len(header) > width:
        return header if any(header[width:]) else header[:width]
    if not any(any(row[len(header) :]) for row in body):
        return header + [""] * (width - len(header))
    # R writes row names without a heading; rows that gain a cell by a decimal comma must not pass for it.
    names = [row[0] for row in body if any(row)]
    return ["", *header] if len(header) == width - 1 and len(set(names)) == len(names) else header


def _body(path: Path, data: bytes, separator: str, skip: int, width: int) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    skipped: list[int] = []
    ragged = []

    def uneven(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.strip(f" \t\x1a{separator}") and not row.text.startswith("#"):
            ragged.append(row)
            return "error"
        skipped.append(row.number)
        return "skip"

    names = [str(i) for i in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data if data.endswith(b"\n") else data + b"\n"),
            # One thread, because only then are the numbers of uneven rows known.
            pyarrow.csv.ReadOptions(column_names=names, skip_rows=skip, use_threads=False, block_size=1 << 24),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=uneven
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise InputError(f"{path.name}: expected a header and rows of values below it ({error}).") from None
        row = ragged[0]
        cause = (
            "The file may be cut short, or end with a note or a total: export it again, or remove that row."
            if row.actual_columns < width
            else "If numbers have decimal commas, separate the cells with semicolons or tabs."
        )
        raise InputError(
            f"{path.name}: row {row.number} ({row.text[:60]!r}) has {row.actual_columns} cells; "
            f"expected {width}, as in the header. {cause}"
        ) from None
    rows = np.arange(skip + 1, skip + 1 + len(table) + len(skipped), dtype=np.int32)
    return table.columns, np.delete(rows, np.array(skipped, int) - skip - 1)
