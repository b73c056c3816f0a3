"""Whether a run has converged and, if not, how much further it should go."""

from math import ceil
from typing import Literal, NamedTuple

import numpy as np

from cofire.core.draws import Draws
from cofire.core.plan import Plan
from cofire.core.posterior.coclustering import APART, CALLED, pair_errors
from cofire.core.posterior.diagnostics import r_hat
from cofire.core.sampler.equilibrium import remaining_rise
from cofire.core.sampler.sweeps import QUANTITIES

PLAUSIBLE, MOST_ERROR, MOST_R_HAT = 0.1, 0.05, 1.05
FIRST_REFITS, MOST_REFITS = 24, 400  # over all chains
FIRST_DRAWS, MOST_DRAWS = 1000, 20_000  # per unbroken chain
MOST_LABELS = 2_000_000_000  # that a run keeps before it gives up: draws x cells x neurons


class Verdict(NamedTuple):
    status: Literal["sampling", "converged", "cannot tell", "not converged"]
    message: str  # one or two plain sentences
    draws: int  # per chain: how many were judged
    target: int  # per chain: how many to have before judging again; equal to `draws` once the run is over
    error: float | None = None  # the Monte Carlo standard error that 95% of the plausible pairs stay within
    r_hat: float | None = None  # the worst over quantities and panels, where chains share one posterior

    @property
    def converged(self) -> bool:
        return self.status in ("converged", "cannot tell")


def first_target(plan: Plan) -> int:
    """Draws per chain before the first verdict."""
    least = plan.refit_draws * ceil(FIRST_REFITS / plan.settings.chains) or FIRST_DRAWS
    return plan.fixed_draws or _whole_blocks(plan, least)


def typical_target(plan: Plan) -> int:
    """Draws per chain that a run usually ends with, for `Plan.seconds`."""
    return plan.fixed_draws or 3 * first_target(plan)


def judge(plan: Plan, draws: Draws) -> Verdict:
    """Converged means: 95% of the pairs above 0.1 have a standard error of at most 0.05 across independent
    replicates, and the kept draws are at equilibrium: the log posterior does not rise within refits or, where chains
    share one posterior, R-hat is at most 1.05."""
    chains, count = draws.labels.shape[:2]
    length = min(plan.refit_draws or count, count)
    replicates = draws.labels[:, : count // length * length].reshape(-1, length, *draws.labels.shape[2:])
    if len(replicates) < 2:
        return Verdict("not converged", "One chain cannot be checked against another. Run at least two.", count, count)
    fitted = sorted({panel for unit in plan.units for panel in unit.panels})
    pairs = [pair_errors(replicates[:, :, panel][..., plan.model.panels[panel].neurons]) for panel in fitted]
    probability, errors = (np.concatenate(parts) for parts in zip(*pairs, strict=True))
    plausible = errors[probability > PLAUSIBLE]
    error = float(np.quantile(plausible, 0.95)) if len(plausible) else 0.0

    log_posterior = draws.trace[:, : count // length * length, :, 0].sum(axis=2).reshape(-1, length)
    if plan.refit_draws and (rise := remaining_rise(log_posterior)):
        message = (
            f"Not converged: the log posterior still rises by {rise:.3g} within each refit's kept draws, so they are "
            "not yet draws of the posterior. More refits would not help; try another scope or model."
        )
        return Verdict("not converged", message, count, count, error)

    worst, problem = None, ""
    if not plan.refit_draws:
        worst, panel, name = max(
            (r_hat(draws.trace[:, :, panel, column]), panel, name)
            for panel in fitted
            for column, name in enumerate(QUANTITIES)
        )
        if worst > MOST_R_HAT:
            problem = f"the chains disagree on “{name}”{_place(plan, panel)} (R-hat {worst:.2f}, above {MOST_R_HAT})"
    if error > MOST_ERROR:
        problem = f"pair probabilities are known to ±{error:.3f}, and ±{MOST_ERROR} is needed"
    if not problem:
        return Verdict(
            *_finding(probability, plan.model.pair_prior, error, len(replicates)), count, count, error, worst
        )

    kept = (draws.labels if draws.cell_labels is None else draws.cell_labels).size
    most = plan.refit_draws * ceil(MOST_REFITS / chains) or MOST_DRAWS
    budget = plan.fixed_draws or _whole_blocks(plan, min(most, count * MOST_LABELS / kept))
    if count >= budget:
        message = f"Not converged after {count:,} draws per chain: {problem}. Extend the run to narrow that."
        return Verdict("not converged", message, count, count, error, worst)
    growth = np.clip((error / MOST_ERROR) ** 2, 1.1 if plan.refit_draws else 2, 4)
    target = min(_whole_blocks(plan, count * growth), budget)
    return Verdict("sampling", f"Still sampling: {problem}.", count, target, error, worst)


def _finding(
    probability: np.ndarray, prior: float, error: float, replicates: int
) -> tuple[Literal["converged", "cannot tell"], str]:
    """Calling no pair means that nothing is shared only if the data have also pushed pairs well below their prior."""
    if not (probability > CALLED).any() and (probability.mean() > prior / 2 or np.mean(probability > APART) > 0.02):
        return "cannot tell", (
            "These data cannot tell: the sampling has converged, but no pair is surely together, and clusters "
            "are not ruled out. More trials would help; more sampling would not."
        )
    return (
        "converged",
        f"Converged: {replicates} independent replicates agree on pair probabilities to ±{max(error, 0.001):.3f}.",
    )


def _whole_blocks(plan: Plan, draws: float) -> int:
    return ceil(draws / plan.block_draws) * plan.block_draws


def _place(plan: Plan, index: int) -> str:
    panel, scope = plan.model.panels[index], plan.settings.scope
    parts = [f"condition {plan.recording.conditions[panel.conditions[0]]}"] if scope in ("cell", "condition") else []
    parts += [f"bin {panel.bins[0] + 1}"] if scope in ("cell", "bin") else []
    return " in " + ", ".join(parts) if parts else ""
