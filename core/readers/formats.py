"""Hand a file to the reader of its format."""

from importlib import import_module

from cofire.core.readers.kinds import KINDS, kind_of
from cofire.core.readers.source import Source
from cofire.core.recording import Recording

# Each module has `read(source)`, and is imported only when its format turns up.
READERS = {
    "text": "tables.layouts",
    "workbook": "tables.layouts",
    "parquet": "tables.layouts",
    "npy": "arrays.npz",
    "npz": "arrays.npz",
    "mat5": "arrays.mat5",
    "mat73": "arrays.mat73",
    "hdf5": "arrays.hdf5",
    "phy": "spikes.folders",
}


def read_source(source: Source) -> Recording:
    source.progress(0, "Opening the file")
    kind = kind_of(source.path)
    source.report.format = KINDS[kind][0]
    try:
        recording = import_module(f"{__package__}.{READERS[kind]}").read(source)
    except MemoryError:
        raise source.error("there is not enough memory to read this. Use wider bins, or keep a part of it.") from None
    if unused := [name for name in source.given if not source.choice(name)]:
        source.note(f"These answers do not bear on this file: {', '.join(unused)}.")
    source.progress(1, "Read")
    return recording
