"""A recording: what every reader makes and every model takes."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from cofire.core.errors import InputError

CROSSED = " x "  # between the parts of a condition that several columns make, as in "90 x 0.5"


@dataclass(frozen=True, eq=False)
class Recording:
    """Binned activity of neurons recorded together. A table of profiles is a recording with one trial.

    Attributes:
        counts: neuron x trial x bin, trials in recording order; counts or continuous values, NaN where missing.
        condition: per trial, numbers or text. One condition if left empty.
        neuron: per neuron, its ID as text. "1", "2", ... if left empty.
        bin_seconds: width of a bin, where known.
        times: per bin, its time in the file's own unit. 0, 1, ... if left empty.
        metadata: per-neuron columns such as area, electrode and depth.
        covariates: per-trial numbers such as reaction time, NaN where missing.
        simulated: whether a simulator made the values.
        trial: per trial, its number or name in the file, as text. Left empty if they are just 1, 2, ...
        replicates: whether the rows are profiles, and the trials their replicates.
    """

    counts: np.ndarray
    condition: np.ndarray = field(default_factory=lambda: np.empty(0))
    neuron: np.ndarray = field(default_factory=lambda: np.empty(0))
    bin_seconds: float | None = None
    times: np.ndarray = field(default_factory=lambda: np.empty(0))
    metadata: dict[str, np.ndarray] = field(default_factory=dict)
    covariates: dict[str, np.ndarray] = field(default_factory=dict)
    simulated: bool = False
    trial: np.ndarray = field(default_factory=lambda: np.empty(0, str))
    replicates: bool = False

    def __post_init__(self) -> None:
        counts = np.asarray(self.counts)
        if counts.ndim != 3 or counts.dtype.kind not in "biuf" or not counts.size:
            raise InputError(
                f"counts must be numbers in a neuron x trial x bin array; found {counts.dtype} of shape "
                f"{counts.shape}. With one bin per trial, give the last axis length 1."
            )
        neurons, trials, bins = counts.shape
        filled = {
            "counts": counts.astype(float, copy=False),
            "condition": _one_each("condition", self.condition, np.ones(trials, int), "trial"),
            "neuron": _one_each("neuron", self.neuron, np.arange(1, neurons + 1), "neuron").astype(str),
            "times": _one_each("times", self.times, np.arange(bins), "bin").astype(float),
            "metadata": {k: _one_each(k, v, np.full(neurons, ""), "neuron") for k, v in self.metadata.items()},
            "covariates": {k: _one_each(k, v, np.zeros(trials), "trial") for k, v in self.covariates.items()},
        }
        if np.size(self.trial):
            filled["trial"] = _one_each("trial", self.trial, np.zeros(trials), "trial").astype(str)
        for name, value in filled.items():
            object.__setattr__(self, name, value)
        self._check_values()

    def _check_values(self) -> None:
        if np.isinf(self.counts).any():
            neuron, trial, bin_ = np.argwhere(np.isinf(self.counts))[0]
            raise InputError(
                f"Neuron {self.neuron[neuron]}, trial {trial + 1}, bin {bin_ + 1} is infinite; expected a number. "
                "Mark a missing value as NaN or leave it empty."
            )
        ids, uses = np.unique(self.neuron, return_counts=True)
        if uses.max() > 1:
            raise InputError(f"Neuron ID {ids[uses.argmax()]} is used {uses.max()} times. Give each neuron its own.")
        if self.condition.dtype.kind == "f" and np.isnan(self.condition).any():
            trial = np.flatnonzero(np.isnan(self.condition))[0]
            raise InputError(f"Trial {trial + 1} has no condition. Give it one, or leave the trial out.")

    @cached_property
    def conditions(self) -> np.ndarray:
        """The distinct conditions, sorted; text that is all numbers sorts as numbers, part by part."""
        distinct = np.unique(self.condition)
        if all(CROSSED in str(name) for name in distinct):
            return np.array(sorted(distinct, key=lambda name: [_sort_key(part) for part in name.split(CROSSED)]))
        try:
            return distinct[np.argsort(distinct.astype(float), kind="stable")]
        except ValueError:
            return distinct

    @cached_property
    def condition_index(self) -> np.ndarray:
        """Per trial, the place of its condition in `conditions`."""
        return np.argsort(self.conditions)[np.unique(self.condition, return_inverse=True)[1]]

    @cached_property
    def is_counts(self) -> bool:
        """Whether every observed value is a whole number from 0 up."""
        return not ((self.counts < 0) | (self.counts % 1 > 0)).any()

    @property
    def is_profiles(self) -> bool:
        return self.replicates or self.counts.shape[1] == 1

    @property
    def trial_names(self) -> np.ndarray:
        """Per trial, what its file calls it."""
        return self.trial if len(self.trial) else np.arange(1, self.counts.shape[1] + 1).astype(str)

    def cell_means(self) -> np.ndarray:
        """Neuron x condition x bin means over trials; NaN where nothing was observed."""
        seen = self.cell_sums(np.isfinite(self.counts))
        return self.cell_sums(np.nan_to_num(self.counts)) / np.where(seen > 0, seen, np.nan)

    def cell_sums(self, values: np.ndarray) -> np.ndarray:
        """From neuron x trial x bin to neuron x condition x bin."""
        return (self.condition_index == np.arange(len(self.conditions))[:, None]).astype(float) @ values

    def as_rates(self, values: np.ndarray) -> np.ndarray:
        """Counts per bin as spikes per second, if the values are counts and the bin width is known."""
        return values / self.bin_seconds if self.is_counts and self.bin_seconds else values

    def select(
        self,
        neurons: np.ndarray | slice = slice(None),
        trials: np.ndarray | slice = slice(None),
        bins: np.ndarray | slice = slice(None),
    ) -> Recording:
        """The part of the recording at these positions or masks."""
        return replace(
            self,
            counts=self.counts[neurons][:, trials][:, :, bins],
            condition=self.condition[trials],
            trial=self.trial[trials] if len(self.trial) else self.trial,
            neuron=self.neuron[neurons],
            times=self.times[bins],
            metadata={name: column[neurons] for name, column in self.metadata.items()},
            covariates={name: column[trials] for name, column in self.covariates.items()},
        )


def as_counts(values: np.ndarray) -> np.ndarray | None:
    """The values as whole numbers, if they are counts or counts in another unit, such as rates."""
    if values.min() < 0 or not values.any():
        return None
    for unit in (values[values > 0].min(), 1.0):
        counts = np.rint(values / unit)
        if np.abs(values / unit - counts).max() < 1e-3 and counts.any():
            return counts
    return None


def _sort_key(text: str) -> tuple[float, str]:
    try:
        return float(text), ""
    except ValueError:
        return np.inf, text


def _one_each(name: str, given: np.ndarray, default: np.ndarray, item: str) -> np.ndarray:
    values = np.asarray(given)
    if not values.size:
        return default
    if values.shape != default.shape:
        raise InputError(
            f"{name} has shape {values.shape}; expected one value per {item} ({len(default)}). "
            "Check that counts is ordered neuron x trial x bin."
        )
    return values.astype(str) if values.dtype.kind in "OST" else values
