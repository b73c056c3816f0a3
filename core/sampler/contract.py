"""What a likelihood must offer for every move here to work on it.

A likelihood is a named tuple of arrays. Three fields are fixed; the others are its data and its running sums:

    own     neuron x p   each neuron's own parameters; p may be 0
    shared  flat         all other parameters
    heat    length 1     the power to which the likelihood is raised

It gives bodies to the functions below with `cofire.core.jit.implements`. Where marked optional, a likelihood that
has nothing to do says so with `omit`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from cofire.core.jit import implements
from cofire.core.sampler.partition import Partition

Likelihood = Any
FORBIDDEN = -1e300  # a log weight; finite, so that differences of them stay numbers


def rebuild(model: Likelihood, partition: Partition) -> None:
    """Compute the running sums from the labels and the parameters."""
    raise NotImplementedError


def detach(model: Likelihood, neuron: int, slot: int) -> None:
    """Take a neuron out of a slot's running sums."""
    raise NotImplementedError


def attach(model: Likelihood, neuron: int, slot: int) -> None:
    """Add a neuron to a slot's running sums."""
    raise NotImplementedError


def weigh(model: Likelihood, neuron: int, slots: np.ndarray, count: int, origin: int, out: np.ndarray) -> None:
    """Write to out[j] the heated log predictive density of a detached neuron in slots[j], for j < count.

    A term that depends on neither the slot nor the other neurons may be left out. `origin` is the j of the slot that
    the neuron has just left, or -1 if it was weighed with an origin since it left.
    """
    raise NotImplementedError


def settle(model: Likelihood, neuron: int, option: int, rng: np.random.Generator) -> None:
    """Optional. Set the own parameters that the last `weigh` summed over or carried to slots[option]."""
    raise NotImplementedError


def adapt(model: Likelihood, neuron: int, slot: int, rng: np.random.Generator) -> None:
    """Optional. Update the own parameters of a detached neuron that is about to be attached to `slot`."""
    raise NotImplementedError


def refresh(model: Likelihood, partition: Partition, rng: np.random.Generator) -> None:
    """Optional. Update the shared parameters once per sweep, leaving the running sums true."""
    raise NotImplementedError


def log_likelihood(model: Likelihood, partition: Partition) -> float:
    """The term that `heat` multiplies."""
    raise NotImplementedError


def log_volume(model: Likelihood, partition: Partition) -> float:
    """Optional. What to add to `log_likelihood` to integrate out the parameters, roughly. No move depends on it."""
    raise NotImplementedError


def omit(state: type, *optional: Callable[..., Any]) -> None:
    """Declare that the likelihood `state` has nothing to do in these."""
    for generic in optional:
        implements(generic, state)(_nothing)


def _nothing(*arguments: Any) -> float:
    return 0.0
