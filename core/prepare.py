"""From counts to residuals: what is left of a recording once everything private to a neuron is taken out."""

from typing import NamedTuple

import numpy as np

from cofire.core.bursts import burst_trials, crowded_bins
from cofire.core.dropouts import lost_trials
from cofire.core.errors import InputError
from cofire.core.recording import Recording, as_counts
from cofire.core.whiten import capped_scores, even_out, flatten_spectra, normal_scores

FEWEST_ACTIVE_TRIALS = 5
FEWEST_CONTRASTS = 3


class Residuals(NamedTuple):
    """Per neuron, trial and bin. Values are 0 where nothing was observed."""

    values: np.ndarray  # float32; with the noise, of variance near 1
    noise: np.ndarray  # neuron x condition x bin: the spread of the noise that makes up for a near-silent cell
    observed: np.ndarray
    active: np.ndarray  # where a value differs from the neuron's lowest: for counts, where it spiked
    exposure: np.ndarray  # neuron x condition x bin: the relative size that a shared signal would have
    reach: np.ndarray  # per neuron: the size that a change of gain would have, where its exposure is 1
    covariates: np.ndarray  # trial x q: orthonormal directions that were regressed out


def exclusions(recording: Recording) -> dict[int, str]:
    """The neurons that cannot be analysed, by position, with the reason."""
    observed = _observed(recording)
    above, lowest = _active(recording, observed)
    active = above.any(axis=2).sum(axis=1)
    varies = np.abs(_centre(np.nan_to_num(recording.counts), observed, recording.condition_index)).max(axis=(1, 2))
    size = np.abs(np.nan_to_num(recording.counts)).max(axis=(1, 2))
    fewest = fewest_active(recording.counts.shape[1])
    reasons = {}
    for neuron in range(len(active)):
        if not observed[neuron].any():
            reasons[neuron] = "never observed twice in one condition"
        elif active[neuron] == 0:
            reasons[neuron] = "silent" if lowest[neuron] == 0 else "constant"
        elif varies[neuron] <= 1e-12 * size[neuron]:
            reasons[neuron] = "the same in every trial of a condition"
        elif active[neuron] < fewest:
            reasons[neuron] = f"active in only {active[neuron]} of the trials; {fewest} are needed"
    return reasons


