"""One recording in every format and layout, for tests and benchmarks. Each writer returns the arguments of `read`."""

import zipfile
from datetime import UTC, datetime

import h5py
import numpy as np
import pandas as pd
import scipy.io

from cofire.core import Recording
from cofire.core.readers import native

WIDTH = 0.1
WRITERS = {}


def writer(function):
    WRITERS[function.__name__] = function
    return function


def small(seed=0, neurons=4, trials=6, bins=3):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(2, (neurons, trials, bins))
    counts[:, :, 0] += 1  # a table of spikes has no way to list a neuron or a trial without any
    counts[0, 0, -1] = bins == 1
    return Recording(counts, rng.permutation(trials) % 2 * 90, rng.permutation(20)[:neurons])


def long_frame(r):
    n, j, b = np.indices(r.counts.shape).reshape(3, -1)
    counts = r.counts.ravel().astype(int) if r.is_counts and np.isfinite(r.counts).all() else r.counts.ravel()
    return pd.DataFrame({"neuron": r.neuron[n], "trial": j + 1, "direction": r.condition[j], "bin": b, "count": counts})


def neuron_frame(r):
    return long_frame(r).pivot(index=["trial", "direction", "bin"], columns="neuron", values="count")[r.neuron]


def bin_frame(r):
    frame = long_frame(r).pivot(index=["neuron", "trial", "direction"], columns="bin", values="count")
    return frame.loc[list(r.neuron)].add_prefix("bin")


def onsets(r):
    return 10.3 + 1.7 * np.arange(len(r.condition))


def spikes(r):
    """Each spike's neuron, trial and time from its trial's onset. A bin's first spike lies exactly on its edge."""
    n, j, b = np.indices(r.counts.shape).reshape(3, -1)
    counts = r.counts.ravel().astype(int)
    rank = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
    return np.repeat(n, counts), np.repeat(j, counts), np.repeat(b, counts) * WIDTH + 0.002 * rank


def window(r):
    return {"window": (0, WIDTH * r.counts.shape[2]), "bin_seconds": WIDTH}


def events_file(r, folder, scale=1):
    pd.DataFrame({"onset": np.round(onsets(r) * scale, 6), "dir": r.condition}).to_csv(folder / "ev.csv", index=False)
    return folder / "ev.csv"


def _table_writer(layout, frame, suffix):
    def write(r, folder):
        path, table = folder / f"a.{suffix}", frame(r)
        if suffix == "parquet":
            table.to_parquet(path)
        elif suffix == "xlsx":
            table.to_excel(path, engine="xlsxwriter")
        else:
            table.to_csv(path, sep="\t" if suffix == "tsv" else ",")
        return {"path": path}

    WRITERS[f"{layout}_{suffix}"] = write


for _suffix in ("csv", "tsv", "xlsx", "parquet"):
    _table_writer("long", long_frame, _suffix)
    _table_writer("neuron_columns", lambda r: neuron_frame(r).reset_index(), _suffix)
    _table_writer("bin_columns", lambda r: bin_frame(r).reset_index(), _suffix)
_table_writer("indexed", neuron_frame, "parquet")
_table_writer("merged_cells", bin_frame, "xlsx")


@writer
def own(r, folder):
    native.write(r, folder / "a.npz")
    return {"path": folder / "a.npz"}


@writer
def npz(r, folder):
    np.savez_compressed(folder / "a.npz", counts=r.counts, condition=r.condition, neuron=r.neuron)
    return {"path": folder / "a.npz"}


@writer
def npy(r, folder):
    np.save(folder / "a.npy", r.counts.transpose(1, 2, 0).astype(">i4"))
    pd.DataFrame({"unit": r.neuron, "area": "M1"}).to_csv(folder / "units.csv", index=False)
    second = {"events": events_file(r, folder), "metadata": folder / "units.csv"}
    return {"path": folder / "a.npy", "mapping": {"axes": "trial,bin,neuron"}, **second}


@writer
def hdf5(r, folder):
    with h5py.File(folder / "a.h5", "w") as file:
        file["day/activity"] = r.counts.transpose(2, 0, 1)
        for axis, label in zip(file["day/activity"].dims, ("time", "unit", "trial"), strict=True):
            axis.label = label
        file["day/direction"], file["day/unit_ids"] = r.condition, list(map(str, r.neuron))
    return {"path": folder / "a.h5"}


def cells(items):
    return np.fromiter(items, object)[None]


def save_mat73(path, variables):
    """As MATLAB's save -v7.3: axes reversed, text as UTF-16, cells as references, a struct array by field."""

    def put(group, name, value):
        if isinstance(value, str):
            kind, stored = "char", np.array([[ord(letter)] for letter in value], "u2")
        elif (value := np.atleast_2d(value)).dtype.names:
            struct = group.create_group(name)
            for field in value.dtype.names:
                del put(struct, field, value[field]).attrs["MATLAB_class"]
            return struct
        elif value.dtype == object:
            references = [put(pool, str(next(numbers)), item).ref for item in value.flat]
            kind, stored = "cell", np.array(references, h5py.ref_dtype).reshape(value.shape).T
        else:
            kind, stored = "double", value.T.astype(float)
        group[name] = stored
        group[name].attrs["MATLAB_class"] = np.bytes_(kind)
        return group[name]

    with h5py.File(path, "w", userblock_size=512) as file:
        pool, numbers = file.create_group("#refs#"), iter(range(10**6))
        for name, value in variables.items():
            put(file, name, value)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def save_mat5(path, variables):
    scipy.io.savemat(path, variables, do_compression=True)


