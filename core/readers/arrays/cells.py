"""MATLAB's structs, tables and cell arrays, as plain named arrays."""

from functools import partial
from typing import Any

import numpy as np

from cofire.core.readers.arrays.variables import Variable, is_vector


class Columns(dict[str, Any]):
    """A table. As in a struct, each column is a variable; and so is the whole."""


def flatten(tree: dict[str, Any], prefix: str = "") -> tuple[dict[str, Variable], list[str]]:
    """The variables under names such as `D.data`, and the names of what could not be read."""
    variables: dict[str, Variable] = {}
    unread = []
    for field, node in tree.items():
        name = prefix + field
        if isinstance(node, np.ndarray):
            node = _from_cells(node.squeeze()) if node.dtype == object else Variable.of(node)
        if isinstance(node, dict):
            inner, inner_unread = flatten(node, f"{name}.")
            variables |= inner
            unread += inner_unread
            if isinstance(node, Columns):
                variables |= _as_table(name, inner)
        elif node is None:
            unread.append(name)
        else:
            variables[name] = node
    return variables, unread


def _as_table(name: str, inner: dict[str, Variable]) -> dict[str, Variable]:
    columns = {full.removeprefix(f"{name}."): v.load().ravel() for full, v in inner.items() if is_vector(v)}
    if len({len(column) for column in columns.values()}) != 1:
        return {}
    return {name: Variable.of(np.rec.fromarrays(list(columns.values()), [(n, c.dtype) for n, c in columns.items()]))}


def _from_cells(cells: np.ndarray) -> Variable | dict[str, Any] | None:
    """The cell array's own axes come first, then those of its cells."""
    items = list(cells.flat)
    if items and all(isinstance(item, dict) for item in items):
        return {field: _objects([item.get(field) for item in items], cells.shape) for field in items[0]}
    if not all(isinstance(item, np.ndarray) for item in items):
        return None
    if len(items) > 2 and _same_vector(items):  # as when each neuron's struct lists the trials' conditions
        return _from_cells(items[0].squeeze()) if items[0].dtype == object else Variable.of(items[0])
    filled = [item for item in items if item.size]
    kinds = {item.dtype.kind for item in filled}
    if kinds == {"O"} and len({item.shape for item in items}) == 1:
        return _from_cells(np.stack(items).reshape(cells.shape + items[0].shape).squeeze())
    if not kinds <= set("biufU"):
        return None
    if all(item.size == 1 for item in filled):
        blank = "" if "U" in kinds else np.nan
        return Variable.of(np.array([item.item() if item.size else blank for item in items]).reshape(cells.shape))
    if "U" in kinds:
        return None
    if all(sum(length > 1 for length in item.shape) <= 1 for item in items):  # rows and columns alike
        items = [item.ravel() for item in items]
    rank = max(item.ndim for item in items)
    items = [item.reshape(item.shape + (1,) * (rank - item.ndim)) for item in items]
    largest = tuple(int(length) for length in np.max([item.shape for item in items], axis=0))
    shape = cells.shape + largest
    if all(item.shape == largest for item in items):
        return Variable(shape, filled[0].dtype, lambda: np.stack(items).reshape(shape))
    dtype = np.result_type(np.float32, *{item.dtype for item in filled})
    return Variable(shape, dtype, partial(_padded, items, shape, largest, dtype), parts=_objects(items, cells.shape))


def _same_vector(items: list[np.ndarray]) -> bool:
    first = items[0]
    if sum(length > 1 for length in first.shape) != 1 or any(item.shape != first.shape for item in items):
        return False
    if first.dtype == object:
        return all(np.array_equal(a, b) for item in items[1:] for a, b in zip(item.flat, first.flat, strict=True))
    return all(np.array_equal(item, first, equal_nan=first.dtype.kind == "f") for item in items[1:])


def _padded(items: list[np.ndarray], shape: tuple[int, ...], largest: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    padded = np.full((len(items), *largest), np.nan, dtype)
    for place, item in zip(padded, items, strict=True):
        place[tuple(map(slice, item.shape))] = item
    return padded.reshape(shape)


def _objects(items: list[Any], shape: tuple[int, ...]) -> np.ndarray:
    return np.fromiter(items, object, len(items)).reshape(shape)
