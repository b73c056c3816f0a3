"""The tables of an NWB file, read straight from the HDF5."""

from typing import Any

import h5py
import numpy as np

from cofire.core.readers.arrays.datasets import child, contents
from cofire.core.readers.draft import Items, as_columns, as_text

_WIDEST = 4  # values in a cell that still make a label, as a target's position does


def at(file: h5py.File, path: str) -> Any:
    item = file
    for name in path.split("/"):
        item = child(item, name) if isinstance(item, h5py.Group) else None
    return item


def groups_below(file: h5py.File, path: str, depth: int) -> dict[str, h5py.Group]:
    """By path, the groups in this one and in those, so many levels down."""
    parent, found = at(file, path), dict[str, h5py.Group]()
    for name in parent if depth and isinstance(parent, h5py.Group) else []:
        if isinstance(group := child(parent, name), h5py.Group):
            found |= {f"{path}/{name}": group} | groups_below(file, f"{path}/{name}", depth - 1)
    return found


def column_names(group: h5py.Group) -> list[str]:
    return [name.decode() if isinstance(name, bytes) else name for name in group.attrs.get("colnames", [])]


def read_table(group: h5py.Group) -> tuple[Items, list[str]]:
    """The columns that hold a number, a text, a few numbers or some tags per row; and the names of the rest."""
    ids, columns, unread = contents(child(group, "id")), dict[str, np.ndarray](), []
    for name in column_names(group):
        column = child(group, name)
        text = isinstance(column, h5py.Dataset) and h5py.check_string_dtype(column.dtype)
        plain = (
            isinstance(column, h5py.Dataset) and (text or column.dtype.kind in "biuf") and "table" not in column.attrs
        )
        if plain and f"{name}_index" in group:
            if text and column.ndim == 1:
                columns[name] = np.array(["+".join(sorted(tags)) for tags in ragged(group, name)], str)
                continue
        elif plain and column.shape == ids.shape:
            columns[name] = contents(column)
            continue
        elif plain and column.ndim == 2 and column.shape[0] == len(ids) and column.shape[1] <= _WIDEST:
            columns |= as_columns(name, contents(column))
            continue
        unread.append(name)
    return Items(len(ids), ids if len(set(ids)) == len(ids) else None, columns), unread


def ragged(group: h5py.Group, name: str) -> list[np.ndarray]:
    """A column with any number of values per row, as text."""
    return np.split(
        as_text(contents(child(group, name))), contents(child(group, f"{name}_index")).astype(np.int64)[:-1]
    )
