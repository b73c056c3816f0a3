"""How a stored result of an earlier format becomes one of today's. The file itself is never changed.

To change what `Result` holds, add a step to `MIGRATIONS`. A step describes a format that is gone, so it spells out
positions and names, and takes none from the models.
"""

from collections.abc import Callable
from typing import Any

from cofire.core.posterior.parameters import Named, by_name

type Stored = dict[str, Any]  # by field of `Result`; the settings and the verdict are still plain dicts

FIRST_QUANTITIES = ("log posterior", "clusters", "alone")  # the columns of a trace of release 0.1.0


def _name_columns(stored: Stored) -> Stored:
    """Format 1 is release 0.1.0's. It kept parameters and traces by position, and recorded no versions."""
    form, own, shared = _first_parameters(stored)
    made_by = {"sampler": 0, "versions": {"cofire": "0.1.0"}}
    named = {"form": form, "own": own, "shared": shared, "quantities": FIRST_QUANTITIES}
    return {"extras": {}} | stored | made_by | named


def _first_parameters(stored: Stored) -> tuple[str, Named, Named]:
    own, shared, settings = stored["own"], stored["shared"], stored["settings"]
    factor: dict[str, int | slice] = {"odds": 0, "sign": 1, "gain": 2, "population": slice(4, None)}
    noise = settings["noise"] or ("cluster" if settings["preset"] == "paper" else "neuron")
    match settings["model"]:
        case "factor" if noise == "cluster":
            return "one factor", by_name(own, **factor), by_name(shared, rate=0)
        case "factor" | "equal":
            population = by_name(shared, population_mean=slice(3, None, 2), population_variance=slice(4, None, 2))
            return "one factor", by_name(own, **factor), by_name(shared, alpha=0, beta=1, negative=2) | population
        case "poisson" | "binary":
            return "one factor", by_name(own, **factor, private=3), {}
        case "multifactor":
            end = 2 + settings["factors"]
            loadings = by_name(own, rank=1, loadings=slice(2, end), population=slice(end, None))
            return "several factors", loadings, by_name(shared, alpha=0, beta=1)
        case "vector" | "functional":
            return (
                "loading per dimension",
                by_name(own, loadings=slice(-1), population=-1),
                by_name(shared, precision=0),
            )
        case "block":
            return "blocks", by_name(own, within=0), {"triangle": shared}
        case "liechty":
            return "", {"correlation": own}, by_name(shared, variance=0)
        case "profile":
            names = ("beta", "nu", "own_beta", "own_nu", "own_smooth", "own_slow", "typical_odds", "shaped_odds")
            return "", by_name(own, log_odds=0), by_name(shared, **{name: place for place, name in enumerate(names)})
    return "", {"own": own}, {"shared": shared}


def _add_background(stored: Stored) -> Stored:
    """Earlier fits had no learned background, and so no verdicts on their clusters. The block model had none at all."""
    names = ("cluster_distinct", "cluster_edge", "cluster_loading", "background_loading", "variance_parts")
    return stored | dict.fromkeys((*names, "cell_strength", "cell_strength_interval"))


MIGRATIONS: list[Callable[[Stored], Stored]] = [
    _name_columns,
    _add_background,
]  # the first takes format 1 to 2, the next 2 to 3
FORMAT = 1 + len(MIGRATIONS)


def migrate(stored: Stored, written_as: int) -> Stored:
    for step in MIGRATIONS[written_as - 1 :]:
        stored = step(stored)
    return stored
