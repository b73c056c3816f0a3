"""A sweep of the linked model: each neuron's places and parameters, then what all share."""

import numpy as np

from cofire.core.jit import kernel, step
from cofire.core.models.factor import neuron as single
from cofire.core.models.factor.cell_sums import (
    enter,
    fill_ratios,
    gather,
    leave,
    log_shared,
    rebuild,
)
from cofire.core.models.factor.linked import Linked
from cofire.core.models.factor.neuron import ALPHA, BETA, GAIN, ODDS, SIGN
from cofire.core.models.factor.overall import FACTORS, LEARN_LOADINGS
from cofire.core.models.factor.places import draw_components, draw_place
from cofire.core.models.factor.population import project, update_population
from cofire.core.sampler import lanes
from cofire.core.sampler.arithmetic import accept, log
from cofire.core.sampler.lanes import WIDTH, load
from cofire.core.sampler.partition import Partition, drop, lift, log_prior
from cofire.core.sampler.sweeps import count_clusters


@kernel
def sweep_linked(
    model: Linked,
    partition: Partition,
    trace: np.ndarray,
    homes: np.ndarray,
    visits: np.ndarray,
    own: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """One sweep per row of the outputs: the trace, home labels, cell x neuron labels and the neurons' parameters."""
    neurons = len(model.own)
    project(model.population, model.switches[FACTORS])
    for sweep in range(len(trace)):
        clusters = draw_components(model, partition, rng)
        rebuild(model.sums, model.population, model.own, clusters)
        for neuron in range(neurons):
            trace[sweep, 0] += _update(model, partition, neuron, clusters, rng)
        trace[sweep, 0] += log_shared(model.sums, clusters) + log_prior(partition)
        if model.switches[LEARN_LOADINGS]:
            single.learn_loadings(model.own, model.shared, rng)
        if model.switches[FACTORS]:
            trace[sweep, 0] += model.population.volume[0]
            update_population(model.population, model.own, model.shared, model.switches[FACTORS], rng)
        count_clusters(partition, trace[sweep])
        for neuron in range(neurons):
            homes[sweep, neuron] = partition.labels[neuron]
            for cell in range(visits.shape[1]):
                visits[sweep, cell, neuron] = abs(model.population.visits[neuron, cell])
            for column in range(own.shape[2]):
                own[sweep, neuron, column] = model.own[neuron, column]


@step
def _update(model: Linked, partition: Partition, neuron: int, clusters: int, rng: np.random.Generator) -> float:
    """Update one neuron's home, path and parameters; return its part of the log posterior."""
    sums, own = model.sums, model.own
    home = lift(partition, neuron) * int(own[neuron, SIGN])
    leave(sums, model.population, own, neuron, clusters)
    fill_ratios(sums, model.population, own, neuron, clusters)

    home = draw_place(model, partition, neuron, home, clusters, rng)
    density = _adapt(model, neuron, rng)
    enter(sums, model.population, own, neuron)
    drop(partition, neuron, abs(home))
    return density


@step
def _adapt(model: Linked, neuron: int, rng: np.random.Generator) -> float:
    """Update the odds and the gain given the path; return the neuron's private part of the log likelihood."""
    sums, own, alpha, beta = model.sums, model.own[neuron], model.shared[ALPHA], model.shared[BETA]
    gather(sums, model.population, neuron)
    xms, mms, doubts, exposures = sums.on_path[0], sums.on_path[1], sums.on_path[2], model.population.exposure[neuron]
    odds, gain, cells, columns = own[ODDS], own[GAIN], len(sums.n), len(sums.x)
    pull = mass = change = curvature = slope = private = lanes.filled(0)
    for cell in range(0, cells, WIDTH):
        exposure = load(exposures, cell)
        pull, mass = pull + exposure * load(xms, cell), mass + exposure * exposure * load(mms, cell)
    signal = lanes.total(pull) ** 2 / (1 + lanes.total(mass))
    proposal = single.propose_odds(odds, alpha, signal, rng)
    for cell in range(0, cells, WIDTH):
        square, n, doubt = load(exposures, cell) * load(exposures, cell), load(sums.n, cell), load(doubts, cell)
        xx, xm, mm = gain * gain * load(sums.xx, cell), gain * load(xms, cell), load(mms, cell)
        even, odd = single.predictive(odds * square, doubt, n, xx, xm, mm)
        new_even, new_odd = single.predictive(proposal * square, doubt, n, xx, xm, mm)
        change += new_even + new_odd - even - odd
    if accept(lanes.total(change) + single.prior_change(odds, proposal, alpha, beta), rng):
        odds = proposal
    for cell in range(0, cells, WIDTH):
        there = odds * load(exposures, cell) * load(exposures, cell)
        shrink = 1 / (1 + there * load(doubts, cell))
        curvature += load(sums.xx, cell) * (1 + there) * shrink
        slope += lanes.sqrt(there * (1 + there)) * load(xms, cell) * shrink
    own[ODDS], own[GAIN] = odds, single.draw_gain(gain, columns, lanes.total(curvature), lanes.total(slope), rng)
    for cell in range(0, cells, WIDTH):
        there = odds * load(exposures, cell) * load(exposures, cell) * load(sums.on_path[3], cell)
        private += load(sums.n, cell) * lanes.log1p(there) - own[GAIN] ** 2 * load(sums.xx, cell) * (1 + there)
    volume = single.log_loading_volume(model.own, model.shared, neuron, signal) - single.log_beta(alpha, beta)
    return 0.5 * (columns * (1 + 2 * log(own[GAIN])) + lanes.total(private)) + (volume if lanes.total(mass) else 0.0)
