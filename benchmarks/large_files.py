"""Very large simulated files, for imports.py. Each writer returns the arguments of `read`."""

from datetime import UTC, datetime

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from pynwb import NWBHDF5IO, NWBFile

WINDOW = {"window": (0, 1), "bin_seconds": 0.1}


def _long_table():
    rng = np.random.default_rng(0)
    neuron, trial, bin_ = np.indices((500, 1000, 20)).reshape(3, -1)
    direction = 45 * rng.integers(8, size=1000)[trial]
    count = rng.poisson(3, len(trial))
    neuron = pa.array([f"probe0_unit{n:03}" for n in range(500)]).take(neuron)
    return pa.table({"neuron": neuron, "trial": trial, "direction": direction, "bin": bin_, "count": count})


def long_csv(folder):
    """Long CSV, 10 million rows"""
    pyarrow.csv.write_csv(_long_table(), folder / "long.csv")
    return {"path": folder / "long.csv"}


def long_parquet(folder):
    """Long Parquet, 10 million rows"""
    pyarrow.parquet.write_table(_long_table(), folder / "long.parquet")
    return {"path": folder / "long.parquet"}


def long_xlsx(folder):
    """Long XLSX, 200,000 rows"""
    _long_table().slice(0, 200_000).to_pandas().to_excel(folder / "long.xlsx", index=False, engine="xlsxwriter")
    return {"path": folder / "long.xlsx"}


def wide_csv(folder):
    """Wide CSV, 2,000 columns × 5,000 rows, decimal commas"""
    index = pd.MultiIndex.from_product([range(500), range(10)], names=["trial", "bin"])
    values = np.random.default_rng(0).normal(size=(5000, 2000)).round(3)
    pd.DataFrame(values, index).add_prefix("n").to_csv(folder / "wide.csv", sep=";", decimal=",")
    return {"path": folder / "wide.csv"}


def nwb(folder):
    """NWB, 2 GB of spike times"""
    rng, each = np.random.default_rng(0), 250_000
    file = NWBFile("simulated", "benchmark", datetime(2020, 1, 1, tzinfo=UTC))
    file.add_trial_column("direction", "degrees")
    for number in range(1000):
        file.add_unit(spike_times=[0.0])
        file.add_trial(start_time=10.0 * number, stop_time=10.0 * number + 2, direction=45 * rng.integers(8))
    with NWBHDF5IO(folder / "units.nwb", "w") as io:
        io.write(file)
    with h5py.File(folder / "units.nwb", "r+") as hdf:  # pynwb would hold all the times in memory
        del hdf["units/spike_times"], hdf["units/spike_times_index"]
        times = hdf.create_dataset("units/spike_times", 1000 * each, float)
        hdf["units/spike_times_index"] = each * np.arange(1, 1001)
        for unit in range(1000):
            times[unit * each : (unit + 1) * each] = rng.exponential(10_000 / each, each).cumsum()
    return {"path": folder / "units.nwb", "mapping": WINDOW | {"align": "start_time"}}


def phy(folder):
    """Phy folder, 30 million spikes"""
    rng = np.random.default_rng(0)
    (folder / "phy").mkdir()
    np.save(folder / "phy/spike_times.npy", rng.integers(8, size=30_000_000, dtype="u8").cumsum())
    np.save(folder / "phy/spike_clusters.npy", rng.integers(600, size=30_000_000, dtype="i4"))
    (folder / "phy/params.py").write_text("sample_rate = 30000.0\n")
    (folder / "events.csv").write_text("onset\n" + "".join(f"{3 * j}\n" for j in range(1000)))
    return {"path": folder / "phy", "mapping": WINDOW, "events": folder / "events.csv"}


LARGE = [long_csv, long_parquet, long_xlsx, wide_csv, phy, nwb]
