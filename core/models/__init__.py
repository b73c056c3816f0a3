"""The table of models. A new model is one module and one row here."""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from cofire.core.models.base import Model


class Entry(NamedTuple):
    title: str
    question: str  # what the model answers, for the form and the help text
    path: str  # "module:Class", imported on first use
    scopes: tuple[str, ...]  # the first is the default
    profiles: bool = False  # whether it takes a table of profiles
    options: tuple[str, ...] = ("population", "covariates")  # its settings, beyond those of every model
    bins: tuple[int, int] = (1, 10**9)  # the fewest and the most that it takes
    paper_scope: str = "overall"  # the default under the paper preset
    baseline: bool = False  # a conventional method, there for comparison

    def suits(self, trials: int, bins: int) -> bool:
        """Whether to offer the model for a recording of this shape."""
        return (trials > 1 or self.profiles) and self.bins[0] <= bins <= self.bins[1]


_PANELS = ("overall", "cell", "condition", "bin")
_SHAPES = ("basis", "period", "degree", "knots", "time_scale", "averages")

MODELS = {
    "factor": Entry(
        "Shared factor",
        "Which neurons rise and fall together from trial to trial, and in which conditions and bins?",
        "factor.model:FactorModel",
        ("linked", *_PANELS),
        options=("noise", "population", "covariates"),
        paper_scope="cell",
    ),
    "equal": Entry(
        "Equal correlation",
        "Which neurons form groups in which every pair has the same positive correlation?",
        "scalar.model:EqualModel",
        _PANELS,
        paper_scope="cell",
    ),
    "vector": Entry(
        "Loading per bin",
        "Which neurons vary together over the whole trial, when the strength and sign may differ from bin to bin?",
        "vector.model:VectorModel",
        ("overall", "condition"),
        bins=(2, 16),
        paper_scope="condition",
    ),
    "functional": Entry(
        "Firing-rate curves",
        "Which neurons' smooth firing-rate curves change shape together from trial to trial?",
        "vector.model:FunctionalModel",
        ("overall", "condition"),
        options=("population", "covariates", "knots"),
        bins=(5, 10**9),
        paper_scope="condition",
    ),
    "block": Entry(
        "Block correlation",
        "Which groups are there, and how strongly is each correlated within itself and with every other?",
        "block.model:BlockModel",
        _PANELS,
    ),
    "profile": Entry(
        "Profile shape",
        "Which neurons or genes have a mean profile of the same shape, over time or over conditions?",
        "profile.model:ProfileModel",
        ("overall",),
        profiles=True,
        options=_SHAPES,
    ),
    "multifactor": Entry(
        "Several factors per cluster",
        "Which neurons vary together when a cluster may share more than one signal, and how many does each share?",
        "multifactor.model:MultifactorModel",
        _PANELS,
        options=("factors", "population", "covariates"),
    ),
    "poisson": Entry(
        "Poisson counts",
        "Which neurons' firing rates rise and fall together, taking spike counts as counts?",
        "counts.model:PoissonModel",
        ("linked", "overall"),
    ),
    "binary": Entry(
        "Spike or no spike",
        "Which neurons' chances of a spike rise and fall together, when each bin is 0 or 1?",
        "counts.model:BinaryModel",
        ("linked", "overall"),
    ),
    "liechty": Entry(
        "Correlation clustering",
        "What does the model of Liechty, Liechty and Mueller, which clusters the correlations themselves, find?",
        "liechty.model:LiechtyModel",
        ("overall",),
        options=("covariates",),
        baseline=True,
    ),
    "hierarchical": Entry(
        "Hierarchical clustering",
        "What does average linkage on the sample correlations find?",
        "baselines.hierarchical:HierarchicalModel",
        ("overall",),
        options=("distance", "covariates"),
        baseline=True,
    ),
    "ward": Entry(
        "Ward's method",
        "What does Ward's method find among the mean profiles?",
        "baselines.profiles:WardModel",
        ("overall",),
        profiles=True,
        options=("averages",),
        baseline=True,
    ),
    "mixture": Entry(
        "Mixture of regressions",
        "What does EM, with BIC for the number of clusters, find among the mean profiles?",
        "baselines.profiles:MixtureModel",
        ("overall",),
        profiles=True,
        options=_SHAPES,
        baseline=True,
    ),
}
# Per-cluster noise is a setting of the factor model, with a likelihood of its own.
_CLUSTER_NOISE = "scalar.model:ClusterNoiseModel"


def model_class(name: str, noise: str = "neuron") -> type[Model]:
    path = _CLUSTER_NOISE if (name, noise) == ("factor", "cluster") else MODELS[name].path
    module, _, attribute = path.partition(":")
    return getattr(import_module(f"{__name__}.{module}"), attribute)
