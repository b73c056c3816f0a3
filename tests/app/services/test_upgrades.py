"""What is kept, and what is made anew, when a version changes. And rows that cannot be read."""

import pytest
from servers import Server

from cofire.app.services import LOCAL
from cofire.core import versions
from cofire.worker.store.tables import RecordingRow, RunRow

SHORT = {"chains": 2, "draws": 20}


@pytest.fixture
def run(services, small_recording, work):
    started = services.runs.start(LOCAL, services.recordings.add(LOCAL, small_recording, "Day 1").id, SHORT, "Sound")
    work(services)
    return services.runs.get(LOCAL, started.id)


@pytest.mark.parametrize(
    ("changed", "same_draws", "same_checks"),
    [("cofire", True, True), ("ANALYSES", True, False), ("SAMPLER", False, False), ("numpy", False, False)],
)
def test_draws_and_checks_are_tied_to_their_versions(
    services, run, work, monkeypatch, changed, same_draws, same_checks
):
    def check():
        job = services.jobs.request(LOCAL, "predictive", run=run.id)
        work(services)
        assert services.jobs.get(LOCAL, job.id).state == "done"
        return job.id

    before = check()
    if changed.isupper():
        monkeypatch.setattr(versions, changed, getattr(versions, changed) + 1)
    else:
        monkeypatch.setitem(versions.installed(), changed, "99")
    assert (check() == before) == same_checks

    going_on = services.runs.extend(LOCAL, run.id)
    work(services)
    assert services.runs.result(LOCAL, going_on.id).verdict.draws == 40
    assert (going_on.id == run.id) == same_draws == (services.runs.get(LOCAL, run.id) != run)
    assert len([path for path in services.store.files.run(run.id).iterdir() if path.is_dir()]) == 1


def test_what_cannot_be_read_breaks_no_list_and_can_be_deleted(services, run, small_recording, work, tmp_path, page):
    damage = [
        {"settings": {"model": "gone"}},
        {"settings": SHORT | {"later": 1}},
        {"layout": {"x": 1}},
        {"verdict": {}},
    ]
    broken = [services.runs.start(LOCAL, run.recording_id, SHORT, f"Broken {n}").id for n in range(len(damage))]
    lost = services.runs.start(LOCAL, run.recording_id, SHORT, "Lost").id
    recording_id = services.recordings.add(LOCAL, small_recording, "Day 2").id
    work(services)
    (services.store.files.run(lost) / services.runs.get(LOCAL, lost).version).unlink()
    with services.store.write() as session:
        session.get(RecordingRow, recording_id).shape = {"neurons": "many"}
        for run_id, columns in zip(broken, damage, strict=True):
            session.query(RunRow).filter_by(id=run_id).update(columns)
    assert [one.state for one in services.recordings.list(LOCAL)] == ["failed", "ready"]
    assert [one.state for one in services.runs.list(LOCAL)] == ["done", *["failed"] * len(damage), "done"]

    with Server(tmp_path) as server:
        page.goto(f"{server.url}/runs/{run.id}?tab=compare")
        page.get_by_text("is missing or damaged").wait_for()
        page.goto(server.url)
        page.get_by_role("link", name="Broken 0").click()
        page.get_by_text("This run cannot be read").wait_for()
        page.get_by_role("button", name="Edit").click()
        page.get_by_role("button", name="Move to the trash").click()
        page.get_by_role("link", name="Sound").wait_for()
    assert [item.id for item in services.trash.list(LOCAL)] == broken[:1]
