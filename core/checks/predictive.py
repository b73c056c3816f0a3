"""Predictive checks: do recordings simulated from a fit have the real one's Fano factors and correlations?"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cofire.core.checks.count_predictions import cells, draws, simulate_counts
from cofire.core.checks.finding import Finding, table
from cofire.core.errors import InputError
from cofire.core.models import MODELS, model_class
from cofire.core.models.counts.model import CountModel
from cofire.core.parallel import in_parallel
from cofire.core.prepare import residuals
from cofire.core.progress import Progress, silent
from cofire.core.recording import Recording
from cofire.core.result import Result
from cofire.core.spikes import fano_factors, whole_counts

REPLICATES = 40
BARS = 40
Z = 1.96

# From a replicate's number and generator to neuron x trial x bin: the values that the model means, and as counts.
Simulator = Callable[[int, np.random.Generator], tuple[np.ndarray, np.ndarray]]


def predictive_checks(
    recording: Recording, result: Result, progress: Progress = silent, threads: int | None = None
) -> Finding:
    """Tables: `correlations`, a histogram with the range that the fit predicts, and for spike counts `fano`."""
    entry = MODELS[result.settings.model]
    if entry.profiles or entry.baseline:
        raise InputError(f"“{entry.title}” does not predict single trials. Check a fit of the factor model instead.")
    counts, kept = whole_counts(recording), result.cluster >= 0
    if "counting_noise" in result.extras:
        model = model_class(result.settings.model)(recording, result.settings)
        assert isinstance(model, CountModel)
        seen, simulate = model.recording, _count_simulator(model, result)
        counts = seen.counts if model.POISSON else None
    else:
        seen = recording if counts is None else replace(recording, counts=counts)
        simulate = _normal_simulator(seen, result, counts is not None)

    missing = np.where(np.isnan(seen.counts), np.nan, 0)

    def replicate(number: int) -> tuple[np.ndarray, np.ndarray]:
        values, whole = simulate(number, np.random.default_rng([result.settings.seed, number]))
        pairs = _correlations(replace(seen, counts=values + missing), kept, result)
        return pairs, fano_factors(replace(seen, counts=whole + missing))[kept]

    simulated, fano = [], []
    for pairs, factors in in_parallel(replicate, range(REPLICATES), threads):
        simulated.append(pairs)
        fano.append(factors)
        progress(len(fano) / REPLICATES, "Simulating recordings from the fit")
    sentence, histogram = _histogram(_correlations(seen, kept, result), np.array(simulated))
    if counts is None:
        return Finding(sentence, {"correlations": histogram})
    observed, mean, reach = fano_factors(seen)[kept], np.mean(fano, axis=0), Z * np.std(fano, axis=0, ddof=1)
    above, below = np.sum(observed > mean + reach), np.sum(observed < mean - reach)
    spread = table(neuron=seen.neuron[kept], observed=observed, predicted=mean, low=mean - reach, high=mean + reach)
    return Finding(
        f"{sentence} The Fano factors of {kept.sum() - above - below} of {kept.sum()} neurons lie in their predicted "
        f"95% range; {above} lie above it and {below} below.",
        {"correlations": histogram, "fano": spread},
    )


def _count_simulator(model: CountModel, result: Result) -> Simulator:
    condition = model.recording.condition_index
    seen = cells(model.counts, model.tries, condition, np.ones(len(condition), bool), model.POISSON)
    chosen = list(draws(result, REPLICATES))

    def simulate(number: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        counts = simulate_counts(chosen[number], seen, model.POISSON, rng).reshape(model.counts.shape)
        return counts, counts

    return simulate


def _normal_simulator(seen: Recording, result: Result, counts: bool) -> Simulator:
    """Normal values, or square roots, with each cell's mean, each neuron's variance and the fitted correlation."""
    roots = replace(seen, counts=np.sqrt(seen.counts)) if counts else seen
    mean = np.nan_to_num(roots.cell_means())[:, seen.condition_index]
    freedom = np.maximum(np.isfinite(roots.counts).sum(axis=(1, 2)) - len(seen.conditions) * mean.shape[2], 1)
    spread = np.sqrt(np.nansum((roots.counts - mean) ** 2, axis=(1, 2)) / freedom)
    values, vectors = np.linalg.eigh(np.nan_to_num(result.correlation).astype(float))
    root = spread[:, None] * vectors * np.sqrt(np.maximum(values, 0))

    def simulate(number: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        drawn = mean + np.tensordot(root, rng.standard_normal(mean.shape), 1)
        return drawn, np.rint(np.maximum(drawn, 0) ** 2)

    return simulate


def _correlations(recording: Recording, kept: np.ndarray, result: Result) -> np.ndarray:
    """Of every pair, prepared as the factor model prepares them."""
    found = residuals(recording, result.settings.preset != "paper", result.settings.covariates)
    values = found.values[kept].reshape(kept.sum(), -1)
    values /= np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-9)
    return (values @ values.T)[np.triu_indices(len(values), 1)]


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
