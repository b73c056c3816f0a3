"""The slides' predictive likelihood, in coordinates that make the mixed model diagonal (`basis.diagonalise`).

With n members, their sums S_j, their sum of squares T and v_j = nu lambda_j, a cluster's log factor is

    constant[n] - power[n] log Q - 1/2 sum_j log(1 + n v_j),        Q = n p sigma^2 = T - sum_j S_j^2 / (n + 1 / v_j)

A fixed effect has 1 / v_j = 0 in Q and no term in the sum. The constant holds n!, so tempering acts on it too.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from cofire.core.errors import InputError
from cofire.core.jit import implements, inline, step
from cofire.core.models.profile.basis import Basis, diagonalise
from cofire.core.sampler import contract
from cofire.core.sampler.arithmetic import log
from cofire.core.sampler.partition import CLUSTERS, Partition

NU = 1.0  # the slides take it as known and print no value


class Printed(NamedTuple):
    own: np.ndarray
    shared: np.ndarray
    heat: np.ndarray
    data: np.ndarray  # profile x coordinate, and a last row of zeros
    slack: np.ndarray  # per coordinate: 1 / v
    constants: np.ndarray  # by size, with the sum of logs
    powers: np.ndarray
    least: float  # keeps Q above 0 for a profile that the basis fits exactly
    sums: np.ndarray  # slot x coordinate
    squares: np.ndarray  # per slot
    sizes: np.ndarray
    scores: np.ndarray


class PrintedForm:
    def __init__(self, basis: Basis) -> None:
        self.design = basis.fixed
        p, q = self.design.shape
        if p < q + 3:
            raise InputError(
                f"The published objective needs at least {q + 3} times for this basis, and the profiles have {p}. "
                "Use the default preset, or a polynomial of lower degree."
            )
        self.rotation, strength = diagonalise(basis, np.zeros((p, p)))
        self.variances = NU * strength
        self.slack = np.where(np.arange(p) < q, 0, 1 / np.maximum(self.variances, 1e-30))

    def likelihood(self, profiles: np.ndarray, slots: int) -> Printed:
        (p, q), n = self.design.shape, np.arange(1, len(profiles) + 2)
        half = (n * p - q) / 2
        constants = gammaln(n + 1) + gammaln(half) - n * p / 2 * np.log(n) - half * np.log(p)
        constants += (half - 1) * np.log(n * p) + q / 2 * np.log(np.pi)
        constants -= np.log(np.abs(np.diag(np.linalg.qr(self.design)[1]))).sum()
        constants -= 0.5 * np.log1p(np.outer(n, self.variances)).sum(axis=1)
        return Printed(
            own=np.zeros((len(profiles), 0)),
            shared=np.zeros(0),
            heat=np.ones(1),
            data=np.r_[profiles @ self.rotation, np.zeros((1, p))],
            slack=self.slack,
            constants=np.r_[0, constants],
            powers=np.r_[0, half - 1],
            least=1e-12 * float(np.mean(profiles**2)),
            sums=np.zeros((slots, p)),
            squares=np.zeros(slots),
            sizes=np.zeros(slots, np.int64),
            scores=np.zeros(slots),
        )

    def mean_profile(self, model: Printed, members: np.ndarray) -> np.ndarray:
        """The BLUP, X beta + Z b, of the profiles at these positions."""
        return self.rotation @ (model.data[members].sum(axis=0) / (len(members) + self.slack))

    def numbers(self, model: Printed) -> dict[str, float]:
        return {"nu": NU}


@step
def _score(model: Printed, slot: int, size: int, extra: np.ndarray) -> float:
    """Of the slot's members and one `extra` row, `size` in all."""
    if size == 0:
        return 0.0
    sums, spread = model.sums[slot], model.squares[slot]
    for j in range(len(extra)):
        spread += extra[j] * extra[j] - (sums[j] + extra[j]) ** 2 / (size + model.slack[j])
    return model.constants[size] - model.powers[size] * log(max(spread, model.least))


@inline
def _move(model: Printed, neuron: int, slot: int, direction: int) -> None:
    row, sums, square = model.data[neuron], model.sums[slot], 0.0
    for j in range(len(row)):
        sums[j] += direction * row[j]
        square += row[j] * row[j]
    model.squares[slot] += direction * square
    model.sizes[slot] += direction
    model.scores[slot] = _score(model, slot, model.sizes[slot], model.data[-1])


@implements(contract.attach, Printed)
def _attach(model: Printed, neuron: int, slot: int) -> None:
    _move(model, neuron, slot, 1)


@implements(contract.detach, Printed)
def _detach(model: Printed, neuron: int, slot: int) -> None:
    _move(model, neuron, slot, -1)


@implements(contract.rebuild, Printed)
def _rebuild(model: Printed, partition: Partition) -> None:
    for slot in range(len(model.sizes)):
        model.sizes[slot] = model.scores[slot] = model.squares[slot] = 0
        for j in range(model.data.shape[1]):
            model.sums[slot, j] = 0.0
    for neuron in range(len(partition.labels)):
        contract.attach(model, neuron, partition.labels[neuron])


@implements(contract.weigh, Printed)
def _weigh(model: Printed, neuron: int, slots: np.ndarray, count: int, origin: int, out: np.ndarray) -> None:
    for j in range(count):
        slot = slots[j]
        out[j] = model.heat[0] * (_score(model, slot, model.sizes[slot] + 1, model.data[neuron]) - model.scores[slot])


@implements(contract.log_likelihood, Printed)
def _log_likelihood(model: Printed, partition: Partition) -> float:
    total = 0.0
    for slot in partition.slots[1 : partition.tally[CLUSTERS] + 1]:
        total += model.scores[slot]
    return total


contract.omit(Printed, contract.settle, contract.adapt, contract.refresh, contract.log_volume)
