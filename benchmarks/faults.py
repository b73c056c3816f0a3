"""Kill the parts of a lab server at random, then check that nothing was lost: python benchmarks/faults.py

It runs PostgreSQL, Redis, the web process and two workers on loopback. Every result must equal, to the bit, the same
fit made in this process, and again after a backup, a wipe and a restore. It also times how soon work resumes.
"""

import argparse
import os
import random
import shutil
import signal
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import fields
from pathlib import Path

import numpy as np
from servers import COFIRE, Postgres, Process, Redis, Server, wait_until
from sqlalchemy import select

from cofire.core import fit
from cofire.core.result import Result
from cofire.core.simulate import Experiment, simulate
from cofire.worker.store.tables import JobRow

RECORDING = simulate(Experiment(neurons=30, directions=4, repeats=12, bins=3, sizes=(8, 6, 4)), seed=7).recording
SETTINGS = ({}, {"by": "overall"}, {"by": "bin", "chains": 2})
FAULTS = ("worker", "worker", "frozen worker", "web", "Redis", "PostgreSQL")


def differences(one: Result, other: Result) -> list[str]:
    """The names of the fields that are not the same to the bit."""

    def same(a: object, b: object) -> bool:
        if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
            return (a.shape, a.dtype, a.tobytes()) == (b.shape, b.dtype, b.tobytes())
        if isinstance(a, dict) and isinstance(b, dict):
            return a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
        return a == b

    return [field.name for field in fields(Result) if not same(getattr(one, field.name), getattr(other, field.name))]


class Lab(ExitStack):
    def __init__(self, folder: Path, **settings: float) -> None:
        super().__init__()
        self.folder = folder
        with ExitStack() as parts:
            self.postgres, self.redis = parts.enter_context(Postgres()), parts.enter_context(Redis(folder))
            web = Server(folder, broker_url=self.redis.url, **self.postgres.new_database(), **settings)
            self.web = parts.enter_context(web)
            self.workers = [web.add_worker(), web.add_worker()]
            self.runs, self.actor, self.recording = web.services.runs, web.actor, web.recording(RECORDING)
            self.push(parts.pop_all())

    def start_run(self, **settings: object) -> str:
        return self.runs.start(self.actor, self.recording, settings).id

    def victim(self, fault: str, worker: int = 0) -> Process:
        return {"web": self.web, "Redis": self.redis, "PostgreSQL": self.postgres}.get(fault) or self.workers[worker]

    def jobs(self) -> list[JobRow]:
        with self.web.services.store.read() as session:
            return list(session.scalars(select(JobRow).where(JobRow.state.in_(("queued", "running")))))


def storm(lab: Lab, runs: int, kills: int, seed: int) -> Counter[str]:
    """Every fault strikes while a job is running, and the next may come before the last victim has recovered."""
    rng, started, faults, bag = random.Random(seed), list[str](), Counter[str](), list[str]()
    while (killed := faults.total() - faults["frozen worker"]) < kills or bag or len(started) < runs:
        while len(started) < min(runs, 1 + runs * killed / kills):
            started.append(lab.start_run(seed=len(started), **SETTINGS[len(started) % len(SETTINGS)]))
        time.sleep(rng.uniform(0, 0.6))
        wait_until(lambda: not (jobs := lab.jobs()) or any(job.state == "running" for job in jobs))
        if not lab.jobs():  # all are finished, so make more work
            shortest = min(lab.runs.list(lab.actor), key=lambda run: run.verdict["draws"])
            lab.runs.extend(lab.actor, shortest.id)
            wait_until(lambda: not (jobs := lab.jobs()) or any(job.state == "running" for job in jobs))
        bag = bag or rng.sample(FAULTS, len(FAULTS))
        faults[fault := bag.pop()] += 1
        victim = lab.victim(fault, rng.randrange(2))
        if fault == "frozen worker":
            victim.send(signal.SIGSTOP)
            time.sleep(lab.web.config.lease_seconds + rng.uniform(0.5, 1.5))
            victim.send(signal.SIGCONT)
        else:
            victim.kill()
            time.sleep(rng.uniform(0, 0.5))
            victim.start(wait=fault != "web")
    for run_id in started:
        lab.web.wait(run_id)
    wait_until(lab.web.answers)
    return faults


def results(server: Server) -> dict[str, Result]:
    found = {}
    for run in server.services.runs.list(server.actor):
        assert run.state == "done", run.message
        found[run.id] = server.services.runs.result(server.actor, run.id)
    return found


def wipe_and_restore(lab: Lab) -> Server:
    """A server with a new database and a new data folder, made from a backup of this one."""
    archive = str(lab.folder / "backup.tar")
    subprocess.run([*COFIRE, "backup", archive], env=lab.web.config.environment(), check=True)
    lab.web.__exit__()
    shutil.rmtree(lab.web.config.data_dir)
    restored = Server(lab.folder / "restored", **lab.postgres.new_database())
    subprocess.run([*COFIRE, "restore", archive], env=restored.config.environment(), check=True)
    return restored


def seconds_to_resume(lab: Lab, fault: str) -> float:
    """From the part's return until every chain of a run has made a new slice. Both workers are struck at once."""
    settings = {"by": "overall", "chains": 2, "draws": 100_000}
    victims = lab.workers if "worker" in fault else [lab.victim(fault)]

    def slices() -> dict[str, int]:
        return {job.id: job.done for job in lab.jobs() if job.name == "sample"}

    if fault == "Redis":  # busy workers need no broker, so this run is submitted while it is down
        lab.redis.kill()
        run_id = lab.start_run(**settings)
    else:
        run_id = lab.start_run(**settings)
        wait_until(lambda: sum(slices().values()) > 2)
        for victim in victims:
            victim.send(signal.SIGSTOP) if fault == "frozen worker" else victim.kill()
    time.sleep(lab.web.config.lease_seconds + 1 if fault != "worker" else 0)
    began = time.monotonic()
    for victim in victims:
        victim.send(signal.SIGCONT) if fault == "frozen worker" else victim.start()
    before = slices()
    wait_until(lambda: (now := slices()) and all(done > before.get(job, 0) for job, done in now.items()))
    seconds = time.monotonic() - began
    lab.runs.delete(lab.actor, run_id)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Lab(Path(folder)) as lab:
        print(f"Seed {args.seed}. Faults:", dict(storm(lab, args.runs, args.kills, args.seed)), flush=True)
        found = results(lab.web)
        same = sum(not differences(result, fit(RECORDING, result.settings)) for result in found.values())
        print(f"{same} of {args.runs} results equal their undisturbed twins.", flush=True)
        for fault in dict.fromkeys(FAULTS):
            seconds = seconds_to_resume(lab, fault)
            print(f"{fault}: work resumes after {seconds:.1f} s (load {os.getloadavg()[0]:.1f})", flush=True)
        restored = results(wipe_and_restore(lab))
        back = sum(not differences(result, restored[run_id]) for run_id, result in found.items())
        print(f"{back} of {args.runs} results are the same after backup, wipe and restore.")
    raise SystemExit(0 if same == back == args.runs else 1)


if __name__ == "__main__":
    main()
