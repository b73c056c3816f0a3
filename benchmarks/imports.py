"""Time and peak memory of importing large simulated files: python benchmarks/imports.py [NAME ...]

Each file is read by a new process, so the figures include starting Python and loading the libraries.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

SPIKES = {"window": "0,1", "bin_seconds": 0.1}


def _long_table():
    import pyarrow as pa

    rng = np.random.default_rng(0)
    neuron, trial, bin_ = np.indices((500, 1000, 20)).reshape(3, -1)
    direction = 45 * rng.integers(8, size=1000)[trial]
    count = rng.poisson(3, len(trial))
    neuron = pa.array([f"probe0_unit{n:03}" for n in range(500)]).take(neuron)
    return pa.table({"neuron": neuron, "trial": trial, "direction": direction, "bin": bin_, "count": count})


def long_csv(folder):
    """10 million rows"""
    import pyarrow.csv

    pyarrow.csv.write_csv(_long_table(), folder / "long.csv")


def long_parquet(folder):
    """10 million rows"""
    import pyarrow.parquet

    pyarrow.parquet.write_table(_long_table(), folder / "long.parquet")


def long_xlsx(folder):
    """200,000 rows"""
    _long_table().slice(0, 200_000).to_pandas().to_excel(folder / "long.xlsx", index=False, engine="xlsxwriter")


def wide_csv(folder):
    """2,000 neurons in columns, 5,000 rows, decimal commas"""
    import pandas as pd

    index = pd.MultiIndex.from_product([range(500), range(10)], names=["trial", "bin"])
    values = np.random.default_rng(0).normal(size=(5000, 2000)).round(3)
    pd.DataFrame(values, index).add_prefix("n").to_csv(folder / "wide.csv", sep=";", decimal=",")


def nwb(folder):
    """2 GB, all of it spike times: 1,000 units, 1,000 trials"""
    import h5py
    from pynwb import NWBHDF5IO, NWBFile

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


def phy(folder):
    """30 million spikes of 600 units"""
    rng = np.random.default_rng(0)
    (folder / "phy").mkdir()
    np.save(folder / "phy/spike_times.npy", rng.integers(8, size=30_000_000, dtype="u8").cumsum())
    np.save(folder / "phy/spike_clusters.npy", rng.integers(600, size=30_000_000, dtype="i4"))
    (folder / "phy/params.py").write_text("sample_rate = 30000.0\n")
    (folder / "events.csv").write_text("onset\n" + "".join(f"{3 * j}\n" for j in range(1000)))


CASES = {
    "long_csv": "read('long.csv')",
    "long_parquet": "read('long.parquet')",
    "long_xlsx": "read('long.xlsx')",
    "wide_csv": "read('wide.csv')",
    "nwb": f"read('units.nwb', {SPIKES | {'align': 'start_time'}})",
    "phy": f"read('phy', {SPIKES}, events='events.csv')",
}


def upload():
    """The NWB file through a real server: the chunked upload, then the worker's import. Needs Linux's /proc."""
    import servers

    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, __file__, "--write", "nwb", folder], check=True)
        path, peak = Path(folder) / "units.nwb", 0
        with servers.Server(Path(folder), slots=1) as server, path.open("rb") as file:
            recordings, start = server.services.recordings, time.perf_counter()
            sent = _send(server, "POST", "", json.dumps({"name": path.name, "size": path.stat().st_size}).encode())
            while chunk := file.read(sent["chunk_bytes"]):
                sent = _send(server, "PUT", f"/{sent['id']}?offset={sent['received']}", chunk)
                peak = max(peak, _memory(server.child.pid))
            uploaded = time.perf_counter()
            info = recordings.create(server.actor, sent["id"], SPIKES | {"align": "start_time"})
            while (info := recordings.get(server.actor, info.id)).state == "importing":
                peak = max(peak, _memory(server.child.pid))
                time.sleep(0.02)
            print(
                f"upload (the NWB file, {info.state}): {uploaded - start:.1f} s to send, "
                f"{time.perf_counter() - uploaded:.1f} s to bin, {peak / 1e9:.2f} GB at peak in server and workers "
                f"together; load {os.getloadavg()[0]:.1f}"
            )


def _send(server, method, rest, body):
    headers = {"Content-Type": "application/json" if method == "POST" else "application/octet-stream"}
    request = urllib.request.Request(f"{server.url}/api/v1/uploads{rest}", body, headers, method=method)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        return json.load(reply)


def _memory(root):
    """Resident bytes of a process and its descendants."""
    parents, sizes = {}, {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields, pid = stat.read_text().rpartition(")")[2].split(), int(stat.parent.name)
            parents[pid], sizes[pid] = int(fields[1]), int(fields[21]) * os.sysconf("SC_PAGE_SIZE")

    def total(pid):
        return sizes.get(pid, 0) + sum(total(child) for child, parent in parents.items() if parent == pid)

    return total(root)


def measure(name):
    with tempfile.TemporaryDirectory() as folder:
        # Written by another process too: a child's peak memory starts at its parent's.
        subprocess.run([sys.executable, __file__, "--write", name, folder], check=True)
        start = time.perf_counter()
        child = subprocess.Popen([sys.executable, "-c", f"from cofire.core import read; {CASES[name]}"], cwd=folder)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
    if status:
        sys.exit(f"{name} could not be read")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    print(
        f"{name} ({globals()[name].__doc__}): {seconds:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} s of CPU, "
        f"{peak:.2f} GB at peak; load {os.getloadavg()[0]:.1f}"
    )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--write"]:
        globals()[sys.argv[2]](Path(sys.argv[3]))
    else:
        for case in sys.argv[1:] or [*CASES, "upload"]:
            upload() if case == "upload" else measure(case)
