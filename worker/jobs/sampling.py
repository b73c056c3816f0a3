"""A run on the workers. It is the loop of `core.local.fit`, cut into jobs.

One "sample" job per unit makes that unit's slices, one per claim. The run's coordinating job plans it, and is queued
again whenever all units have reached the goal, to judge the draws and then set a new goal or write the result.
"""

import hashlib
import json
import logging
import time
from typing import Any

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from cofire.core.combine import combine, included_neurons
from cofire.core.draws import assemble
from cofire.core.plan import Plan, advance, make_plan
from cofire.core.readers import native
from cofire.core.result import Result
from cofire.core.sampler.sweeps import QUANTITIES
from cofire.core.stored_settings import from_stored
from cofire.core.verdict import Verdict, first_target, judge, typical_target
from cofire.core.versions import sampler_version
from cofire.worker.jobs.cluster_names import carry_over
from cofire.worker.jobs.context import Context
from cofire.worker.queue import leases
from cofire.worker.queue.leases import COORDINATE, SAMPLE
from cofire.worker.queue.runs import add_successor, end_extension, is_of_another_sampler
from cofire.worker.store.cache import Cache
from cofire.worker.store.files import size_of, writing
from cofire.worker.store.slices import load_slice, save_slice
from cofire.worker.store.tables import JobRow, RunRow

log = logging.getLogger(__name__)
plans: Cache[tuple[Plan, dict[str, Any]]] = Cache(32)


def layout_of(plan: Plan) -> dict[str, Any]:
    """What the web process needs to follow a run without its plan.

    `engine` names the folder of the slices. It changes with the sampler's version, so that a run which outlasts
    an upgrade starts again instead of mixing the draws of two samplers.
    """
    made_by = repr((sampler_version(), plan.units, plan.slice_draws, plan.refit_draws, plan.thin))
    return {
        "engine": hashlib.sha256(made_by.encode()).hexdigest()[:12],
        "sampler": sampler_version(),
        "quantities": QUANTITIES,
        "chains": [unit.chain for unit in plan.units],
        "typical": plan.slices(typical_target(plan)),
    }


def coordinate(context: Context) -> None:
    run, (plan, layout) = context.run, _plan(context)
    if not run.layout or run.layout["engine"] != layout["engine"] or not run.target:
        return _set_target(context, first_target(plan), None)
    if run.slices < run.goal * len(plan.units):  # resumed
        return _set_target(context, run.target, None)

    paths = (
        [context.store.files.slice(run.id, layout["engine"], unit, number) for number in range(run.goal)]
        for unit in range(len(plan.units))
    )
    draws = assemble(plan, [[load_slice(path, "draws") for path in unit] for unit in paths], run.target)
    verdict = judge(plan, draws)
    if verdict.status == "sampling":
        return _set_target(context, verdict.target, verdict)
    return _finish(context, combine(plan, draws, verdict))


def sample(context: Context) -> None:
    (plan, layout), files, run = _plan(context), context.store.files, context.run
    if not run.layout or run.layout["engine"] != layout["engine"]:
        return _set_target(context, first_target(plan), None)
    unit, number = context.arguments["unit"], context.job.done
    checkpoint = load_slice(files.slice(run.id, layout["engine"], unit, number - 1), "checkpoint") if number else {}
    made = advance(plan, unit, number, checkpoint)
    # A stale worker may write this file too, but only with the same draws.
    path = files.slice(run.id, layout["engine"], unit, number)
    save_slice(path, *made, included_neurons(plan)[list(plan.units[unit].panels)])
    with leases.holding(context.store, context.job) as (session, job, run):
        job.done += 1
        leases.succeed(job, "queued" if job.done < run.goal else "done")
        run.slices, run.error = run.slices + 1, ""
        run.bytes += path.stat().st_size
        _queue_verdict_if_due(session, run)
    return None


def _plan(context: Context) -> tuple[Plan, dict[str, Any]]:
    run = context.run

    def make() -> tuple[Plan, dict[str, Any]]:
        recording = native.load(context.store.files.recording(run.recording_id) / run.data)
        plan = make_plan(recording, from_stored(run.settings))
        return plan, layout_of(plan)

    return plans.get((run.recording_id, run.data, json.dumps(run.settings)), make)


def _set_target(context: Context, target: int, verdict: Verdict | None) -> None:
    """Queue every unit that lacks slices for `target` draws per chain."""
    if is_of_another_sampler(context.run):
        return _hand_over(context)
    plan, layout = _plan(context)
    with leases.holding(context.store, context.job) as (session, job, run):
        leases.succeed(job)
        session.flush()
        units = (JobRow.queue_id == run.id) & (JobRow.name == SAMPLE)
        if not run.layout or run.layout["engine"] != layout["engine"]:
            session.execute(delete(JobRow).where(units))
            common = {"owner_id": run.owner_id, "recording_id": run.recording_id, "run_id": run.id, "queue_id": run.id}
            session.add_all(  # chain by chain, so that the first trace shows early
                JobRow(name=SAMPLE, arguments={"unit": unit}, rank=chain * len(plan.units) + unit, **common)
                for unit, chain in enumerate(layout["chains"])
            )
        run.layout, run.state, run.target, run.goal = layout, "running", target, plan.slices(target)
        run.verdict = verdict._asdict() if verdict else run.verdict
        session.execute(update(JobRow).where(units, JobRow.done < run.goal).values(state="queued"))
        run.slices = sum(min(done, run.goal) for done in session.scalars(select(JobRow.done).where(units)))
        _queue_verdict_if_due(session, run)
    return context.more_work(len(plan.units))


def _hand_over(context: Context) -> None:
    """An extension has outlasted an upgrade. It goes on as a new run, and the result stays as it was."""
    draws = context.result().settings.draws
    with leases.holding(context.store, context.job) as (session, _, run):
        add_successor(session, run, run.settings)
        end_extension(session, run, draws)
    context.more_work(1)


def _queue_verdict_if_due(session: Session, run: RunRow) -> None:
    if run.layout and run.slices == run.goal * len(run.layout["chains"]):
        session.execute(
            update(JobRow).where(JobRow.queue_id == run.id, JobRow.name == COORDINATE).values(state="queued")
        )


def _finish(context: Context, result: Result) -> None:
    folder, name = context.store.files.run(context.run.id), f"result-{context.job.token}.npz"
    with writing(folder / name) as partial:
        result.save(partial)
    before, size = context.result().cluster if context.run.result else None, size_of(folder)
    with leases.holding(context.store, context.job) as (_, job, run):
        leases.succeed(job)
        if before is not None:
            run.clusters, run.notes = carry_over(run.clusters, run.notes, before, result.cluster)
        run.state, run.result, run.verdict = "done", name, result.verdict._asdict()
        run.finished, run.bytes, run.error = time.time(), size, ""
    log.info("run finished", extra={"run": run.id, "verdict": result.verdict.status})
