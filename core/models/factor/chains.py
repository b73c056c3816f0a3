"""How a chain of the factor model starts and runs."""

import numpy as np

from cofire.core.models.base import Batch, Chain
from cofire.core.models.factor.linked import Layout, Linked, new_linked
from cofire.core.models.factor.linked_sweep import sweep_linked
from cofire.core.models.factor.neuron import NEGATIVE, ODDS, SIGN
from cofire.core.models.factor.overall import new_overall
from cofire.core.models.sweep_chain import PAPER_DRAWS, Schedule, SweepChain
from cofire.core.posterior.estimate import number_by_size
from cofire.core.sampler.equilibrium import settle
from cofire.core.sampler.partition import slot_count
from cofire.core.sampler.prior import Prior, mixture_prior
from cofire.core.sampler.sweeps import QUANTITIES

PAPER = Schedule(warm_up=500, split_merges=0, fixed_draws=PAPER_DRAWS)
OVERALL = Schedule(warm_up=80, split_merges=2, refit_draws=50, start_heat=0.3)
QUICK_SWEEPS = 10
# No data tell a very faint strength from none. A cluster shares nothing where it is below both of these:
FAINT_SHARE, FAINT_ODDS = 0.3, 0.05  # of its usual strength where it is on; and its members' mean odds


class OverallChain(SweepChain):
    """One clustering for all the columns of data with this Gram matrix."""

    def __init__(self, gram: np.ndarray, columns: int, prior: Prior) -> None:
        model = new_overall(gram, columns, slot_count(prior), alpha=4.0, beta=20.0, learning=True)
        model.shared[NEGATIVE] = 0.2
        super().__init__(model, prior, np.abs(model.gram), OVERALL._replace(split_merges=2 + len(gram) / 100))

    def start(self, rng: np.random.Generator) -> np.ndarray:
        seeds = super().start(rng)
        self.model.own[:, SIGN] = np.where(self.model.gram[seeds, np.arange(len(seeds))] < 0, -1, 1)
        return seeds


def quick_clusters(correlation: np.ndarray, columns: int, rng: np.random.Generator) -> np.ndarray:
    """The labels after a short search, of the neurons that stayed in one cluster through its last sweeps."""
    chain = OverallChain((columns * correlation).astype(np.float32), columns, mixture_prior(len(correlation)))
    chain.start(rng)
    chain.run(QUICK_SWEEPS, rng, heat=OVERALL.start_heat)
    last = chain.run(QUICK_SWEEPS, rng).labels[QUICK_SWEEPS // 2 :]
    return number_by_size(last[-1] * (last == last[-1]).all(axis=0))


class LinkedChain(Chain):
    """Starts where the overall model ends, then lets strengths vary and neurons leave home. It is never resumed."""

    BLOCK, REFIT_DRAWS = 3, 10  # sweeps

    def __init__(self, data: np.ndarray, prior: Prior, layout: Layout) -> None:
        self.data, self.layout, self.overall = data, layout, OverallChain(data @ data.T, data.shape[1], prior)

    def state(self) -> dict[str, np.ndarray]:
        return {}

    def warm_up(self, rng: np.random.Generator) -> np.ndarray:
        overall = self.overall
        trace = overall.warm_up(rng)
        self.linked = new_linked(overall.model, overall.partition, self.data, self.layout, overall.prior.components)
        return np.concatenate([trace, settle(lambda: np.array([self._sweep(rng) for _ in range(self.BLOCK)]))])

    def _sweep(self, rng: np.random.Generator) -> np.ndarray:
        row = np.zeros(len(QUANTITIES))
        sweep_linked(self.linked, self.overall.partition, True, row, rng)
        return row

    def sample(self, draws: int, thin: int, rng: np.random.Generator) -> Batch:
        labels = self.overall.partition.labels
        rows = [(self._sweep(rng), *shown_labels(self.linked, labels), self.linked.own.copy()) for _ in range(draws)]
        trace, homes, visits, own = map(np.array, zip(*rows, strict=True))
        return Batch(trace, homes, own[::thin], np.zeros((len(own[::thin]), 0)), visits)


def shown_labels(linked: Linked, homes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The homes, and cell x neuron labels. Where a cluster shares nothing, its members are alone."""
    slots = np.abs(linked.cells.visits.T)
    sizes = np.bincount(homes, minlength=slots.max() + 1)
    odds = np.bincount(homes, linked.own[:, ODDS], len(sizes)) / np.maximum(sizes, 1)
    strength = linked.cells.strength[:, : len(sizes)]
    usual = (strength**2).sum(axis=0) / np.maximum(strength.sum(axis=0), 1e-9)
    shares = (strength > FAINT_SHARE * usual) | (strength * odds > FAINT_ODDS)
    visits = slots * shares[np.arange(len(slots))[:, None], slots]
    return (homes * shares.any(axis=0)[homes]).astype(np.uint8), visits.astype(np.uint8)


class PaperChain(SweepChain):
    """As published: Gibbs sweeps from random labels, with |rho| ~ Beta(2, 1) and either sign equally likely."""

    def __init__(self, data: np.ndarray, prior: Prior, only_panel: bool = True) -> None:
        model = new_overall(data @ data.T, data.shape[1], slot_count(prior), alpha=1.0, beta=1.0, learning=False)
        # Over many small panels, at the paper's fixed length, time counts for more than the last digit.
        super().__init__(model, prior, model.gram, PAPER._replace(adapt_every=1 if only_panel else 5, luck=only_panel))

    def start(self, rng: np.random.Generator) -> np.ndarray:
        self.partition.labels[:] = rng.integers(1, len(self.prior.components), len(self.partition.labels))
        return self.partition.labels
