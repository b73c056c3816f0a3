"""Reading from HDF5, as NWB and MATLAB 7.3 are too, within the limits and without leaving the file."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np

from cofire.core.errors import InputError
from cofire.core.readers import limits
from cofire.core.readers.source import unpacking


def open_hdf5(path: Path) -> h5py.File:
    with unpacking(path):
        return h5py.File(path, "r", locking=False)


def child(group: h5py.Group, name: str) -> Any:
    """A member of a group, or None. HDF5 can point into other files on this machine; those are never followed."""
    link = None if "/" in name else group.get(name, getlink=True)
    return _stored_here(group[name]) if isinstance(link, h5py.HardLink) else None


def _stored_here(item: Any) -> Any:
    if isinstance(item, h5py.Dataset) and (item.external or item.is_virtual):
        raise InputError(
            f"{Path(item.file.filename).name}: {item.name} is stored in another file. Save a copy that holds it."
        )
    return item


def contents(dataset: h5py.Dataset) -> np.ndarray:
    """All of a dataset, with its text decoded."""
    if (
        _stored_here(dataset).nbytes > limits.UNPACKED_BYTES
    ):  # only then, since HDF5 searches the file for a cell's name
        limits.check_bytes(Path(dataset.file.filename), dataset.name, dataset.nbytes, limits.UNPACKED_BYTES)
    if h5py.check_string_dtype(dataset.dtype):
        return np.array(dataset.asstr("utf-8")[()], str)
    return np.asarray(dataset[()])
