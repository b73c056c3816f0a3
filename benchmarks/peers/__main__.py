"""cofire beside what a statistician would otherwise use, on one posterior: `python -m benchmarks.peers`.

The model is the factor model with K fixed, Dirichlet(1) weights, rho^2 ~ Uniform with either sign, and
1 / scale^2 ~ Gamma(1, rate 1/2), on simulated data. A chain's effective sample size is the number of independent
draws that would have had its squared error against a long reference run, summed over all pairs. It is divided by the
chain's CPU seconds, warm-up included and compilation apart.

Needs `jags` on the PATH and the `peers` extra.
"""

import argparse
import resource
import time

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.peers import jags, numpy_gibbs, numpyro_nuts, ours

SIZES = {"63x12": (63, 12, 7), "63x100": (63, 100, 7), "300x200": (300, 200, 12)}
SAMPLERS = {"cofire": ours, "NumPy": numpy_gibbs, "NumPyro": numpyro_nuts, "JAGS": jags}
REFERENCE_CHAINS, REFERENCE_DRAWS = 16, 15_000


def simulated(neurons: int, columns: int, clusters: int, seed: int) -> np.ndarray:
    rng = np.random.default_rng([seed, neurons, columns])
    rho = (rng.beta(3, 3, neurons) * rng.choice([1, -1], neurons, p=[0.8, 0.2]))[:, None]
    factors = rng.standard_normal((clusters, columns))[np.arange(neurons) % clusters]
    data = rho * factors + np.sqrt(1 - rho**2) * rng.standard_normal((neurons, columns))
    return data / np.sqrt(np.mean(data**2, axis=1, keepdims=True))


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--samplers", nargs="+", choices=SAMPLERS, default=list(SAMPLERS))
    parser.add_argument("--chains", type=int, default=4)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print("| neurons x trials | sampler | CPU s per chain | effective samples | per second | compile s |")
    print("|---|---|---|---|---|---|")
    for size in arguments.sizes:
        neurons, columns, clusters = SIZES[size]
        data, pairs = simulated(neurons, columns, clusters, arguments.seed), np.triu_indices(neurons, 1)
        samplers = {}
        for name in arguments.samplers:
            if name == "JAGS" and data.size > 10_000:  # minutes per chain, for a few effective samples
                continue
            start = cpu_seconds()
            samplers[name] = SAMPLERS[name].prepare(data, clusters), cpu_seconds() - start
        long_run = ours.prepare(data, clusters, REFERENCE_DRAWS)
        reference = np.mean([long_run(1000 + chain)[pairs] for chain in range(REFERENCE_CHAINS)], axis=0)
        for name, (run, compiling) in samplers.items():
            start = cpu_seconds()
            errors = [np.sum((run(chain + 1)[pairs] - reference) ** 2) for chain in range(arguments.chains)]
            seconds = (cpu_seconds() - start) / arguments.chains
            samples = np.sum(reference * (1 - reference)) / np.mean(errors)
            figures = f"{seconds:.3g} | {samples:,.1f} | {samples / seconds:,.2f} | {compiling:.1f}"
            print(f"| {size}, K = {clusters} | {name} | {figures} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
