"""Do pairs explain a group's firing patterns? Score tests of every higher term against the pairwise loglinear model."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr
from threadpoolctl import threadpool_limits

from cofire.core.checks.catalogue import FEWEST_NEURONS, MOST_NEURONS
from cofire.core.checks.finding import Finding, holm, table
from cofire.core.checks.loglinear import Loglinear, fit_loglinear, moments, products
from cofire.core.dropouts import lost_trials
from cofire.core.errors import InputError
from cofire.core.recording import Recording
from cofire.core.spikes import windows

FEWEST_TRIALS = 10
LEVEL = 0.05
SHOWN = 10  # terms


@threadpool_limits.wrap(1)  # its many small products only wait for each other on several threads
def interactions(recording: Recording, neurons: Sequence[str]) -> Finding:
    """Test the neurons with these IDs. A neuron is on in a bin if it is above its mean for that condition and bin.

    Tables: `terms` (the strongest of order 3 and up), `patterns` and `together` (how many neurons are on at once).
    """
    group = recording.select(neurons=_positions(recording, neurons))
    size, (pattern, stratum, trial) = len(group.neuron), _patterns(group)
    seen = np.zeros((stratum.max() + 1, 2**size))
    np.add.at(seen, (stratum, pattern), 1)
    every = np.arange(2**size)
    order = np.bitwise_count(every)
    pairs, higher = every[order == 2], every[order > 2]
    pairwise, independent = fit_loglinear(seen, pairs), fit_loglinear(seen, every[:0])

    z = _scores(pairwise, seen, pairs, higher, pattern, stratum, trial)
    p, triple = 2 * stdtr(trial.max(), -np.abs(z)), order[higher] == 3
    for family in (triple, ~triple):  # triples are the fewest and the likeliest, so they get half the level
        p[family] = np.minimum(holm(p[family]) * (1 if size == FEWEST_NEURONS else 2), 1)
    best = np.lexsort((-np.abs(z), p))[:SHOWN]
    names = [", ".join(group.neuron[(term >> np.arange(size)) % 2 > 0]) for term in higher[best]]
    strength = [fit_loglinear(seen, np.r_[pairs, term]).theta[-1] for term in higher[best]]

    expected = {"pairwise": pairwise.chances, "independent": independent.chances}
    totals = {"observed": seen.sum(axis=0)} | {name: seen.sum(axis=1) @ value for name, value in expected.items()}
    codes = [f"{code:0{size}b}"[::-1] for code in every]
    return Finding(
        _summary(names, p[best], int(np.sum(p < LEVEL)), len(higher), len(pattern)),
        {
            "terms": table(neurons=names, order=order[higher[best]], strength=strength, z=z[best], p=p[best]),
            "patterns": table(pattern=codes, **totals),
            "together": table(on=np.arange(size + 1), **{k: np.bincount(order, v) for k, v in totals.items()}),
        },
    )


def _positions(recording: Recording, neurons: Sequence[str]) -> np.ndarray:
    ids, wanted = recording.neuron.tolist(), list(dict.fromkeys(map(str, neurons)))
    if not FEWEST_NEURONS <= len(wanted) <= MOST_NEURONS:
        raise InputError(
            f"The test takes {FEWEST_NEURONS} to {MOST_NEURONS} different neurons, and {len(wanted)} were chosen."
        )
    if unknown := [neuron for neuron in wanted if neuron not in ids]:
        raise InputError(f"The recording has no neuron {unknown[0]}. Its IDs begin {', '.join(ids[:5])}.")
    return np.array([ids.index(neuron) for neuron in wanted])


def _patterns(group: Recording) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each bin in which all the neurons were observed: its pattern, its stratum and its trial, numbered from 0."""
    binary = np.isin(np.nan_to_num(group.counts), (0, 1)).all()
    on = group.counts > (0 if binary else group.cell_means()[:, group.condition_index])
    trial, bin_ = np.nonzero((np.isfinite(group.counts) & ~lost_trials(group)[..., None]).all(axis=0))
    if (trials := len(np.unique(trial))) < FEWEST_TRIALS:
        raise InputError(f"These neurons were observed together in {trials} trials; {FEWEST_TRIALS} are needed.")
    on, window = on[:, trial, bin_], windows(group.counts.shape[2])
    if (still := on.all(axis=1) | ~on.any(axis=1)).any():
        raise InputError(f"Neuron {group.neuron[still][0]} never changes from trial to trial. Leave it out.")
    stratum = np.unique(group.condition_index[trial] * len(window) + window[bin_], return_inverse=True)[1]
    return (1 << np.arange(len(on))) @ on, stratum, np.unique(trial, return_inverse=True)[1]


def _scores(
    model: Loglinear,
    seen: np.ndarray,
    pairs: np.ndarray,
    higher: np.ndarray,
    pattern: np.ndarray,
    stratum: np.ndarray,
    trial: np.ndarray,
) -> np.ndarray:
    """Per higher term, its z-score once the rates and the pairs have explained what they can.

    The variance is the larger of the model's and that over whole trials: the first misses dependence between a trial's
    bins, and the second misses patterns too rare to have been seen.
    """
    size, count = seen.shape[1].bit_length() - 1, len(pairs)
    features, signs = products(size, np.r_[pairs, higher]), products(size, 1 << np.arange(size))
    found = moments(model.chances, seen.sum(axis=1), features)
    by_trial = np.zeros((trial.max() + 1, features.shape[1]))
    for place in range(len(seen)):
        trials, row = np.unique(trial[stratum == place], return_inverse=True)
        tally = np.zeros((len(trials), seen.shape[1]))
        np.add.at(tally, (row, pattern[stratum == place]), 1)
        met = np.flatnonzero(tally.any(axis=0))
        left = features[met] - found.mean[place] - (signs[met] - found.signs[place]) @ found.slope[place]
        by_trial[trials] += tally[:, met] @ left
    cross = found.information[:count, count:]
    slope = np.linalg.solve(found.information[:count, :count], cross)
    scores = by_trial[:, count:] - by_trial[:, :count] @ slope
    modelled = np.diag(found.information)[count:] - (cross * slope).sum(axis=0)
    return scores.sum(axis=0) / np.sqrt(np.maximum(modelled, (scores**2).sum(axis=0)))


def _summary(names: list[str], p: np.ndarray, found: int, terms: int, bins: int) -> str:
    if not found:
        tested = "the triple's term is within" if terms == 1 else f"all {terms} higher terms are within"
        return f"Pairs are enough to explain these {bins:,} patterns: {tested} chance (least adjusted p {p[0]:.2g})."
    return (
        f"Pairs do not explain these {bins:,} patterns: {found} of {terms} higher terms "
        f"{'is' if found == 1 else 'are'} beyond chance, above all that of neurons {names[0]} (adjusted p {p[0]:.2g}). "
        "An unrecorded common input can do this, as can a joint effect."
    )
