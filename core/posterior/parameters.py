"""Kept draws of a model's parameters, by name. This is how a result holds them, whatever the sampler's layout."""

from typing import NamedTuple

import numpy as np

type Named = dict[str, np.ndarray]


class NamedParameters(NamedTuple):
    """Of one panel, over that panel's neurons."""

    labels: np.ndarray  # draw x neuron, 0 for alone
    own: Named  # each draw x neuron, perhaps with a further axis
    shared: Named  # each per draw, perhaps with a further axis


def by_name(values: np.ndarray, **columns: int | slice) -> Named:
    """The columns of the last axis. A chain that keeps no columns has nothing to name."""
    return {name: values[..., place] for name, place in columns.items()} if values.shape[-1] else {}
