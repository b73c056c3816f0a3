"""Processes that start while a real PostgreSQL is down."""

import os
import signal
import subprocess
import sys

import pytest
from servers import COFIRE, Postgres, Server

from cofire.worker.queue.leases import alive_on_this_host

# `cofire serve`, frozen before one step of its start until the test has killed PostgreSQL.
PAUSED = """
import os, pkgutil, signal, sys
from cofire.app.cli import main

place, name = sys.argv[1].rsplit(".", 1)
owner = pkgutil.resolve_name(place)
step = getattr(owner, name)

def paused(*arguments):
    if getattr(owner, name) is paused:
        setattr(owner, name, step)
        os.kill(os.getpid(), signal.SIGSTOP)
    return step(*arguments)

setattr(owner, name, paused)
main(["serve"])
"""


@pytest.fixture
def postgres(postgres_server):
    """One that may be killed. The shared one is asked for only to be skipped where PostgreSQL is absent."""
    with Postgres() as server:
        yield server


@pytest.fixture
def web(tmp_path, postgres, redis_server):
    """Not yet started."""
    server = Server(tmp_path, broker_url=redis_server.url, **postgres.new_database())
    yield server
    server.__exit__()


def is_waiting(process):
    assert process.alive, process.log.read_text()
    return "waiting for the database" in process.log.read_text()


def test_the_web_process_and_a_worker_wait(web, postgres, wait_until):
    postgres.kill()
    processes = web.start(wait=False), web.add_worker()
    wait_until(lambda: all(map(is_waiting, processes)))
    postgres.start()
    wait_until(web.answers)
    wait_until(lambda: alive_on_this_host(web.services.store))


@pytest.mark.parametrize("step", ["Store.migrate", "Accounts.required", "Accounts.cookie_secret"])
def test_the_database_may_go_away_in_the_middle_of_the_start(web, postgres, wait_until, step):
    module = "cofire.worker.store" if step.startswith("Store") else "cofire.app.services.accounts"
    web.command = [sys.executable, "-P", "-c", PAUSED, f"{module}.{step}"]
    web.start(wait=False)
    assert os.WIFSTOPPED(os.waitpid(web.child.pid, os.WUNTRACED)[1])
    postgres.kill()
    web.send(signal.SIGCONT)
    wait_until(lambda: is_waiting(web))
    postgres.start()
    wait_until(web.answers)


def test_an_sqlite_file_that_cannot_be_opened_is_not_waited_for(tmp_path):
    (tmp_path / "cofire.sqlite").mkdir()
    done = subprocess.run([*COFIRE, "serve", "--data-dir", tmp_path], capture_output=True, text=True, timeout=120)
    assert done.returncode == 2 and "The database cannot be used" in done.stderr
