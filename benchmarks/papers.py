"""The papers' experiments, on simulated data: `python benchmarks/papers.py [wang] [poster] [slides] [speed]`.

Prints the tables of docs/papers.md. Needs scikit-learn, for Ledoit and Wolf's estimator.
"""

import argparse
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import linalg, stats
from sklearn.covariance import ledoit_wolf

from cofire.core import Recording, Result, fit
from cofire.core.compare import compare, reference
from cofire.core.posterior.scores import adjusted_rand
from cofire.core.result import as_correlation
from cofire.core.simulate import demo
from cofire.core.simulate_profiles import simulate_profiles

R1 = linalg.block_diag(0.4 + 0.6 * np.eye(4), 0.5 + 0.5 * np.eye(4))
R2 = linalg.block_diag(
    [[1, 0.59, -0.72, 0.94], [0.59, 1, -0.47, 0.61], [-0.72, -0.47, 1, -0.74], [0.94, 0.61, -0.74, 1]],
    [[1, -0.52, 0.55, 0.63], [-0.52, 1, -0.71, -0.81], [0.55, -0.71, 1, 0.86], [0.63, -0.81, 0.86, 1]],
)
TABLE_1: list[tuple[str, np.ndarray, dict[str, Any], str]] = [
    ("R1", R1, {"model": "liechty"}, "7.774 / .0141"),
    ("R1", R1, {"model": "hierarchical", "distance": "signed"}, "1.094 / .0172"),
    ("R1", R1, {"model": "equal"}, ".095 / .0035"),
    ("R2", R2, {"model": "liechty"}, "10.961 / .1076"),
    ("R2", R2, {"model": "hierarchical", "distance": "signed"}, "1.325 / .0083"),
    ("R2", R2, {"model": "hierarchical", "distance": "absolute"}, ""),
    ("R2", R2, {"model": "factor", "noise": "cluster"}, ".114 / .0012"),
    ("R2", R2, {"model": "factor", "noise": "neuron"}, ""),
]
CORNEA_DAYS = np.array([0, 1, 2, 3, 4, 5, 6, 7, 14, 21, 42, 98.0])
CORNEA_SIZES = (131, 111, 75, 126, 37, 29, 11, 24, 33, 57, 4, 8)


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def replicate(experiment: Callable[[np.random.Generator], list[float]], count: int) -> np.ndarray:
    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        return np.array(list(pool.map(experiment, np.random.default_rng(2004).spawn(count))))


def fit_sample(sample: np.ndarray, **options: Any) -> Result:
    return fit(Recording(sample.T[:, :, None]), threads=1, **options)


def wang(count: int = 300) -> None:
    row("Matrix", "Settings", "Stein loss", "Error rate", "Printed")
    for name, truth, options, printed in TABLE_1:

        def experiment(rng: np.random.Generator, truth: np.ndarray = truth, options: Any = options) -> list[float]:
            sample = rng.multivariate_normal([2, 6] * 4, truth, 30)
            result = fit_sample(sample, preset="paper", clusters=2, chains=1, **options)
            found = compare(result, reference(result.neuron, np.repeat([1, 2], 4), truth))
            return [found.stein_loss or np.nan, found.error_rate]

        scores = replicate(experiment, count)
        (loss, error), spread = scores.mean(axis=0), scores.std(axis=0) / np.sqrt(count)
        settings = " ".join(options.values())
        row(name, settings, f"{loss:.3f} ± {spread[0]:.3f}", f"{error:.4f} ± {spread[1]:.4f}", printed)


def poster_matrix(variables: int, blocks: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A block covariance matrix from the poster's prior, and its blocks, none of them empty."""
    sizes = 1 + rng.multinomial(variables - blocks, rng.dirichlet(np.ones(blocks)))
    labels = np.repeat(np.arange(blocks), sizes)
    means = np.eye(blocks)[labels] / np.sqrt(sizes)
    between = stats.invwishart(blocks, np.diag(sizes)).rvs(random_state=rng)
    within = (10 / rng.standard_gamma(20, blocks))[labels, None]
    return means @ between @ means.T + within * (np.eye(variables) - means @ means.T), labels


def block_average(correlation: np.ndarray, labels: np.ndarray) -> np.ndarray:
    members, others = np.eye(labels.max() + 1)[labels], 1 - np.eye(len(labels))
    means = members.T @ (correlation * others) @ members / np.maximum(members.T @ others @ members, 1)
    return means[np.ix_(labels, labels)] * others + np.eye(len(labels))


def poster(count: int = 30) -> None:
    row("n", "k", "Sample", "Ledoit-Wolf", "Blocks known", "block, paper", "block, default")
    for samples in (20, 50):
        for blocks in (4, 8):

            def experiment(rng: np.random.Generator, n: int = samples, k: int = blocks) -> list[float]:
                covariance, labels = poster_matrix(100, k, rng)
                sample = rng.multivariate_normal(np.zeros(100), covariance, n)
                plain = np.corrcoef(sample.T)
                estimates = [plain, as_correlation(ledoit_wolf(stats.zscore(sample))[0]), block_average(plain, labels)]
                for preset, draws in (("paper", 1500), ("default", 200)):
                    estimates.append(
                        fit_sample(sample, model="block", preset=preset, chains=2, draws=draws).correlation
                    )
                return [float(np.linalg.norm(estimate - as_correlation(covariance))) for estimate in estimates]

            errors = replicate(experiment, count).mean(axis=0)
            row(
                samples,
                blocks,
                *(f"{e:.2f}" for e in errors[:3]),
                *(f"{e:.2f} ({e / errors[2]:.2f}x)" for e in errors[3:]),
            )


def timed(recording: Recording, **options: Any) -> tuple[Result, str]:
    fit(recording, **options | {"draws": 10, "chains": 1})  # compiles
    wall, cpu = time.perf_counter(), time.process_time()
    result = fit(recording, **options)
    return result, f"{time.perf_counter() - wall:.1f} s ({time.process_time() - cpu:.1f} s of CPU)"


def slides() -> None:
    """The corneal data are not public: this table has their size, times and cluster sizes."""
    recording, truth = simulate_profiles(CORNEA_SIZES, 0, CORNEA_DAYS, seed=646)
    recording = replace(recording, counts=stats.zscore(recording.counts, axis=2))  # log ratios have no level either
    shapes: dict[str, Any] = {"time_scale": "rank", "knots": 2}
    row("Settings", "Clusters", "Adjusted Rand", "Verdict", "Time")
    for options in (
        {"model": "profile", "time_scale": "rank"},
        {"model": "profile"} | shapes,
        {"model": "profile", "preset": "paper", "draws": 2000} | shapes,
        {"model": "mixture"} | shapes,
        {"model": "ward"},
    ):
        result, seconds = timed(recording, **options)
        agreement = f"{adjusted_rand(truth, result.cluster):.2f}"
        row(
            " ".join(f"{k}={v}" for k, v in options.items()),
            result.cluster.max(),
            agreement,
            result.verdict.status,
            seconds,
        )


def speed() -> None:
    row("Wang's analysis: 48 cells, 4 chains of 4,500 sweeps, K = 7", "Time")
    for noise in ("cluster", "neuron"):
        row(f"noise={noise}", timed(demo().recording, preset="paper", clusters=7, noise=noise)[1])


if __name__ == "__main__":
    parts: dict[str, Callable[[], None]] = {"wang": wang, "poster": poster, "slides": slides, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="all of them if none is named")
    for part in parser.parse_args().parts or parts:
        print(f"\n{part} (load average {os.getloadavg()[0]:.1f})")
        parts[part]()
