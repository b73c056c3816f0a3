"""How long a fit takes, until it stops by itself. Kernels are compiled before anything is timed.

python benchmarks/fits.py                  `cofire fit` with its memory, on simulated recordings of several sizes
python benchmarks/fits.py FILE ...         the same on these files
python benchmarks/fits.py --models [NAME ...]
                                           each model through Python, the command line, REST and the page
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from clients import Rest, browser_page
from playwright.sync_api import Page
from servers import COFIRE, Server, timed

from cofire.core import Recording, fit
from cofire.core.models import MODELS
from cofire.core.readers import native
from cofire.core.simulate import Experiment, simulate
from cofire.core.simulate_profiles import DEMO_TIMES, simulate_profiles

WANG = Experiment(sizes=(7,) * 7, gain=0.15, drift=0.15, excitability=0.1, coupling=0.25)
SIZES = {
    "63 × 96 × 6": WANG,
    "10 times the trials": replace(WANG, repeats=120),
    "10 times the neurons": replace(WANG, neurons=630, sizes=(20,) * 25),
}
TINY = Experiment(neurons=12, directions=2, sizes=(5, 4))
PAPER = {"preset": "paper", "clusters": 7}
CASES = [
    *((experiment, {}) for experiment in SIZES.values()),
    (replace(WANG, neurons=1000, repeats=50, sizes=tuple(range(4, 40)), switchers=20), {}),
    *((WANG, settings) for settings in ({"by": "cell"}, PAPER, PAPER | {"noise": "neuron"})),
]


def command(path: Path, settings: dict[str, Any]) -> tuple[float, str]:
    """The seconds that `cofire fit` takes from its start to written files; and its peak memory and verdict."""
    options = [f"--{name}={value}" for name, value in settings.items()]
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        process = subprocess.Popen([*COFIRE, "fit", path, "--out", out, "--quiet", *options], stderr=subprocess.DEVNULL)
        usage = os.wait4(process.pid, 0)[2]
        seconds, summary = time.perf_counter() - start, json.loads(Path(out, "summary.json").read_text())
    return seconds, f"{usage.ru_maxrss / 2**20:.1f} GB | {summary['verdict']}"


def whole_fits(paths: list[Path], folder: Path, seed: int) -> None:
    def row(name: str, path: Path, settings: dict[str, Any]) -> None:
        seconds, rest = command(path, settings)
        print(f"| {name} | {settings or 'Default'} | {seconds:.1f} s | {rest} |", flush=True)

    file = folder / "recording.npz"
    native.write(simulate(TINY, seed).recording, file)
    for settings in ({}, PAPER):
        command(file, settings)
    print("| Recording | Settings | Time | Peak memory | Verdict |\n|---|---|---|---|---|")
    for path in paths:
        row(path.stem, path, {})
    for experiment, settings in [] if paths else CASES:
        recording = simulate(experiment, seed).recording
        native.write(recording, file)
        row(" × ".join(f"{length:,}" for length in recording.counts.shape), file, settings)


def suited(model: str, experiment: Experiment, seed: int) -> Recording | None:
    """Data of this size that the model is meant for; None if it takes none."""
    if MODELS[model].profiles:
        alone = experiment.neurons - sum(experiment.sizes)
        table = simulate_profiles(experiment.sizes, alone, np.array(DEMO_TIMES, float), seed).recording
        return table if experiment.repeats == WANG.repeats else simulate(experiment, seed).recording
    if model == "liechty" and experiment.neurons > 100:
        return None
    sparse = {"rate": 0.5, "coupling": 0.7} if model == "binary" else {}
    return simulate(replace(experiment, **sparse), seed).recording


def in_page(page: Page, url: str, model: str) -> float:
    """From the press of Fit until the verdict is on the screen."""
    page.goto(url)
    page.get_by_text("Model and settings").click()
    page.get_by_label("Model", exact=True).first.click()
    page.get_by_role("option", name=MODELS[model].title).first.click()
    page.get_by_text(MODELS[model].question).wait_for()
    page.wait_for_load_state("networkidle")
    ended = "document.querySelector('#run-verdict .badge:not(.busy)')"
    return timed(lambda: (page.click("#fit"), page.wait_for_function(ended)))


def every_interface(models: list[str], folder: Path, seed: int) -> None:
    def measure(model: str, recording: Recording) -> list[float]:
        native.write(recording, file := folder / "recording.npz")
        stored = f"/recordings/{server.recording(recording)}"
        return [
            timed(lambda: fit(recording, model=model)),
            command(file, {"model": model})[0],
            timed(lambda: rest.wait(f"/runs/{rest.post(f'{stored}/runs', settings={'model': model})['id']}")),
            in_page(page, server.url + stored, model),
        ]

    print(f"Seconds through Python, the command line, REST and the page.\n\n| Model | {' | '.join(SIZES)} |")
    print("|---" * (1 + len(SIZES)) + "|")
    with Server(folder / "server") as server, browser_page() as page:
        rest = Rest(server)
        for model in models:
            tiny = suited(model, TINY, seed)
            fit(tiny, model=model)
            server.run(server.recording(tiny), model=model)
            recordings = (suited(model, experiment, seed) for experiment in SIZES.values())
            cells = (" / ".join(f"{s:.1f}" for s in measure(model, one)) if one else "Refused" for one in recordings)
            print(f"| `{model}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--models", nargs="*", choices=MODELS)
    parser.add_argument("--seed", type=int, default=77)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.models is None:
            whole_fits(arguments.files, Path(scratch), arguments.seed)
        else:
            every_interface(arguments.models or list(MODELS), Path(scratch), arguments.seed)
