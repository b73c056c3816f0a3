"""The vector and functional models bound to a recording.

A kept draw holds, per neuron, its correlation with the cluster's factor in each dimension.
"""

from collections.abc import Callable

import numpy as np

from cofire.core.errors import InputError
from cofire.core.models.base import Chain, Pace, Parameters
from cofire.core.models.splines import b_splines, choose_knots
from cofire.core.models.sweep_chain import PAPER_DRAWS, Schedule, SweepChain
from cofire.core.models.trials import TrialModel
from cofire.core.models.vector import likelihood  # noqa: F401  (it registers the moves)
from cofire.core.models.vector.sums import VectorPrior, new_vector
from cofire.core.panels import Panel
from cofire.core.posterior.covariance import loading_products
from cofire.core.posterior.parameters import Named, by_name
from cofire.core.prepare import residuals
from cofire.core.recording import Recording
from cofire.core.sampler.partition import slot_count
from cofire.core.sampler.prior import Prior
from cofire.core.settings import Settings

PAPER = Schedule(warm_up=500, split_merges=1, fixed_draws=PAPER_DRAWS)
DEFAULT = Schedule(warm_up=30, split_merges=4, refit_draws=20)
SPLINE_DEGREE = 3
MEMBER_COST = 0.16  # nats per pair of dimensions


