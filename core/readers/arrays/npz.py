"""NumPy's NPY and NPZ, cofire's own among them."""

import zipfile
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np

from cofire.core.errors import InputError
from cofire.core.readers import limits, native
from cofire.core.readers.arrays.activity import read_variables
from cofire.core.readers.arrays.variables import Variable
from cofire.core.readers.draft import Draft, Items, as_text
from cofire.core.readers.finish import finish
from cofire.core.readers.kinds import UNPICKLE
from cofire.core.readers.source import Source, unpacking
from cofire.core.recording import Recording


def read(source: Source) -> Recording:
    path = source.path
    with unpacking(path), path.open("rb") as file:
        single = file.read(2) != b"PK"
        file.seek(0)
        if single:
            variables = {"array": Variable(*array_header(path, "the array", file), partial(np.load, path))}
        else:
            variables = _members(path, file)
    if native.MARK in variables:
        return _read_native(source, variables)
    if {"unit_ids", "spike_indexes_seg0"} <= variables.keys():
        from cofire.core.readers.spikes.spikeinterface import read_npz  # loads pyarrow

        return read_npz(source, variables)
    if "counts" in variables and len(variables["counts"].shape) == 3:  # the documented layout
        variables["counts"] = variables["counts"]._replace(axes=("neuron", "trial", "bin"))
    for name, variable in list(variables.items()):
        for field in variable.dtype.names or ():
            kind = variable.dtype[field]
            variables[f"{name}.{field}"] = Variable(
                variable.shape + kind.shape, kind.base, partial(_field, variable, field)
            )
    return read_variables(source, variables)


def array_header(path: Path, name: str, file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    """The shape and type of an NPY array, which must not be pickled."""
    formats = np.lib.format
    parse = formats.read_array_header_1_0 if formats.read_magic(file) == (1, 0) else formats.read_array_header_2_0
    shape, _, dtype = parse(file)
    if dtype.hasobject:
        raise InputError(f"{path.name}: {name} holds Python objects, which NumPy stores as a pickle. {UNPICKLE}")
    return shape, dtype


def _members(path: Path, file: IO[bytes]) -> dict[str, Variable]:
    variables = {}
    with zipfile.ZipFile(file) as archive:
        for member in archive.namelist():
            name = member.removesuffix(".npy")
            with archive.open(member) as stream:
                variables[name] = Variable(*array_header(path, name, stream), partial(_member, path, name))
    return variables


def _member(path: Path, name: str) -> np.ndarray:
    with np.load(path, allow_pickle=False) as archive:
        return archive[name]


def _field(variable: Variable, field: str) -> np.ndarray:
    return variable.load()[field]


def _read_native(source: Source, variables: dict[str, Variable]) -> Recording:
    source.report.format = "cofire recording"
    size = sum(variable.size * variable.dtype.itemsize for variable in variables.values())
    limits.check_bytes(source.path, "unpacked, the recording", size, limits.UNPACKED_BYTES)
    limits.check_count(source.path, "values", max(variable.size for variable in variables.values()), limits.VALUES)
    with unpacking(source.path):
        saved = native.load(source.path)
    if not (source.given or source.events or source.metadata):
        source.choose("bin_seconds", guess=saved.bin_seconds)
        for field in ("keep_neurons", "drop_neurons", "keep_trials", "drop_trials", "keep_bins", "merge"):
            source.choose(field)
        source.choose("keep_conditions", options=as_text(saved.conditions), guess=[])
        return saved
    neurons = Items(len(saved.neuron), saved.neuron, saved.metadata)
    trials = Items(
        len(saved.condition),
        saved.trial if len(saved.trial) else None,
        saved.covariates | {"condition": saved.condition},
    )
    draft = Draft(
        saved.counts, neurons, trials, saved.times, saved.bin_seconds, saved.simulated, saved.replicates, True
    )
    return finish(source, draft, settled=True)
