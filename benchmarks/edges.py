"""The test for an edge on simulated recordings: its weights, and its error rates in whole fits.

python benchmarks/edges.py weights [--first 0] [--recordings 900]
python benchmarks/edges.py errors [--first 5000] [--recordings 200]
"""

import argparse
from collections import defaultdict

import numpy as np
from sklearn.linear_model import LogisticRegression

from cofire.core import Settings, fit
from cofire.core.background import candidate_groups
from cofire.core.background.edges import edge_measures
from cofire.core.models.factor.model import FactorModel
from cofire.core.panels import contrasts
from cofire.core.posterior.coclustering import CALLED
from cofire.core.simulate import Experiment, simulate

KINDS = ("probe", "ring", "latency", "cloud", "none")


def experiment(seed: int) -> tuple[str, Experiment]:
    """A background of each kind in turn, with groups every other time. Without a background there are always groups."""
    rng, kind = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
    neurons, sizes = int(rng.choice([20, 30, 40, 63, 80, 120, 200])), ()
    if kind == "none" or seed // len(KINDS) % 2:
        size = int(rng.choice([2, 3, 5, 7, 10, neurons // 5, neurons // 3, neurons // 2 if kind == "none" else 6]))
        share = rng.choice([0.5, 0.8, 1, 1]) if kind == "none" else rng.uniform(0.3, 0.8)
        sizes = (size,) * int(np.clip(share * neurons // size, 1, 12))
    smooth = {
        "probe": {"probe": rng.uniform(0.15, 0.3), "probe_length": rng.choice([0.1, 0.2, 0.3])},
        "ring": {"ring": rng.uniform(0.12, 0.28)},
        "latency": {"latency": rng.uniform(0.04, 0.12)},
        "cloud": {"cloud": rng.uniform(0.15, 0.3), "dimensions": int(rng.integers(1, 9))},
        "none": {},
    }[kind]
    return kind, Experiment(
        neurons=neurons,
        repeats=int(rng.choice([15, 30, 60])),
        rate=rng.choice([2, 5, 8]),
        sizes=sizes,
        coupling=rng.uniform(0.17, 0.35),
        unevenness=rng.choice([0.25, 0.45, 0.6]),
        guests=sum(sizes) // 5 * (len(sizes) > 1 and rng.random() < 0.15),
        kinship=0.4 * (rng.random() < 0.15),
        gain=0.12 * rng.integers(2),
        neighbours=kind in ("probe", "ring") and rng.random() < 0.25,
        **smooth,
    )


def labelled_directions(seed: int) -> list[tuple[np.ndarray, bool]]:
    """The measures of each sparse direction, and whether it is a true group's.

    A false one is measured twice: as the search first meets it, and with the other false ones in the background.
    """
    kind, planned = experiment(seed)
    recording, home, _ = simulate(planned, seed)
    model, rng = FactorModel(recording, Settings()), np.random.default_rng(seed)
    panel = model.panels[0]
    reach, home = model.reach(panel), home[panel.neurons]
    found, directions = candidate_groups(contrasts(recording, model.residuals, panel, rng).data, reach, rng)
    if not directions.size:
        return []
    energy = found.z_scores(directions) ** 2 - 1
    shares = np.array([energy[home == k].sum(axis=0) for k in range(home.max() + 1)])[1:] / energy.sum(axis=0)
    ranks = np.argsort(np.argsort(-energy, axis=0), axis=0)
    leading = np.array([(ranks[home == k] < np.sum(home == k)).mean(axis=0) for k in range(1, home.max() + 1)]).reshape(
        shares.shape
    )
    true, false = ((shares > 0.6) & (leading > 0.75)).any(axis=0), (shares * (shares > 0.15)).sum(axis=0) < 0.5
    # Slices of a cloud or of noise have no place along anything; the search's own evidence must turn those down.
    false &= (kind not in ("cloud", "none")) & (found.errors @ directions**2 < 0.5 / np.sqrt(len(home)))
    rows = [*zip(edge_measures(found, directions, directions, reach)[true | false], true[true | false], strict=True)]
    for one in directions[:, false].T:
        rows.append((edge_measures(found, one[:, None], np.c_[directions[:, true], one], reach)[0], False))
    return rows


def weights(seeds: range) -> None:
    measures, true = map(np.array, zip(*(row for seed in seeds for row in labelled_directions(seed)), strict=True))
    model = LogisticRegression(alpha=1 / 3).fit(measures, true, sample_weight=np.where(true, 1, 0.5))
    wrong = model.predict(measures) != true
    print(f"WEIGHTS = {np.r_[model.intercept_, model.coef_[0]].round(2).tolist()}")
    print(f"Wrong for {wrong[true].mean():.1%} of {true.sum()} true and {wrong[~true].mean():.1%} of the false")


def errors(seeds: range) -> None:
    """A cluster is a true group's if over half of each lies in the other."""
    rows: dict[str, list[np.ndarray]] = defaultdict(list)
    for seed in seeds:
        kind, planned = experiment(seed)
        recording, home, _ = simulate(planned, seed)
        result = fit(recording, by="overall", refits=4)
        table = np.zeros((max(result.cluster.max(), 0) + 1, home.max() + 1))
        np.add.at(table, (np.maximum(result.cluster, 0), home), 1)
        match = (2 * table > np.maximum(table.sum(axis=0), table.sum(axis=1, keepdims=True)))[1:, 1:]
        pure = (2 * table[1:, 1:] > table[1:].sum(axis=1, keepdims=True)).any(axis=1)
        distinct, real = result.cluster_distinct, match.any(axis=1)
        shown = np.r_[False, distinct][np.maximum(result.cluster, 0)]
        called = np.triu(result.coclustering > CALLED, 1) & shown & shown[:, None]
        false = called & ((home[:, None] != home) | (home == 0))
        counts = home.max(), (real & distinct).sum(), (real & ~distinct).sum(), (~pure).sum(), (~pure & distinct).sum()
        for name in (kind, "under 50 neurons" if planned.neurons < 50 else "50 neurons or more", "all"):
            rows[name].append(np.array([1, *counts, (~pure & distinct).any(), called.sum(), false.sum()]))
    print(
        "| Background | Recordings | True groups | Found as distinct | Found as a stretch | Clusters that are no group "
        "| Of these, called distinct | Recordings with such an error | False calls in distinct groups |"
    )
    for name, part in rows.items():
        total = np.sum(part, axis=0)
        print(f"| {name} | {' | '.join(map(str, total[:7]))} | {total[8] / max(total[7], 1):.1%} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["weights", "errors"])
    parser.add_argument("--first", type=int)
    parser.add_argument("--recordings", type=int)
    given = parser.parse_args()
    work, first, count = (weights, 0, 900) if given.what == "weights" else (errors, 5000, 200)
    first = first if given.first is None else given.first
    work(range(first, first + (given.recordings or count)))
