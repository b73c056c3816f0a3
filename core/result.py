"""What a run found. It keeps the label draws and computes a cell's matrices when asked."""

import json
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from cofire.core.errors import InputError
from cofire.core.models import model_class
from cofire.core.models.base import Parameters
from cofire.core.posterior.coclustering import coclustering, together
from cofire.core.posterior.covariance import FORMS, with_background
from cofire.core.posterior.estimate import SURE
from cofire.core.posterior.parameters import Named, NamedParameters
from cofire.core.result_migrations import FORMAT, Stored, migrate
from cofire.core.settings import Settings
from cofire.core.stored_settings import from_stored, to_stored
from cofire.core.verdict import Verdict

EXCLUDED = -1


@dataclass(frozen=True, eq=False)
class Result:
    """N neurons in their input order, K clusters, S draws (chain by chain), and a C x B grid of cells.

    A pooled axis of the grid has length 1, so the overall scope has one cell. "Overall" arrays are about home clusters
    in the linked scope, and are means over the cells where cells were fitted by themselves.

    A change to the fields needs a step in `result_migrations`.
    """

    settings: Settings
    sampler: int  # the `versions.SAMPLER` that made it; 0 for release 0.1.0
    versions: dict[str, str]  # of cofire, its numerical libraries and Python, when it was made
    verdict: Verdict
    excluded: dict[str, str]  # neuron ID -> reason
    notes: tuple[str, ...]
    pair_prior: float  # prior probability that two neurons share a cluster
    simulated: bool
    neuron: np.ndarray  # N IDs
    condition: np.ndarray  # the recording's conditions, sorted
    coclustering: np.ndarray  # N x N; NaN for excluded neurons
    chain_coclustering: np.ndarray  # chain x N x N
    correlation: np.ndarray  # N x N
    cluster: np.ndarray  # N: 1..K by size, 0 alone or unsure (see `status`), -1 excluded
    membership: np.ndarray  # N x (K + 2): probability of alone, each cluster, and any other cluster
    loading: np.ndarray  # N: signed correlation with the cluster's factor; NaN where there is none
    # From all trials, given the clusters. Each is None where the fit has no background (`background.split`).
    cluster_distinct: np.ndarray | None  # K: True for a group with an edge, False for a stretch of a gradient
    cluster_edge: np.ndarray | None  # K: the log odds of an edge against a gradient; above 0 for a distinct group
    cluster_loading: np.ndarray | None  # N x K: every neuron's loading on every cluster's factor
    background_loading: np.ndarray | None  # N x Q, the largest factor first
    variance_parts: np.ndarray | None  # N x 4, summing to 1: distinct groups, stretches, background, its own
    cell_strength: np.ndarray | None  # K x conditions x bins: the mean |correlation| that a cluster gives its members
    cell_strength_interval: np.ndarray | None  # the same x 2: its 95% interval
    cell_cluster: np.ndarray  # C x B x N, numbered like `cluster`; -1 where the neuron could not be analysed
    cell_draws: np.ndarray  # S x C x B x N labels, 0 alone; comparable only within a draw
    draws: np.ndarray  # S x panel x N: one panel, unless cells were fitted by themselves
    quantities: tuple[str, ...]  # what the traces follow
    warm_up: np.ndarray  # chain x sweep x panel x quantity
    trace: np.ndarray  # chain x draw x panel x quantity
    parameter_draws: np.ndarray  # which of the S draws have their parameters kept
    own: Named  # each those draws x panel x N, perhaps with a further axis
    shared: Named  # each those draws x panel, perhaps with a further axis
    form: str  # in `posterior.covariance.FORMS`; empty if only the model knows what its parameters mean
    extras: dict[str, np.ndarray]  # particular to the model

    @property
    def converged(self) -> bool:
        return self.verdict.converged

    @property
    def grid(self) -> tuple[int, int]:
        return self.cell_cluster.shape[0], self.cell_cluster.shape[1]

    @property
    def status(self) -> np.ndarray:
        """Per neuron "member", "alone", "unsure" or "excluded". An unsure one has no place of probability over 1/2."""
        kinds = [self.cluster == EXCLUDED, self.cluster > 0, self.membership[:, 0] > SURE]
        return np.select(kinds, ["excluded", "member", "alone"], "unsure")

    @property
    def likeliest(self) -> np.ndarray:
        """Per neuron its `cluster` or, if it is unsure, its most probable place: a cluster, or 0 for alone."""
        return np.where(self.cluster == 0, np.nan_to_num(self.membership[:, :-1]).argmax(axis=1), self.cluster)

    @property
    def probability(self) -> np.ndarray:
        """Per neuron, the probability of its `likeliest` place."""
        return self.membership[np.arange(len(self.cluster)), np.maximum(self.likeliest, 0)]

    def cell_coclustering(self, condition: int, bin: int) -> np.ndarray:
        """N x N for one cell, given by its positions in the grid."""
        return blank(coclustering(self.cell_draws[:, condition, bin]), self.cell_cluster[condition, bin] != EXCLUDED)

    def cell_correlation(self, condition: int, bin: int) -> np.ndarray:
        """N x N for a cell that was fitted by itself; otherwise the overall estimate."""
        if self.draws.shape[1] == 1:
            return self.correlation
        included = self.cell_cluster[condition, bin] != EXCLUDED
        parameters = self.parameters(condition * self.grid[1] + bin)
        fitted = as_correlation(fitted_covariance(FORMS.get(self.form, self._own_covariance), parameters, included))
        return fitted if self.background_loading is None else with_background(fitted, self.background_loading)

    def _own_covariance(self, parameters: NamedParameters) -> np.ndarray:
        """For a model that has a `covariance` in place of names and a form."""
        columns = Parameters(parameters.labels, **parameters.own, **parameters.shared)
        return model_class(self.settings.model).covariance(columns)

    def parameters(self, panel: int = 0) -> NamedParameters:
        """The kept parameter draws of a panel, over the neurons analysed in it."""
        included = self.cell_cluster.reshape(-1, len(self.neuron))[panel] != EXCLUDED
        return NamedParameters(
            self.draws[self.parameter_draws, panel][:, included],
            {name: values[:, panel][:, included] for name, values in self.own.items()},
            {name: values[:, panel] for name, values in self.shared.items()},
        )

    def together(self, neurons: list[int]) -> np.ndarray:
        """C x B probabilities that the neurons at these positions all share one cluster."""
        analysed = (self.cell_cluster[..., neurons] != EXCLUDED).all(axis=-1)
        return np.where(analysed, together(self.cell_draws, np.array(neurons)), np.nan)

    def save(self, path: Path) -> None:
        """Store the whole result in one file that `load` reads."""
        stored = {field.name: getattr(self, field.name) for field in fields(self)}
        if np.may_share_memory(self.cell_draws, self.draws):
            del stored["cell_draws"]
        stored |= {"format": FORMAT, "settings": to_stored(self.settings), "verdict": self.verdict._asdict()}
        _write(stored, path)

    @classmethod
    def load(cls, path: Path) -> Result:
        """What `save` wrote, in this release or an earlier one. Raises InputError if it cannot be read."""
        try:
            stored = _read(path)
            if (written_as := stored.pop("format")) > FORMAT:
                raise InputError("This result was written by a newer cofire. Upgrade to open it.")
            if "cell_draws" not in stored:
                stored["cell_draws"] = stored["draws"].reshape(-1, *stored["cell_cluster"].shape)
        except InputError:
            raise
        except (FileNotFoundError, BadZipFile, EOFError, KeyError, ValueError) as error:
            raise InputError(f"{path.name} is missing or damaged. Restore it from a backup, or fit again.") from error
        stored = {name: tuple(v) if isinstance(v, list) else v for name, v in migrate(stored, written_as).items()}
        stored["settings"], stored["verdict"] = from_stored(stored["settings"]), Verdict(**stored["verdict"])
        return cls(**stored)


