"""A whole run in this process, on all cores. It gives the draws that the workers give."""

from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from typing import Any

from threadpoolctl import threadpool_limits

from cofire.core.combine import combine
from cofire.core.draws import assemble
from cofire.core.parallel import cores
from cofire.core.plan import Arrays, Plan, Slice, advance, make_plan
from cofire.core.recording import Recording
from cofire.core.result import Result
from cofire.core.settings import Settings, parse_settings
from cofire.core.verdict import first_target, judge

Progress = Callable[[int, int], None]


def fit(
    recording: Recording,
    settings: Settings | None = None,
    *,
    progress: Progress | None = None,
    threads: int | None = None,
    refits: int | None = None,
    **options: Any,
) -> Result:
    """Fit a model to a recording: `fit(recording)`, or `fit(recording, by="cell", clusters=7)`.

    Args:
        progress: called with the slices done and the slices planned, which grow until the run has converged.
        threads: how many chains advance at once; all cores by default. The result does not depend on it.
        refits: for a rough answer, so many per chain in place of `draws`, if the model is refitted at all.
        options: any field of `Settings`, overriding `settings`.
    """
    settings = parse_settings((settings.model_dump(exclude_unset=True) if settings else {}) | options)
    with threadpool_limits(1), ThreadPoolExecutor(threads or cores()) as pool:
        try:
            plan = make_plan(recording, settings)
            if refits and plan.refit_draws:
                plan = replace(plan, slice_draws=plan.block_draws, fixed_draws=refits * plan.refit_draws)
            slices: list[list[Arrays]] = [[] for _ in plan.units]
            checkpoints: list[Arrays] = [{} for _ in plan.units]
            target = first_target(plan)
            while True:
                _reach(plan, plan.slices(target), slices, checkpoints, pool, progress)
                draws = assemble(plan, slices, target)
                verdict = judge(plan, draws)
                if verdict.status != "sampling":
                    return combine(plan, draws, verdict)
                target = verdict.target
        finally:
            pool.shutdown(cancel_futures=True)  # so that Ctrl-C does not wait for the queue


def _reach(
    plan: Plan,
    count: int,
    slices: list[list[Arrays]],
    checkpoints: list[Arrays],
    pool: ThreadPoolExecutor,
    progress: Progress | None,
) -> None:
    """Advance every unit until it has `count` slices."""
    running: dict[Future[Slice], int] = {}

    def submit(unit: int) -> None:
        if len(slices[unit]) < count:
            running[pool.submit(advance, plan, unit, len(slices[unit]), checkpoints[unit])] = unit

    for unit in range(len(slices)):
        submit(unit)
    while running:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            unit = running.pop(future)
            draws, checkpoints[unit] = future.result()
            slices[unit].append(draws)
            submit(unit)
            if progress:
                progress(sum(map(len, slices)), count * len(slices))
