"""A sorter's folder or its zip, with one sorting or one for each probe. Nothing is unpacked to disk."""

import zipfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from io import FileIO
from pathlib import PurePosixPath
from typing import IO

from cofire.core.readers.join import trials_from
from cofire.core.readers.kinds import ACCEPTED
from cofire.core.readers.source import Source, unpacking
from cofire.core.readers.spikes import alf, phy, spikeinterface
from cofire.core.readers.spikes.binning import NEED_EVENTS, bin_spikes
from cofire.core.readers.spikes.probes import choose_sortings, together
from cofire.core.readers.spikes.sorting import Folder
from cofire.core.readers.spikes.trains import Trains
from cofire.core.readers.values import CONTINUOUS
from cofire.core.recording import Recording

# The file by which each kind of sorting is known -> its name for users, and its reader
_SORTINGS: dict[str, tuple[str, Callable[[Folder], Trains]]] = {
    "spike_times.npy": ("Phy folder", phy.read_trains),
    "spikes.times.npy": ("ALF folder", alf.read_trains),
    "numpysorting_info.json": ("SpikeInterface folder", spikeinterface.read_folder),
}
_DEPTH = 4  # of the folders that are searched


def read(source: Source) -> Recording:
    with ExitStack() as stack, unpacking(source.path):
        folders = _folders(source, stack)
        marks = {name: next((mark for mark in _SORTINGS if mark in f.files), "") for name, f in folders.items()}
        found = [name for name in sorted(marks) if marks[name]]
        if not found:
            if any("iscell.npy" in folder.files for folder in folders.values()):
                raise source.error(f"this is Suite2p's output, with traces that run through the session. {CONTINUOUS}")
            raise source.error(f"there is no spike_times.npy in it, as Phy and Kilosort write. Expected {ACCEPTED}.")
        chosen = choose_sortings(source, found, "." if "." in found else None)
        source.report.format = _SORTINGS[marks[chosen[0]]][0]
        source.progress(0.05, "Reading the spikes")
        trains = together(source, {name: _SORTINGS[marks[name]][1](folders[name]) for name in chosen})
        own = None if source.events else alf.read_trials(list(folders.values()))
    if own:
        return bin_spikes(source, trains, own, own.columns)
    return bin_spikes(source, trains, trials_from(source, source.need_events(NEED_EVENTS)))


def _folders(source: Source, stack: ExitStack) -> dict[str, Folder]:
    root = source.path
    files: dict[str, Callable[[], IO[bytes]]]
    if root.is_dir():
        paths = (path for depth in range(_DEPTH + 1) for path in root.glob("*/" * depth + "*") if path.is_file())
        files = {path.relative_to(root).as_posix(): partial(FileIO, path) for path in paths}
    else:
        archive = stack.enter_context(zipfile.ZipFile(root))
        # Some zip programs of Windows write its own separator.
        files = {member.filename.replace("\\", "/"): partial(archive.open, member) for member in archive.infolist()}
    folders: dict[str, Folder] = {}
    for name, opener in files.items():
        path = PurePosixPath(name)
        home = path.parent.parent if path.parent.name == "properties" else path.parent  # SpikeInterface's
        folders.setdefault(str(home), Folder(source, {})).files[str(path.relative_to(home))] = opener
    return folders
