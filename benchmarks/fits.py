"""Wall time and peak memory of `cofire fit`, start-up and output included: `python benchmarks/fits.py [FILE ...]`.

Without files it fits simulated recordings of several sizes. Kernels are compiled before anything is timed.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from cofire.core.readers import native
from cofire.core.simulate import Experiment, simulate

PAPER = ("--preset", "paper", "--clusters", "7")
NUISANCE = {"gain": 0.15, "drift": 0.15, "excitability": 0.1, "coupling": 0.2}
WANG = Experiment(sizes=(7,) * 7, **NUISANCE)
CASES = [
    (WANG, ()),
    (Experiment(repeats=120, sizes=(7,) * 7, **NUISANCE), ()),
    (WANG, ("--by", "cell")),
    (WANG, PAPER),
    (WANG, (*PAPER, "--noise", "neuron")),
    (Experiment(neurons=630, sizes=(20,) * 25, **NUISANCE), ()),
    (Experiment(neurons=1000, repeats=50, sizes=tuple(range(4, 40)), switchers=20, **NUISANCE), ()),
]


def timed(path: Path, options: tuple[str, ...]) -> str:
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        command = [sys.executable, "-m", "cofire.app.cli", "fit", str(path), "--out", out, *options]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        usage = os.wait4(process.pid, 0)[2]
        seconds = time.perf_counter() - start
        verdict = json.loads(Path(out, "summary.json").read_text())["verdict"]
    return f"{' '.join(options) or 'default'} | {seconds:.1f} s | {usage.ru_maxrss / 1024:,.0f} MB | {verdict}"


def main(paths: list[Path]) -> None:
    print("| recording | options | time | memory | verdict |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "recording.npz")
        native.write(simulate(Experiment(neurons=12, directions=2, bins=2), seed=0).recording, file)
        for options in ((), PAPER):
            timed(file, options)
        for path in paths:
            print(f"| {path.stem} | {timed(path, ())} |", flush=True)
        for experiment, options in [] if paths else CASES:
            recording = simulate(experiment, seed=77).recording
            native.write(recording, file)
            print(f"| {' x '.join(map(str, recording.counts.shape))} | {timed(file, options)} |", flush=True)


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
