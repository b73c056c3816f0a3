"""Small simulated experiments, from which tests write files as different labs would."""

import numpy as np
import pandas as pd

SECOND = {"window": (0, 1), "bin_seconds": 0.5}


def design(trials=60, seed=0, **levels):
    """A row per trial, with these columns crossed and shuffled."""
    grid = pd.MultiIndex.from_product(list(levels.values()), names=list(levels)).to_frame(index=False)
    return grid.iloc[np.random.default_rng(seed).permutation(trials) % len(grid)].reset_index(drop=True)


def tuned(labels, neurons=8, seed=1):
    """neuron x trial counts that depend on each row of the labels."""
    rng, codes = np.random.default_rng(seed), pd.DataFrame(labels).astype(str).agg("|".join, axis=1).factorize()[0]
    return rng.poisson(rng.uniform(2, 25, (neurons, codes.max() + 1))[:, codes])


def wide(labels, counts, name="Unit {}"):
    return pd.concat([labels, pd.DataFrame(counts.T, columns=[name.format(i + 1) for i in range(len(counts))])], axis=1)


def long(labels, counts, neurons=None):
    """`neurons` is a table with a row per neuron."""
    neurons = pd.DataFrame({"neuron": np.arange(len(counts)) + 1}) if neurons is None else neurons
    return neurons.merge(labels, how="cross").assign(count=counts.ravel())


def onsets(trials):
    return np.round(5 + 3 * np.arange(trials) + np.random.default_rng(2).uniform(0, 0.5, trials), 3)


def trains(counts, seed=3):
    """Per neuron, spike times with these counts in the second after each onset, and some spikes between trials."""
    rng, starts = np.random.default_rng(seed), onsets(counts.shape[1])
    inside = [np.repeat(starts, row) + rng.uniform(0.001, 0.999, row.sum()) for row in counts]
    between = [np.repeat(starts, 4) + rng.uniform(1.1, 2.4, 4 * len(starts)) for _ in counts]
    return [np.sort(np.concatenate(parts)).round(5) for parts in zip(inside, between, strict=True)]


def spike_rows(counts, neurons=None):
    """A row per spike, in order of time."""
    neurons = pd.DataFrame({"unit": np.arange(len(counts)) + 1}) if neurons is None else neurons
    lists = trains(counts)
    rows = neurons.loc[neurons.index.repeat([len(times) for times in lists])].assign(time=np.concatenate(lists))
    return rows.sort_values("time").reset_index(drop=True)


def phy_folder(folder, counts, rate=30000, ids=None, states_rate=True):
    folder.mkdir(parents=True)
    rows = spike_rows(counts, pd.DataFrame({"unit": range(len(counts)) if ids is None else ids}))
    np.save(folder / "spike_times.npy", np.rint(rows.time * rate).to_numpy("u8"))
    np.save(folder / "spike_clusters.npy", rows.unit.to_numpy("i4"))
    if states_rate:
        (folder / "params.py").write_text(f"sample_rate = {rate}\n")
    return folder
