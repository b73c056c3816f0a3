"""Hand a file to the reader of its format."""

import numpy as np

from cofire.core.readers import native
from cofire.core.readers.source import Source
from cofire.core.recording import Recording


def read_source(source: Source) -> Recording:
    if not source.path.is_file():
        raise source.error("there is no such file.")
    try:
        return _read_npz(source) if source.path.suffix.lower() == ".npz" else _read_table(source)
    except (ValueError, KeyError, OSError, EOFError) as error:
        raise source.error(f"{error}") from error


def _read_npz(source: Source) -> Recording:
    source.report.format = "NPZ"
    with np.load(source.path, allow_pickle=False) as file:
        if native.MARK in file:
            return native.load(source.path)
        return Recording(
            counts=file["counts"],
            **{name: file[name] for name in ("condition", "neuron") if name in file},
            bin_seconds=float(file["bin_seconds"]) if "bin_seconds" in file else None,
            metadata={name: file[name] for name in native.PLAIN_METADATA if name in file},
        )


def _read_table(source: Source) -> Recording:
    import pandas as pd

    source.report.format = "Text table"
    table = pd.read_csv(source.path, dtype={"neuron": str}).rename(columns={"direction": "condition"})
    if "trial" not in table:
        values = table.iloc[:, 1:]
        return Recording(values.to_numpy(float)[:, None], neuron=table.iloc[:, 0], times=values.columns.astype(float))
    neuron, ids = pd.factorize(table["neuron"])
    trial, bin_ = (pd.factorize(table[name], sort=True)[0] for name in ("trial", "bin"))
    counts = np.full((len(ids), trial.max() + 1, bin_.max() + 1), np.nan)
    counts[neuron, trial, bin_] = table["count"]
    return Recording(counts, table.groupby("trial")["condition"].first().to_numpy(), ids.to_numpy())
