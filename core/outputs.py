"""The files that a fit leaves: membership.csv, summary.json and result.npz."""

import csv
import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cofire.core.census import census, cluster_verdicts, variance_shares
from cofire.core.posterior.description import DESCRIBED
from cofire.core.posterior.diagnostics import effective_size, r_hat
from cofire.core.result import Result

MOST_CELL_ENTRIES = 100_000_000
FORMULA_STARTS = tuple("=+-@\t\r")

Table = dict[str, list[Any]]  # columns of plain Python values, None where there is none


def membership_table(result: Result, metadata: dict[str, np.ndarray] | None = None) -> Table:
    """One row per neuron, in input order. `probability` is that of its cluster, of being alone, or of `likeliest`."""
    status, likeliest, verdicts = result.status.tolist(), result.likeliest, cluster_verdicts(result.cluster_distinct)
    others = result.membership[:, :-1].copy()
    others[np.arange(len(others)), np.maximum(likeliest, 0)] = 0
    runner_up = np.nan_to_num(others).max(axis=1) >= 0.01
    table = {
        "neuron": result.neuron.tolist(),
        "cluster": result.cluster.tolist(),
        "probability": _rounded(result.probability),
        "loading": _rounded(result.loading),
        "next_cluster": [int(k) if any_ else None for k, any_ in zip(others.argmax(axis=1), runner_up, strict=True)],
        "next_probability": _rounded(np.where(runner_up, others.max(axis=1), np.nan)),
    }
    if "population_loading" in result.extras:
        table["population_loading"] = _rounded(result.extras["population_loading"])
    table["excluded"] = [result.excluded.get(neuron) for neuron in table["neuron"]]
    table["status"] = status
    table["verdict"] = [verdicts.get(cluster) for cluster in table["cluster"]]
    table["likeliest"] = [k if kind == "unsure" else None for k, kind in zip(likeliest.tolist(), status, strict=True)]
    for name, column in (metadata or {}).items():
        table[f"{name} (metadata)" if name in table else name] = [v if v == v else None for v in column.tolist()]
    return table


def to_csv(table: Table) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_inert(list(table)))
    writer.writerows(zip(*map(_inert, table.values()), strict=True))
    return text.getvalue()


def _inert(values: list[Any]) -> list[Any]:
    risky = {value for value in set(values) if isinstance(value, str) and value.startswith(FORMULA_STARTS)}
    return [f"'{value}" if value in risky else value for value in values] if risky else values


def made_by(result: Result) -> dict[str, str]:
    """The versions that made a result, which need not be those that export it."""
    return result.versions | {"sampler": str(result.sampler)}


def summary(result: Result) -> dict[str, Any]:
    trace = result.trace.mean(axis=2)
    return {
        "version": result.versions["cofire"],
        "versions": made_by(result),
        "settings": result.settings.model_dump(),
        "simulated": result.simulated,
        "converged": result.converged,
        "verdict": result.verdict.status,
        "message": result.verdict.message,
        "draws_per_chain": result.verdict.draws,
        "pair_error": result.verdict.error,
        "diagnostics": {
            name: {"r_hat": r_hat(trace[..., column]), "effective_size": effective_size(trace[..., column])}
            for column, name in enumerate(result.quantities)
        },
        "neurons": len(result.neuron),
        **census(result)._asdict(),
        "background_dimensions": None if result.background_loading is None else result.background_loading.shape[1],
        "variance_shares": variance_shares(result),
        "pair_prior": result.pair_prior,
        "excluded": [{"neuron": neuron, "reason": reason} for neuron, reason in result.excluded.items()],
        "notes": list(result.notes),
    } | {name: value.item() for name, value in result.extras.items() if value.ndim == 0}


def summary_json(result: Result) -> bytes:
    return f"{json.dumps(summary(result), indent=2, ensure_ascii=False)}\n".encode()


def result_arrays(result: Result, cells: Sequence[tuple[int, int]] = ()) -> dict[str, np.ndarray]:
    """The keys of result.npz. An array that the fit did not make is left out.

    Args:
        cells: grid positions whose matrices to give, as `cell_coclustering_<c>_<b>`, when all would be too large.
    """
    names = ("neuron", "condition", "coclustering", "cluster", "correlation", "chain_coclustering")
    further = ("probability", "membership", "loading", "cell_cluster", "status", *DESCRIBED)
    arrays = {name: array for name in (*names, *further) if (array := getattr(result, name)) is not None}
    matrices = {"cell_coclustering": result.cell_coclustering}
    if result.settings.scope not in ("linked", "overall"):
        matrices["cell_correlation"] = result.cell_correlation
    for name, matrix in matrices.items():
        if result.cell_cluster.size * len(result.neuron) <= MOST_CELL_ENTRIES:
            arrays[name] = np.empty((*result.grid, *result.coclustering.shape), np.float32)
            for cell in np.ndindex(result.grid):
                arrays[name][cell] = matrix(*cell)
        else:
            arrays |= {f"{name}_{c}_{b}": matrix(c, b) for c, b in cells}
    return arrays | result.extras


def write_arrays(result: Result, path: Path, cells: Sequence[tuple[int, int]] = ()) -> None:
    with path.open("wb") as file:
        np.savez(file, allow_pickle=False, **result_arrays(result, cells))


def write_outputs(
    result: Result, folder: Path, metadata: dict[str, np.ndarray] | None = None, cells: Sequence[tuple[int, int]] = ()
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "membership.csv").write_text(to_csv(membership_table(result, metadata)), "utf-8", newline="")
    (folder / "summary.json").write_bytes(summary_json(result))
    write_arrays(result, folder / "result.npz", cells)


def _rounded(values: np.ndarray) -> list[float | None]:
    return [None if np.isnan(value) else round(value, 3) for value in values.tolist()]
