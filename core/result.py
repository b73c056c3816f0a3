"""What a run found. It keeps the label draws and computes a cell's matrices when asked."""

import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from cofire.core.errors import InputError
from cofire.core.models import model_class
from cofire.core.models.base import Parameters
from cofire.core.posterior.coclustering import coclustering, together
from cofire.core.settings import Settings
from cofire.core.verdict import Verdict

FORMAT = 1
EXCLUDED = -1


@dataclass(frozen=True, eq=False)
class Result:
    """N neurons in their input order, K clusters, S draws (chain by chain), and a C x B grid of cells.

    A pooled axis of the grid has length 1, so the overall scope has one cell. "Overall" arrays are about home clusters
    in the linked scope, and are means over the cells where cells were fitted by themselves.
    """

    settings: Settings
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
    cluster: np.ndarray  # N: 1..K by size, 0 alone, -1 excluded
    membership: np.ndarray  # N x (K + 2): probability of alone, each cluster, and any other cluster
    loading: np.ndarray  # N: signed correlation with the cluster's factor; NaN where there is none
    cell_cluster: np.ndarray  # C x B x N, numbered like `cluster`; -1 where the neuron could not be analysed
    cell_draws: np.ndarray  # S x C x B x N labels, 0 alone; comparable only within a draw
    draws: np.ndarray  # S x panel x N: one panel, unless cells were fitted by themselves
    warm_up: np.ndarray  # chain x sweep x panel x quantity (`sampler.sweeps.QUANTITIES`)
    trace: np.ndarray  # chain x draw x panel x quantity
    parameter_draws: np.ndarray  # which of the S draws have their parameters kept
    own: np.ndarray  # those draws x panel x N x p
    shared: np.ndarray  # those draws x panel x q
    extras: dict[str, np.ndarray]  # particular to the model

    @property
    def converged(self) -> bool:
        return self.verdict.converged

    @property
    def grid(self) -> tuple[int, int]:
        return self.cell_cluster.shape[0], self.cell_cluster.shape[1]

    @property
    def probability(self) -> np.ndarray:
        """Per neuron, the probability of the place that `cluster` gives it."""
        return self.membership[np.arange(len(self.cluster)), np.maximum(self.cluster, 0)]

    def cell_coclustering(self, condition: int, bin: int) -> np.ndarray:
        """N x N for one cell, given by its positions in the grid."""
        return blank(coclustering(self.cell_draws[:, condition, bin]), self.cell_cluster[condition, bin] != EXCLUDED)

    def cell_correlation(self, condition: int, bin: int) -> np.ndarray:
        """N x N for a cell that was fitted by itself; otherwise the overall estimate."""
        if self.draws.shape[1] == 1:
            return self.correlation
        included = self.cell_cluster[condition, bin] != EXCLUDED
        parameters = self.parameters(condition * self.grid[1] + bin)
        return as_correlation(fitted_covariance(self.settings, parameters, included))

    def parameters(self, panel: int = 0) -> Parameters:
        """The kept parameter draws of a panel, over the neurons analysed in it."""
        included = self.cell_cluster.reshape(-1, len(self.neuron))[panel] != EXCLUDED
        labels = self.draws[self.parameter_draws, panel]
        return Parameters(labels[:, included], self.own[:, panel][:, included], self.shared[:, panel])

    def together(self, neurons: list[int]) -> np.ndarray:
        """C x B probabilities that the neurons at these positions all share one cluster."""
        analysed = (self.cell_cluster[..., neurons] != EXCLUDED).all(axis=-1)
        return np.where(analysed, together(self.cell_draws, np.array(neurons)), np.nan)

    def save(self, path: Path) -> None:
        """Store the whole result in one file that `load` reads."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays: dict[str, Any] = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
        plain = {name: value for name, value in values.items() if name not in arrays}
        arrays |= {f"extras/{name}": value for name, value in plain.pop("extras").items()}
        if np.may_share_memory(self.cell_draws, self.draws):
            del arrays["cell_draws"]
        plain |= {"format": FORMAT, "settings": self.settings.model_dump(), "verdict": self.verdict._asdict()}
        with path.open("wb") as file:
            np.savez(file, header=json.dumps(plain), **arrays)

    @classmethod
    def load(cls, path: Path) -> Result:
        with np.load(path) as stored:
            arrays = dict(stored)
        plain = json.loads(str(arrays.pop("header")))
        if plain.pop("format") > FORMAT:
            raise InputError(f"{path.name} was written by a newer cofire. Upgrade to open it.")
        extras = {name.partition("/")[2]: arrays.pop(name) for name in list(arrays) if name.startswith("extras/")}
        if "cell_draws" not in arrays:
            arrays["cell_draws"] = arrays["draws"].reshape(-1, *arrays["cell_cluster"].shape)
        plain |= {"settings": Settings(**plain["settings"]), "verdict": Verdict(**plain["verdict"])}
        return cls(**plain | {"notes": tuple(plain["notes"])}, **arrays, extras=extras)


def blank(matrix: np.ndarray, included: np.ndarray) -> np.ndarray:
    """The matrix with NaN in the rows and columns of the neurons left out."""
    return np.where(np.outer(included, included), matrix, np.float32(np.nan))


def fitted_covariance(settings: Settings, parameters: Parameters, included: np.ndarray) -> np.ndarray:
    """In the units of the data that the chains saw, with NaN for the neurons left out."""
    matrix = np.full((len(included),) * 2, np.nan, np.float32)
    if included.any():
        matrix[np.ix_(included, included)] = model_class(settings.model).covariance(parameters)
    return matrix


def as_correlation(covariance: np.ndarray) -> np.ndarray:
    scale = np.sqrt(np.diag(covariance))
    return covariance / np.outer(scale, scale)
