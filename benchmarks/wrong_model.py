"""Wang's wrong-model study, on simulated Poisson counts: `python benchmarks/wrong_model.py [--recordings 12]`.

Prints the table of docs/counts.md, and how long the Poisson model takes to converge on the demo.
"""

import argparse
import os
import time

import numpy as np
from sklearn.metrics import average_precision_score

from cofire.core import fit
from cofire.core.posterior.coclustering import CALLED
from cofire.core.simulate import Experiment, demo, simulate

RATES = (0.1, 0.3, 1, 3, 10)  # median spikes per bin
MODELS = ("factor", "poisson", "binary")
SHARED = 0.07  # of the counting noise: at every rate, a signal that these trials can only just reveal


def scores(rate: float, model: str, seed: int) -> list[float]:
    """Average precision, the share of true pairs called, and the numbers of pairs called and called falsely."""
    coupling = float(np.sqrt(np.log1p(SHARED / rate)))
    recording, home, _ = simulate(Experiment(neurons=40, rate=rate, sizes=(10, 8, 8, 6), coupling=coupling), seed)
    pairs = np.triu_indices(len(home), 1)
    true = ((home[:, None] == home) & (home > 0))[pairs]
    found = np.nan_to_num(
        fit(recording, model=model, by="overall", chains=2, draws=200 if model == "factor" else 80).coclustering
    )
    called = found[pairs] > CALLED
    return [average_precision_score(true, found[pairs]), called[true].mean(), called.sum(), called[~true].sum()]


def study(recordings: int) -> None:
    print("| Spikes per bin | Model | Average precision | Against factor | True pairs called | Calls that are false |")
    for rate in RATES:
        for model in MODELS if rate <= 1 else MODELS[:2]:
            found = np.array([scores(rate, model, seed) for seed in range(recordings)])
            if model == "factor":
                reference = found[:, 0]
            gap, (precision, recall, called, false) = found[:, 0] - reference, found.mean(axis=0)
            against = f"{gap.mean():+.2f} ± {gap.std(ddof=1) / np.sqrt(recordings):.2f}" * (model != "factor")
            cells = f"{precision:.2f} | {against} | {recall:.0%} | {false / max(called, 1e-9):.1%}"
            print(f"| {rate} | {model} | {cells} |", flush=True)


def speed() -> None:
    wall, cpu = time.perf_counter(), time.process_time()
    status = fit(demo().recording, model="poisson").verdict.status
    seconds = f"{time.perf_counter() - wall:.1f} s ({time.process_time() - cpu:.1f} s of CPU)"
    print(f"poisson on the demo: {status} in {seconds}, at a load average of {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recordings", type=int, default=12, help="per rate")
    study(parser.parse_args().recordings)
    speed()