class VectorChain(SweepChain):
    def __init__(self, data: np.ndarray, prior: Prior, paper: bool) -> None:
        """`data` is neuron x dimension x contrast."""
        bins = data.shape[1]
        vague = VectorPrior(freedom=bins + 2.0, scale=0.5, precision=2.0, learning=False)
        centred = VectorPrior(bins + 8.0, scale=0.9 * (bins + 8), precision=6.0, learning=True, lone_scale=bins + 8.0)
        model = new_vector(data, slot_count(prior), vague if paper else centred)
        self.unit = model.data / np.maximum(np.linalg.norm(model.data, axis=2, keepdims=True), 1e-6)
        similarity = sum((rows @ rows.T) ** 2 for rows in self.unit.swapaxes(0, 1))
        super().__init__(model, prior, np.asarray(similarity), PAPER if paper else DEFAULT)

    def start(self, rng: np.random.Generator) -> np.ndarray:
        """Loadings start small enough to leave the noise positive definite, with the signs that the seed shows."""
        seeds, own, bins = super().start(rng), self.model.own, self.unit.shape[1]
        room = np.sqrt(np.linalg.eigvalsh(own[:, 2 * bins :].reshape(-1, bins, bins))[:, :1])
        own[:, :bins] = room * np.clip(2 * (self.unit * self.unit[seeds]).sum(axis=2), -0.6, 0.6)
        return seeds

    def report(
        self, labels: np.ndarray, own: np.ndarray, shared: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        bins = self.unit.shape[1]
        return own[..., :bins] / np.sqrt(own[..., 2 * bins :: bins + 1]) * (labels > 0)[..., None], shared


class VectorModel(TrialModel):
    FORM = "loading per dimension"

    def __init__(self, recording: Recording, settings: Settings) -> None:
        self.projection: np.ndarray = np.eye(recording.counts.shape[2])  # dimension x bin
        self.curves = self.projection  # bin x dimension
        super().__init__(recording, settings)

    def prior(self, neurons: int) -> Prior:
        """Whitened bins are uncorrelated, and any loading shrinks Sigma and so flatters its prior on just that.

        A cost per member takes the gain back; without it noise would drift through clusters for free.
        """
        prior, size = super().prior(neurons), len(self.projection)
        cost = 0 if self.paper else max(MEMBER_COST * size * (size - 1) / 2, 1)
        return prior._replace(by_size=prior.by_size - cost * np.arange(neurons + 2))

    def pace(self, panel: Panel) -> Pace:
        neurons, columns, size = len(panel.neurons), self.columns(panel), len(self.projection)
        option = size**2 * (1e-8 + 1.2e-9 * size + 6e-11 * columns / len(panel.bins))
        sweep = neurons * option * (10 + (self.clusters or np.sqrt(neurons)))
        return (PAPER if self.paper else DEFAULT).pace(sweep, self.setup_seconds(panel))

    def chain(self, panel: Panel, share: float, rng: np.random.Generator) -> Chain:
        data, bounds = self.contrasts(panel, share, rng)
        neurons, bins = len(data), len(panel.bins)
        conditions = np.split(data, bounds[bins:-1:bins], axis=1)
        data = np.concatenate([part.reshape(neurons, bins, part.shape[1] // bins) for part in conditions], axis=2)
        flat = (self.projection.astype(np.float32) @ data).reshape(neurons, -1)
        flat /= np.maximum(np.sqrt(np.mean(flat**2, axis=1, keepdims=True)), 1e-9)
        return VectorChain(flat.reshape(neurons, len(self.projection), -1), self.prior(neurons), self.paper)

    @staticmethod
    def name_parameters(own: np.ndarray, shared: np.ndarray) -> tuple[Named, Named]:
        return {"loadings": own}, by_name(shared, precision=0)

    @staticmethod
    def loadings(parameters: Parameters) -> np.ndarray:
        """The root mean square over dimensions, negative where they mostly oppose the cluster's strongest member."""
        loading, labels = parameters.own, parameters.labels
        size = np.sqrt(np.mean(loading**2, axis=2))
        if not size.size:
            return size
        leaders = [((row[:, None] == row) * sizes).argmax(axis=1) for row, sizes in zip(labels, size, strict=True)]
        return size * np.sign((loading * np.take_along_axis(loading, np.array(leaders)[..., None], axis=1)).sum(axis=2))

    def extras(self, parameters: Callable[[int], Parameters], cluster: np.ndarray) -> dict[str, np.ndarray]:
        """`loading_profile`, N x dimension: each member's correlation with its cluster's factor, over all panels."""
        shared = np.zeros((len(self.projection), len(cluster), len(cluster)), np.float32)
        counts = np.zeros(shared.shape[1:], np.float32)
        for index, panel in enumerate(self.panels):
            if len(panel.neurons) > 1:
                shared[:, panel.neurons[:, None], panel.neurons] += loading_products(self.named(parameters(index)))
                counts[np.ix_(panel.neurons, panel.neurons)] += 1
        shared /= np.maximum(counts, 1)
        profile = np.full((len(cluster), len(shared)), np.nan)
        for number in range(1, cluster.max() + 1):
            members = np.flatnonzero(cluster == number)
            values, vectors = np.linalg.eigh(shared[:, members[:, None], members])
            leading = vectors[..., -1] * np.sqrt(np.maximum(values[:, -1:], 0))
            # A factor's sign is arbitrary in each dimension: make the dimensions agree, and most loadings positive.
            common = np.linalg.svd(leading, full_matrices=False)[2][0]
            profile[members] = (leading * np.sign(leading @ common * (common.sum() or 1))[:, None]).T
        places = self.recording.times @ self.curves / self.curves.sum(axis=0)
        return super().extras(parameters, cluster) | {"loading_profile": profile, "loading_times": places}


class FunctionalModel(VectorModel):
    """Each trial's curve becomes its cubic B-spline coefficients, which follow the vector model."""

    def __init__(self, recording: Recording, settings: Settings) -> None:
        super().__init__(recording, settings)
        times, most = recording.times, len(np.unique(recording.times)) - SPLINE_DEGREE - 2
        if isinstance(settings.knots, str):
            plain = residuals(recording, whiten=False)
            size = np.sqrt(np.mean(plain.values**2, axis=(1, 2), keepdims=True)) + 1e-30
            curves = np.where(plain.observed, plain.values / size, np.nan).reshape(-1, len(times))
            self.knots = choose_knots(curves, lambda knots: b_splines(times, knots), max(most, 0), settings.knots)
            how = "BIC" if settings.knots == "bic" else "cross-validation"
            self.notes += (f"Curves are cubic B-splines; {how} chose {self.knots} inner knots.",)
        else:
            self.knots = settings.knots
        if self.knots > most:
            raise InputError(
                f"{self.knots} knots need at least {self.knots + SPLINE_DEGREE + 2} distinct times, and this recording "
                f"has {len(np.unique(times))}. Use fewer knots, or narrower bins."
            )
        self.curves = b_splines(times, self.knots)
        left, _, right = np.linalg.svd(self.curves, full_matrices=False)
        # The nearest orthonormal basis keeps whitened noise white, and each coefficient local in time.
        self.projection = np.linalg.pinv(self.curves) if self.paper else (left @ right).T
        self._bridge_gaps()

    def _bridge_gaps(self) -> None:
        """Fill a missing time from the spline through the trial's other times, where they pin it down."""
        shape = self.residuals.values.shape
        values = self.residuals.values.reshape(-1, shape[2]).copy()
        observed = self.residuals.observed.reshape(-1, shape[2]).copy()
        partial = np.flatnonzero(observed.any(axis=1) & ~observed.all(axis=1))
        patterns, which = np.unique(observed[partial], axis=0, return_inverse=True)
        for number, seen in enumerate(patterns):
            known, rows = self.curves[seen], partial[which == number]
            inverse = np.linalg.inv(known.T @ known + 1e-6 * np.eye(known.shape[1]))
            gaps = np.flatnonzero(~seen & (((self.curves @ inverse) * self.curves).sum(axis=1) < 1.5))
            values[rows[:, None], gaps] = values[rows][:, seen] @ (self.curves[gaps] @ inverse @ known.T).T
            observed[rows[:, None], gaps] = True
        self.residuals = self.residuals._replace(values=values.reshape(shape), observed=observed.reshape(shape))

    def extras(self, parameters: Callable[[int], Parameters], cluster: np.ndarray) -> dict[str, np.ndarray]:
        return super().extras(parameters, cluster) | {"knots": np.array(self.knots)}
