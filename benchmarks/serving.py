"""How quick the server is: python benchmarks/serving.py [NAME ...]

All of it runs on loopback with simulated data. Run it on an idle machine; each line ends with the load average.
"""

import http.client
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from servers import COFIRE, Postgres, Process, Redis, Server, timed, wait_until

from cofire.app.services import LOCAL
from cofire.core import fit
from cofire.core.readers import native
from cofire.core.simulate import Experiment, demo, simulate
from cofire.worker.jobs.compiling import warm_up

DEMO = demo().recording
# What the Progress tab asks for, and how many seconds it waits after each answer.
POLLS = {"status": 0.4, "log-posterior": 0.3, "clusters": 0.9, "alone": 0.9, "coclustering": 0.9}
REST, LONGEST_REST = 8, 3  # a figure adds so many times the length of its last reply, as in assets/figure.js


def tell(text: str) -> None:
    print(f"{text} (load {os.getloadavg()[0]:.1f})", flush=True)


def cpu_seconds(process: Process) -> float:
    """So far, on Linux."""
    fields = Path(f"/proc/{process.child.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def lab(folder: Path, *slots: int) -> Iterator[Server]:
    """Redis, PostgreSQL, an account, and a warm worker of each size."""
    with Postgres() as postgres, Redis(folder) as redis:
        server = Server(folder, broker_url=redis.url, **postgres.new_database())
        server.actor = server.services.people.create(LOCAL, "benchmark", "a long enough password")
        with server:
            for count in slots:
                add_warm_worker(server, count)
            yield server


def add_warm_worker(server: Server, slots: int) -> None:
    server.add_worker(slots)
    wait_until(lambda: len(server.services.status.get(server.actor).workers) == len(server.workers))
    server.run(server.recording(DEMO), seed=99)


def start_up(folder: Path) -> None:
    for words in (["--help"], ["fit", "--help"]):
        seconds = [timed(lambda w=words: subprocess.run([*COFIRE, *w], capture_output=True)) for _ in range(5)]
        tell(f"cofire {' '.join(words)}: {np.median(seconds):.2f} s")
    for state in ("new", "existing"):
        server = Server(folder)
        tell(f"cofire serve, {state} data folder: ready in {timed(server.start):.1f} s")
        server.stop()


def first_fit(folder: Path) -> None:
    native.write(DEMO, folder / "demo.npz")
    command, fresh = [*COFIRE, "fit", "demo.npz", "--out", "out"], os.environ | {"NUMBA_CACHE_DIR": str(folder / "new")}
    cold, warm = (
        timed(lambda: subprocess.run(command, cwd=folder, env=fresh, capture_output=True, check=True)) for _ in range(2)
    )
    tell(f"first cofire fit: {cold:.1f} s, of which {cold - warm:.1f} s compilation")


def overhead(folder: Path) -> None:
    cases = {"default": {}, "paper, K = 7": {"preset": "paper", "clusters": 7}, "overall": {"by": "overall"}}

    def compare(server: Server, broker: str) -> None:
        recording = server.recording(DEMO)
        for name, settings in cases.items():
            fit(DEMO, **settings | {"draws": 10, "chains": 1})
            server.run(recording, **settings | {"draws": 10, "chains": 1})
            local = min(timed(lambda s=settings: fit(DEMO, **s)) for _ in range(2))
            runs = (server.services.runs.get(server.actor, server.run(recording, **settings)) for _ in range(2))
            served = min(run.seconds for run in runs)
            tell(f"demo, {name}, {broker}: {served:.2f} s; in-process {local:.2f} s; allowed {1.2 * local + 1:.2f} s")
        run = server.services.runs.start(server.actor, recording, {"seed": 1})
        wait_until(lambda: any(map(len, server.services.runs.live(server.actor, run.id).traces)), every=0.02)
        tell(f"demo, {broker}: first trace after {time.time() - run.created:.2f} s")
        server.wait(run.id)

    with Server(folder / "laptop") as server:
        compare(server, "embedded broker")
    with lab(folder, server.config.slots) as server:
        compare(server, "Redis")


def viewers(folder: Path, count: int = 30, seconds: float = 20) -> None:
    with lab(folder, 1, 1) as server:
        services, recording = server.services, server.recording(DEMO)
        runs = [services.runs.start(server.actor, recording, {"draws": 100_000, "seed": n}).id for n in range(5)]
        token = services.accounts.create_token(server.actor, "viewers")
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        wait_until(lambda: all(services.runs.live(server.actor, run).version > 4 for run in runs))

        def ask(connection: http.client.HTTPConnection, path: str, body: str | None = None) -> bytes:
            connection.request("POST" if body else "GET", path, body, headers)
            answer = connection.getresponse()
            assert answer.status == 200, answer.read()
            return answer.read()

        def connect() -> http.client.HTTPConnection:
            return http.client.HTTPConnection("127.0.0.1", server.config.port, timeout=60)

        callbacks = json.loads(ask(connect(), "/_dash-dependencies"))
        follow = next(one for one in callbacks if one["inputs"] == [{"id": "run-poll", "property": "tick"}])
        began, cpu = time.monotonic(), cpu_seconds(server)

        def poll(viewer: int, name: str) -> list[float]:
            run, connection, replies = runs[viewer % len(runs)], connect(), []
            request = (f"/runs/{run}/live/{name}.json",) if name != "status" else _status_request(follow, run)
            time.sleep(viewer / count)
            while time.monotonic() < began + seconds:
                replies.append(timed(lambda: ask(connection, *request)))
                time.sleep(POLLS[name] + (name != "status") * min(REST * replies[-1], LONGEST_REST))
            return replies

        with ThreadPoolExecutor(count * len(POLLS)) as pool:
            polls = [pool.submit(poll, viewer, name) for viewer in range(count) for name in POLLS]
        replies = 1000 * np.concatenate([one.result() for one in polls])
        assert all(services.runs.get(server.actor, run).active for run in runs)
        tell(
            f"{count} viewers of {len(runs)} live runs, {len(replies) / seconds:.0f} requests/s: "
            f"median {np.median(replies):.0f} ms, 95th percentile {np.quantile(replies, 0.95):.0f} ms; "
            f"{1000 * (cpu_seconds(server) - cpu) / len(replies):.1f} ms of the web process's CPU each"
        )


def _status_request(callback: dict, run: str) -> tuple[str, str]:
    outputs = [
        dict(zip(("id", "property"), one.split("."), strict=True)) for one in callback["output"][2:-2].split("...")
    ]
    values = {"run-poll": 1, "run-id": run, "run-stage": "active None"}
    given = {part: [one | {"value": values.get(one["id"])} for one in callback[part]] for part in ("inputs", "state")}
    body = {"output": callback["output"], "outputs": outputs, "changedPropIds": ["run-poll.tick"]}
    return "/_dash-update-component", json.dumps(body | given)


def overtaking(folder: Path) -> None:
    huge = simulate(Experiment(neurons=1000, repeats=50, sizes=(60,) * 10), seed=1).recording
    with lab(folder, 1, 1) as server:
        runs, actor, small, waits = server.services.runs, server.actor, server.recording(DEMO), []
        behind = runs.start(actor, server.recording(huge), {"draws": 100_000, "chains": 16})
        for seed in range(4):
            wait_until(lambda: all(worker.busy for worker in server.services.status.get(actor).workers))
            run = runs.start(actor, small, {"seed": seed})
            wait_until(lambda run=run: runs.get(actor, run.id).progress > 0)
            waits.append(time.time() - run.created)
            server.wait(run.id)
        assert runs.get(actor, behind.id).active
        tell(f"the demo behind 1,000 neurons has its first slice after {', '.join(f'{w:.1f}' for w in waits)} s")


def scaling(folder: Path) -> None:
    with lab(folder, 1) as server:
        recording = server.recording(DEMO)

        def batch() -> float:
            began, before = time.perf_counter(), list(map(cpu_seconds, server.workers))
            started = [server.services.runs.start(server.actor, recording, {"seed": seed}).id for seed in range(8)]
            for run_id in started:
                wait_until(lambda run_id=run_id: not server.services.runs.get(server.actor, run_id).active, 600, 0.1)
            seconds, used = time.perf_counter() - began, np.subtract(list(map(cpu_seconds, server.workers)), before)
            tell(f"8 demo runs: {seconds:.1f} s; CPU seconds of each single-slot worker: {used.round(1).tolist()}")
            return seconds

        one = batch()
        add_warm_worker(server, 1)
        tell(f"two workers are {one / batch():.2f} times as fast as one")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (start_up, first_fit, overhead, viewers, overtaking, scaling)}
    warm_up()
    for part in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[part](Path(scratch))