def struct_array(trials, conditions):
    array = np.empty((1, len(trials)), [("data", object), ("condition", object)])
    array["data"], array["condition"] = cells(trials), cells(conditions)
    return array


def _matlab_writers(version, save):
    def add(name, variables, mapping):
        def write(r, folder):
            save(folder / "a.mat", variables(r) | {"neuron": cells(map(str, r.neuron))})
            return {"path": folder / "a.mat", "mapping": mapping(r)}

        WRITERS[f"mat{version}_{name}"] = write

    def trials(r):
        return list(r.counts.transpose(1, 0, 2))

    def spike_cells(r):
        n, j, t = spikes(r)
        grid = cells(t[(n == a) & (j == b)] for a, b in np.ndindex(r.counts.shape[:2]))
        return {"spikes": grid.reshape(r.counts.shape[:2]), "direction": r.condition}

    def by_trial(r):
        return {"axes": "trial,neuron" + ",bin" * (r.counts.shape[2] > 1)}

    add("array", lambda r: {"x": r.counts, "direction": r.condition}, lambda r: {"axes": "neuron,trial,bin"})
    add("struct", lambda r: {"trials": struct_array(trials(r), r.condition)}, by_trial)
    add("cell", lambda r: {"x": cells(trials(r)), "direction": r.condition}, by_trial)
    add("spikes", spike_cells, lambda r: {"axes": "neuron,trial", "time_unit": "s"} | window(r))


_matlab_writers(5, save_mat5)
_matlab_writers(73, save_mat73)


@writer
def spike_table(r, folder):
    n, j, t = spikes(r)
    frame = pd.DataFrame({"Unit": r.neuron[n], "Time (ms)": np.round(1000 * (onsets(r)[j] + t), 3)})
    frame.to_csv(folder / "a.csv", index=False)
    return {"path": folder / "a.csv", "mapping": window(r), "events": events_file(r, folder)}


@writer
def spike_table_by_trial(r, folder):
    n, j, t = spikes(r)
    frame = pd.DataFrame({"neuron": r.neuron[n], "trial": j, "condition": r.condition[j], "spike_time": t})
    frame.to_csv(folder / "a.csv", index=False)
    return {"path": folder / "a.csv", "mapping": window(r) | {"time_unit": "s"}}


def nwb_file(r, trials=True, observed=None):
    from pynwb import NWBFile

    file = NWBFile("simulated", "test", datetime(2020, 1, 1, tzinfo=UTC))
    n, j, t = spikes(r)
    times = onsets(r)[j] + t
    for place, name in enumerate(r.neuron):
        extra = {"obs_intervals": observed[place]} if observed else {}
        file.add_unit(id=int(name), spike_times=times[n == place], **extra)
    if trials:
        file.add_trial_column("direction", "degrees")
        for onset, direction in zip(onsets(r), r.condition, strict=True):
            file.add_trial(start_time=onset, stop_time=onset + 1, direction=direction)
    return file


def save_nwb(file, path):
    from pynwb import NWBHDF5IO

    with NWBHDF5IO(path, "w") as io:
        io.write(file, cache_spec=False)
    return path


@writer
def nwb(r, folder):
    return {"path": save_nwb(nwb_file(r), folder / "a.nwb"), "mapping": window(r) | {"align": "start_time"}}


@writer
def phy(r, folder):
    n, j, t = spikes(r)
    samples = np.rint((onsets(r)[j] + t) * 30000).astype("u8")
    order = np.argsort(samples)
    (out := folder / "sorted").mkdir()
    np.save(out / "spike_times.npy", np.append(samples[order], samples.max())[:, None])
    np.save(out / "spike_clusters.npy", np.append(r.neuron.astype(int)[n][order], 99).astype("i4"))
    (out / "params.py").write_text("raise SystemExit\ndat_path = 'raw.bin'\nsample_rate = 30000.\n")
    (out / "cluster_group.tsv").write_text("cluster_id\tgroup\n99\tmua\n" + "".join(f"{i}\tgood\n" for i in r.neuron))
    return {"path": out, "mapping": window(r), "events": events_file(r, folder, 30000)}


@writer
def phy_zip(r, folder):
    arguments = phy(r, folder)
    with zipfile.ZipFile(folder / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(arguments["path"].iterdir()):
            archive.write(path, f"day 1/{path.name}")
        archive.writestr("__MACOSX/day 1/._spike_times.npy", "")
    return arguments | {"path": folder / "a.zip"}
