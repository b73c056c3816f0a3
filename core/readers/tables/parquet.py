"""A Parquet file, with the index that pandas may have stored in it."""

from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from cofire.core.errors import InputError
from cofire.core.readers import limits
from cofire.core.readers.tables.table import Cells


def read_parquet(path: Path, opened: IO[bytes] | None = None) -> Cells:
    with pyarrow.parquet.ParquetFile(opened or path) as file:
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
