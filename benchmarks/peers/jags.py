"""JAGS, on the model as one would write it there."""

import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from cofire.core.posterior.coclustering import coclustering

MODEL = """model {
  weights ~ ddirch(ones)
  for (k in 1:K) { for (j in 1:n) { gamma[k, j] ~ dnorm(0, 1) } }
  for (i in 1:N) {
    z[i] ~ dcat(weights)
    size[i] ~ dbeta(2, 1) T(, 0.9995)
    negative[i] ~ dbern(0.5)
    precision[i] ~ dgamma(1, 0.5)
    loading[i] <- (1 - 2 * negative[i]) * size[i] / sqrt(precision[i])
    noise[i] <- precision[i] / (1 - size[i]^2)
    for (j in 1:n) { x[i, j] ~ dnorm(loading[i] * gamma[z[i], j], noise[i]) }
  }
}"""
SCRIPT = """model in model.bug
data in data.R
compile
parameters in start.R
initialize
update {warm_up}
monitor z
update {draws}
coda z
"""


def prepare(data: np.ndarray, clusters: int) -> Callable[[int], np.ndarray]:
    neurons, n = data.shape
    draws = int(np.clip(2e6 / data.size, 40, 2000))  # longer chains of a sampler that sticks would only score lower
    files = {
        "model.bug": MODEL,
        "script": SCRIPT.format(warm_up=draws // 2, draws=draws),
        "data.R": f"N <- {neurons}\nn <- {n}\nK <- {clusters}\nones <- {_vector(np.ones(clusters))}\n"
        f"x <- structure({_vector(data.T.ravel())}, .Dim = c({neurons}, {n}))\n",
    }

    def run(seed: int) -> np.ndarray:
        labels = np.random.default_rng(seed).integers(1, clusters + 1, neurons)
        start = f'z <- {_vector(labels)}\n".RNG.name" <- "base::Mersenne-Twister"\n".RNG.seed" <- {seed}\n'
        with tempfile.TemporaryDirectory() as folder:
            for name, text in (files | {"start.R": start}).items():
                Path(folder, name).write_text(text)
            subprocess.run(["jags", "script"], cwd=folder, check=True, capture_output=True)
            return coclustering(np.loadtxt(Path(folder, "CODAchain1.txt"))[:, 1].reshape(neurons, draws).T)

    return run


def _vector(values: np.ndarray) -> str:
    return f"c({', '.join(map(str, values.tolist()))})"
