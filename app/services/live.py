"""A run's traces and co-clustering so far, read from its slices. Each slice is read once, for all viewers."""

import threading
import time
from typing import NamedTuple

import numpy as np
from sqlalchemy import select

from cofire.core.posterior.coclustering import coclustering
from cofire.core.result import Result
from cofire.core.result_migrations import FIRST_QUANTITIES
from cofire.core.sampler.sweeps import QUANTITIES
from cofire.worker.queue.leases import SAMPLE
from cofire.worker.store import Store
from cofire.worker.store.cache import Cache
from cofire.worker.store.slices import load_slice
from cofire.worker.store.tables import ACTIVE, JobRow, RunRow

CATCH_UP_SECONDS = 0.05  # per request, so that the first viewer of a long run gets an answer at once
MOST_COMPARISONS = 2e8  # of two labels, per slice; the draws of a large run are thinned to this


class Live(NamedTuple):
    traces: list[np.ndarray]  # per chain: row x quantity, the mean over panels; the warm-up comes first
    warm_up: int  # rows
    coclustering: np.ndarray | None  # N x N; None until the warm-up is over
    version: int  # changes when there is news: the slices covered or, once the run is done, minus its draws
    quantities: tuple[str, ...] = QUANTITIES


class Follower:
    def __init__(self, chains: list[int], quantities: tuple[str, ...]) -> None:
        self.chains = chains  # per unit
        self.traces: list[list[np.ndarray]] = [[] for _ in chains]  # per unit and slice, summed over its panels
        self.panels = [0] * len(chains)
        self.total: np.ndarray | float = 0.0
        self.weight: np.ndarray | float = 0.0
        self.lock, self.seen = threading.Lock(), (0, 0)
        self.live = Live([np.empty((0, len(quantities)), np.float32)] * (max(chains) + 1), 0, None, 0, quantities)

    def catch_up(self, store: Store, run: RunRow, engine: str) -> None:
        with store.read() as session:
            jobs = select(JobRow.arguments, JobRow.done).where(JobRow.queue_id == run.id, JobRow.name == SAMPLE)
            rows = session.execute(jobs).all()
        made = [(arguments["unit"], done) for arguments, done in rows if arguments["unit"] < len(self.chains)]
        due = sorted((number, unit) for unit, done in made for number in range(len(self.traces[unit]), done))
        deadline = time.monotonic() + (CATCH_UP_SECONDS if run.state in ACTIVE else np.inf)
        for number, unit in due:
            path = store.files.slice(run.id, engine, unit, number)
            self._add(unit, **load_slice(path, "draws", ("trace", "labels")), **load_slice(path, "about"))
            if time.monotonic() > deadline:
                break
        else:
            self.seen = (run.slices, run.goal)
        if due:
            self.live = self._snapshot()

    def _add(self, unit: int, trace: np.ndarray, included: np.ndarray, labels: np.ndarray | None = None) -> None:
        if labels is not None:
            labels = labels[:: int(np.ceil(labels.size * labels.shape[2] / MOST_COMPARISONS))]
            for panel, mask in enumerate(included):
                both = np.outer(mask, mask).astype(np.float32)
                self.total += coclustering(labels[:, panel]) * both
                self.weight += both
        self.panels[unit] = len(included)
        self.traces[unit].append(trace.sum(axis=1))

    def _snapshot(self) -> Live:
        traces = list(self.live.traces)
        for chain in range(len(traces)):
            units = [unit for unit, its in enumerate(self.chains) if its == chain]
            if count := min(len(self.traces[unit]) for unit in units):
                total = np.sum([np.concatenate(self.traces[unit][:count]) for unit in units], axis=0)
                traces[chain] = total / sum(self.panels[unit] for unit in units)
        matrix = None
        if isinstance(self.weight, np.ndarray):
            matrix = self.total / np.where(self.weight > 0, self.weight, np.float32(np.nan))
        warm_up = next(len(slices[0]) for slices in self.traces if slices)
        return Live(traces, warm_up, matrix, sum(map(len, self.traces)), self.live.quantities)


_followers: Cache[Follower] = Cache(32)


def from_result(result: Result) -> Live:
    traces = np.concatenate([result.warm_up.mean(axis=2), result.trace.mean(axis=2)], axis=1)
    return Live(list(traces), result.warm_up.shape[1], result.coclustering, -result.verdict.draws, result.quantities)


def follow(store: Store, run: RunRow) -> Live:
    if not run.layout:
        return Live([], 0, None, 0)
    engine, chains = run.layout["engine"], run.layout["chains"]
    quantities = tuple(run.layout.get("quantities", FIRST_QUANTITIES))
    follower = _followers.get((store.files.root, run.id, engine), lambda: Follower(chains, quantities))
    # While one viewer of a live run reads the news, the others are given what is already known.
    if follower.seen != (run.slices, run.goal) and follower.lock.acquire(blocking=run.state not in ACTIVE):
        try:
            follower.catch_up(store, run, engine)
        finally:
            follower.lock.release()
    return follower.live