def _write(stored: Stored, path: Path) -> None:
    """Arrays go by their names, those in a dict as "dict/name", and all else into a JSON header."""
    arrays: dict[str, Any] = {}
    header: Stored = {}
    for name, value in stored.items():
        if isinstance(value, np.ndarray):
            arrays[name] = value
        elif isinstance(value, dict) and all(isinstance(part, np.ndarray | np.generic) for part in value.values()):
            arrays |= {f"{name}/{key}": part for key, part in value.items()}
            header[name] = {}
        else:
            header[name] = value
    with path.open("wb") as file:
        np.savez(file, allow_pickle=False, header=json.dumps(header), **arrays)


def _read(path: Path) -> Stored:
    with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
        stored = json.loads(str(arrays["header"]))
        for name in (name for name in arrays if name != "header"):
            group, _, key = name.rpartition("/")
            (stored.setdefault(group, {}) if group else stored)[key] = arrays[name]
    return stored


def blank(matrix: np.ndarray, included: np.ndarray) -> np.ndarray:
    """The matrix with NaN in the rows and columns of the neurons left out."""
    return np.where(np.outer(included, included), matrix, np.float32(np.nan))


def fitted_covariance[Kept](
    covariance: Callable[[Kept], np.ndarray], parameters: Kept, included: np.ndarray
) -> np.ndarray:
    """In the units of the data that the chains saw, with NaN for the neurons left out."""
    matrix = np.full((len(included),) * 2, np.nan, np.float32)
    if included.any():
        matrix[np.ix_(included, included)] = covariance(parameters)
    return matrix


def as_correlation(covariance: np.ndarray) -> np.ndarray:
    scale = np.sqrt(np.diag(covariance))
    return covariance / np.outer(scale, scale)
