"""A Phy or Kilosort folder, or its zip. Nothing is unpacked to disk, and params.py is searched as text, never run."""

import re
import zipfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from cofire.core.readers import limits
from cofire.core.readers.arrays.npz import array_header
from cofire.core.readers.draft import Items, is_blank, whole
from cofire.core.readers.join import trials_from
from cofire.core.readers.kinds import ACCEPTED
from cofire.core.readers.names import counted, listed, only, plain
from cofire.core.readers.source import Source, unpacking
from cofire.core.readers.spikes.binning import NEED_EVENTS, bin_spikes
from cofire.core.readers.spikes.trains import Trains, from_spikes
from cofire.core.readers.tables.load import from_cells
from cofire.core.readers.tables.text import read_text
from cofire.core.recording import Recording

Folder = Any  # a pathlib.Path or a zipfile.Path
_TEXT_BYTES = 50_000_000
_UNIT_TABLES = ("cluster_KSLabel.tsv", "cluster_info.tsv", "cluster_groups.csv", "cluster_group.tsv")  # the last wins
_METADATA = {"ch": "electrode", "depth": "depth", "sh": "shank", "area": "area", "region": "area"}


def read(source: Source) -> Recording:
    source.report.format = "Phy folder"
    with ExitStack() as stack, unpacking(source.path):
        if source.path.is_dir():
            found = {str(p.parent.relative_to(source.path)): p.parent for p in _spike_files(source.path)}
        else:
            archive = stack.enter_context(zipfile.ZipFile(source.path))
            starts = [
                n.removesuffix("spike_times.npy") for n in archive.namelist() if Path(n).name == "spike_times.npy"
            ]
            found = {start.rstrip("/") or ".": zipfile.Path(archive, start) for start in starts}  # type: ignore[misc]
        if not found:
            raise source.error(f"there is no spike_times.npy in it, as Phy and Kilosort write. Expected {ACCEPTED}.")
        name = only(found) or source.need("folder", "Which of the sorter's folders should be read?", sorted(found))
        trains = _trains(source, found[name])
    return bin_spikes(source, trains, trials_from(source, source.need_events(NEED_EVENTS)))


def _spike_files(folder: Path) -> list[Path]:
    return list(folder.glob("spike_times.npy")) or [
        p for d in ("*", "*/*") for p in folder.glob(f"{d}/spike_times.npy")
    ]


def _trains(source: Source, folder: Folder) -> Trains:
    source.progress(0.05, "Reading the spikes")
    assigned = next((n for n in ("spike_clusters.npy", "spike_templates.npy") if (folder / n).exists()), None)
    if assigned is None:
        raise source.error("spike_clusters.npy is missing beside spike_times.npy. Include the sorter's whole folder.")
    times, cluster = _array(source, folder / "spike_times.npy"), _array(source, folder / assigned)
    if len(times) != len(cluster) or cluster.dtype.kind not in "iu" or not 0 <= cluster.min() <= cluster.max() < 10**7:
        raise source.error(
            f"expected a unit number in {assigned} for each of the {len(times):,} spike times; found "
            f"{len(cluster):,} values. The two files must come from the same sorting."
        )
    present = np.bincount(cluster.astype(np.int32, copy=False)) > 0
    ids = np.flatnonzero(present)
    place = (present.cumsum() - 1).astype(np.min_scalar_type(len(ids)))
    columns = _unit_columns(source, folder, ids)
    trains = from_spikes(source, Items(len(ids), ids, columns), place[cluster], times)
    trains.unit = "samples" if times.dtype.kind in "iu" or not (times[:1000] % 1).any() else None
    rate = re.search(
        r"(?m)^sample_rate\s*=\s*(?:\w[\w.]*\()?(\d[\d_]*\.?\d*(?:[eE]\+?\d+)?)\)?\s*(#.*)?$",
        _content(source, folder / "params.py").decode("utf-8-sig", "replace").replace("\r", "\n"),
    )
    trains.sample_rate = float(rate[1].replace("_", "")) or None if rate else None
    trains.usable = _usable(source, columns.get("quality", np.full(len(ids), "")))
    return trains


def _array(source: Source, path: Folder) -> np.ndarray:
    with path.open("rb") as file:
        shape, dtype = array_header(source.path, path.name, file)
        limits.check_bytes(source.path, path.name, np.prod(shape, dtype=float) * dtype.itemsize, limits.UNPACKED_BYTES)
        if not np.prod(shape):
            raise source.error(f"{path.name} is empty: the sorter found no spikes.")
        file.seek(0)
        return np.lib.format.read_array(file, allow_pickle=False).ravel()


def _content(source: Source, path: Folder) -> bytes:
    if not path.exists():
        return b""
    with path.open("rb") as file:
        content = file.read(_TEXT_BYTES + 1)
    limits.check_count(source.path, f"or more bytes in {path.name}", len(content), _TEXT_BYTES)
    return content


def _unit_columns(source: Source, folder: Folder, ids: np.ndarray) -> dict[str, np.ndarray]:
    """The curator's label for each unit, or Kilosort's where nobody has curated; and where the unit lay."""
    known: dict[str, dict[int, Any]] = {}
    for name in _UNIT_TABLES:
        for heading, cells in _unit_table(source, Path(name), _content(source, folder / name)).items():
            known.setdefault(heading, {}).update(cells)
    columns = {}
    if labels := known.get("group") or known.get("kslabel"):
        columns["quality"] = np.array([str(labels.get(unit, "unsorted")).lower() for unit in ids])
    for heading in filter(known.get, _METADATA):
        blank = "" if any(isinstance(cell, str) for cell in known[heading].values()) else np.nan
        columns[_METADATA[heading]] = whole(np.array([known[heading].get(unit, blank) for unit in ids]))
    return columns


def _unit_table(source: Source, path: Path, content: bytes) -> dict[str, dict[int, Any]]:
    """By heading and unit, the cells that are filled. A spreadsheet may have saved the table again in its own way."""
    if len(content.strip().splitlines()) < 2:  # Phy writes a bare header until a unit is labelled
        return {}
    table = from_cells(source, path, read_text(path, content))
    names = {plain(name): name for name in table.columns}
    if not (key := names.get("clusterid") or names.get("id")):
        raise table.error(f"expected a column named cluster_id; found {listed(table.columns)}. Save it again from Phy.")
    units = table.numbers([key])[0]
    columns = {heading: table.values(names[heading]) for heading in names.keys() & {"group", "kslabel", *_METADATA}}
    return {
        heading: dict(zip(units[~is_blank(column)], column[~is_blank(column)], strict=True))
        for heading, column in columns.items()
    }


def _usable(source: Source, quality: np.ndarray) -> np.ndarray:
    kinds = {"good": quality == "good", "not-noise": quality != "noise", "all": np.ones(len(quality), bool)}
    options = {kind: counted(int(kept.sum()), "unit") for kind, kept in kinds.items()}
    curated = kinds["good"].sum() > 1
    if not curated and not source.mapping.units:
        source.note("Fewer than two units are labelled good, so every unit that is not labelled noise is taken.")
    return kinds[source.need("units", "Which units should be taken?", options, "good" if curated else "not-noise")]
