"""Draws of A and lambda, and the matrices that they stand for.

A kept draw has each neuron's lambda in `own` (1 if it is alone), and the lower triangle of A in `shared`, row by row
with the blocks in the order of their labels.
"""

from typing import NamedTuple

import numpy as np

from cofire.core.models.base import Parameters
from cofire.core.models.block.likelihood import EXCESS, MASS, RATE, WITHIN, Block


class Blocks(NamedTuple):
    """Draws for the K reported clusters, whatever blocks each draw put their neurons in."""

    correlation: np.ndarray  # draw x K x K: the mean correlation between two clusters, or within one
    between: np.ndarray  # draw x K x K: A
    within: np.ndarray  # draw x K: lambda


def block_basis(labels: np.ndarray) -> np.ndarray:
    """Block x neuron: the orthonormal vectors that are constant on one block."""
    members = labels == np.unique(labels[labels > 0])[:, None]
    return members / np.sqrt(members.sum(axis=1, keepdims=True))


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


def _unpack(triangle: np.ndarray, blocks: int) -> np.ndarray:
    matrix, (rows, columns) = np.zeros((blocks, blocks)), np.tril_indices(blocks)
    matrix[rows, columns] = matrix[columns, rows] = triangle[: len(rows)]
    return matrix


def _terms(labels: np.ndarray, own: np.ndarray, shared: np.ndarray) -> tuple[np.ndarray, ...]:
    """A draw's covariance is diag(within) + basis' middle basis; returns these three and the variances."""
    basis, within = block_basis(labels), own[:, 0].astype(float)
    middle = _unpack(shared, len(basis)) - np.diag(basis**2 @ within)
    return within, basis, middle, within + ((middle @ basis) * basis).sum(axis=0)


def mean_correlation(parameters: Parameters) -> np.ndarray:
    """The posterior mean, which is the best estimate in the Frobenius distance that the poster reports."""
    total = np.zeros((parameters.labels.shape[1],) * 2)
    for draw in zip(*parameters, strict=True):
        _, basis, middle, variance = _terms(*draw)
        scaled = basis / np.sqrt(variance)
        total += scaled.T @ middle @ scaled
    np.fill_diagonal(total, len(parameters.labels))
    return total / len(parameters.labels)


def reported_blocks(parameters: Parameters, cluster: np.ndarray) -> Blocks:
    """`cluster` is over the same neurons as the parameters. Every cluster needs two of them."""
    reported = block_basis(cluster)
    sizes, members = (reported > 0).sum(axis=1), (reported > 0).astype(float)
    pairs, draws = np.outer(sizes, sizes) - np.diag(sizes), []
    for draw in zip(*parameters, strict=True):
        diagonal, basis, middle, variance = _terms(*draw)
        between, sums = (
            (rows * diagonal) @ rows.T + (rows @ basis.T) @ middle @ (basis @ rows.T)
            for rows in (reported, members / np.sqrt(variance))
        )
        draws.append(((sums - np.diag(sizes)) / pairs, between, (members @ variance - np.diag(between)) / (sizes - 1)))
    return Blocks(*(np.array(part, np.float32) for part in zip(*draws, strict=True)))
