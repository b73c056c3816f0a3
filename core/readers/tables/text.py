"""CSV, TSV and other separated text."""

import csv
import json
import re
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from cofire.core.errors import InputError
from cofire.core.readers import limits
from cofire.core.readers.source import Source
from cofire.core.readers.tables.header import HEAD, find_header, is_headless, titles
from cofire.core.readers.tables.numbers import looks_numeric
from cofire.core.readers.tables.table import Cells

_SEPARATORS = "\t;|, "  # in order of preference, since commas and spaces also occur inside cells
_ENCODINGS = {
    "cp1252": "Windows, western",
    "mac-roman": "older Macs",
    "cp1250": "Windows, central European",
    "cp1251": "Windows, Cyrillic",
    "cp932": "Japanese",
    "gb18030": "Chinese",
    "cp949": "Korean",
}
_NO_SEPARATOR = "\x1f"


def read_text(source: Source, path: Path, data: bytes) -> Cells:
    """The cells in `data`, which is the content of the file that messages name as `path`."""
    data = _utf8(source, path, data)
    lines = [line[0].decode().rstrip("\r\n") for line in islice(re.finditer(rb"[^\r\n]*(\r\n|\r|\n|$)", data), HEAD)]
    separator = _separator(lines)
    if separator == " ":
        data = re.sub(rb"(?m)^ +| +(?= |\r|$)", b"", data)
    head = [_split(line, separator) for line in lines]
    top = find_header(path, head)
    header = head[top][1:] if separator == " " and head[top][0] == "#" else head[top]
    body = head[top + 1 :]
    width = Counter(len(row) for row in body if any(row)).most_common(1) or [(len(header), 0)]
    header = _fitted(header, width[0][0], body)
    limits.check_count(path, "columns", len(header), limits.COLUMNS)
    if is_headless(header, body):
        header, top = [""] * len(header), top - 1
    columns, rows = _body(path, data, separator, top + 1, header)
    return Cells(
        header, columns, rows, separator, titles(head[: max(top, 0)]), not data.endswith((b"\n", b"\r", b"\x1a"))
    )


def _utf8(source: Source, path: Path, data: bytes) -> bytes:
    """Unicode shows which of its forms it is in. Nothing shows another encoding, so that is asked."""
    try:
        return data.decode(json.detect_encoding(data)).encode()
    except UnicodeDecodeError as error:
        sample = re.split(rb"[\r\n\t,;]", data[error.start : error.start + 20])[0]
        sample = re.split(rb"[\r\n\t,;]", data[max(error.start - 20, 0) : error.start])[-1] + sample
        options = {name: f"{about}: {sample.decode(name, 'backslashreplace')}" for name, about in _ENCODINGS.items()}
        line = data.count(b"\n", 0, error.start) + 1
    question = f"Line {line:,} of {path.name} is not in UTF-8. Save it as CSV UTF-8, or say which reading is right."
    return data.decode(source.need("encoding", question, options, suggestion="cp1252")).encode()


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
        if separator == "\t":  # never inside a cell, so rows of any length agree on it
            return len(lines) - widths[1]
        return max((times for width, times in widths.items() if width > 1), default=0)

    text = "".join(lines)
    scores = {separator: agreeing(separator) if separator in text else 0 for separator in _SEPARATORS}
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


def _body(
    path: Path, data: bytes, separator: str, skip: int, header: list[str]
) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    """The columns, and each row's number."""
    skipped: list[int] = []
    uneven: list[pyarrow.csv.InvalidRow] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        skipped.append(row.number)
        if row.text.strip(f" \t\x1a{separator}") and not row.text.startswith("#"):
            uneven.append(row)
        return "skip"

    names = [str(i) for i in range(len(header))]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data if data.endswith(b"\n") else data + b"\n"),
            # One thread, because only then are the numbers of uneven rows known.
            pyarrow.csv.ReadOptions(column_names=names, skip_rows=skip, use_threads=False, block_size=1 << 24),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid as error:
        raise InputError(f"{path.name}: expected a header and rows of values below it ({error}).") from None
    rows = np.arange(skip + 1, skip + 1 + len(table) + len(skipped), dtype=np.int32)
    rows = np.delete(rows, np.array(skipped, int) - skip - 1)
    if uneven:
        evened = _evened(path, uneven, separator, header, rows)
        table = pa.concat_tables([table, pa.table(list(zip(*evened, strict=True)), schema=table.schema)])
        rows = np.append(rows, [row.number for row in uneven])
        table, rows = table.take(np.argsort(rows)), np.sort(rows)
    return table.columns, rows


def _evened(
    path: Path, uneven: list[pyarrow.csv.InvalidRow], separator: str, header: list[str], even: np.ndarray
) -> list[list[str]]:
    """Rows that differ from the header only in empty cells at their end, or because the last columns run out."""
    width = len(header)
    named = max((place + 1 for place, name in enumerate(header) if name.strip()), default=width)
    lengths = [row.actual_columns for row in uneven]
    run_out = len(uneven) > 2 and uneven[0].number > even.max(initial=0) > 0 and (np.diff(lengths) <= 0).all()
    evened = []
    for row in uneven:
        cells = _split(row.text, separator)
        if any(map(str.strip, cells[width:])) or (len(cells) < named and not run_out):
            cause = (
                "The file may be cut short, or end with a note or a total: export it again, or remove that row."
                if len(cells) < width
                else "If numbers have decimal commas, separate the cells with semicolons or tabs."
            )
            raise InputError(
                f"{path.name}: row {row.number} ({row.text[:60]!r}) has {row.actual_columns} cells; "
                f"expected {width}, as in the header. {cause}"
            )
        evened.append((cells + [""] * width)[:width])
    return evened
