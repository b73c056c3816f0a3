"""Real servers on loopback, for benchmarks and tests: cofire's own processes, Redis and PostgreSQL."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import psycopg
import redis

from cofire.app.services import LOCAL, Actor, Services
from cofire.app.services.infos import RunInfo
from cofire.core.recording import Recording
from cofire.worker.config import Config
from cofire.worker.store.tables import new_id

COFIRE = [sys.executable, "-P", "-m", "cofire.app.cli"]


def wait_until(condition: Callable[[], Any], seconds: float = 120, every: float = 0.05) -> Any:
    """The first true value of `condition`. It is asked more often at first, so that a short wait can be timed."""
    began = time.monotonic()
    while not (value := condition()):
        if (waited := time.monotonic() - began) > seconds:
            raise TimeoutError(f"Still not so after {seconds} s: {condition}")
        time.sleep(min(every, 0.005 + waited / 20))
    return value


def timed(action: Callable[[], Any]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def postgres_program(name: str) -> str | None:
    """Debian keeps them off the PATH."""
    return shutil.which(name) or max(map(str, Path("/usr/lib/postgresql").glob(f"*/bin/{name}")), default=None)


class Process:
    """A program that can be killed, frozen and started again. Its output goes to `log`."""

    def __init__(self, command: list[str], log: Path, ready: Callable[[], Any] = lambda: True, **options: Any) -> None:
        self.command, self.log, self.ready, self.options = command, log, ready, options
        self.child: subprocess.Popen[bytes] | None = None

    def start(self, wait: bool = True) -> Self:
        with self.log.open("ab") as log:
            self.child = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self.options
            )
        if wait:
            wait_until(self.answers)
        return self

    def answers(self) -> bool:
        if not self.alive:
            raise RuntimeError(f"{self.command} ended:\n{self.log.read_text()[-3000:]}")
        with suppress(OSError, psycopg.Error, redis.RedisError):
            return bool(self.ready())
        return False

    @property
    def alive(self) -> bool:
        return self.child is not None and self.child.poll() is None

    def send(self, number: int) -> None:
        if self.child:
            self.child.send_signal(number)

    def kill(self) -> None:
        self.stop(signal.SIGKILL)

    def stop(self, number: int = signal.SIGTERM) -> None:
        if self.child:
            self.send(signal.SIGCONT)
            self.send(number)
            with suppress(subprocess.TimeoutExpired):
                self.child.wait(20)
            self.child.kill()
            self.child.wait()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()


class Redis(Process):
    def __init__(self, folder: Path, *options: str) -> None:
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        command = ["redis-server", *(options or ("--save", "")), "--bind", "127.0.0.1", "--port", str(self.port)]
        super().__init__(command, folder / "redis.log", lambda: redis.from_url(self.url).ping(), cwd=folder)


class Postgres(Process):
    """It refuses to run as root, so root runs it as nobody, in a folder of its own."""

    def __init__(self, user: str = "cofire", password: str = "only for tests") -> None:
        self.folder, self.port, self.user, self.password = Path(tempfile.mkdtemp()), free_port(), user, password
        options: dict[str, Any] = {"cwd": self.folder}
        (self.folder / "password").write_text(password)
        if os.geteuid() == 0:
            options["user"] = "nobody"
            shutil.chown(self.folder, "nobody")
        make = ["-D", "data", "-U", user, "--pwfile", "password", "-A", "scram-sha-256", "-E", "UTF8", "--no-sync"]
        environment = os.environ | {"LC_ALL": "C.UTF-8"}
        subprocess.run(
            [str(postgres_program("initdb")), *make], check=True, capture_output=True, env=environment, **options
        )
        command = [str(postgres_program("postgres")), "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        super().__init__(command, self.folder / "postgres.log", lambda: self.execute("SELECT 1"), **options)

    def execute(self, statement: str) -> bool:
        where = {"host": "127.0.0.1", "port": self.port, "dbname": "postgres", "connect_timeout": 5}
        with psycopg.connect(user=self.user, password=self.password, autocommit=True, **where) as connection:
            connection.execute(statement)
        return True

    def new_database(self) -> dict[str, str]:
        """The settings for an empty database."""
        self.execute(f"CREATE DATABASE {(name := f'test_{new_id()}')}")
        return {
            "database_url": f"postgresql://{self.user}@127.0.0.1:{self.port}/{name}",
            "database_password": self.password,
        }

    def kill(self) -> None:
        """With all its backends, as when its container is killed."""
        if self.child and self.alive:
            self.send(signal.SIGSTOP)
            for backend in children(self.child.pid):
                with suppress(ProcessLookupError):
                    os.kill(backend, signal.SIGKILL)
        super().kill()

    def start(self, wait: bool = True) -> Self:
        (self.folder / "data" / "postmaster.pid").unlink(missing_ok=True)
        return super().start(wait)

    def __exit__(self, *_: object) -> None:
        self.stop(signal.SIGQUIT)
        shutil.rmtree(self.folder)


def children(pid: int) -> list[int]:
    table = subprocess.run(["ps", "-A", "-o", "pid=,ppid="], capture_output=True, text=True, check=True).stdout
    return [int(child) for child, parent in map(str.split, table.splitlines()) if int(parent) == pid]


class Server(Process):
    """`cofire serve`, with the services of the same store at hand in this process."""

    def __init__(self, folder: Path, **settings: Any) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.workers = folder, list[Process]()
        self.config = Config(**{"data_dir": folder / "data", "port": free_port()} | settings)
        self.url, self.actor = f"http://127.0.0.1:{self.config.port}{self.config.prefix}", LOCAL

        def ready() -> bool:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{self.url}/healthz", timeout=60):
                return True

        super().__init__([*COFIRE, "serve"], folder / "serve.log", ready, env=self.config.environment())

    @cached_property
    def services(self) -> Services:
        return Services(self.config)

    def add_worker(self, slots: int = 1) -> Process:
        command, log = [*COFIRE, "worker", "--slots", str(slots)], self.folder / f"worker-{len(self.workers)}.log"
        self.workers.append(Process(command, log, **self.options).start())
        return self.workers[-1]

    def recording(self, recording: Recording, name: str = "A recording") -> str:
        return self.services.recordings.add(self.actor, recording, name).id

    def wait(self, run_id: str, actor: Actor | None = None, seconds: float = 300) -> RunInfo:
        wait_until(lambda: not self.services.runs.get(actor or self.actor, run_id).active, seconds)
        return self.services.runs.get(actor or self.actor, run_id)

    def run(self, recording_id: str, **settings: Any) -> str:
        """The id of a finished run."""
        run = self.wait(self.services.runs.start(self.actor, recording_id, settings).id)
        if run.state != "done":
            raise RuntimeError(run.message)
        return run.id

    def __exit__(self, *_: object) -> None:
        for process in (*self.workers, self):
            process.stop()
