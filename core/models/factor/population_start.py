"""Where one more population factor starts: along what neurons of different clusters still share."""

import numpy as np

from cofire.core.models.factor.neuron import POPULATION, POPULATION_MEAN
from cofire.core.models.factor.overall import FACTORS, Overall

FAINT = 0.05  # a loading


def start_factor(model: Overall, labels: np.ndarray, faint: bool, rng: np.random.Generator) -> None:
    """Switch the next factor on: `faint` beside the clusters, or in full. The Gram matrix must lack earlier ones."""
    data, factors, loadings = model.population.data, model.population.factor, model.own[:, POPULATION:]
    which, reach = model.switches[FACTORS], model.population.reach
    if faint and not which:
        direction, size = _gain(model.gram / data.shape[1], labels, reach)
        loadings[:, which] = size * reach
    else:
        direction = _leading(model, labels, faint, rng)
        loadings[:, which] = FAINT * np.sqrt(len(data)) * direction
    factor = direction.astype(np.float32) @ data - (direction @ loadings[:, :which]) @ factors[:which]
    factor /= np.sqrt(np.mean(factor**2)) + 1e-9
    if not faint:
        overlap = data @ factor.astype(np.float32) - loadings[:, :which] @ (factors[:which] @ factor)
        loadings[:, which] = 0.9 * overlap / data.shape[1]
    factors[which], model.shared[POPULATION_MEAN + 2 * which] = factor, np.mean(loadings[:, which] * reach)
    model.switches[FACTORS] += 1


def _gain(correlation: np.ndarray, labels: np.ndarray, reach: np.ndarray) -> tuple[np.ndarray, float]:
    """The neurons' weights in an estimate of a plain gain, and the gain's size, from what different clusters share.

    A cluster counts by how little else it shares. Otherwise a large one would become the population, and the neurons
    outside it a cluster.
    """
    members, alone = (labels == np.arange(labels.max() + 1)[:, None]) * reach.astype(np.float32), labels == 0
    sizes = (members**2).sum(axis=1)
    within, pairs = ((members @ correlation) * members).sum(axis=1), sizes**2
    within[0], pairs[0] = reach[alone] ** 2 @ np.diag(correlation)[alone], np.sum(reach[alone] ** 4)
    between = (members.sum(axis=0) @ correlation @ reach - within.sum()) / max(sizes.sum() ** 2 - pairs.sum(), 1.0)
    shared = float(np.clip(between, FAINT**2, 0.8 / reach.max() ** 2 + FAINT**2))
    return reach / np.maximum((within - shared * pairs) / np.maximum(sizes, 1e-9), 0.5)[labels], np.sqrt(shared)


def _leading(model: Overall, labels: np.ndarray, faint: bool, rng: np.random.Generator) -> np.ndarray:
    """A unit vector, by power iteration on the pairs in different clusters."""
    neurons, columns = model.population.data.shape
    start = rng.standard_normal((neurons,)) if model.switches[FACTORS] else model.population.reach
    direction, between = start.astype(np.float32), model.gram * ((labels[:, None] != labels) | (labels == 0))
    for _ in range(12):
        direction = between @ direction + faint * columns * direction
        direction /= np.linalg.norm(direction) + 1e-9
    return direction
