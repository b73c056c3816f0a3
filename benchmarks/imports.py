"""Time every importer on simulated files, and print Markdown tables. It needs Linux, for /proc.

python benchmarks/imports.py [formats] [large]      (default: both)

Python:  `read`, with its libraries already loaded.
CLI:     `cofire inspect`, from the start of Python to the printed audit.
REST:    from the first byte sent until the recording is ready.
Page:    from dropping the file until the preview is drawn.

A server reads a file again for each second table, and the page once more for a saved mapping. All of that is counted.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from clients import Rest, browser_page
from large_files import LARGE
from playwright.sync_api import Page
from servers import COFIRE, Server, children, timed
from writers import WRITERS

from cofire.core import Recording, read
from cofire.core.simulate import Experiment, simulate
from cofire.core.simulate_profiles import simulate_profiles

Files = dict[str, Any]  # the arguments of `read`

SIZES = [Experiment(), Experiment(neurons=210, repeats=36)]  # the paper's, and ten times as many values
FORMATS = {
    "NPZ": "npz",
    "NPY + 2 tables": "npy",
    "HDF5": "hdf5",
    "MATLAB 5, struct array": "mat5_struct",
    "MATLAB 7.3, struct array": "mat73_struct",
    "Long CSV": "long_csv",
    "Wide CSV": "neuron_columns_csv",
    "Wide XLSX": "neuron_columns_xlsx",
    "Long Parquet": "long_parquet",
    "Spike table + events": "spike_table",
    "Phy zip + events": "phy_zip",
    "NWB": "nwb",
    "Profile CSV": "profiles",
}
SECOND_FILES = ("events", "metadata")
# Resolves in the first frame in which the selector matches.
SHOWN = """(selector) => new Promise((resolve, reject) => {
  setTimeout(() => reject(`${selector} did not appear: ${document.body.innerText}`), 60_000);
  const frame = () => (document.querySelector(selector) ? resolve() : requestAnimationFrame(frame));
  frame();
})"""


def written(name: str, size: Experiment, folder: Path) -> tuple[Files, tuple[int, ...]]:
    """The files, and the shape that they must give."""
    if name == "profiles":
        groups = (size.neurons * size.repeats // 84,) * 7  # 63 profiles, or 630
        recording = simulate_profiles(groups, 0, np.arange(48.0), seed=1).recording
        return profiles(recording, folder), recording.counts.shape
    recording = replace(simulate(size, seed=1).recording, neuron=np.arange(size.neurons) + 100)
    return WRITERS[name](recording, folder), recording.counts.shape


def profiles(recording: Recording, folder: Path) -> Files:
    header = ",".join(["id", *map(str, recording.times)])
    rows = np.column_stack([recording.neuron.astype(int), recording.counts[:, 0]])
    np.savetxt(folder / "a.csv", rows, "%.5g", ",", header=header, comments="")
    return {"path": folder / "a.csv", "mapping": {"layout": "profiles"}}


def mapping_file(files: Files) -> Path:
    (path := files["path"].with_name("mapping.json")).write_text(json.dumps(files.get("mapping", {})))
    return path


def by_cli(files: Files) -> None:
    second = [f"--{role}={files[role]}" for role in SECOND_FILES if role in files]
    command = [*COFIRE, "inspect", files["path"], "--mapping", mapping_file(files), *second]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def by_rest(rest: Rest, files: Files) -> None:
    recording = rest.post("/recordings", upload=rest.upload(files["path"]), mapping=files.get("mapping"))
    for role in filter(files.__contains__, SECOND_FILES):
        rest.put(f"/recordings/{recording['id']}/files/{role}", upload=rest.upload(files[role]))
    assert rest.wait(f"/recordings/{recording['id']}")["state"] == "ready"


def by_page(page: Page, files: Files) -> None:
    """From the Library. A saved mapping answers the questions, if there are any."""

    def drop(zone: str, path: Path) -> None:
        page.evaluate("document.querySelector('#reading')?.classList.add('before')")
        page.locator(f"#{zone} input").set_input_files(path)
        page.evaluate(SHOWN, "#reading:not(.before)")

    drop("upload", files["path"])
    for role in filter(files.__contains__, SECOND_FILES):
        drop(f"{role}-file", files[role])
    if not page.locator(".facts").count():
        drop("mapping-file", mapping_file(files))
    page.evaluate(SHOWN, "#reading figure[aria-busy=false] .js-plotly-plot")


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def heading(*cells: str) -> None:
    row(*cells)
    print("|---" * len(cells) + "|")


def formats(server: Server, page: Page) -> None:
    print("Seconds at 63 × 96 × 6, and at ten times that: 210 × 288 × 6. Profiles are 63 or 630 × 48 times.\n")
    heading("File", "Python", "CLI", "REST", "Page")
    rest = Rest(server)
    for title, name in FORMATS.items():
        times = []
        for size in SIZES:
            with tempfile.TemporaryDirectory() as folder:
                files, shape = written(name, size, Path(folder))
                assert read(**files).counts.shape == shape
                page.evaluate("cofire.go('/')")
                page.evaluate(SHOWN, "#upload")
                ways = [lambda files: read(**files), by_cli, partial(by_rest, rest), partial(by_page, page)]
                times.append([timed(partial(way, files)) for way in ways])
                page.evaluate(SHOWN, "#audit .badge")  # so that the server is idle again
        row(title, *("; ".join(f"{time:.{3 if time < 0.01 else 2}f}" for time in way) for way in np.transpose(times)))


def resident(pid: int) -> int:
    """Bytes in memory of a process and its descendants. Pages that they share count once."""
    with suppress(OSError, StopIteration):
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        own = next(1024 * int(line.split()[1]) for line in lines if line.startswith("Pss:"))
        return own + sum(map(resident, children(pid)))
    return 0


@contextmanager
def sampled(measure: Callable[[], int]) -> Iterator[list[int]]:
    values, done = [0], threading.Event()

    def sample() -> None:
        while not done.wait(0.2):
            values.append(measure())

    threading.Thread(target=sample, daemon=True).start()
    yield values
    done.set()


def large(server: Server) -> None:
    print("Very large files. `read` includes the start of Python; the server's memory is that of all its processes.\n")
    heading("File", "`read`", "Its peak memory", "REST", "The server's peak memory")
    for write in LARGE:
        with tempfile.TemporaryDirectory() as folder:
            files = write(Path(folder))
            script = (
                "import json, sys; from cofire.core import read; read(**json.loads(sys.argv[1]));"
                "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
            )
            start = time.perf_counter()
            peak = 1024 * int(subprocess.check_output([sys.executable, "-c", script, json.dumps(files, default=str)]))
            cells = [f"{time.perf_counter() - start:.1f} s", f"{peak / 1e9:.1f} GB", "", ""]
            if files["path"].is_file():
                with sampled(partial(resident, server.child.pid)) as memory:
                    cells[2:] = f"{timed(partial(by_rest, Rest(server), files)):.1f} s", f"{max(memory) / 1e9:.1f} GB"
        row(write.__doc__, *cells)


def main() -> None:
    parts = sys.argv[1:] or ["formats", "large"]
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        demo = server.services.recordings.demo(server.actor).id
        server.run(demo, draws=10)  # a new worker loads the sampler, and nothing is timed until it has
        if "formats" in parts:
            with browser_page() as page:
                page.goto(f"{server.url}/recordings/{demo}")
                page.wait_for_selector("#reading .js-plotly-plot")
                formats(server, page)
            print(f"\nLoad average {os.getloadavg()[0]:.1f}\n")
        if "large" in parts:
            large(server)
            print(f"\nLoad average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
