"""cofire's collapsed sampler, as `--preset paper --noise neuron --by overall` runs it."""

from collections.abc import Callable

import numpy as np

from cofire.core.models.factor.chains import PaperChain
from cofire.core.posterior.coclustering import coclustering, less_luck
from cofire.core.sampler.prior import mixture_prior


def prepare(data: np.ndarray, clusters: int, draws: int = 4000) -> Callable[[int], np.ndarray]:
    def run(seed: int, draws: int = draws) -> np.ndarray:
        rng = np.random.default_rng(seed)
        chain = PaperChain(data.astype(np.float32), mixture_prior(len(data), clusters, alone=False))
        chain.warm_up(rng)
        batch = chain.sample(draws, draws, rng)
        return less_luck(coclustering(batch.labels), batch.luck, draws)

    run(0, 1)
    return run
