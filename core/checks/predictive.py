"""Predictive checks: do recordings simulated from a fit have the real one's Fano factors and correlations?"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cofire.core.checks.count_predictions import cells, draws, simulate_counts
from cofire.core.checks.finding import Finding, Progress, table
from cofire.core.errors import InputError
from cofire.core.findings.shared import cell_means
from cofire.core.models import MODELS, model_class
from cofire.core.models.counts.model import CountModel
from cofire.core.prepare import residuals
from cofire.core.recording import Recording
from cofire.core.result import Result
from cofire.core.spikes import whole_counts

REPLICATES = 40
BARS = 40
Z = 1.96

Replicate = tuple[np.ndarray, np.ndarray]  # neuron x trial x bin: the values that the model means, and as counts


def predictive_checks(recording: Recording, result: Result, progress: Progress = lambda share, doing: None) -> Finding:
    """Tables: `correlations`, a histogram with the range that the fit predicts, and for spike counts `fano`."""
    entry, rng = MODELS[result.settings.model], np.random.default_rng(result.settings.seed)
    if entry.profiles or entry.baseline:
        raise InputError(f"“{entry.title}” does not predict single trials. Check a fit of the factor model instead.")
    counts, kept = whole_counts(recording), result.cluster >= 0
    if "counting_noise" in result.extras:
        model = model_class(result.settings.model)(recording, result.settings)
        assert isinstance(model, CountModel)
        seen, replicates = model.recording, _count_replicates(model, result, rng)
        counts = seen.counts if model.POISSON else None
    else:
        seen = recording if counts is None else replace(recording, counts=counts)
        replicates = _normal_replicates(seen, result, counts is not None, rng)

    missing, simulated, fano = np.where(np.isnan(seen.counts), np.nan, 0), [], []
    for done, (values, whole) in enumerate(replicates):
        progress(done / REPLICATES, "Simulating recordings from the fit")
        simulated.append(_correlations(replace(seen, counts=values + missing), kept, result))
        fano.append(_fano(replace(seen, counts=whole + missing))[kept])
    sentence, histogram = _histogram(_correlations(seen, kept, result), np.array(simulated))
    if counts is None:
        return Finding(sentence, {"correlations": histogram})
    observed, mean, reach = _fano(seen)[kept], np.mean(fano, axis=0), Z * np.std(fano, axis=0, ddof=1)
    above, below = np.sum(observed > mean + reach), np.sum(observed < mean - reach)
    spread = table(neuron=seen.neuron[kept], observed=observed, predicted=mean, low=mean - reach, high=mean + reach)
    return Finding(
        f"{sentence} The Fano factors of {kept.sum() - above - below} of {kept.sum()} neurons lie in their predicted "
        f"95% range; {above} lie above it and {below} below.",
        {"correlations": histogram, "fano": spread},
    )


def _count_replicates(model: CountModel, result: Result, rng: np.random.Generator) -> Iterator[Replicate]:
    condition = model.recording.condition_index
    seen = cells(model.counts, model.tries, condition, np.ones(len(condition), bool), model.POISSON)
    for draw in draws(result, REPLICATES):
        counts = simulate_counts(draw, seen, model.POISSON, rng).reshape(model.counts.shape)
        yield counts, counts


def _normal_replicates(seen: Recording, result: Result, counts: bool, rng: np.random.Generator) -> Iterator[Replicate]:
    """Normal values, or square roots, with each cell's mean, each neuron's variance and the fitted correlation."""
    roots = replace(seen, counts=np.sqrt(seen.counts)) if counts else seen
    mean = np.nan_to_num(cell_means(roots))[:, seen.condition_index]
    freedom = np.maximum(np.isfinite(roots.counts).sum(axis=(1, 2)) - len(seen.conditions) * mean.shape[2], 1)
    spread = np.sqrt(np.nansum((roots.counts - mean) ** 2, axis=(1, 2)) / freedom)
    values, vectors = np.linalg.eigh(np.nan_to_num(result.correlation).astype(float))
    root = spread[:, None] * vectors * np.sqrt(np.maximum(values, 0))
    for _ in range(REPLICATES):
        drawn = mean + np.tensordot(root, rng.standard_normal(mean.shape), 1)
        yield drawn, np.rint(np.maximum(drawn, 0) ** 2)


def _correlations(recording: Recording, kept: np.ndarray, result: Result) -> np.ndarray:
    """Of every pair, prepared as the factor model prepares them."""
    found = residuals(recording, result.settings.preset != "paper", result.settings.covariates)
    values = found.values[kept].reshape(kept.sum(), -1)
    values /= np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-9)
    return (values @ values.T)[np.triu_indices(len(values), 1)]


def _fano(recording: Recording) -> np.ndarray:
    """Per neuron, the variance over the mean of a bin's count, each summed over the cells."""
    mean, present = np.nan_to_num(cell_means(recording)), np.isfinite(recording.counts)
    squares = np.nansum((recording.counts - mean[:, recording.condition_index]) ** 2, axis=(1, 2))
    repeats = np.stack([present[:, recording.condition_index == c].sum(axis=1) for c in range(mean.shape[1])], axis=1)
    return squares / np.maximum((mean * np.maximum(repeats - 1, 0)).sum(axis=(1, 2)), 1e-9)


def _histogram(observed: np.ndarray, simulated: np.ndarray) -> tuple[str, dict[str, list[float]]]:
    edges = np.linspace(min(observed.min(), simulated.min()), max(observed.max(), simulated.max()), BARS + 1)
    low, middle, high = np.quantile([np.histogram(row, edges)[0] for row in simulated], [0.025, 0.5, 0.975], axis=0)
    bars = np.histogram(observed, edges)[0]
    sizes, size = np.sqrt(np.mean(simulated**2, axis=1)), np.sqrt(np.mean(observed**2))
    gap = (size - sizes.mean()) / sizes.std(ddof=1)
    verdict = "as large as" if abs(gap) < 3 else "larger than" if gap > 0 else "smaller than"
    sentence = (
        f"The correlations are {verdict} the fit predicts: their root mean square is {size:.3f}, against "
        f"{sizes.mean():.3f} ± {sizes.std(ddof=1):.3f} in {len(sizes)} simulated recordings."
    )
    centres = (edges[1:] + edges[:-1]) / 2
    return sentence, table(correlation=centres, observed=bars, predicted=middle, low=low, high=high)
