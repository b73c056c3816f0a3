"""From the draws of all chains to a result."""

from functools import partial

import numpy as np

from cofire.core import versions
from cofire.core.draws import Draws
from cofire.core.models.base import Parameters
from cofire.core.panels import panel_grid
from cofire.core.plan import Plan
from cofire.core.posterior.coclustering import coclustering, less_luck
from cofire.core.posterior.description import DESCRIBED
from cofire.core.posterior.estimate import agreed_estimate, align, membership, point_estimate
from cofire.core.result import EXCLUDED, Result, as_correlation, fitted_covariance
from cofire.core.sampler.sweeps import QUANTITIES
from cofire.core.verdict import Verdict

SUMMARY_DRAWS = 2000  # over all panels: enough for a membership probability to two digits
PARAMETER_VALUES = 100_000  # neurons x draws of parameters that a result keeps per panel, at most


def included_neurons(plan: Plan) -> np.ndarray:
    """Panel x neuron: who was fitted where."""
    included = np.zeros((len(plan.model.panels), len(plan.recording.neuron)), bool)
    for panel in {panel for unit in plan.units for panel in unit.panels}:
        included[panel, plan.model.panels[panel].neurons] = True
    return included


def mean_coclustering(labels: np.ndarray, included: np.ndarray) -> np.ndarray:
    """From draw x panel x neuron labels: each pair's mean over the panels in which both were fitted."""
    total = sum(coclustering(labels[:, panel]) * np.outer(mask, mask) for panel, mask in enumerate(included))
    return _mean(np.asarray(total), included)


def combine(plan: Plan, draws: Draws, verdict: Verdict) -> Result:
    model, recording, included = plan.model, plan.recording, included_neurons(plan)
    chains, count, panels, neurons = draws.labels.shape
    labels, usable = draws.labels.reshape(-1, panels, neurons), included.any(axis=0)
    by_chain = np.array([mean_coclustering(chain, included) for chain in draws.labels])
    if draws.luck is not None:
        for matrix, luck in zip(by_chain, draws.luck, strict=True):
            matrix[np.ix_(usable, usable)] = less_luck(matrix[np.ix_(usable, usable)], luck, count)
    overall = by_chain.mean(axis=0)
    cluster, chances = agreed_estimate(point_estimate(overall), partial(_membership, labels, included))

    kept = (count * np.arange(chains)[:, None] + np.arange(0, count, plan.thin)).ravel()
    stride = -(-len(kept) * neurons // PARAMETER_VALUES)
    own, shared = (np.concatenate(part)[::stride] for part in (draws.own, draws.shared))
    kept = kept[::stride]

    def parameters(panel: int) -> Parameters:
        mask = included[panel]
        return Parameters(labels[kept, panel][:, mask], own[:, panel][:, mask], shared[:, panel])

    grid = panel_grid(recording, plan.settings.scope)
    cell_draws = labels
    if draws.cell_labels is not None:
        grid = (len(recording.conditions), recording.counts.shape[2])
        cell_draws = draws.cell_labels.reshape(len(labels), -1, neurons)
    cell_cluster = cluster[None]
    if cell_draws.shape[1] > 1:
        partitions = np.array([point_estimate(coclustering(cell)) for cell in cell_draws.swapaxes(0, 1)])
        cell_cluster = align(partitions, cluster, remember=panels == 1)

    extras = model.extras(parameters, np.where(usable, cluster, EXCLUDED))
    correlation, described = model.correlation(), None
    if correlation is None:
        totals = np.zeros((2, neurons, neurons), np.float64)
        for panel, mask in enumerate(included):
            fitted = fitted_covariance(model.covariance, parameters(panel), mask)
            unit = extras["unit"][panel] if "unit" in extras else np.zeros(neurons)
            totals += np.nan_to_num([as_correlation(fitted), fitted * np.outer(unit, unit)])
        correlation, covariance = _mean(totals[0], included).astype(np.float32), _mean(totals[1], included)
        if described := model.describe(cluster, correlation):
            correlation = np.where(np.isnan(correlation), np.nan, described.correlation)
            covariance = correlation * np.sqrt(np.outer(np.diag(covariance), np.diag(covariance)))
            extras |= described.population()
        extras |= {"covariance": covariance} if "unit" in extras else {}
    reasons = {i: model.excluded.get(i, "too little activity in every cell") for i in np.flatnonzero(~usable).tolist()}
    named_own, named_shared = model.name_parameters(own, shared)
    return Result(
        settings=plan.settings,
        sampler=versions.SAMPLER,
        versions=versions.installed(),
        verdict=verdict,
        excluded={str(recording.neuron[neuron]): why for neuron, why in reasons.items()},
        notes=model.notes,
        pair_prior=model.pair_prior,
        simulated=recording.simulated,
        neuron=recording.neuron,
        condition=recording.conditions,
        coclustering=overall,
        chain_coclustering=by_chain,
        correlation=correlation,
        cluster=np.where(usable, cluster, EXCLUDED),
        membership=chances,
        loading=_loading(plan, [parameters(panel) for panel in range(panels)], included, cluster),
        cell_cluster=np.where(included, cell_cluster, EXCLUDED).reshape(*grid, neurons),
        cell_draws=cell_draws.reshape(-1, *grid, neurons),
        draws=labels,
        quantities=QUANTITIES,
        warm_up=draws.warm_up,
        trace=draws.trace,
        parameter_draws=kept,
        own=named_own,
        shared=named_shared,
        form=model.FORM,
        extras=extras,
        **{name: getattr(described, name, None) for name in DESCRIBED},
    )


def _mean(total: np.ndarray, included: np.ndarray) -> np.ndarray:
    panels = included.T.astype(np.float32) @ included
    return total / np.where(panels > 0, panels, np.float32(np.nan))


def _membership(labels: np.ndarray, included: np.ndarray, cluster: np.ndarray) -> np.ndarray:
    some = labels[:: -(-len(labels) * len(included) // SUMMARY_DRAWS)]
    total = sum(membership(some[:, panel], cluster) * mask[:, None] for panel, mask in enumerate(included))
    return total / np.where(included.any(axis=0), included.sum(axis=0), np.nan)[:, None]


def _loading(plan: Plan, panels: list[Parameters], included: np.ndarray, cluster: np.ndarray) -> np.ndarray:
    """A member's mean loading while it is with others of its cluster. Signs are set so that most are positive."""
    loading = np.full(len(cluster), np.nan)
    signed, labels = [], []
    for parameters, mask in zip(panels, included, strict=True):
        values = plan.model.loadings(parameters)
        if values is None:
            return loading
        signed.append(np.zeros((len(values), len(mask)), np.float32))
        labels.append(np.zeros((len(values), len(mask)), np.uint8))
        signed[-1][:, mask], labels[-1][:, mask] = values, parameters.labels
    stride = -(-sum(map(len, signed)) // 500)
    all_signed, all_labels = np.concatenate(signed)[::stride], np.concatenate(labels)[::stride]
    for number in range(1, cluster.max() + 1):
        members = np.flatnonzero(cluster == number)
        values, names = all_signed[:, members], all_labels[:, members]
        same = (names[:, :, None] == names[:, None, :]) & (names > 0)[:, :, None]
        sign = np.sign(np.linalg.eigh(np.einsum("di,dij,dj->ij", values, same, values))[1][:, -1])
        accompanied = same.sum(axis=2) > 1
        size = (np.abs(values) * accompanied).sum(axis=0) / np.maximum(accompanied.sum(axis=0), 1)
        loading[members] = size * (sign if (sign.sum(), sign[0]) > (0, 0) else -sign)
    return loading
