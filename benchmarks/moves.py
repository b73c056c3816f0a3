"""What each part of the search is worth on your recordings: `python benchmarks/moves.py RECORDING.npz ...`.

Every variant makes independent starts on the same half of the trials. A better search ends at a higher log posterior
(in nats against the default) for its CPU time.
"""

import sys
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from cofire.core import Settings, read
from cofire.core.models.factor.chains import OVERALL, OverallChain
from cofire.core.plan import make_plan
from cofire.core.sampler.split_merge import new_workspace
from cofire.core.sampler.tempering import tempered_transition

STARTS = 12
VARIANTS = {
    "default": {},
    "no split-merge": {"split_merges": 0},
    "no annealing": {"start_heat": 1.0},
    "three times as long": {"warm_up": 3 * OVERALL.warm_up},
    "with tempered transitions": {"tempered": 3},
}


def search(chain: OverallChain, changes: dict[str, float], rng: np.random.Generator) -> float:
    """The mean log posterior of 20 further sweeps, plus the entropy of their labels."""
    chain.schedule = chain.schedule._replace(**{name: changes[name] for name in changes.keys() - {"tempered"}})
    chain.warm_up(rng)
    ladder, neurons = np.geomspace(1, 0.5, 25), len(chain.partition.labels)
    for _ in range(int(changes.get("tempered", 0))):
        tempered_transition(chain.model, chain.partition, new_workspace(chain.model.own), ladder, neurons, rng)
    chain.periods[:] = 1
    sweeps = chain.run(20, rng)
    return float(np.mean(sweeps.trace[:, 0] + sweeps.surprise.sum(axis=1)))


def main(paths: list[Path]) -> None:
    print(f"| recording | {' | '.join(VARIANTS)} |\n|---|{'---|' * len(VARIANTS)}")
    for path in paths:
        model = make_plan(read(path), Settings(by="overall")).model

        def fresh(model: object = model) -> OverallChain:
            return model.chain(model.panels[0], 0.5, np.random.default_rng(0))

        search(fresh(), {"tempered": 1}, np.random.default_rng(0))  # compiles
        found, seconds = {}, {}
        for name, changes in VARIANTS.items():
            start = time.process_time()
            found[name] = [search(fresh(), changes, np.random.default_rng(seed)) for seed in range(STARTS)]
            seconds[name] = (time.process_time() - start) / STARTS
        cells = (
            f"{np.mean(values) - np.mean(found['default']):+.0f} ± {np.std(values, ddof=1) / STARTS**0.5:.0f}, "
            f"{1000 * seconds[name]:.0f} ms"
            for name, values in found.items()
        )
        print(f"| {path.stem} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main([Path(argument) for argument in sys.argv[1:]])
