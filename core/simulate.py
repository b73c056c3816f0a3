"""Simulated reaching experiments whose clusters are known, the demo among them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cofire.core.recording import Recording


@dataclass(frozen=True)
class Experiment:
    """What to simulate. Spreads are standard deviations of the log firing rate."""

    neurons: int = 63
    directions: int = 8
    repeats: int = 12
    bins: int = 6
    rate: float = 5.0  # median spikes per bin
    sizes: tuple[int, ...] = ()  # of the clusters; the other neurons are alone
    coupling: float = 0.35  # spread that a cluster shares
    switchers: int = 0  # neurons that join the next cluster late in the trial, in the first half of the directions
    gain: float = 0.0  # spread that the whole population shares
    drift: float = 0.0  # spread of each neuron's own slow wander over the recording
    excitability: float = 0.0  # spread of each neuron's own level per trial


class Simulation(NamedTuple):
    recording: Recording
    home: np.ndarray  # per neuron: 1..K, or 0 if alone
    cell_cluster: np.ndarray  # condition x bin x neuron, same labels


DEMO = Experiment(sizes=(12, 10, 8, 7, 6, 4, 2), coupling=0.42, switchers=1, gain=0.12, drift=0.1, excitability=0.08)


def demo() -> Simulation:
    """A simulated centre-out experiment of Wang's size: stable groups, lone neurons and one neuron that switches."""
    return simulate(DEMO, seed=2004)


def simulate(experiment: Experiment, seed: int) -> Simulation:
    """Poisson counts around cosine-tuned rates that clusters, the population and each neuron's own state perturb."""
    e, rng = experiment, np.random.default_rng(seed)
    direction = rng.permutation(e.directions * e.repeats) % e.directions
    degrees = np.round(direction * 360 / e.directions).astype(int)
    home, cell_cluster, switchers = _memberships(e, rng)

    phase = (np.arange(e.bins) + 0.5) / e.bins
    envelope = np.sin(np.pi * phase ** rng.uniform(0.5, 2, (e.neurons, 1)))
    tuning = rng.uniform(0.1, 0.7, (e.neurons, 1)) * np.cos(np.radians(degrees - rng.uniform(0, 360, (e.neurons, 1))))
    baseline = np.log(e.rate) + rng.normal(0, 0.45, e.neurons)
    loading = e.coupling * rng.uniform(0.75, 1.25, e.neurons) * np.where(rng.random(e.neurons) < 0.12, -1, 1)
    # A switch shows only in a neuron that fires enough and follows its cluster closely.
    baseline[switchers], loading[switchers] = np.log(2 * e.rate), 1.25 * e.coupling
    log_rate = baseline[:, None, None] + tuning[:, :, None] * envelope[:, None, :]

    lag = np.abs(np.subtract.outer(np.arange(e.bins), np.arange(e.bins)))
    smooth = np.linalg.cholesky(np.exp(-lag / 1.5)).T
    factors = rng.standard_normal((len(e.sizes) + 2, len(direction), e.bins)) @ smooth
    factors[0] = 0  # row 0 serves the lone neurons, the last row the population
    log_rate += loading[:, None, None] * np.take_along_axis(factors, cell_cluster[direction].transpose(2, 0, 1), 0)
    log_rate += e.gain * rng.uniform(0.5, 1.5, (e.neurons, 1, 1)) * factors[-1]

    wander = rng.standard_normal((e.neurons, len(direction))).cumsum(axis=1) * np.sqrt(6 / len(direction))
    own = e.drift * (wander - wander.mean(axis=1, keepdims=True)) + e.excitability * rng.standard_normal(wander.shape)
    recording = Recording(
        counts=rng.poisson(np.exp(log_rate + own[:, :, None])),
        condition=degrees,
        bin_seconds=0.16,
        times=0.16 * np.arange(e.bins),
        metadata={
            "area": np.where(np.where(home > 0, home, np.arange(e.neurons)) % 3 == 2, "PMd", "M1"),
            "electrode": 1 + np.arange(e.neurons) // 2,
        },
        simulated=True,
    )
    return Simulation(recording, home, cell_cluster)


def _memberships(e: Experiment, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    home = rng.permutation(np.repeat(np.arange(len(e.sizes) + 1), (e.neurons - sum(e.sizes), *e.sizes)))
    cell_cluster = np.tile(home, (e.directions, e.bins, 1))
    switchers = np.array([np.flatnonzero(home == 1 + s % len(e.sizes))[s // len(e.sizes)] for s in range(e.switchers)])
    for neuron in switchers:
        cell_cluster[: e.directions // 2, e.bins // 3 :, neuron] = home[neuron] % len(e.sizes) + 1
    return home, cell_cluster, switchers.astype(int)
