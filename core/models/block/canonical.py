"""Draws of A and lambda. `posterior.blocks` gives the matrices that they stand for."""

import numpy as np

from cofire.core.models.block.likelihood import EXCESS, MASS, RATE, WITHIN, Block
from cofire.core.posterior.blocks import block_basis


def draw_canonical(
    model: Block, labels: np.ndarray, shared: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each neuron's lambda and the triangle of A, from their conjugate posteriors given the blocks."""
    basis, gram, prior = block_basis(labels), model.sums.gram, model.prior
    members, scatter = basis > 0, basis @ gram @ basis.T
    sizes, blocks = members.sum(axis=1), len(basis)
    rate = shared[RATE] + (members @ np.diag(gram) - np.diag(scatter)) / 2
    within = rate / rng.standard_gamma(prior.shape + model.n * (sizes - 1) / 2)
    bartlett = np.tril(rng.standard_normal((blocks, blocks)), -1)
    bartlett += np.diag(np.sqrt(rng.chisquare(blocks + shared[EXCESS] + model.n - np.arange(blocks))))
    scale = scatter + np.diag(shared[MASS] * (1 + (sizes - 1) * shared[WITHIN]))
    root = np.linalg.solve(bartlett, np.linalg.cholesky(scale).T)
    return np.where(labels > 0, within @ members, 1), (root.T @ root)[np.tril_indices(blocks)]
