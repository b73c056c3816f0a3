"""HDF5 files of any layout; those that are NWB go to their own reader."""

from functools import partial
from typing import Any

import h5py
import numpy as np

from cofire.core.readers.arrays.activity import read_variables
from cofire.core.readers.arrays.datasets import contents, open_hdf5
from cofire.core.readers.arrays.variables import Variable
from cofire.core.readers.kinds import UNPICKLE
from cofire.core.readers.names import role
from cofire.core.readers.source import Source, unpacking
from cofire.core.readers.spikes.nwb import read_nwb
from cofire.core.recording import Recording


def read(source: Source) -> Recording:
    with open_hdf5(source.path) as file:
        with unpacking(source.path):
            marked = "nwb_version" in file.attrs or "nwb_version" in file
        if marked or source.path.suffix.lower() == ".nwb":
            return read_nwb(source, file)
        with unpacking(source.path):
            variables = _variables(source, file)
        return read_variables(source, variables)


def _variables(source: Source, file: h5py.File) -> dict[str, Variable]:
    variables = {}

    def add(stored: str | bytes, item: Any) -> None:
        name = stored if isinstance(stored, str) else ascii(stored)[2:-1]  # h5py gives bytes, unless it is UTF-8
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
