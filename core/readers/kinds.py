"""What kind of file this is, from its first bytes, checked against its name."""

import re
import zipfile
from pathlib import Path

from cofire.core.readers.report import UnusableFile
from cofire.core.readers.source import unpacking

# kind -> its name for users, and the suffixes that promise it
KINDS = {
    "text": ("text table", (".csv", ".tsv", ".txt", ".tab")),
    "workbook": ("workbook", (".xlsx", ".xls", ".xlsm", ".xlsb", ".ods")),
    "parquet": ("Parquet table", (".parquet", ".pq")),
    "npy": ("NumPy array", (".npy",)),
    "npz": ("NumPy archive", (".npz",)),
    "mat5": ("MATLAB 5 file", (".mat",)),
    "mat73": ("MATLAB 7.3 file", (".mat", ".h5", ".hdf5")),
    "hdf5": ("file in HDF5", (".h5", ".hdf5", ".hdf", ".nwb")),
    "phy": ("zip archive", (".zip",)),
}
ACCEPTED = "CSV, TSV, XLSX, Parquet, NPY, NPZ, HDF5, MATLAB 5 or 7.3, NWB, or a Phy folder or its zip"
UNPICKLE = (
    "Pickles can run code, so they are never opened. Load yours in your own Python and save plain arrays: "
    'numpy.savez("recording.npz", counts=numpy.asarray(counts, float), condition=numpy.asarray(condition, str)), '
    "with counts as neuron x trial x bin; or save a DataFrame with to_csv."
)
_PICKLE_SUFFIXES = (".pkl", ".pickle", ".p", ".pt", ".pth", ".joblib")
_STARTS = {
    rb"\x93NUMPY": "npy",
    rb"(?s)MATLAB.{118}(\x00\x02IM|\x02\x00MI)": "mat73",  # by its number, since the words before it may name version 5
    rb"MATLAB 5": "mat5",
    rb"\x89HDF": "hdf5",
    rb"PAR1[\x00-\x08\x0e-\x1f]": "parquet",
    rb"\xd0\xcf\x11\xe0": "workbook",
    rb"PK[\x03\x05]": "zip",
    rb"\x80[\x02-\x05]": "pickle",
    rb"\x1f\x8b|BZh\d|\xfd7zXZ|7z\xbc\xaf|Rar!": "packed",
    rb"version https://git-lfs|/annex/objects": "pointer",
    rb"(?i)\s*(<!doctype|<html|<\?xml|%PDF|\{\s*\"|\[\s*[\[{])": "document",
}
_REFUSED = {
    "pickle": f"this is a Python pickle. {UNPICKLE}",
    "packed": "this is a compressed file. Unpack it first; of archives, only the zip of a Phy folder is read.",
    "pointer": "this is only a pointer to a large file kept by Git. Fetch the file itself (git lfs pull).",
    "document": f"this is a web page, a document or JSON, perhaps from a failed download. Expected {ACCEPTED}.",
    "binary": f"the content is not in a known format, or its start is damaged. Expected {ACCEPTED}.",
}


def kind_of(path: Path) -> str:
    """A key of KINDS."""
    if path.is_dir():
        return "phy"
    try:
        with path.open("rb") as file:
            start = file.read(4096)
    except OSError as error:
        raise UnusableFile(f"Cannot open {path}: {error.strerror}.") from None
    if not start.strip(b" \t\r\n\xef\xbb\xbf"):
        raise UnusableFile(f"{path.name}: the file is empty. Copy or export it again.")
    suffix = path.suffix.lower()
    kind = "pickle" if suffix in _PICKLE_SUFFIXES else _from_content(path, start)
    if kind in _REFUSED:
        raise UnusableFile(f"{path.name}: {_REFUSED[kind]}")
    name, suffixes = KINDS[kind]
    if suffix not in suffixes and any(suffix in promised for _, promised in KINDS.values()):
        raise UnusableFile(
            f"{path.name}: the name ends in {suffix}, but the content is a {name}. "
            f"If it is the right file, rename it to end in {suffixes[0]}."
        )
    return kind


def _from_content(path: Path, start: bytes) -> str:
    kind = next((kind for pattern, kind in _STARTS.items() if re.match(pattern, start)), None)
    if kind == "zip":
        with unpacking(path), zipfile.ZipFile(path) as archive:
            members = archive.namelist()
        if any(name.startswith("xl/") or name == "content.xml" for name in members):
            return "workbook"
        arrays = all(name.endswith(".npy") for name in members)
        return "npz" if arrays and path.suffix.lower() != ".zip" else "phy"
    # Text in UTF-16 holds zero bytes too, but never three in a row.
    return kind or ("binary" if re.search(rb"\x00{3}|[\x01-\x08][^\x00-\x08]*[\x01-\x08]", start) else "text")