def fewest_active(trials: int | np.ndarray) -> int | np.ndarray:
    """In how many of so many trials a neuron must be active for its residuals to mean something."""
    return np.minimum(FEWEST_ACTIVE_TRIALS, np.maximum(trials // 2, 2))


def order_is_lost(recording: Recording) -> bool:
    """Whether trials come sorted by condition, so that slow drift can be removed only within each."""
    return 0 < int(np.count_nonzero(np.diff(recording.condition_index))) < len(recording.conditions)


def residuals(recording: Recording, whiten: bool = True, covariates: tuple[str, ...] = ()) -> Residuals:
    """Square roots of counts less each cell's mean and the covariates' effect.

    `whiten` also tames the tails, as of artefact trials, and removes each neuron's slow drift and the
    dependence between its bins, evens out its cells, and treats what was lost or is an artefact as missing.
    """
    spoilt = _spoilt(recording) if whiten else None
    observed, condition = _observed(recording, spoilt), recording.condition_index
    design = _design(recording, covariates)
    values, counts = _deviations(recording, observed)
    spread = _cell_sums(values**2, condition)
    varies = spread > 1e-20 * spread.max(axis=(1, 2), keepdims=True)
    if whiten:
        tame = normal_scores if counts is None else capped_scores
        values = _centre(tame(_regress(values, observed, design, condition), observed), observed, condition)
    values = _regress(values, observed, design, condition)
    values = (flatten_spectra(values) if whiten else values) * observed * varies[:, condition]
    squares, freedom = _squares(values, observed, condition)
    if whiten:
        scale, noise = even_out(squares, _over_cells(np.maximum, values**2, condition), freedom)
    else:
        variance = squares.sum(axis=(1, 2)) / np.maximum(freedom.sum(axis=(1, 2)), 1)
        noise = np.zeros_like(squares)
        scale = noise + 1 / np.sqrt(np.maximum(variance, 1e-300))[:, None, None]

    signal = squares * scale**2
    sizes = _exposure(counts, observed, signal / np.maximum(signal + freedom * noise**2, 1e-300), condition)
    values = (values * scale[:, condition]).astype(np.float32)
    return Residuals(values, noise.astype(np.float32), observed, _active(recording, observed)[0], *sizes, design)


def variances(recording: Recording) -> tuple[np.ndarray, np.ndarray]:
    """Neuron x condition x bin: the sum of squares around the cell's mean, and its degrees of freedom."""
    observed = _observed(recording)
    return _squares(_deviations(recording, observed)[0], observed, recording.condition_index)


def _deviations(recording: Recording, observed: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The values, or the square roots of counts, less each cell's mean; and the counts, if that is what they are."""
    raw = np.where(observed, recording.counts, 0.0)
    counts = as_counts(raw)
    return _centre(raw if counts is None else np.sqrt(counts), observed, recording.condition_index), counts


def _squares(values: np.ndarray, observed: np.ndarray, condition: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return _cell_sums(values**2, condition), np.maximum(_cell_sums(observed, condition) - 1, 0)


def _active(recording: Recording, observed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where a value lies above its neuron's lowest, and each neuron's lowest."""
    lowest = np.where(observed, recording.counts, np.inf).min(axis=(1, 2))
    return observed & (recording.counts > lowest[:, None, None]), lowest


def _exposure(
    counts: np.ndarray | None, observed: np.ndarray, real: np.ndarray, condition: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Exposure and reach, from each cell's rate, its observed share, and the `real` share of its variance."""
    everywhere = np.ones_like(observed)
    size = _cell_means(observed if counts is None else counts, everywhere, condition)
    if counts is not None and counts.max() == 1:  # a bin that nearly always has a spike hardly shows its rate
        size = (1 - size) * np.log(np.maximum(1 - size, 1e-300)) ** 2 / np.maximum(size, 1e-300)
    size *= real * _cell_means(observed, everywhere, condition)
    # The mean square must stay 1: with less, a neuron could join any cluster at no cost, as with a loading of 0.
    mean_size = np.average(size, axis=1, weights=np.bincount(condition)).mean(axis=1)
    return np.sqrt(size / np.maximum(mean_size, 1e-300)[:, None, None]), np.sqrt(mean_size)


def _spoilt(recording: Recording) -> np.ndarray:
    return (lost_trials(recording) | burst_trials(recording))[:, :, None] | crowded_bins(recording)


def _observed(recording: Recording, lost: np.ndarray | None = None) -> np.ndarray:
    """Observed entries, less those that are the only one in their cell and so say nothing about variability."""
    present = ~np.isnan(recording.counts) & (True if lost is None else ~lost)
    return present & (_cell_sums(present, recording.condition_index) >= 2)[:, recording.condition_index]


def _over_cells(operation: np.ufunc, values: np.ndarray, condition: np.ndarray) -> np.ndarray:
    order = np.argsort(condition, kind="stable")
    starts = np.searchsorted(condition[order], np.arange(condition.max() + 1))
    return operation.reduceat(values[:, order], starts, axis=1, dtype=float)


def _cell_sums(values: np.ndarray, condition: np.ndarray) -> np.ndarray:
    return _over_cells(np.add, values, condition)


def _cell_means(values: np.ndarray, observed: np.ndarray, condition: np.ndarray) -> np.ndarray:
    return _cell_sums(values * observed, condition) / np.maximum(_cell_sums(observed, condition), 1)


def _centre(values: np.ndarray, observed: np.ndarray, condition: np.ndarray) -> np.ndarray:
    return (values - _cell_means(values, observed, condition)[:, condition]) * observed


def _design(recording: Recording, names: tuple[str, ...]) -> np.ndarray:
    """An orthonormal basis of the covariates' variation within conditions. A missing value counts as typical."""
    trials = recording.counts.shape[1]
    for name in names:
        if name not in recording.covariates:
            offered = ", ".join(recording.covariates) or "none"
            raise InputError(f"The recording has no covariate named {name!r}. It has: {offered}.")
    table = np.array([recording.covariates[name] for name in names], float).reshape(-1, trials, 1)
    centred = _centre(np.nan_to_num(table), np.isfinite(table), recording.condition_index)[:, :, 0].T
    sizes = np.abs(np.nan_to_num(table)).max(axis=(1, 2), initial=1e-300)
    basis, strength, _ = np.linalg.svd(centred / sizes, full_matrices=False)
    design = basis[:, strength > 1e-10]
    contrasts = trials - len(recording.conditions) - design.shape[1]
    if contrasts < FEWEST_CONTRASTS:
        raise InputError(
            f"{trials} trials in {len(recording.conditions)} conditions, with {design.shape[1]} covariates, leave "
            f"{max(contrasts, 0)} comparisons between repeats; at least {FEWEST_CONTRASTS} are needed. "
            "Check that the condition column repeats, or merge conditions."
        )
    return design


def _regress(values: np.ndarray, observed: np.ndarray, design: np.ndarray, condition: np.ndarray) -> np.ndarray:
    """Least squares per neuron and bin, on the trials in which it was observed."""
    done: list[np.ndarray] = []
    for column in design.T:
        direction = _centre(np.broadcast_to(column[:, None], values.shape), observed, condition)
        for earlier in done:
            direction -= earlier * (earlier * direction).sum(axis=1, keepdims=True)
        direction /= np.maximum(np.linalg.norm(direction, axis=1, keepdims=True), 1e-6)
        values = values - direction * (direction * values).sum(axis=1, keepdims=True)
        done.append(direction)
    return values
