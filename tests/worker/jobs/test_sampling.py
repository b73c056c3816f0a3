"""Runs through a real Celery worker on the embedded broker."""

import os
import signal

import numpy as np
import pytest
from faults import differences
from servers import Server, children

from cofire.app.services.live import follow
from cofire.core import fit
from cofire.core.recording import Recording
from cofire.worker.store.tables import RunRow


@pytest.fixture(scope="module")
def recording_id(server, small_recording):
    return server.recording(small_recording)


@pytest.mark.parametrize("settings", [{"seed": 3}, {"by": "cell", "preset": "paper", "clusters": 3, "draws": 300}])
def test_a_run_gives_what_fit_gives(server, recording_id, small_recording, settings):
    run_id = server.run(recording_id, **settings)
    result = server.services.runs.result(server.actor, run_id)
    assert not differences(result, fit(small_recording, **settings))

    live = follow(server.services.store, server.services.runs.look(server.actor, "view", RunRow, run_id))
    whole = np.array(server.services.runs.live(server.actor, run_id).traces)
    assert live.warm_up == result.warm_up.shape[1]
    np.testing.assert_allclose(np.array(live.traces)[:, : whole.shape[1]], whole, rtol=1e-4)
    np.testing.assert_allclose(live.coclustering, result.coclustering, atol=0.15)


def test_an_extended_run_keeps_its_slices_and_equals_a_longer_fit(server, recording_id, small_recording):
    runs, actor = server.services.runs, server.actor
    run_id = server.run(recording_id, draws=40, chains=2)
    runs.name_cluster(actor, run_id, 1, "Reach")
    first = runs.get(actor, run_id)
    slices = {path: path.stat().st_mtime_ns for path in server.services.store.files.run(run_id).glob("*/*.npz")}

    runs.extend(actor, run_id, 1200)
    assert runs.result(actor, run_id).verdict.draws in (40, 1200)
    longer = server.wait(run_id)
    assert longer.version != first.version and longer.clusters[1].name == "Reach"
    assert slices and all(path.stat().st_mtime_ns == time for path, time in slices.items())
    assert not differences(runs.result(actor, run_id), fit(small_recording, draws=1200, chains=2))


def test_a_run_survives_cancelling_a_killed_worker_and_a_killed_server(tmp_path, small_recording, wait_until):
    settings = {"draws": 20_000, "chains": 2, "by": "overall"}
    with Server(tmp_path, lease_seconds=2, slots=1) as server:
        runs, actor = server.services.runs, server.actor
        (worker,) = wait_until(lambda: children(server.child.pid))
        run_id = runs.start(actor, server.recording(small_recording), settings).id

        def advance():
            before = runs.get(actor, run_id).progress
            wait_until(lambda: runs.get(actor, run_id).progress > before, every=0.005)

        advance()
        os.kill(worker, signal.SIGKILL)
        wait_until(lambda: set(children(server.child.pid)) - {worker})
        advance()
        server.kill()
        wait_until(lambda: not server.services.status.get(actor).workers)  # the worker ends with its server
        assert "No worker is running" in runs.get(actor, run_id).message
        runs.cancel(actor, run_id)
        server.start()
        assert runs.get(actor, run_id).state == "cancelled"
        runs.resume(actor, run_id)
        assert server.wait(run_id).state == "done"
        assert not differences(runs.result(actor, run_id), fit(small_recording, **settings))
    assert not server.services.status.get(actor).workers


def test_a_recording_that_cannot_be_fitted_fails_its_run_with_the_reason(server):
    recording_id = server.recording(Recording(np.zeros((3, 10, 2))))
    run = server.wait(server.services.runs.start(server.actor, recording_id, {}).id)
    assert run.state == "failed" and "Fewer than two neurons" in run.message
