import numpy as np
import pytest

from cofire.app.services import LOCAL, NotFound
from cofire.core.errors import InputError
from cofire.core.readers import native
from cofire.worker.runtime.tidying import tidy


def files_of(services):
    return [path for path in services.config.data_dir.glob("*/**/*") if path.is_file()]


def test_reading_again_leaves_earlier_runs_as_they_were(services, small_recording, work, upload):
    recordings, runs = services.recordings, services.runs
    recording_id = recordings.add(LOCAL, small_recording, "Day 1").id
    run_id = runs.start(LOCAL, recording_id, {"chains": 2, "draws": 20}).id
    table = "neuron,layer\n" + "".join(f"{n},L{n % 2}\n" for n in range(1, 13))
    recordings.attach(LOCAL, recording_id, "metadata", upload(services, LOCAL, "layers.csv", table.encode()))
    assert recordings.reimport(LOCAL, recording_id, {"keep_neurons": "1-5"}).state == "importing"
    with pytest.raises(InputError, match="cannot be fitted yet"):
        runs.start(LOCAL, recording_id, {})
    work(services)
    tidy(services.store, grace=-1)

    info = recordings.get(LOCAL, recording_id)
    assert (info.state, info.neurons, info.files["metadata"]) == ("ready", 5, "layers.csv")
    assert recordings.load(LOCAL, recording_id).metadata["layer"].tolist() == ["L1", "L0", "L1", "L0", "L1"]
    assert len(runs.result(LOCAL, run_id).neuron) == 12 and "metadata" not in runs.get(LOCAL, run_id).files
    kept = [native.load(path) for path in files_of(services) if path.name.startswith("data-")]
    assert sorted(len(recording.neuron) for recording in kept) == [5, 12]
    np.testing.assert_equal(runs.recording(LOCAL, run_id).counts, small_recording.counts)


def test_a_file_that_cannot_be_read_leaves_only_its_message(services, work, upload):
    recording = services.recordings.create(LOCAL, upload(services, LOCAL, "cut.npz", b"PK\x03\x04 and no more"))
    assert "No worker" in recording.doing
    work(services)
    failed = services.recordings.get(LOCAL, recording.id)
    assert failed.state == "failed" and "cut.npz" in failed.error
    assert not services.recordings.list(LOCAL) and not files_of(services)
    assert services.status.get(LOCAL).your_bytes == 0


def test_search_takes_words_in_any_case_and_no_wildcards(services, small_recording):
    for name in ("Äffchen M1 day_1", "100% PMd", "other"):
        services.recordings.add(LOCAL, small_recording, name)

    def found(search):
        return [recording.name for recording in services.recordings.list(LOCAL, search)]

    assert found("m1 äFF") == found("_") == ["Äffchen M1 day_1"]
    assert found("%") == ["100% PMd"] and found("' OR 1=1 --") == [] and len(found("")) == 3


def test_the_trash_restores_a_recording_with_its_runs_and_erases_all_of_it(services, small_recording, work):
    recordings, runs = services.recordings, services.runs
    recording_id = recordings.add(LOCAL, small_recording, "Day 1").id
    finished = runs.start(LOCAL, recording_id, {"chains": 2, "draws": 20}).id
    work(services)
    waiting = runs.start(LOCAL, recording_id, {}).id
    with pytest.raises(NotFound):
        services.trash.erase(LOCAL, recording_id)  # it is not in the trash

    recordings.delete(LOCAL, recording_id)
    tidy(services.store, grace=-1)
    assert not recordings.list(LOCAL) and not runs.list(LOCAL)
    with pytest.raises(NotFound):
        runs.result(LOCAL, finished)
    services.trash.restore(LOCAL, *(item.id for item in services.trash.list(LOCAL)))
    assert runs.result(LOCAL, finished).verdict.draws == 20 and runs.get(LOCAL, waiting).state == "cancelled"

    recordings.delete(LOCAL, recording_id)
    services.trash.erase(LOCAL, recording_id)
    assert not services.trash.list(LOCAL) and not files_of(services)


def test_cancelling_an_extension_gives_back_the_finished_run(services, small_recording, work):
    runs = services.runs
    run_id = runs.start(LOCAL, services.recordings.add(LOCAL, small_recording, "A").id, {"chains": 2, "draws": 20}).id
    work(services)
    before = runs.get(LOCAL, run_id)
    with pytest.raises(InputError, match="already has 20"):
        runs.extend(LOCAL, run_id, 20)
    runs.extend(LOCAL, run_id)
    runs.cancel(LOCAL, run_id)
    assert runs.get(LOCAL, run_id).model_dump(exclude={"finished", "seconds"}) == before.model_dump(
        exclude={"finished", "seconds"}
    )
