"""A Phy or Kilosort folder. params.py is searched as text, never run."""

import re
from typing import Any

import numpy as np

from cofire.core.readers.draft import is_blank, whole
from cofire.core.readers.names import listed, plain
from cofire.core.readers.spikes.sorting import Folder
from cofire.core.readers.spikes.trains import Trains

_UNIT_TABLES = ("cluster_KSLabel.tsv", "cluster_info.tsv", "cluster_groups.csv", "cluster_group.tsv")  # the last wins
_METADATA = {"ch": "electrode", "depth": "depth", "sh": "shank", "area": "area", "region": "area"}
_RATE = re.compile(
    rb"(?m)^(?:\xef\xbb\xbf)?sample_rate\s*=\s*(?:\w[\w.]*\()?(\d+(?:_\d+)*\.?\d*(?:[eE]\+?\d+)?)\)?\s*(#.*)?$"
)


def read_trains(folder: Folder) -> Trains:
    trains = folder.trains("spike_times.npy", "spike_clusters.npy", "spike_templates.npy")
    assert trains.neurons.ids is not None
    trains.neurons.columns, trains.units = _unit_columns(folder, trains.neurons.ids), "good"
    rate = _RATE.search(folder.content("params.py").replace(b"\r", b"\n"))
    trains.sample_rate = float(rate[1]) or None if rate else None
    return trains


def _unit_columns(folder: Folder, ids: np.ndarray) -> dict[str, np.ndarray]:
    """For each unit the curator's label, or Kilosort's where the curator gave none; and where the unit lay."""
    known: dict[str, dict[int, Any]] = {}
    for name in _UNIT_TABLES:
        for heading, cells in _unit_table(folder, name).items():
            known.setdefault(heading, {}).update(cells)
    columns = {}
    curated = {unit: label for unit, label in known.get("group", {}).items() if str(label).lower() != "unsorted"}
    if labels := known.get("kslabel", {}) | curated:
        columns["quality"] = np.array([str(labels.get(unit, "unsorted")).lower() for unit in ids])
    for heading in filter(known.get, _METADATA):
        blank = "" if any(isinstance(cell, str) for cell in known[heading].values()) else np.nan
        columns[_METADATA[heading]] = whole(np.array([known[heading].get(unit, blank) for unit in ids]))
    return columns


def _unit_table(folder: Folder, name: str) -> dict[str, dict[int, Any]]:
    """By heading and unit, the cells that are filled. A spreadsheet may have saved the table again in its own way."""
    if (table := folder.table(name)) is None:
        return {}
    names = {plain(name): name for name in table.columns}
    if not (key := names.get("clusterid") or names.get("id")):
        raise table.error(f"expected a column named cluster_id; found {listed(table.columns)}. Save it again from Phy.")
    units = table.numbers([key])[0]
    columns = {heading: table.values(names[heading]) for heading in names.keys() & {"group", "kslabel", *_METADATA}}
    return {
        heading: dict(zip(units[~is_blank(column)], column[~is_blank(column)], strict=True))
        for heading, column in columns.items()
    }
