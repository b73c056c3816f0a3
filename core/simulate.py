"""Simulated reaching experiments whose clusters are known, the demo among them."""

from collections.abc import Iterator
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
    unevenness: float = 0.25  # a member has from 1 - this to 1 + this times the coupling
    switchers: int = 0  # neurons that join the next cluster late in the trial, in the first half of the directions
    guests: int = 0  # members that also follow the next cluster
    kinship: float = 0.0  # correlation between the factors of clusters 1 and 2, 3 and 4, ...
    late: int = 0  # clusters that share nothing in the first half of the bins
    gain: float = 0.0  # spread that the whole population shares
    drift: float = 0.0  # spread of each neuron's own slow wander over the recording
    excitability: float = 0.0  # spread of each neuron's own level per trial
    # Smooth shared variability, which makes no groups:
    cloud: float = 0.0  # spread from `dimensions` factors of falling size, with normal loadings
    dimensions: int = 3
    ring: float = 0.0  # spread that neurons share as far as they prefer the same direction
    probe: float = 0.0  # spread that neurons share as far as they lie near each other
    probe_length: float = 0.2  # over which that fades, as a share of the probe
    latency: float = 0.0  # spread of all responses' timing from trial to trial, as a share of the trial
    neighbours: bool = False  # whether a cluster's members lie side by side on the ring and the probe


class Simulation(NamedTuple):
    recording: Recording
    home: np.ndarray  # per neuron: 1..K, or 0 if alone
    cell_cluster: np.ndarray  # condition x bin x neuron, same labels


DEMO = Experiment(
    sizes=(12, 10, 8, 7, 6, 4, 2), coupling=0.42, switchers=1, gain=0.12, drift=0.1, excitability=0.08, cloud=0.22
)


def demo() -> Simulation:
    """A simulated centre-out experiment of Wang's size: groups on a smooth background, and a neuron that switches."""
    return simulate(DEMO, seed=2004)


def simulate(experiment: Experiment, seed: int) -> Simulation:
    """Poisson counts around cosine-tuned rates that clusters, the population and each neuron's own state perturb."""
    e, rng = experiment, np.random.default_rng(seed)
    direction = rng.permutation(e.directions * e.repeats) % e.directions
    degrees = np.round(direction * 360 / e.directions).astype(int)
    home, cell_cluster, switchers = _memberships(e, rng)

    phase = (np.arange(e.bins) + 0.5) / e.bins
    envelope = np.sin(np.pi * phase ** rng.uniform(0.5, 2, (e.neurons, 1)))
    depth, place = rng.uniform(0.1, 0.7, (e.neurons, 1)), rng.random(e.neurons)  # on the ring and the probe
    if e.neighbours:
        order = np.where(home > 0, rng.random(len(e.sizes) + 1)[home], place)
        place = np.sort(place)[np.argsort(np.argsort(order))]
    tuning = depth * np.cos(np.radians(degrees - 360 * place[:, None]))
    baseline = np.log(e.rate) + rng.normal(0, 0.45, e.neurons)
    loading = e.coupling * rng.uniform(1 - e.unevenness, 1 + e.unevenness, e.neurons)
    loading *= np.where(rng.random(e.neurons) < 0.12, -1, 1)
    # A switch shows only in a neuron that fires enough and follows its cluster closely.
    baseline[switchers], loading[switchers] = np.log(2 * e.rate), 1.25 * e.coupling
    log_rate = baseline[:, None, None] + tuning[:, :, None] * envelope[:, None, :]

    lag = np.abs(np.subtract.outer(np.arange(e.bins), np.arange(e.bins)))
    smooth = np.linalg.cholesky(np.exp(-lag / 1.5)).T
    factors = rng.standard_normal((len(e.sizes) + 2, len(direction), e.bins)) @ smooth
    factors[2:-1:2] = e.kinship * factors[1:-2:2] + np.sqrt(1 - e.kinship**2) * factors[2:-1:2]
    factors[0] = 0  # row 0 serves the lone neurons, the last row the population
    log_rate += loading[:, None, None] * np.take_along_axis(factors, cell_cluster[direction].transpose(2, 0, 1), 0)
    for guest in np.flatnonzero(home)[: e.guests]:
        log_rate[guest] += loading[guest] * factors[home[guest] % len(e.sizes) + 1]
    log_rate += e.gain * rng.uniform(0.5, 1.5, (e.neurons, 1, 1)) * factors[-1]

    wander = rng.standard_normal((e.neurons, len(direction))).cumsum(axis=1) * np.sqrt(6 / len(direction))
    own = e.drift * (wander - wander.mean(axis=1, keepdims=True)) + e.excitability * rng.standard_normal(wander.shape)
    for loadings in _smooth_loadings(e, place, rng):
        log_rate += np.tensordot(loadings, rng.standard_normal((loadings.shape[1], *log_rate.shape[1:])) @ smooth, 1)
    if e.latency:
        since_peak = phase - place[:, None, None] - rng.normal(0, e.latency, (len(direction), 1))
        log_rate += 1.2 / (1 + (since_peak / 0.2) ** 2)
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


def _smooth_loadings(e: Experiment, place: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Each neuron x factor."""
    if e.cloud:
        sizes = 0.8 ** np.arange(e.dimensions)
        yield e.cloud * rng.standard_normal((e.neurons, e.dimensions)) * sizes / np.linalg.norm(sizes)
    if e.ring:
        yield _bumps(e.ring, 2 * np.cos(2 * np.pi * (place[:, None] - np.arange(12) / 12)))
    if e.probe:
        yield _bumps(e.probe, -(((place[:, None] - np.linspace(-0.2, 1.2, 60)) / e.probe_length) ** 2) * 2)


def _bumps(spread: float, log_heights: np.ndarray) -> np.ndarray:
    heights = np.exp(log_heights)
    return spread * heights / np.linalg.norm(heights, axis=1, keepdims=True)


def _memberships(e: Experiment, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    home = rng.permutation(np.repeat(np.arange(len(e.sizes) + 1), (e.neurons - sum(e.sizes), *e.sizes)))
    cell_cluster = np.tile(home, (e.directions, e.bins, 1))
    switchers = np.array([np.flatnonzero(home == 1 + s % len(e.sizes))[s // len(e.sizes)] for s in range(e.switchers)])
    for neuron in switchers:
        cell_cluster[: e.directions // 2, e.bins // 3 :, neuron] = home[neuron] % len(e.sizes) + 1
    early = cell_cluster[:, : e.bins // 2]
    early[early <= e.late] = 0
    return home, cell_cluster, switchers.astype(int)
