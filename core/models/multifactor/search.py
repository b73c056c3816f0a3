"""The start of a multi-factor chain: one-factor clusters, merged for as long as the evidence grows.

With many trials no sampler's move can turn two clusters of one factor into one of two, since every loading must turn
at once. So merges and ranks are judged here, by Laplace's approximation around the maximum likelihood.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from cofire.core.factor_analysis import Factors, factor_analysis, identifiable
from cofire.core.models.multifactor.likelihood import RANK_ODDS
from cofire.core.sampler.prior import Prior

LOADING_VARIANCE = 0.1  # about that of a loading's prior
Members = tuple[int, ...]


class Block(NamedTuple):
    evidence: float  # against its members being independent
    factors: Factors


def occam(parameters: float, n: int) -> float:
    """The nats that so many free loadings cost."""
    return float(0.5 * parameters * np.log1p(n * LOADING_VARIANCE))


def best_block(correlation: np.ndarray, n: int, most: int) -> Block:
    """The factor analysis of one cluster, at the rank of greatest evidence."""
    size, best = len(correlation), None
    for rank in range(1, min(most, identifiable(size)) + 1):
        factors = factor_analysis(correlation, rank)
        evidence = n * factors.gain(correlation) - occam(size * rank - rank * (rank - 1) / 2, n)
        evidence += (rank - 1) * np.log(RANK_ODDS)
        if best and evidence < best.evidence:
            break
        best = Block(evidence, factors)
    assert best
    return best


def merged(data: np.ndarray, labels: np.ndarray, prior: Prior, most: int) -> dict[Members, Block]:
    """The clusters after all worthwhile merges."""
    n = data.shape[1]
    correlation = (data @ data.T).astype(float) / n

    @cache
    def block(members: Members) -> Block:
        return best_block(correlation[np.ix_(members, members)], n, most)

    def log_prior(groups: list[Members]) -> float:
        sizes = [len(group) for group in groups]
        return float(prior.by_count[sum(sizes), len(sizes)] + prior.by_size[sizes].sum())

    groups = [tuple(np.flatnonzero(labels == k).tolist()) for k in np.flatnonzero(np.bincount(labels) > 1) if k]
    while len(groups) > 1:
        for first, second in _likely_merges(correlation, groups, n):
            parts = groups[first], groups[second]
            trial = [*(group for group in groups if group not in parts), tuple(sorted(parts[0] + parts[1]))]
            gain = block(trial[-1]).evidence - sum(block(part).evidence for part in parts)
            if gain + log_prior(trial) - log_prior(groups) > 0:
                groups = trial
                break
        else:
            break
    return {group: block(group) for group in groups}


def _likely_merges(correlation: np.ndarray, groups: list[Members], n: int) -> np.ndarray:
    """Pairs of groups that are correlated beyond chance, the most first, cut short where groups are many."""
    member = np.zeros((len(groups), len(correlation)))
    for row, group in zip(member, groups, strict=True):
        row[list(group)] = 1
    pairs = np.outer(member.sum(axis=1), member.sum(axis=1))
    excess = np.triu((n * member @ correlation**2 @ member.T - pairs) / np.sqrt(2 * pairs), 1)  # a z-score
    return np.argwhere(excess > 3)[np.argsort(-excess[excess > 3])[: max(len(groups), 10)]]
