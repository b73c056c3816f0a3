"""A copy of a recording that shares as much variance, in as many dimensions, but has no groups.

Within each condition and bin, a neuron's own values are dealt anew to the trials, in the order of a normal latent
variable (a Gaussian copula). So its rates, its spread and its gaps stay exactly. The latent variables share factors on
which the neurons load by degrees.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cofire.core.background.dimensions import shared_dimensions, true_sizes
from cofire.core.errors import InputError
from cofire.core.panels import Panel, contrasts, split_panels
from cofire.core.prepare import Residuals, exclusions, residuals
from cofire.core.recording import Recording

MOST_SHARED = 0.95  # of a latent variable's variance
ROUNDS, TOLERANCE = 8, 0.02  # of calibration, and the relative error in the shared variance at which it stops
SCALINGS = 20  # of rows and columns in turn


class Sharing(NamedTuple):
    """A factor analysis of the residuals, blind to whether a factor is a group's or the background's."""

    neurons: np.ndarray  # the positions of those that can be analysed
    loadings: np.ndarray  # those neurons x dimension, without what chance adds to their size

    @property
    def share(self) -> float:
        """Of a neuron's variance, on average."""
        return float((self.loadings**2).sum(axis=1).mean())

    @property
    def dimensions(self) -> int:
        return self.loadings.shape[1]


class Template(NamedTuple):
    """What copies are drawn from. Neurons that cannot be analysed, and values that a fit sets aside, stay in place."""

    recording: Recording
    movable: np.ndarray  # neuron x trial x bin
    loadings: np.ndarray  # neuron x factor, of the latent variables
    fidelity: np.ndarray  # per neuron: the correlation of its residuals with its latent variable

    def repeated(self, times: int) -> Template:
        """With so many times the trials."""
        trials = np.tile(np.arange(len(self.recording.condition)), times)
        return self._replace(recording=self.recording.select(trials=trials), movable=self.movable[:, trials])

    def with_factors(self, loadings: np.ndarray) -> Template:
        """With further factors, on which the residuals have these loadings, as far as each neuron has room for them."""
        room = np.maximum(MOST_SHARED - (self.loadings**2).sum(axis=1), 0)
        return self._replace(loadings=np.c_[self.loadings, _at_most(loadings / self.fidelity[:, None], room)])

    def draw(self, rng: np.random.Generator) -> tuple[Recording, np.ndarray]:
        """A copy, and its factors as factor x trial x bin."""
        own = rng.standard_normal(self.movable.shape, np.float32)
        factors = rng.standard_normal((self.loadings.shape[1], *own.shape[1:]))
        own *= np.sqrt(1 - (self.loadings**2).sum(axis=1))[:, None, None]
        return self.dealt(np.tensordot(self.loadings, factors, 1) + own), factors

    def dealt(self, latent: np.ndarray) -> Recording:
        """The recording with each cell's movable values in the order of `latent`."""
        values = self.recording.counts.copy()
        for condition in range(len(self.recording.conditions)):
            trials = self.recording.condition_index == condition
            movable, cell = self.movable[:, trials], values[:, trials]
            order = np.argsort(np.where(movable, latent[:, trials], np.inf), axis=1)
            dealt = np.empty_like(cell)
            np.put_along_axis(dealt, order, np.sort(np.where(movable, cell, np.inf), axis=1), axis=1)
            values[:, trials] = np.where(movable, dealt, cell)
        return replace(self.recording, counts=values, simulated=True)


class Copy(NamedTuple):
    recording: Recording
    template: Template
    original: Sharing
    achieved: Sharing


