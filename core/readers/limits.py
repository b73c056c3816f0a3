"""The largest input that is read. Each limit is checked before the memory is taken."""

from pathlib import Path

from cofire.core.errors import InputError

GB = 10**9
TABLE_BYTES = 2 * GB  # of a text table, or of a workbook or Parquet file once unpacked
UNPACKED_BYTES = 4 * GB  # of what is read from an array file or a sorter's folder
TABLE_CELLS = 500_000_000
SHEET_CELLS = 50_000_000  # a workbook's cells pass through Python objects
COLUMNS = 100_000
AXES = {"neuron": 50_000, "trial": 200_000, "bin": 200_000}
VALUES = 250_000_000  # neurons x trials x bins


def check_bytes(path: Path, what: str, size: float, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"{path.name}: {what} takes {size / GB:,.1f} GB; the limit is {limit / GB:g} GB. "
            "Save only the part that you want to analyse, or use wider bins."
        )


def check_count(path: Path, what: str, number: int, limit: int) -> None:
    if number > limit:
        raise InputError(
            f"{path.name}: this makes {number:,} {what}; the limit is {limit:,}. "
            "Check how the file is mapped, then use wider bins or keep a part of the recording."
        )


def check_shape(path: Path, neurons: int, trials: int, bins: int) -> None:
    for (axis, limit), length in zip(AXES.items(), (neurons, trials, bins), strict=True):
        check_count(path, f"{axis}s", length, limit)
    what = f"values ({neurons:,} neurons x {trials:,} trials x {bins:,} bins)"
    check_count(path, what, int(neurons) * int(trials) * int(bins), VALUES)
