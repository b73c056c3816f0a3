"""A sweep of a count model: places with the clusters' factors summed out, then parameters given a draw of them."""

import numpy as np

from cofire.core.jit import kernel
from cofire.core.models.counts.effects import update_neuron, update_population
from cofire.core.models.counts.grid import draw_factors, fill_ratios, rebuild, shift, tabulate
from cofire.core.models.counts.state import Counts
from cofire.core.models.factor.linked import Linked
from cofire.core.models.factor.neuron import SIGN
from cofire.core.models.factor.places import draw_components, draw_place, learn_from_places
from cofire.core.sampler.partition import Partition, drop, lift, log_prior
from cofire.core.sampler.sweeps import count_clusters


@kernel
def sweep_counts(
    model: Counts, linked: Linked, partition: Partition, moving: bool, trace: np.ndarray, rng: np.random.Generator
) -> None:
    """One sweep, which fills one row of a trace. Unless `moving`, every neuron keeps its places."""
    neurons = len(model.eta)
    clusters = draw_components(linked, partition, rng)
    rebuild(model, clusters, rng)
    for neuron in range(neurons if moving else 0):
        home = lift(partition, neuron) * int(linked.own[neuron, SIGN])
        tabulate(model, neuron)
        shift(model, neuron, -1.0, moving)
        fill_ratios(model, linked.sums, clusters)
        home = draw_place(linked, partition, neuron, home, clusters, rng)
        shift(model, neuron, 1.0, moving)
        drop(partition, neuron, abs(home))

    draw_factors(model, clusters, rng)
    trace[0] = log_prior(partition)
    for neuron in range(neurons):
        trace[0] += update_neuron(model, neuron, rng)
    for row in range(model.latent):
        update_population(model, row, rng)
    learn_from_places(linked, partition, rng)
    count_clusters(partition, trace)
