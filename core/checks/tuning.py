"""Clusters against tuning: cosine fits (Georgopoulos and others 1982), and whether members prefer one direction."""

from collections.abc import Sequence

import numpy as np
from scipy.special import fdtrc

from cofire.core.checks.finding import Finding, holm, table
from cofire.core.dropouts import lost_trials
from cofire.core.errors import InputError
from cofire.core.recording import Recording

LEVEL = 0.05
PERMUTATIONS, BATCH = 9999, 101  # a batch stays in the cache
FEWEST_DIRECTIONS = 3


def condition_angles(recording: Recording) -> tuple[np.ndarray, str]:
    """Per condition its angle in degrees, and how the labels were understood."""
    try:
        values = recording.conditions.astype(float)
    except ValueError:
        raise InputError(
            f"Conditions such as “{recording.conditions[0]}” are no angles. Give one angle for each, in degrees, "
            f"in this order: {', '.join(map(str, recording.conditions[:12]))}."
        ) from None
    if len(values) > 1 and values[0] in (0, 1) and (np.diff(values) == 1).all():
        return np.arange(len(values)) * 360 / len(values), "evenly spaced round the circle, in order"
    if (values % 1).any() and np.abs(values).max() <= 2 * np.pi + 0.01:
        return np.degrees(values), "radians"
    return values, "degrees"


def tuning(
    recording: Recording, cluster: np.ndarray, angles: Sequence[float] | None = None, period: float = 360
) -> Finding:
    """Fit rate = baseline + depth cos(angle - preferred) to each neuron, and test the clusters (`Result.cluster`).

    Args:
        angles: in degrees, per sorted condition, where the labels do not tell.
        period: 360 for directions, 180 for orientations.

    Tables: `neurons` and `clusters`. Only neurons whose fit is significant enter the test.
    """
    degrees, reading = (np.array(angles, float), "the angles given") if angles else condition_angles(recording)
    if degrees.shape != recording.conditions.shape or not np.isfinite(degrees).all():
        raise InputError(f"Expected {len(recording.conditions)} angles, one for each condition; found {degrees.size}.")
    if len(np.unique(np.round(degrees % period, 6))) < FEWEST_DIRECTIONS:
        raise InputError(
            f"A cosine needs at least {FEWEST_DIRECTIONS} different directions, and these data have fewer."
        )
    phase = 2 * np.pi * degrees[recording.condition_index] / period
    baseline, vector, explained, p = _cosines(recording, phase)
    tuned = (p < LEVEL) & (cluster >= 0)
    counts, mean, chances, overall = _permutation_test(vector[tuned] / np.abs(vector[tuned]), cluster[tuned], cluster)

    def in_degrees(vectors: np.ndarray) -> np.ndarray:
        return np.angle(vectors) % (2 * np.pi) * period / (2 * np.pi)

    neurons = table(
        neuron=recording.neuron,
        cluster=cluster,
        baseline=baseline,
        depth=np.abs(vector),
        preferred=in_degrees(vector),
        explained=explained,
        p=p,
        tuned=tuned,
    )
    clusters = table(
        cluster=1 + np.arange(len(counts)), tuned=counts, preferred=in_degrees(mean), alignment=np.abs(mean), p=chances
    )
    opening = f"{tuned.sum()} of {np.sum(cluster >= 0)} neurons are cosine tuned (conditions read as {reading})."
    return Finding(f"{opening} {_verdict(chances, overall)}", {"neurons": neurons, "clusters": clusters})


def _cosines(recording: Recording, phase: np.ndarray) -> tuple[np.ndarray, ...]:
    """Per neuron: the baseline, depth x e^(i preferred), the share of variance between trials explained, and its p."""
    design, present = np.c_[np.ones(len(phase)), np.cos(phase), np.sin(phase)], np.isfinite(recording.counts)
    # A trial with missing bins is judged against the mean of the bins that it has.
    course = np.nansum(recording.counts, axis=1, keepdims=True) / np.maximum(present.sum(axis=1, keepdims=True), 1)
    rates = np.nansum(recording.counts - course, axis=2) / np.maximum(present.sum(axis=2), 1) + course.mean(axis=2)
    rates = recording.as_rates(rates)
    fits = np.full((len(rates), 5), np.nan)
    for fit, rate, seen in zip(fits, rates, present.any(axis=2) & ~lost_trials(recording), strict=True):
        if seen.sum() > 3 and np.ptp(rate[seen]) > 0:
            fit[:3], left, rank, _ = np.linalg.lstsq(design[seen], rate[seen])
            if rank == 3:
                fit[3] = min(1 - left[0] / (rate[seen].var() * seen.sum()), 1 - 1e-12)
                fit[4] = fdtrc(2, seen.sum() - 3, max(fit[3], 0) / (1 - fit[3]) * (seen.sum() - 3) / 2)
    return fits[:, 0], fits[:, 1] + 1j * fits[:, 2], fits[:, 3], fits[:, 4]


def _permutation_test(
    directions: np.ndarray, labels: np.ndarray, cluster: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Per cluster its tuned members, their mean direction and its adjusted p; and the p of all clusters together.

    Directions are dealt anew among the tuned neurons, so a bias of the whole population is no evidence.
    """
    member = (labels[:, None] == np.arange(1, cluster.max() + 1)).astype(float)
    counts, rng = member.sum(axis=0).astype(int), np.random.default_rng(0)
    sums, tested = directions @ member, (counts > 1) & (counts < len(labels))
    mean, chances = np.where(counts > 0, sums / np.maximum(counts, 1), np.nan), np.full(len(counts), np.nan)
    if not tested.any():
        return counts, mean, chances, np.nan
    batches = (rng.permuted(np.tile(directions, (BATCH, 1)), axis=1) for _ in range(PERMUTATIONS // BATCH))
    dealt = np.abs(np.concatenate([batch @ member[:, tested] for batch in batches])) + 1e-9
    length = np.abs(sums[tested])
    chances[tested] = holm((1 + (dealt >= length).sum(axis=0)) / (1 + PERMUTATIONS))
    as_large = dealt**2 @ (1 / counts[tested]) >= length**2 @ (1 / counts[tested])
    return counts, mean, chances, (1 + as_large.sum()) / (1 + PERMUTATIONS)


def _verdict(chances: np.ndarray, overall: float) -> str:
    if np.isnan(overall):
        return "No cluster can be tested: that takes two tuned members, and tuned neurons outside it."
    aligned = ", ".join(map(str, 1 + np.flatnonzero(chances < LEVEL)))
    general = (
        "more alike in preferred direction than" if overall < LEVEL else "no more alike in preferred direction than"
    )
    single = f"Clusters whose members share one: {aligned}." if aligned else "No single cluster stands out."
    return f"Over all clusters, members are {general} neurons picked at random (p {overall:.2g}). {single}"
