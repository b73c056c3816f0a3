import numpy as np
import pytest

from cofire.app.services import LOCAL, Actor, Denied, NotFound, OverLimit, Services
from cofire.app.services.kinds import KINDS
from cofire.core.errors import InputError
from cofire.worker.config import Config
from cofire.worker.jobs.context import Kind

PASSWORD = "a long enough password"


def count(job):
    if job.arguments.get("refuse"):
        raise InputError("Not this way.")
    job.progress(0.5, "counting")
    (job.folder / "count.txt").write_text("counted")
    return {"neurons": np.int64(len(job.recording().neuron)), "unknown": np.nan}


def cores(job):
    return {"threads": job.threads}


def test_limits_hold_for_each_person_apart(tmp_path, small_recording):
    services = Services(Config(data_dir=tmp_path, user_storage_gb=0.001, user_jobs=2))
    recording_id = services.recordings.add(LOCAL, small_recording, "From before accounts").id
    first, second = (services.people.create(LOCAL, name, PASSWORD) for name in ("first", "second"))
    assert services.recordings.get(first, recording_id).owner == "first" and not services.recordings.list(second)

    begun = services.uploads.begin(first, "a.csv", 600_000)
    with pytest.raises(OverLimit, match="each person may store"):
        services.uploads.begin(first, "b.csv", 600_000)
    services.uploads.begin(second, "b.csv", 600_000)
    with pytest.raises(NotFound):
        services.recordings.create(second, begun.id)
    services.uploads.abandon(first, begun.id)
    services.uploads.begin(first, "b.csv", 600_000)

    services.recordings.share(first, recording_id, "lab")
    started = [services.runs.start(second, recording_id, {}).id for _ in range(2)]
    with pytest.raises(OverLimit, match="2 runs"):
        services.runs.start(second, recording_id, {})
    owners = services.runs.start(first, recording_id, {}).id
    with pytest.raises(Denied):
        services.runs.cancel(second, owners)
    services.runs.cancel(second, started[0])
    services.runs.cancel(first, started[1])
    assert services.runs.start(second, recording_id, {}).active


def test_a_link_holder_cannot_use_up_the_owners_limits(services, small_recording):
    owner = services.people.create(LOCAL, "owner", PASSWORD)
    recording = services.recordings.add(owner, small_recording, "A").id
    guest = Actor(links=frozenset([services.recordings.set_link(owner, recording, True)]))
    with pytest.raises(OverLimit, match="through a link"):
        for number in range(services.config.user_jobs - 1):
            services.jobs.request(guest, "power", recording=recording, arguments={"number": number})
    assert services.jobs.request(owner, "power", recording=recording).state == "queued"


def test_a_job_is_done_once_and_guarded_like_its_recording(services, small_recording, work, monkeypatch):
    monkeypatch.setitem(KINDS, "count", Kind(f"{__name__}:count"))
    jobs, recording = services.jobs, services.recordings.add(LOCAL, small_recording, "A").id
    assert jobs.find(LOCAL, "count", recording=recording) is None
    asked = jobs.request(LOCAL, "count", recording=recording)
    refused = {"recording": recording, "arguments": {"refuse": True}}
    jobs.request(LOCAL, "count", **refused)
    work(services)

    done = jobs.request(LOCAL, "count", recording=recording)
    assert (done.id, done.state, done.output) == (asked.id, "done", {"neurons": 12, "unknown": None})
    assert jobs.file(LOCAL, done.id, *done.files).read_text() == "counted"
    for actor, name in ((Actor(), "count.txt"), (LOCAL, "../../../cofire.sqlite")):
        with pytest.raises(NotFound):
            jobs.file(actor, done.id, name)
    assert jobs.request(LOCAL, "count", **refused).error == "Not this way."
    assert jobs.request(LOCAL, "count", **refused, retry=True).state == "queued"


def test_a_job_may_use_the_idle_slots(tmp_path, small_recording, work, monkeypatch):
    monkeypatch.setitem(KINDS, "cores", Kind(f"{__name__}:cores"))
    services = Services(Config(data_dir=tmp_path, slots=3))
    job = services.jobs.request(LOCAL, "cores", recording=services.recordings.add(LOCAL, small_recording, "A").id)
    work(services)
    assert services.jobs.get(LOCAL, job.id).output == {"threads": 3}


def test_a_bundle_shares_the_evidence_and_is_made_anew_for_a_new_name(services, small_recording, work):
    recording = services.recordings.add(LOCAL, small_recording, "A").id
    run = services.runs.start(LOCAL, recording, {"chains": 2, "draws": 20}).id
    work(services)
    first = services.jobs.request(LOCAL, "bundle", run=run)
    assert services.jobs.find(LOCAL, "evidence", run=run).state == "queued"
    assert services.jobs.request(LOCAL, "bundle", run=run).id == first.id
    services.runs.name_cluster(LOCAL, run, 1, "Reach")
    assert services.jobs.request(LOCAL, "bundle", run=run).id != first.id
