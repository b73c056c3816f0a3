"""Where one more population factor starts: along what neurons of different clusters still share."""

import numpy as np

from cofire.core.models.factor.neuron import POPULATION, POPULATION_MEAN
from cofire.core.models.factor.overall import FACTORS, Overall


def start_factor(model: Overall, labels: np.ndarray, faint: bool, rng: np.random.Generator) -> None:
    """Switch the next factor on, faintly or in full. The Gram matrix must be that without the earlier ones."""
    data, factors, loadings = model.population.data, model.population.factor, model.own[:, POPULATION:]
    which, direction = model.switches[FACTORS], _direction(model, labels, faint, rng)
    factor = direction @ data - (direction @ loadings) @ factors
    factors[which] = factor / (np.sqrt(np.mean(factor**2)) + 1e-9)
    if faint:
        loadings[:, which] = 0.05 * np.sqrt(len(data)) * direction / np.linalg.norm(direction)
    else:
        loadings[:, which] = 0.9 * (data @ factors[which] - loadings @ (factors @ factors[which])) / data.shape[1]
    model.shared[POPULATION_MEAN + 2 * which] = loadings[:, which].mean()
    model.switches[FACTORS] += 1


def _direction(model: Overall, labels: np.ndarray, faint: bool, rng: np.random.Generator) -> np.ndarray:
    """By power iteration on the pairs in different clusters. A faint first factor is the same for all neurons."""
    first, (neurons, columns) = not model.switches[FACTORS], model.population.data.shape
    direction = np.ones(neurons, np.float32) if first else rng.standard_normal((neurons,), np.float32)
    if faint and first:
        return direction
    between = model.gram * ((labels[:, None] != labels) | (labels == 0))
    for _ in range(12):
        direction = between @ direction + faint * columns * direction
        direction /= np.linalg.norm(direction) + 1e-9
    return direction
