"""The International Brain Laboratory's ALF folders, in which each file is named object.attribute."""

import re
from pathlib import Path

import numpy as np

from cofire.core.readers.draft import Items, as_columns, as_text
from cofire.core.readers.spikes.sorting import Folder
from cofire.core.readers.spikes.trains import Trains

_OF_CLUSTERS = {
    "channels": "electrode",
    "depths": "depth",
    "brainLocationAcronyms_ccf_2017": "area",
    "acronyms": "area",
}
_LABELS = {"ks2_label": "KSLabel", "group": "quality"}


def read_trains(folder: Folder) -> Trains:
    trains = folder.trains("spikes.times.npy", "spikes.clusters.npy")
    trains.unit, ids = "s", trains.neurons.ids
    assert ids is not None
    files = {
        column: f"clusters.{attribute}.npy"
        for attribute, column in _OF_CLUSTERS.items()
        if f"clusters.{attribute}.npy" in folder.files
    }
    columns = {column: folder.array(name).ravel() for column, name in files.items()}
    metrics = _parquet(folder, "clusters.metrics.pqt")
    columns |= {column: metrics[name] for name, column in (_LABELS | {"label": "label"}).items() if name in metrics}
    trains.neurons.columns = {name: column[ids] for name, column in columns.items() if len(column) > ids.max()}
    return trains


def read_trials(folders: list[Folder]) -> Items | None:
    """The object `trials`, whose times are in seconds, if exactly one folder has it."""
    pattern = re.compile(r"(?:_\w+?_)?trials\.(\w+)\.(npy|pqt)")
    holding = [folder for folder in folders if any(map(pattern.fullmatch, folder.files))]
    if len(holding) != 1:
        return None
    folder, columns = holding[0], dict[str, np.ndarray]()
    for match in filter(None, map(pattern.fullmatch, sorted(folder.files))):
        if match[2] == "pqt":
            columns |= _parquet(folder, match[0])
        elif (values := folder.array(match[0]).squeeze()).ndim == 1:
            columns[match[1]] = values if values.dtype.kind in "biuf" else as_text(values)
        elif values.ndim == 2:
            columns |= as_columns(match[1], values)
    if len(lengths := {len(column) for column in columns.values()}) != 1:
        raise folder.source.error("the files of the trials differ in length. Give an events table instead.")
    return Items(lengths.pop(), None, columns)


def _parquet(folder: Folder, name: str) -> dict[str, np.ndarray]:
    if name not in folder.files:
        return {}
    from cofire.core.readers.tables.load import from_cells
    from cofire.core.readers.tables.parquet import read_parquet

    with folder.files[name]() as file:
        table = from_cells(folder.source, Path(name), read_parquet(Path(name), file))
    return {heading: table.values(heading) for heading in table.columns}
