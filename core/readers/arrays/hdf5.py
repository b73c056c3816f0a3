"""HDF5 files of any layout; those that are NWB go to their own reader."""

from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from cofire.core.errors import InputError
from cofire.core.readers import limits
from cofire.core.readers.arrays.axes import read_variables
from cofire.core.readers.arrays.variables import Variable
from cofire.core.readers.kinds import UNPICKLE
from cofire.core.readers.names import role
from cofire.core.readers.source import Source, unpacking
from cofire.core.recording import Recording


def read(source: Source) -> Recording:
    with open_hdf5(source.path) as file:
        with unpacking(source.path):
            marked = "nwb_version" in file.attrs or "nwb_version" in file
        if marked or source.path.suffix.lower() == ".nwb":
            from cofire.core.readers.spikes.nwb import read_nwb

            return read_nwb(source, file)
        with unpacking(source.path):
            variables = _variables(source, file)
        return read_variables(source, variables)


def open_hdf5(path: Path) -> h5py.File:
    with unpacking(path):
        return h5py.File(path, "r", locking=False)


def child(group: h5py.Group, name: str) -> Any:
    """A member of a group, or None. HDF5 can point into other files on this machine; those are never followed."""
    link = None if "/" in name else group.get(name, getlink=True)
    return stored_here(group[name]) if isinstance(link, h5py.HardLink) else None


def stored_here(item: Any) -> Any:
    if isinstance(item, h5py.Dataset) and (item.external or item.is_virtual):
        raise InputError(
            f"{Path(item.file.filename).name}: {item.name} is stored in another file. Save a copy that holds it."
        )
    return item


def contents(dataset: h5py.Dataset) -> np.ndarray:
    """All of a dataset, with its text decoded."""
    if stored_here(dataset).nbytes > limits.UNPACKED_BYTES:  # only then, since HDF5 searches the file for a cell's name
        limits.check_bytes(Path(dataset.file.filename), dataset.name, dataset.nbytes, limits.UNPACKED_BYTES)
    if h5py.check_string_dtype(dataset.dtype):
        return np.array(dataset.asstr("utf-8", "replace")[()], str)
    return np.asarray(dataset[()])


def _variables(source: Source, file: h5py.File) -> dict[str, Variable]:
    variables = {}

    def add(name: str, item: Any) -> None:
        if "pandas_type" in item.attrs:
            raise source.error(f"pandas saved this file, with pickles inside. {UNPICKLE}")
        if isinstance(item, h5py.Dataset) and item.shape is not None:
            dtype = np.dtype("U8") if h5py.check_string_dtype(item.dtype) else item.dtype
            axes = tuple(role(axis.label) or "" for axis in item.dims) if "DIMENSION_LABELS" in item.attrs else ()
            variables[name] = Variable(item.shape, dtype, partial(contents, item), axes)
            if "bin_seconds" in item.attrs:
                variables["bin_seconds"] = Variable.of(np.asarray(item.attrs["bin_seconds"]))

    file.visititems(add)
    if "bin_seconds" in file.attrs:
        variables["bin_seconds"] = Variable.of(np.asarray(file.attrs["bin_seconds"]))
    return variables
