"""The files of one sorting, on disk or in a zip."""

from collections.abc import Callable
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from cofire.core.readers import limits
from cofire.core.readers.arrays.npz import array_header
from cofire.core.readers.draft import Items
from cofire.core.readers.source import Source
from cofire.core.readers.spikes.trains import Trains, from_spikes
from cofire.core.readers.tables.load import from_cells
from cofire.core.readers.tables.table import Table
from cofire.core.readers.tables.text import read_text

_TEXT_BYTES = 50_000_000


class Folder(NamedTuple):
    source: Source
    files: dict[str, Callable[[], IO[bytes]]]  # by name, what opens each

    def array(self, name: str) -> np.ndarray:
        path = self.source.path
        with self.files[name]() as file:
            shape, dtype = array_header(path, name, file)
            limits.check_bytes(path, name, np.prod(shape, dtype=float) * dtype.itemsize, limits.UNPACKED_BYTES)
            file.seek(0)
            return np.lib.format.read_array(file, allow_pickle=False)

    def content(self, name: str) -> bytes:
        """Empty if there is no such file."""
        if name not in self.files:
            return b""
        with self.files[name]() as file:
            content = file.read(_TEXT_BYTES + 1)
        limits.check_count(self.source.path, f"or more bytes in {name}", len(content), _TEXT_BYTES)
        return content

    def table(self, name: str) -> Table | None:
        """None if it has no rows: Phy writes a bare header until a unit is labelled."""
        content, path = self.content(name), Path(name)
        if len(content.strip().splitlines()) < 2:
            return None
        return from_cells(self.source, path, read_text(self.source, path, content)._replace(unfinished=False))

    def trains(self, times_name: str, *unit_names: str) -> Trains:
        """From a file of spike times, and the first of these files that gives each spike's unit."""
        source = self.source
        assigned = next((name for name in unit_names if name in self.files), None)
        if assigned is None:
            raise source.error(f"{unit_names[0]} is missing beside {times_name}. Include the sorter's whole folder.")
        times, cluster = self.array(times_name).ravel(), self.array(assigned).ravel()
        if not len(times):
            raise source.error(f"{times_name} is empty: the sorter found no spikes.")
        if (
            len(times) != len(cluster)
            or cluster.dtype.kind not in "iu"
            or not 0 <= cluster.min() <= cluster.max() < 10**7
        ):
            raise source.error(
                f"expected a unit number in {assigned} for each of the {len(times):,} spike times; found "
                f"{len(cluster):,} values. The two files must come from the same sorting."
            )
        present = np.bincount(cluster.astype(np.int32, copy=False)) > 0
        ids = np.flatnonzero(present)
        place = (present.cumsum() - 1).astype(np.min_scalar_type(len(ids)))
        trains = from_spikes(source, Items(len(ids), ids), place[cluster], times)
        trains.unit = "samples" if times.dtype.kind in "iu" or not (times[:1000] % 1).any() else None
        return trains
