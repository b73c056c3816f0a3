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

MODELS = {
    "factor": Entry(
        "Shared factor",
        "Which neurons rise and fall together from trial to trial, and in which conditions and bins?",
        "factor.model:FactorModel",
        ("linked", *_PANELS),
        options=("noise", "population", "covariates"),
        paper_scope="cell",
    ),
}
# Per-cluster noise is a setting of the factor model, with a likelihood of its own.
_CLUSTER_NOISE = "scalar.model:ClusterNoiseModel"


def model_class(name: str, noise: str = "neuron") -> type["Model"]:
    path = _CLUSTER_NOISE if (name, noise) == ("factor", "cluster") else MODELS[name].path
    module, _, attribute = path.partition(":")
    return getattr(import_module(f"{__name__}.{module}"), attribute)
