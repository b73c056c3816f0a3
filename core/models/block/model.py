"""The block model bound to a recording."""

from collections.abc import Callable

import numpy as np
from scipy.special import chdtri

from cofire.core.errors import InputError
from cofire.core.models.base import Chain, Pace, Parameters
from cofire.core.models.block.canonical import draw_canonical
from cofire.core.models.block.likelihood import LEARNED, POSTER, new_block
from cofire.core.models.sweep_chain import Schedule, SweepChain
from cofire.core.models.trials import TrialModel
from cofire.core.panels import Panel
from cofire.core.posterior.blocks import reported_blocks
from cofire.core.posterior.parameters import Named, by_name
from cofire.core.sampler.partition import slot_count
from cofire.core.sampler.prior import Prior, mixture_prior

MOST_BLOCKS = 40  # every kept draw holds a triangle of this size
PAPER = Schedule(warm_up=500, split_merges=1)
DEFAULT = Schedule(warm_up=60, split_merges=4, refit_draws=50)


class BlockChain(SweepChain):
    def __init__(self, data: np.ndarray, prior: Prior, paper: bool, most: int) -> None:
        model = new_block(data, slot_count(prior), POSTER if paper else LEARNED)
        super().__init__(model, prior, np.corrcoef(data), PAPER if paper else DEFAULT)
        self.paper, self.most = paper, most

    def start(self, rng: np.random.Generator) -> np.ndarray:
        seeds = super().start(rng)
        if self.paper:
            self.partition.labels[:] = 1
        return seeds

    def report(
        self, labels: np.ndarray, own: np.ndarray, shared: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        within, triangles = np.ones((*labels.shape, 1)), np.zeros((len(labels), self.most * (self.most + 1) // 2))
        for draw in range(len(labels)):
            within[draw, :, 0], triangle = draw_canonical(self.model, labels[draw], shared[draw], rng)
            triangles[draw, : len(triangle)] = triangle
        return within, triangles


class BlockModel(TrialModel):
    FORM = "blocks"
    JUMPS = False

    def prior(self, neurons: int) -> Prior:
        if (self.clusters or 0) > MOST_BLOCKS:
            raise InputError(f"The block model takes at most {MOST_BLOCKS} clusters; {self.clusters} were asked for.")
        prior = mixture_prior(neurons, self.clusters, alone=not self.paper, poisson=self.paper)
        by_count = prior.by_count[:, : MOST_BLOCKS + 2].copy()
        by_count[:, -1] = -np.inf
        return Prior(by_count, prior.by_size, prior.components[: MOST_BLOCKS + 1])

    def pace(self, panel: Panel) -> Pace:
        neurons = len(panel.neurons)
        return (PAPER if self.paper else DEFAULT).pace(neurons * (1e-6 + 6e-9 * neurons), self.setup_seconds(panel))

    def chain(self, panel: Panel, share: float, rng: np.random.Generator) -> Chain:
        data = self.contrasts(panel, share, rng).data
        if self.paper:
            data = _in_poster_units(data * (self.spread(panel) / self.spread(panel).max())[:, None])
        most = min(MOST_BLOCKS, self.clusters or len(self.recording.neuron))
        return BlockChain(data, self.prior(len(panel.neurons)), self.paper, most)

    @staticmethod
    def name_parameters(own: np.ndarray, shared: np.ndarray) -> tuple[Named, Named]:
        return by_name(own, within=0), {"triangle": shared}

    def extras(self, parameters: Callable[[int], Parameters], cluster: np.ndarray) -> dict[str, np.ndarray]:
        """Draws for the reported clusters, where one matrix was fitted, and the sample correlation."""
        extras = super().extras(parameters, cluster)
        if len(self.panels) == 1:
            blocks = reported_blocks(self.named(parameters(0)), cluster[self.panels[0].neurons])
            extras |= {
                "block_correlation": blocks.correlation,
                "block_A": blocks.between,
                "block_lambda": blocks.within,
            }
        return extras | {"sample_correlation": self.sample_correlation()}


def _in_poster_units(data: np.ndarray) -> np.ndarray:
    """The poster's prior holds lambda near 1/2, which suits one unit only. Put the data in about that unit.

    Half the squared distance to a neuron's nearest neighbour estimates lambda, once allowing for its being the least.
    """
    gram, n = data @ data.T, data.shape[1]
    distances = np.add.outer(np.diag(gram), np.diag(gram)) - 2 * gram + np.diag(np.full(len(gram), np.inf))
    within = np.median(distances.min(axis=1)) / (2 * chdtri(n, 0.9))
    return data / np.sqrt(2 * max(within, 1e-3 * np.mean(data**2)))
