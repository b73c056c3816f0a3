"""Where a count chain starts: at the factor model's mode, with private effects from a linear approximation."""

import numpy as np

from cofire.core.background import Remainder
from cofire.core.models.counts.state import (
    DISPERSION,
    DRIFT,
    LEVEL,
    SCALE_MEDIANS,
    Counts,
    Observations,
    add_up,
    new_counts,
)
from cofire.core.models.factor.chains import OverallChain
from cofire.core.models.factor.linked import Layout, Linked, new_linked
from cofire.core.models.factor.model import named_loadings
from cofire.core.models.factor.neuron import GAIN, ODDS
from cofire.core.posterior.covariance import one_factor
from cofire.core.posterior.parameters import NamedParameters

CLIP = 4.0  # standard deviations; what lies beyond is left to the trial's level
LEAST_ODDS = 0.02


def cell_means(counts: np.ndarray, tries: np.ndarray, cell: np.ndarray, poisson: bool) -> np.ndarray:
    """Neuron x cell: the mean per try. Half a spike at the neuron's overall rate keeps it off 0 and 1."""
    spikes, exposure = (group_sums(values, cell) for values in (counts, tries))
    overall = (spikes.sum(axis=1, keepdims=True) + 0.5) / (exposure.sum(axis=1, keepdims=True) + 1)
    weight = 0.5 / (overall if poisson else np.minimum(overall, 1 - overall))
    return (spikes + weight * overall) / (exposure + weight)


def group_sums(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    return np.array([np.bincount(group, row) for row in values])


def link(mean: np.ndarray, poisson: bool) -> np.ndarray:
    return np.log(mean if poisson else mean / (1 - mean))


def started(
    seen: Observations,
    pilot: OverallChain,
    left: Remainder,
    layout: Layout,
    covariates: np.ndarray,
    rng: np.random.Generator,
) -> tuple[Counts, Linked]:
    """The count model near the state of a warmed-up pilot, whose partition and loadings it takes over.

    Args:
        layout: of the pilot's data; one cell unless neurons may leave home.
        covariates: covariate x column, at unit mean square.
    """
    own, labels, root = pilot.model.own, pilot.partition.labels, np.sqrt(seen.typical)[:, None]
    mean, pearson = _pearson(seen)
    slopes = np.linalg.lstsq(covariates.T, pearson.T)[0].T
    pearson -= slopes @ covariates
    spread = np.clip(pearson, -CLIP * pearson.std(axis=1, keepdims=True), CLIP * pearson.std(axis=1, keepdims=True))
    spread, tame = np.maximum(spread.std(axis=1, keepdims=True), 0.1), spread

    clusters = one_factor(NamedParameters(labels[None], named_loadings(own[None]), {}))
    precision = np.linalg.inv(clusters * np.outer(left.scale, left.scale) + left.loadings @ left.loadings.T)
    weighted = precision @ (tame / spread)
    private = spread * weighted / np.diag(precision)[:, None] + pearson - tame  # what the other neurons cannot predict
    latent, slopes = left.loadings.shape[1], np.c_[left.loadings * spread, slopes]
    prior = np.c_[slopes.mean(axis=0), slopes.var(axis=0) + 0.003]
    prior[latent:] = 0.0, 1.0

    linked = new_linked(pilot.model, pilot.partition, left.data, layout, pilot.prior.components)
    regressors = np.ascontiguousarray(np.r_[left.loadings.T @ weighted, covariates])  # another order would recompile
    model = new_counts(seen, linked, regressors, latent, prior)
    model.slopes[:] = slopes

    noise = np.mean(private**2, axis=1, keepdims=True)
    sizes = np.maximum((seen.waves**2).sum(axis=1), 1e-9)
    model.drift[:], model.scales[:, DRIFT] = _shrunk(
        private @ seen.waves.T / sizes / root, noise / root**2 / sizes, rng
    )
    private -= root * (model.drift @ seen.waves)
    bins = np.bincount(seen.trial)
    levels, model.scales[:, LEVEL] = _shrunk(group_sums(private, seen.trial) / bins / root, 1 / root**2 / bins, rng)
    model.levels[:] = np.sign(levels) * np.log1p(np.abs(levels))

    taken = root**2 * (np.mean((model.drift @ seen.waves) ** 2, axis=1) + model.scales[:, LEVEL] ** 2)[:, None]
    room = (spread**2 - 1 - taken)[:, 0] - (slopes[:, :latent] ** 2).sum(axis=1)
    shared = own[:, ODDS] / (1 + own[:, ODDS]) * (spread[:, 0] * left.scale / own[:, GAIN]) ** 2
    own[:, ODDS] = np.clip(shared, LEAST_ODDS, 500)
    shared = own[:, ODDS] * (labels > 0)
    model.scales[:, DISPERSION] = np.maximum(room - shared, 0.5 * SCALE_MEDIANS[DISPERSION])
    variance = (shared + (slopes**2).sum(axis=1))[:, None] / root**2
    model.means[:] = link(mean, seen.poisson) - seen.poisson * 0.5 * np.log1p(variance)
    add_up(model)
    return model, linked


def _pearson(seen: Observations) -> tuple[np.ndarray, np.ndarray]:
    """The cell means without each neuron's outlying trials, and the residuals in units of the counting noise."""
    usual = np.ones(seen.counts.shape, bool)
    for _ in range(2):
        mean = cell_means(seen.counts * usual, seen.tries * usual, seen.cell, seen.poisson)
        pearson = (seen.counts - seen.tries * mean[:, seen.cell]) / np.sqrt(seen.information[:, seen.cell])
        totals = group_sums(pearson, seen.trial)
        usual = (totals <= CLIP * totals.std(axis=1, keepdims=True))[:, seen.trial]
    return mean, pearson


def _shrunk(estimates: np.ndarray, variance: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A draw of each neuron's effects from noisy estimates, and their spread. Gross outliers are kept as they are."""
    scale = np.average(np.minimum(estimates**2 - variance, 1.0), axis=1, weights=1 / variance**2)[:, None]
    scale = np.maximum(scale, 0.03**2)
    trust = np.where(estimates**2 > 25 * variance, 1.0, scale / (scale + variance))
    return trust * estimates + np.sqrt(trust * variance) * rng.standard_normal(estimates.shape), np.sqrt(scale[:, 0])
