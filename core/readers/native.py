"""cofire's own NPZ layout, which holds every field of a recording without pickle."""

import json
from pathlib import Path
from typing import IO, Any

import numpy as np

from cofire.core.errors import InputError
from cofire.core.recording import Recording

MARK = "cofire"  # the key that holds the format version and the names of the extra columns
VERSION = 1
PLAIN_METADATA = ("area", "electrode", "depth")  # stored under their own names, as users write them


def write(recording: Recording, path: Path | str | IO[bytes]) -> None:
    """Save at exactly this path, whatever its suffix."""
    r = recording
    header = {
        "version": VERSION,
        "simulated": r.simulated,
        "replicates": r.replicates,
        "metadata": list(r.metadata),
        "covariates": list(r.covariates),
    }
    arrays: dict[str, Any] = {
        MARK: json.dumps(header),
        "counts": _narrowed(r.counts),
        "condition": r.condition,
        "neuron": r.neuron,
        "times": r.times,
        **({"trial": r.trial} if len(r.trial) else {}),
        **({} if r.bin_seconds is None else {"bin_seconds": r.bin_seconds}),
        **{_key("metadata", i, name): column for i, (name, column) in enumerate(r.metadata.items())},
        **{_key("covariates", i, name): column for i, (name, column) in enumerate(r.covariates.items())},
    }
    if isinstance(path, Path | str):
        with Path(path).open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)
    else:
        np.savez(path, allow_pickle=False, **arrays)


def load(path: Path | str) -> Recording:
    """A recording that `write` saved. This imports nothing but NumPy."""
    with np.load(path, allow_pickle=False) as file:
        header = json.loads(file[MARK].item())
        if header["version"] > VERSION:
            raise InputError(f"{Path(path).name} was saved by a newer cofire. Upgrade cofire to open it.")
        columns: dict[str, Any] = {
            kind: {name: file[_key(kind, i, name)] for i, name in enumerate(header[kind])}
            for kind in ("metadata", "covariates")
        }
        return Recording(
            counts=file["counts"],
            condition=file["condition"],
            neuron=file["neuron"],
            bin_seconds=float(file["bin_seconds"]) if "bin_seconds" in file else None,
            times=file["times"],
            simulated=header["simulated"],
            trial=file["trial"] if "trial" in file else np.empty(0, str),
            replicates=header.get("replicates", False),
            **columns,
        )


def _key(kind: str, place: int, name: str) -> str:
    return name if kind == "metadata" and name in PLAIN_METADATA else f"{kind}_{place}"


def _narrowed(counts: np.ndarray) -> np.ndarray:
    """The values in the smallest type that holds them exactly."""
    for kind in (np.int16, np.float32):
        with np.errstate(invalid="ignore", over="ignore"):
            narrow = counts.astype(kind)
        if np.array_equal(narrow, counts, equal_nan=True):
            return narrow
    return counts
