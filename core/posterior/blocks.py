"""The matrices that kept draws of the block model stand for.

A draw has each neuron's lambda as `within` (1 if it is alone), and the lower `triangle` of A, row by row with the
blocks in the order of their labels.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cofire.core.posterior.parameters import NamedParameters


class Blocks(NamedTuple):
    """Draws for the K reported clusters, whatever blocks each draw put their neurons in."""

    correlation: np.ndarray  # draw x K x K: the mean correlation between two clusters, or within one
    between: np.ndarray  # draw x K x K: A
    within: np.ndarray  # draw x K: lambda


def block_basis(labels: np.ndarray) -> np.ndarray:
    """Block x neuron: the orthonormal vectors that are constant on one block."""
    members = labels == np.unique(labels[labels > 0])[:, None]
    return members / np.sqrt(members.sum(axis=1, keepdims=True))


def _unpack(triangle: np.ndarray, blocks: int) -> np.ndarray:
    matrix, (rows, columns) = np.zeros((blocks, blocks)), np.tril_indices(blocks)
    matrix[rows, columns] = matrix[columns, rows] = triangle[: len(rows)]
    return matrix


def _terms(parameters: NamedParameters) -> Iterator[tuple[np.ndarray, ...]]:
    """A draw's covariance is diag(within) + basis' middle basis; gives these three and the variances, draw by draw."""
    draws = parameters.labels, parameters.own["within"].astype(float), parameters.shared["triangle"]
    for labels, within, triangle in zip(*draws, strict=True):
        basis = block_basis(labels)
        middle = _unpack(triangle, len(basis)) - np.diag(basis**2 @ within)
        yield within, basis, middle, within + ((middle @ basis) * basis).sum(axis=0)


def mean_correlation(parameters: NamedParameters) -> np.ndarray:
    """The posterior mean, which is the best estimate in the Frobenius distance that the poster reports."""
    total = np.zeros((parameters.labels.shape[1],) * 2)
    for _, basis, middle, variance in _terms(parameters):
        scaled = basis / np.sqrt(variance)
        total += scaled.T @ middle @ scaled
    np.fill_diagonal(total, len(parameters.labels))
    return total / len(parameters.labels)


def reported_blocks(parameters: NamedParameters, cluster: np.ndarray) -> Blocks:
    """`cluster` is over the same neurons as the parameters. Every cluster needs two of them."""
    reported = block_basis(cluster)
    sizes, members = (reported > 0).sum(axis=1), (reported > 0).astype(float)
    pairs, draws = np.outer(sizes, sizes) - np.diag(sizes), []
    for diagonal, basis, middle, variance in _terms(parameters):
        between, sums = (
            (rows * diagonal) @ rows.T + (rows @ basis.T) @ middle @ (basis @ rows.T)
            for rows in (reported, members / np.sqrt(variance))
        )
        draws.append(((sums - np.diag(sizes)) / pairs, between, (members @ variance - np.diag(between)) / (sizes - 1)))
    return Blocks(*(np.array(part, np.float32) for part in zip(*draws, strict=True)))
