"""The Poisson and binary models bound to a recording."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from cofire.core.background import learn_background
from cofire.core.errors import InputError
from cofire.core.models.base import Chain, Pace, Parameters
from cofire.core.models.counts.chain import PRIVATE, CountChain
from cofire.core.models.counts.start import cell_means, link
from cofire.core.models.counts.state import Observations
from cofire.core.models.factor.linked import Layout
from cofire.core.models.factor.model import FactorModel, named_loadings
from cofire.core.models.factor.neuron import ODDS
from cofire.core.panels import Panel
from cofire.core.posterior.parameters import Named, by_name
from cofire.core.recording import Recording
from cofire.core.settings import Settings
from cofire.core.spikes import bin_widths, pooled, spike_counts, windows
from cofire.core.subsets import contrasts_of, draw_trials

WAVES = 12  # cosines over the recording that make up a neuron's drift
LEAST_INFORMATION = 0.05  # with less, loadings of a plausible size on its scale would be absurd on the link's


class CountModel(FactorModel):
    """`counts` and `tries` are neuron x trial x window, where a window is one bin unless fine bins were pooled."""

    POISSON = True

    def __init__(self, recording: Recording, settings: Settings, counts: np.ndarray, tries: np.ndarray) -> None:
        if settings.preset == "paper":
            raise InputError(f"The {settings.model} model has no published form. Use the default preset.")
        bins = recording.counts.shape[2]
        rates = np.where(tries > 0, counts * tries.max(axis=(0, 1)) / np.maximum(tries, 1), np.nan)
        times = recording.times if counts.shape[2] == bins else np.empty(0)
        super().__init__(replace(recording, counts=np.rint(rates), times=times), settings)
        self.counts, self.tries = np.nan_to_num(counts) * self.residuals.observed, tries * self.residuals.observed
        self.widths = bin_widths(recording) if self.POISSON else np.ones(counts.shape[2])
        self.roaming = self.linked and counts.shape[2] == bins

    def pace(self, panel: Panel) -> Pace:
        neurons = len(panel.neurons)
        draw = neurons * self.columns(panel) * (4e-8 + 1e-9 * np.sqrt(neurons))
        return Pace(self.setup_seconds(panel) + 7 * CountChain.BLOCK * draw, draw, CountChain.REFIT_DRAWS)

    def chain(self, panel: Panel, share: float, rng: np.random.Generator) -> Chain:
        chosen, neurons = draw_trials(self.recording, share, rng), len(panel.neurons)
        data, bounds = contrasts_of(self.recording, self.residuals, panel, chosen, rng)
        left = learn_background(data, self.reach(panel), self.most_dimensions(neurons), rng).remove(data, rng)
        layout = Layout(bounds, self.exposure(panel.neurons), len(panel.bins))
        if not self.roaming:
            layout = Layout(bounds[[0, -1]], np.ones((neurons, 1)), 1)
        seen, trial = self.observations(panel.neurons, chosen)
        covariates = self.residuals.covariates[trial].T * np.sqrt(len(self.residuals.covariates))
        return CountChain(seen, left, self.prior(neurons), layout, covariates)

    def observations(self, neurons: np.ndarray, trials: np.ndarray) -> tuple[Observations, np.ndarray]:
        """These neurons' counts in these trials, and each column's trial in the recording."""
        _, total, bins = self.counts.shape
        trial, bin_ = np.tile(trials, bins), np.repeat(np.arange(bins), len(trials))
        cell = self.recording.condition_index[trial] * bins + bin_
        trial, bin_, cell = (part[np.argsort(cell, kind="stable")] for part in (trial, bin_, cell))
        counts, tries = (np.ascontiguousarray(part[neurons][:, trial, bin_]) for part in (self.counts, self.tries))
        mean = cell_means(counts, tries, cell, self.POISSON)
        offsets = np.log(np.tile(self.widths / self.widths.mean(), len(self.recording.conditions)))
        centre = link(mean.mean(axis=1, keepdims=True), self.POISSON) + offsets
        order = np.arange(1, min(WAVES, max(total // 4, 1)) + 1)[:, None]
        waves = np.sqrt(2) * np.cos(np.pi * order * (trial + 0.5) / total) / order
        rank = np.argsort(np.argsort(self.recording.condition_index[trials], kind="stable"))
        number, noise = rank[np.searchsorted(trials, trial)], self.counting_noise[neurons]
        counts, tries = counts.astype(np.float32), tries.astype(np.float32)
        return Observations(counts, tries, self.POISSON, cell, number, centre, self._noise(mean), noise, waves), trial

    @cached_property
    def counting_noise(self) -> np.ndarray:
        """Per neuron, the variance that counting alone gives one of its values."""
        mean = self.counts.sum(axis=(1, 2)) / np.maximum(self.tries.sum(axis=(1, 2)), 1)
        return np.maximum(self._noise(mean), LEAST_INFORMATION)

    def unit(self, panel: Panel) -> np.ndarray:
        return np.sqrt(self.counting_noise[panel.neurons])

    def _noise(self, mean: np.ndarray) -> np.ndarray:
        return mean if self.POISSON else mean * (1 - mean) * self.tries.max()

    @staticmethod
    def name_parameters(own: np.ndarray, shared: np.ndarray) -> tuple[Named, Named]:
        return named_loadings(own) | by_name(own, private=PRIVATE), {}

    def extras(self, parameters: Callable[[int], Parameters], cluster: np.ndarray) -> dict[str, np.ndarray]:
        """Per neuron, the spread of its log rate or logit that it shares with its cluster, and that is its own."""
        (labels, own, _), neurons = parameters(0), self.panels[0].neurons
        odds, noise = own[..., ODDS] * (1 + own[..., PRIVATE]), self.counting_noise[neurons]
        odds, accompanied = odds * (labels > 0), np.array([np.bincount(row)[row] > 1 for row in labels])
        found = np.full((3, len(cluster)), np.nan)
        variances = [odds * accompanied, odds * ~accompanied + own[..., PRIVATE]]
        found[:, neurons] = noise, *np.sqrt(np.mean(variances, axis=1) / noise)
        names = "counting_noise", "shared_spread", "private_spread"
        return super().extras(parameters, cluster) | dict(zip(names, found, strict=True))


class PoissonModel(CountModel):
    def __init__(self, recording: Recording, settings: Settings) -> None:
        counts = spike_counts(recording, "The poisson model")
        super().__init__(recording, settings, counts, np.isfinite(counts).astype(float))


class BinaryModel(CountModel):
    """Many fine bins are pooled into windows that share a logit: one bin alone says almost nothing about a factor."""

    POISSON = False

    def __init__(self, recording: Recording, settings: Settings) -> None:
        counts, window = spike_counts(recording, "The binary model"), windows(recording.counts.shape[2])
        super().__init__(recording, settings, pooled(counts > 0, window), pooled(np.isfinite(counts), window))
        if share := np.mean(counts > 1):
            self.notes += (f"{share:.1%} of the bins hold several spikes and count as 1. The poisson model uses them.",)
        if window[-1] + 1 < len(window):
            self.notes += (
                f"The {len(window)} bins form {window[-1] + 1} windows, each with one logit per trial. "
                "Neurons keep one cluster throughout.",
            )
