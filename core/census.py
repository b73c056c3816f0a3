"""What a result's clusters are, and how many there are of each kind. Every table and sentence counts them here."""

from typing import NamedTuple

import numpy as np

from cofire.core.posterior.coclustering import CALLED
from cofire.core.result import Result

GROUP, STRETCH = "distinct group", "stretch of a gradient"
VARIANCE_PARTS = ("groups", "stretches", "background", "own")  # the columns of `Result.variance_parts`


class Census(NamedTuple):
    """A count is None where it needs the clusters' verdicts, and the fit gave none."""

    clusters: int
    distinct_groups: int | None
    stretches: int | None
    members: int
    unsure: int
    alone: int
    pairs_called: int
    pairs_called_in_groups: int | None  # those whose two neurons are members of one distinct group


def cluster_verdicts(distinct: np.ndarray | None) -> dict[int, str]:
    """From `Result.cluster_distinct`: GROUP or STRETCH by cluster number. Empty if the fit gave no verdicts."""
    flags = () if distinct is None else distinct
    return {number: GROUP if flag else STRETCH for number, flag in enumerate(flags, 1)}


def census(result: Result) -> Census:
    distinct, cluster, status = result.cluster_distinct, result.cluster, result.status
    called = np.triu(result.coclustering > CALLED, 1)
    groups = stretches = in_groups = None
    if distinct is not None:
        groups, stretches = int(distinct.sum()), int((~distinct).sum())
        in_group = np.isin(cluster, 1 + np.flatnonzero(distinct))
        in_groups = int(np.sum(called & (cluster[:, None] == cluster) & in_group))
    members, unsure, alone = (int(np.sum(status == name)) for name in ("member", "unsure", "alone"))
    return Census(max(int(cluster.max()), 0), groups, stretches, members, unsure, alone, int(called.sum()), in_groups)


def variance_shares(result: Result) -> dict[str, float] | None:
    """By VARIANCE_PARTS, the mean share of an analysed neuron's variance."""
    if result.variance_parts is None:
        return None
    return dict(zip(VARIANCE_PARTS, np.nanmean(result.variance_parts, axis=0, dtype=float).tolist(), strict=True))
