"""A sweep of the linked model: the clusters' strengths, then each neuron's places and parameters."""

import numpy as np

from cofire.core.jit import kernel, step
from cofire.core.models.factor import neuron as single
from cofire.core.models.factor.cell_sums import enter, fill_ratios, gather, leave, log_shared, rebuild
from cofire.core.models.factor.linked import Linked
from cofire.core.models.factor.neuron import ALPHA, BETA, GAIN, ODDS, SIGN
from cofire.core.models.factor.places import draw_components, draw_place, learn_from_places
from cofire.core.models.factor.strengths import draw_strengths, tabulate
from cofire.core.sampler import lanes
from cofire.core.sampler.arithmetic import accept, log
from cofire.core.sampler.lanes import WIDTH, load
from cofire.core.sampler.partition import Partition, drop, lift, log_prior
from cofire.core.sampler.sweeps import count_clusters

ODDS_STEPS = 3  # Metropolis steps per update; each costs far less than taking the neuron in hand


@kernel
def sweep_linked(
    model: Linked, partition: Partition, moving: bool, trace: np.ndarray, rng: np.random.Generator
) -> None:
    """One sweep, which fills one row of a trace. Unless `moving`, every neuron keeps its places."""
    clusters = draw_components(model, partition, rng)
    update_strengths(model, clusters, rng)
    rebuild(model.sums, model.cells, model.own, clusters)
    trace[0] = 0.0
    for neuron in range(len(model.own)):
        leave(model.sums, model.cells, model.own, neuron, clusters)
        if moving:
            home = lift(partition, neuron) * int(model.own[neuron, SIGN])
            fill_ratios(model.sums, model.cells, model.own, neuron, clusters)
            drop(partition, neuron, abs(draw_place(model, partition, neuron, home, clusters, rng)))
        trace[0] += _adapt(model, neuron, rng)
        enter(model.sums, model.cells, model.own, neuron)
    trace[0] += log_shared(model.sums, clusters) + log_prior(partition)
    learn_from_places(model, partition, rng)
    count_clusters(partition, trace)


@kernel
def update_strengths(model: Linked, clusters: int, rng: np.random.Generator) -> None:
    """No draw depends on the strengths before it, so those need not follow the slots when they are renumbered."""
    for slot in range(1, clusters + 1 if len(model.sums.n) > 1 else 0):
        tabulate(model.strengths, model.cells, model.own, slot)
        draw_strengths(model.strengths, model.cells, slot, model.bins, rng)


@step
def _adapt(model: Linked, neuron: int, rng: np.random.Generator) -> float:
    """Update the odds and the gain given the path; return the neuron's private part of the log likelihood."""
    sums, own, alpha, beta = model.sums, model.own[neuron], model.shared[ALPHA], model.shared[BETA]
    gather(sums, model.cells, neuron)
    xms, mms, doubts, squares = sums.on_path[0], sums.on_path[1], sums.on_path[2], model.cells.squares[neuron]
    odds, cells, columns = own[ODDS], len(sums.n), model.cells.data.shape[1]
    pull = mass = curvature = slope = private = lanes.filled(0)
    for cell in range(0, cells, WIDTH):
        coupling = load(sums.coupling, cell)
        pull, mass = pull + lanes.sqrt(coupling) * load(xms, cell), mass + coupling * load(mms, cell)
    signal, density = lanes.total(pull) ** 2 / (1 + lanes.total(mass)), _density(model, neuron, odds)
    for _ in range(ODDS_STEPS):
        proposal = single.propose_odds(odds, alpha, signal, rng)
        proposed = _density(model, neuron, proposal)
        if accept(proposed - density + single.prior_change(odds, proposal, alpha, beta), rng):
            odds, density = proposal, proposed
    for cell in range(0, cells, WIDTH):
        there = odds * load(sums.coupling, cell)
        shrink = 1 / (1 + there * load(doubts, cell))
        curvature += load(squares, cell) * (1 + there) * shrink
        slope += lanes.sqrt(there * (1 + there)) * load(xms, cell) * shrink
    own[ODDS], own[GAIN] = odds, single.draw_gain(own[GAIN], columns, lanes.total(curvature), lanes.total(slope), rng)
    for cell in range(0, cells, WIDTH):
        there = odds * load(sums.coupling, cell)
        private += load(sums.n, cell) * lanes.log1p(there) - own[GAIN] ** 2 * load(squares, cell) * (1 + there)
    volume = single.log_loading_volume(model.own, model.shared, neuron, signal) - single.log_beta(alpha, beta)
    return 0.5 * (columns * (1 + 2 * log(own[GAIN])) + lanes.total(private)) + (volume if lanes.total(mass) else 0.0)


@step
def _density(model: Linked, neuron: int, odds: float) -> float:
    """The log density of the neuron in hand along its path, against being alone."""
    sums, gain, total = model.sums, model.own[neuron, GAIN], lanes.filled(0)
    for cell in range(0, len(sums.n), WIDTH):
        xx, xm = gain * gain * load(model.cells.squares[neuron], cell), gain * load(sums.on_path[0], cell)
        there, doubt = odds * load(sums.coupling, cell), load(sums.on_path[2], cell)
        even, odd = single.predictive(there, doubt, load(sums.n, cell), xx, xm, load(sums.on_path[1], cell))
        total += even + odd
    return lanes.total(total)