def copy_without_groups(recording: Recording, covariates: tuple[str, ...] = (), seed: int = 0) -> Copy:
    """The shared variance is measured as a fit would see it, after the `covariates`.

    Ties among counts and the square root weaken what the latent variables share. So the copy is measured like the
    original, and drawn again from the same random numbers with corrected loadings, until the two agree.
    """
    found = residuals(recording, covariates=covariates)
    panel = split_panels(recording, "overall", found, exclusions(recording))[0]
    if len(panel.neurons) < 2:
        raise InputError("Fewer than two neurons can be analysed, so no cluster can be found.")
    original, rng = _sharing(recording, found, panel), np.random.default_rng([seed, 0])
    analysed = np.isin(np.arange(len(recording.neuron)), panel.neurons)
    template = Template(recording, found.observed & analysed[:, None, None], np.zeros((len(analysed), 0)), analysed)
    template = template._replace(fidelity=_fidelity(template, covariates, rng))
    shape, variances = _smooth_loadings(original.loadings, template.fidelity[analysed], rng)
    sizes = np.linalg.svdvals(original.loadings) ** 2

    attempts, gain, floor = [], 1.0, 0.0
    for _ in range(ROUNDS):
        loadings = np.zeros((len(analysed), original.dimensions))
        loadings[analysed] = _scaled(shape, gain * variances, np.maximum(sizes, floor))
        tried = template.with_factors(loadings)
        copy = tried.draw(np.random.default_rng([seed, 1]))[0]
        achieved = _sharing(copy, residuals(copy, covariates=covariates), panel)
        ratio = original.share / achieved.share if achieved.share else 1.0
        missing = original.dimensions - achieved.dimensions
        error = abs(ratio - 1) / TOLERANCE + abs(missing)
        attempts.append((error, Copy(copy, tried, original, achieved)))
        if error < 1 or not original.dimensions:
            break
        gain *= ratio
        if missing > 0:
            floor = 1.2 * max(floor, sizes[-1])
    return min(attempts, key=lambda attempt: attempt[0])[1]


def _sharing(recording: Recording, found: Residuals, panel: Panel) -> Sharing:
    data = contrasts(recording, found, panel, np.random.default_rng(0)).data
    vectors, values, _, noise, columns = shared_dimensions(data @ data.T / data.shape[1], data.shape[1])
    sizes = true_sizes(values, len(data) / columns)
    return Sharing(panel.neurons, np.sqrt(noise)[:, None] * vectors * np.sqrt(sizes))


def _fidelity(template: Template, covariates: tuple[str, ...], rng: np.random.Generator) -> np.ndarray:
    latent = rng.standard_normal(template.movable.shape, np.float32)
    values = residuals(template.dealt(latent), covariates=covariates).values
    trials = len(template.recording.condition)
    return np.clip(
        (values * latent).mean(axis=(1, 2)) * trials / (trials - len(template.recording.conditions)), 0.05, 1
    )


def _smooth_loadings(
    loadings: np.ndarray, fidelity: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Normal loadings with the mean and the covariance of these, and the variance that each neuron is to share.

    The neuron that shares most gets the longest row, and so on down. It keeps its own variance as far as that is near
    its row's. In few dimensions it must be very near: the few neurons that alone share a signal would be a group.
    """
    neurons, dimensions = loadings.shape
    own = (loadings**2).sum(axis=1)
    if not dimensions:
        return loadings, own
    _, _, axes = np.linalg.svd(loadings, full_matrices=False)
    relative = loadings @ axes.T / fidelity[:, None]
    mean = relative.mean(axis=0)
    drawn = mean + rng.standard_normal((neurons, neurons)) @ (relative - mean) / np.sqrt(neurons)
    drawn = drawn[np.argsort((drawn**2).sum(axis=1))][np.argsort(np.argsort((relative**2).sum(axis=1)))]
    drawn *= fidelity[:, None]
    smooth, leeway = (drawn**2).sum(axis=1), np.sqrt(dimensions)
    smooth *= own.sum() / smooth.sum()
    variances = np.clip(own, smooth / leeway, smooth * leeway)
    return drawn, variances * own.sum() / variances.sum()


def _scaled(loadings: np.ndarray, variances: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Nearby loadings with these sums of squares by neuron, and orthogonal columns in proportion to these sizes."""
    for _ in range(SCALINGS if loadings.size else 0):
        left, _, right = np.linalg.svd(loadings * np.sqrt(sizes), full_matrices=False)
        loadings = left @ right * np.sqrt(sizes)
        loadings *= np.sqrt(variances / (loadings**2).sum(axis=1))[:, None]
    return loadings


def _at_most(loadings: np.ndarray, variances: np.ndarray) -> np.ndarray:
    return loadings * np.sqrt(np.minimum(variances / np.maximum((loadings**2).sum(axis=1), 1e-12), 1))[:, None]
