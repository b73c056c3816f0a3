"""MATLAB 5, which is what save writes without -v7.3."""

import struct
import warnings
import zlib
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io

from cofire.core.readers import limits
from cofire.core.readers.arrays.matlab import as_node, read_tree
from cofire.core.readers.arrays.variables import Variable
from cofire.core.readers.source import Source, unpacking
from cofire.core.recording import Recording

_NUMERIC = {"double": "f8", "single": "f4", "logical": "u1", "sparse": "f8"} | {
    f"{sign}int{bits}": f"{sign or 'i'}{bits // 8}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}
_COMPRESSED = 15  # the type code of a zlib element
_OBJECTS = "__function_workspace__"  # SciPy's name for the part of the file in which objects are kept


def read(source: Source) -> Recording:
    source.progress(0.05, "Listing the variables")
    with unpacking(source.path):
        tree = _tree(source.path)
    return read_tree(source, {n: node for n, node in tree.items() if not n.startswith("__")}, _OBJECTS in tree)


def _tree(path: Path) -> dict[str, Any]:
    """Plain arrays are left on disk until they are needed; the shapes inside all else are known only once loaded."""
    sizes = _unpacked_sizes(path)
    try:
        listing = scipy.io.whosmat(path)
    except TypeError:  # SciPy cannot list a file that holds MATLAB objects, though it can load the rest
        limits.check_bytes(path, "unpacked, the file", sum(sizes), limits.UNPACKED_BYTES)
        return _load(path)
    plain = {
        name: Variable(shape, np.dtype(_NUMERIC[kind]), partial(_array, path, name))
        for name, shape, kind in listing
        if kind in _NUMERIC and name != _OBJECTS
    }
    nested = {name: size for (name, _, _), size in zip(listing, sizes, strict=True) if name not in plain}
    limits.check_bytes(path, "unpacked, the file", sum(nested.values()), limits.UNPACKED_BYTES)
    # SciPy fails on some function handles.
    nodes = plain | _load(path, [name for name, _, kind in listing if name in nested and kind != "function"])
    return {name: nodes.get(name) for name, _, _ in listing}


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


def _load(path: Path, names: list[str] | None = None) -> dict[str, Any]:
    with warnings.catch_warnings(action="ignore"):
        values = scipy.io.loadmat(path, variable_names=names, spmatrix=False)
    return {name: as_node(value) for name, value in values.items()}


def _array(path: Path, name: str) -> np.ndarray:
    return _load(path, [name])[name]
