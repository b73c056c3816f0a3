"""MATLAB 5 and 7.3. Both are read into the same tree, with MATLAB's own order of axes."""

import struct
import warnings
import zlib
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cofire.core.readers import limits
from cofire.core.readers.arrays.axes import read_variables
from cofire.core.readers.arrays.cells import flatten
from cofire.core.readers.arrays.variables import Variable
from cofire.core.readers.mapping import NONE
from cofire.core.readers.names import listed, named
from cofire.core.readers.source import Source, unpacking
from cofire.core.recording import Recording

_NUMERIC = {"double": "f8", "single": "f4", "logical": "u1", "sparse": "f8"} | {
    f"{sign}int{bits}": f"{sign or 'i'}{bits // 8}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}
_COMPRESSED = 15  # the type code of a zlib element in a version 5 file


def read(source: Source) -> Recording:
    source.progress(0.05, "Listing the variables")
    with source.path.open("rb") as start:
        if not start.read(10).endswith(b"7.3"):
            with unpacking(source.path):
                tree = _tree5(source.path)
            return _read_tree(source, tree)
    from cofire.core.readers.arrays.hdf5 import child, open_hdf5

    with open_hdf5(source.path) as file:
        with unpacking(source.path):
            if references := child(file, "#refs#"):
                size = sum(getattr(child(references, name), "nbytes", 0) for name in references)
                limits.check_bytes(source.path, "unpacked, the file's cell arrays", size, limits.UNPACKED_BYTES)
            tree = {name: _node73(child(file, name), lazy=True) for name in file if not name.startswith("#")}
        return _read_tree(source, tree)


def _read_tree(source: Source, tree: dict[str, Any]) -> Recording:
    variables, unread = flatten(tree)
    if unread:
        why = (
            f"Cannot read {listed(unread)}. MATLAB's strings, categoricals and tables are stored in a closed form; "
            "convert them with cellstr or table2struct."
        )
        source.note(why)
        # SciPy does not even tell the name of such a variable, so any of them may be the condition.
        if not (named(variables, "condition") or source.events) and (named(unread, "condition") or "None" in unread):
            source.need("condition", f"{why} Or go on with another condition?", [*variables, NONE])
    if "D.data" in variables and len(variables["D.data"].shape) == 3:  # DataHigh: a struct per trial, neuron x time
        variables["D.data"] = variables["D.data"]._replace(axes=("trial", "neuron", "bin"))
    return read_variables(source, variables)


def _tree5(path: Path) -> dict[str, Any]:
    import scipy.io

    tree: dict[str, Any] = {}
    sizes = _unpacked_sizes(path)
    try:
        listing = scipy.io.whosmat(path)
    except TypeError:  # SciPy cannot list a file that holds MATLAB objects, though it can load the rest
        limits.check_bytes(path, "unpacked, the file", sum(sizes), limits.UNPACKED_BYTES)
        return {name: _node5(value) for name, value in _load5(path).items() if not name.startswith("__")}
    nested = [(name, size) for (name, _, kind), size in zip(listing, sizes, strict=False) if kind not in _NUMERIC]
    limits.check_bytes(path, "unpacked, the file", sum(size for _, size in nested), limits.UNPACKED_BYTES)
    values = _load5(path, [name for name, _ in nested])
    for name, shape, kind in listing:
        if not name.startswith("__"):
            lazy = kind in _NUMERIC
            tree[name] = (
                Variable(shape, np.dtype(_NUMERIC[kind]), partial(_array5, path, name))
                if lazy
                else _node5(values.get(name))
            )
    return tree


def _unpacked_sizes(path: Path) -> list[int]:
    """Bytes per variable, from the tags alone. SciPy reads past a missing end without a word."""
    sizes = []
    with path.open("rb") as file:
        tag = struct.Struct("<II" if file.read(128)[126:] == b"IM" else ">II")
        while head := file.read(8):
            kind, size = tag.unpack(head)
            end = file.tell() + size
            if end > path.stat().st_size:
                raise EOFError("a variable ends after the file does")
            sizes.append(
                tag.unpack(zlib.decompressobj().decompress(file.read(1024), 8))[1] if kind == _COMPRESSED else size
            )
            file.seek(end)
    return sizes


def _load5(path: Path, names: list[str] | None = None) -> dict[str, Any]:
    import scipy.io

    with warnings.catch_warnings(action="ignore"):
        return scipy.io.loadmat(path, variable_names=names, spmatrix=False)


def _array5(path: Path, name: str) -> np.ndarray:
    array = _node5(_load5(path, [name])[name])
    if array.dtype.kind == "c":
        raise ValueError(f"{name} holds complex numbers")
    return array


def _node5(value: Any) -> Any:
    """A dict for a struct, an array of objects for a cell or struct array, None for what cannot be read."""
    if hasattr(value, "toarray"):
        return value.toarray()
    if type(value) is not np.ndarray:
        return None
    if value.dtype.names:
        fields = {name: _node5(value[name]) for name in value.dtype.names}
        return {name: cells.flat[0] for name, cells in fields.items()} if value.size == 1 else fields
    return _each(_node5, value) if value.dtype == object else value


def _node73(item: Any, lazy: bool = False) -> Any:
    import h5py

    from cofire.core.readers.arrays.hdf5 import child, contents

    if item is None or "MATLAB_object_decode" in item.attrs:
        return None
    if isinstance(item, h5py.Group):
        if "MATLAB_sparse" in item.attrs:
            return _sparse73(item)
        return {name: _node73(child(item, name), lazy) for name in item}
    if "MATLAB_empty" in item.attrs:
        return np.empty((0, 0))
    if item.dtype == object:
        return _each(lambda reference: _node73(item.file[reference]), contents(item).T)
    if item.attrs.get("MATLAB_class") in (b"char", "char"):
        return np.array([row.astype("<u2").tobytes().decode("utf-16-le", "replace") for row in contents(item).T])
    return Variable(item.shape[::-1], item.dtype, lambda: contents(item).T) if lazy else contents(item).T


def _sparse73(group: Any) -> np.ndarray:
    from cofire.core.readers.arrays.hdf5 import child, contents

    starts = contents(child(group, "jc")).astype(int)
    shape = int(group.attrs["MATLAB_sparse"]), len(starts) - 1
    limits.check_bytes(Path(group.file.filename), group.name, 8 * shape[0] * shape[1], limits.UNPACKED_BYTES)
    dense = np.zeros(shape)
    if "data" in group:
        columns = np.repeat(np.arange(shape[1]), np.diff(starts))
        dense[contents(child(group, "ir")), columns] = contents(child(group, "data"))
    return dense


def _each(convert: Any, cells: np.ndarray) -> np.ndarray:
    converted = np.empty(cells.shape, object)
    for place in np.ndindex(cells.shape):
        converted[place] = convert(cells[place])
    return converted
