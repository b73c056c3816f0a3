"""How often neurons share a cluster. Label 0 is alone, and two neurons that are both alone share nothing."""

import numpy as np

from cofire.core.jit import kernel

CALLED, APART = 0.8, 0.2  # Wang's cut-offs for a pair


def coclustering(labels: np.ndarray) -> np.ndarray:
    """Neuron x neuron probabilities (float32, 1 on the diagonal) from draw x neuron labels."""
    out = np.ones((labels.shape[1], labels.shape[1]), np.float32)
    _count(np.array(labels.T, np.uint8, order="C"), out)
    return out


def less_luck(matrix: np.ndarray, luck: np.ndarray, draws: int) -> np.ndarray:
    """A chain's co-clustering with the luck of its label draws (`sampler.gibbs.add_luck`) taken off."""
    return np.where(np.eye(len(matrix), dtype=bool), 1, np.clip(matrix - (luck + luck.T) / draws, 0, 1))


def pair_errors(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Per pair, the mean probability and its Monte Carlo standard error, from replicate x draw x neuron labels."""
    total = squares = np.zeros((labels.shape[2],) * 2, np.float32)
    for replicate in labels:
        matrix = coclustering(replicate)
        total, squares = total + matrix, squares + matrix * matrix
    upper, count = np.triu_indices(labels.shape[2], 1), len(labels)
    mean = total[upper] / count
    return mean, np.sqrt(np.maximum(squares[upper] / count - mean**2, 0) / (count - 1))


def together(labels: np.ndarray, neurons: np.ndarray) -> np.ndarray:
    """The probability that all these neurons share one cluster, from draw x ... x neuron labels."""
    chosen = labels[..., neurons]
    return ((chosen == chosen[..., :1]).all(axis=-1) & (chosen[..., 0] > 0)).mean(axis=0)


@kernel
def _count(labels: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(labels)):
        mine = labels[i]
        for j in range(i):
            theirs, same = labels[j], np.int32(0)
            for draw in range(len(mine)):
                same = np.int32(same + ((mine[draw] == theirs[draw]) & (mine[draw] != 0)))
            out[i, j] = out[j, i] = same / len(mine)
