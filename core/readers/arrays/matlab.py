"""What MATLAB 5 and 7.3 have in common. Both are read into a tree of `cells`, with MATLAB's own order of axes."""

import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from cofire.core.readers.arrays.activity import read_variables
from cofire.core.readers.arrays.cells import Columns, flatten
from cofire.core.readers.mapping import NONE
from cofire.core.readers.names import listed, named
from cofire.core.readers.source import Source, unpacking
from cofire.core.recording import Recording

_CONVERT = "convert strings and categoricals with cellstr, and tables with table2struct."


def read_tree(source: Source, tree: dict[str, Any], has_objects: bool) -> Recording:
    variables, unread = flatten(tree)
    remedy = "Save what you need of it as arrays of numbers, or as cellstr."
    if unread and has_objects:
        matio = _import_matio(source, unread)
        with unpacking(source.path):
            try:
                variables, unread = flatten(_with_objects(matio, source.path, tree, unread))
            except (NotImplementedError, ValueError) as error:  # its words for an object whose form it does not know
                remedy = f"The package mat-io could not decode that ({error}). In MATLAB, {_CONVERT}"
    if unread:
        source.note(why := f"Cannot read {listed(unread)}. {remedy}")
        if named(unread, "condition") and not (named(variables, "condition") or source.events):
            source.need("condition", f"{why} Or go on with another condition?", [*variables, NONE])
    if "D.data" in variables and len(variables["D.data"].shape) == 3:  # DataHigh: a struct per trial, neuron x time
        variables["D.data"] = variables["D.data"]._replace(axes=("trial", "neuron", "bin"))
    return read_variables(source, variables)


def _import_matio(source: Source, unread: list[str]) -> ModuleType:
    """Labels can be in an object of any name, so without the library the file is not read at all."""
    try:
        import matio
    except ImportError:
        raise source.error(
            f"{listed(unread)} may hold labels, but MATLAB's strings, categoricals and tables need the package mat-io. "
            f'With a C compiler installed, run: pip --python "{sys.executable}" install "mat-io>=1.0.2"\n'
            f"Or, in MATLAB, {_CONVERT}"
        ) from None
    return matio


def _with_objects(matio: ModuleType, path: Path, tree: dict[str, Any], unread: list[str]) -> dict[str, Any]:
    """Only the variables that hold objects go to mat-io, which is slow to start and loads all of each at once."""
    names = sorted({name.partition(".")[0] for name in unread})
    with warnings.catch_warnings(action="ignore"):
        values = matio.load_from_mat(path, variable_names=names)
    return tree | {name: as_node(values[name]) for name in names}


def as_node(value: Any) -> Any:
    """From what SciPy or mat-io loads: a dict for a struct or table, an array for the rest, None if it is neither."""
    match type(value).__name__:
        case "ndarray":
            return _array_node(value)
        case "Categorical":
            return np.append(np.array(value.categories, str), "")[value.codes]
        case "DataFrame":
            table = value if type(value.index).__name__ == "RangeIndex" else value.reset_index(names="id")
            return Columns({name: _column_node(column) for name, column in table.items()})
        case "MatlabCanonicalEmpty":
            return np.empty((0, 0))
    return value.toarray() if hasattr(value, "toarray") else None


def _array_node(array: np.ndarray) -> Any:
    if array.dtype.names:
        fields = {name: as_node(array[name]) for name in array.dtype.names}
        return {name: cells.flat[0] for name, cells in fields.items()} if array.size == 1 else fields
    match array.dtype.kind:
        case "O":
            return each(as_node, array)
        case "T":  # strings, NaN where missing
            return np.array([text if isinstance(text, str) else "" for text in array.flat], str).reshape(array.shape)
        case "m":  # durations
            return array.astype("m8[us]") / np.timedelta64(1, "s")
    return array


def _column_node(column: Any) -> Any:
    if column.dtype == "str":
        return np.array(column.fillna("").tolist(), str)
    return as_node(column.array if column.dtype == "category" else column.to_numpy())


def each(convert: Callable[[Any], Any], cells: np.ndarray) -> np.ndarray:
    return np.fromiter(map(convert, cells.flat), object, cells.size).reshape(cells.shape)
