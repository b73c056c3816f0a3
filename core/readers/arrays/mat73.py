"""MATLAB 7.3, which is HDF5 with the axes reversed."""

from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from cofire.core.readers import limits
from cofire.core.readers.arrays.datasets import child, contents, open_hdf5
from cofire.core.readers.arrays.matlab import each, read_tree
from cofire.core.readers.arrays.variables import Variable
from cofire.core.readers.source import Source, unpacking
from cofire.core.recording import Recording


def read(source: Source) -> Recording:
    source.progress(0.05, "Listing the variables")
    with open_hdf5(source.path) as file, unpacking(source.path):
        if references := child(file, "#refs#"):
            size = sum(getattr(child(references, name), "nbytes", 0) for name in references)
            limits.check_bytes(source.path, "unpacked, the file's cell arrays", size, limits.UNPACKED_BYTES)
        tree = {name: _node(child(file, name), lazy=True) for name in file if not name.startswith("#")}
        has_objects = "#subsystem#" in file and _self_contained(file)
    return read_tree(source, tree, has_objects)  # with the file closed, or mat-io could not open it


def _self_contained(file: h5py.File) -> bool:
    """Whether nothing points into another file, where mat-io would follow."""

    def points_away(name: str, link: Any) -> bool | None:
        folder, _, member = name.rpartition("/")
        return child(file[folder or "/"], member) is None or None

    return not file.visititems_links(points_away)


def _node(item: Any, lazy: bool = False) -> Any:
    if item is None or "MATLAB_object_decode" in item.attrs:
        return None
    if isinstance(item, h5py.Group):
        if "MATLAB_sparse" in item.attrs:
            return _dense(item)
        return {name: _node(child(item, name), lazy) for name in item}
    if item.dtype.names:  # complex numbers
        return None
    if "MATLAB_empty" in item.attrs:
        return np.empty((0, 0))
    if item.dtype == object:
        file = item.file
        return each(lambda reference: _node(file[reference]), contents(item).T)
    if item.attrs.get("MATLAB_class") in (b"char", "char"):
        return np.array([row.astype("<u2").tobytes().decode("utf-16-le") for row in contents(item).T])
    if lazy:
        return Variable(item.shape[::-1], item.dtype, partial(_array, Path(item.file.filename), item.name))
    return contents(item).T


def _array(path: Path, name: str) -> np.ndarray:
    with open_hdf5(path) as file:
        return contents(file[name]).T


def _dense(sparse: h5py.Group) -> np.ndarray | None:
    if "data" in sparse and child(sparse, "data").dtype.names:  # complex numbers
        return None
    starts = contents(child(sparse, "jc")).astype(int)
    shape = int(sparse.attrs["MATLAB_sparse"]), len(starts) - 1
    limits.check_bytes(Path(sparse.file.filename), sparse.name, 8 * shape[0] * shape[1], limits.UNPACKED_BYTES)
    dense = np.zeros(shape)
    if "data" in sparse:
        columns = np.repeat(np.arange(shape[1]), np.diff(starts))
        dense[contents(child(sparse, "ir")), columns] = contents(child(sparse, "data"))
    return dense
