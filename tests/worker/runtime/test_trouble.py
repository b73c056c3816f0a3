"""Work that crashes, work that takes long, and a disk that is full."""

import os
import threading
from pathlib import Path

import pytest
from faults import differences

from cofire.app.server import create_app
from cofire.app.services import LOCAL, Services
from cofire.app.services.kinds import KINDS
from cofire.core import fit
from cofire.worker.config import Config
from cofire.worker.jobs.context import Kind
from cofire.worker.runtime.embedded import supervised
from cofire.worker.runtime.isolation import SILENT_MINUTES
from cofire.worker.runtime.slots import OWN_KINDS, Slots

SHORT = {"chains": 2, "draws": 20}
HELD = threading.Event()


def hold(job):
    HELD.wait(120)
    return {}


def test_a_unit_that_keeps_crashing_fails_its_run_and_no_other(services, small_recording, wait_until, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
    runs, recording_id = services.runs, services.recordings.add(LOCAL, small_recording, "A").id
    poison, sound = (runs.start(LOCAL, recording_id, SHORT, name).id for name in ("poison", "sound"))
    with supervised(services.store, "crashing_worker"):
        wait_until(lambda: not any(run.active for run in runs.list(LOCAL)), seconds=300)
    assert "crashed 3 times in a row, in a process of its own: Segmentation fault" in runs.get(LOCAL, poison).message
    assert not differences(runs.result(LOCAL, sound), fit(small_recording, **SHORT))


def test_a_run_gets_past_a_long_job_that_fills_the_only_slot(tmp_path, small_recording, wait_until, monkeypatch):
    monkeypatch.setitem(KINDS, "hold", Kind(f"{__name__}:hold"))
    services = Services(Config(data_dir=tmp_path, slots=1))
    slots, recording_id = (
        Slots(services.store, KINDS, lambda count: None),
        services.recordings.add(LOCAL, small_recording, "A").id,
    )
    job = services.jobs.request(LOCAL, "hold", recording=recording_id)
    (busy := threading.Thread(target=slots.work, daemon=True)).start()
    wait_until(lambda: services.jobs.get(LOCAL, job.id).state == "running")

    run_id = services.runs.start(LOCAL, recording_id, SHORT).id
    wait_until(slots.wants_work)
    slots.work()
    assert (services.runs.get(LOCAL, run_id).state, services.jobs.get(LOCAL, job.id).state) == ("done", "running")
    HELD.set()
    busy.join()


def test_an_import_that_hangs_is_stopped(services, upload, work, monkeypatch):
    monkeypatch.setitem(SILENT_MINUTES, "import", 0.01)
    recording = services.recordings.create(LOCAL, upload(services, LOCAL, "a.csv", b"a,b"))
    (original,) = services.store.files.recording(recording.id).glob("*/a.csv")
    monkeypatch.syspath_prepend(Path(__file__).parent)
    monkeypatch.setitem(OWN_KINDS, "import", Kind("crashing_worker:hang", isolated=True))
    work(services)
    assert "may be damaged" in services.recordings.get(LOCAL, recording.id).error and not original.exists()


def test_a_full_disk_pauses_a_run_and_serves_no_half_result(services, small_recording, work, wait_until, monkeypatch):
    def write_to_full_disk(result, path):
        path.write_bytes(b"the first half")
        Path("/dev/full").write_bytes(b"the second half")

    if not Path("/dev/full").exists():
        pytest.skip("this system has no /dev/full")
    runs = services.runs
    run_id = runs.start(LOCAL, services.recordings.add(LOCAL, small_recording, "A").id, SHORT).id
    with monkeypatch.context() as full:
        full.setattr("cofire.core.result.Result.save", write_to_full_disk)
        work(services)
    run = runs.get(LOCAL, run_id)
    assert run.active and run.version is None and "disk is full" in run.message
    assert not [path for path in services.store.files.run(run_id).iterdir() if path.is_file()]

    wait_until(lambda: work(services) or not runs.get(LOCAL, run_id).active, every=0.2)
    assert not differences(runs.result(LOCAL, run_id), fit(small_recording, **SHORT))


def test_an_upload_that_would_fill_the_disk_is_refused_at_once(tmp_path):
    client = create_app(Services(Config(data_dir=tmp_path, reserve_gb=1e9))).test_client()
    answer = client.post("/api/v1/uploads", json={"name": "a.csv", "size": 1})
    assert answer.status_code == 507 and "no room" in answer.json["error"]
