import io
import subprocess
import tarfile

import pytest
from faults import differences
from servers import COFIRE

from cofire.app.services import LOCAL, Services
from cofire.core.errors import InputError
from cofire.worker.config import Config
from cofire.worker.store import Store
from cofire.worker.store.backup import back_up, restore
from cofire.worker.store.files import KEPT

PASSWORD = "a long enough password"


@pytest.fixture(scope="module")
def original(tmp_path_factory, small_recording, work):
    services = Services(Config(data_dir=tmp_path_factory.mktemp("original")))
    owner = services.people.create(LOCAL, "Zoë", PASSWORD, admin=True)
    recording_id = services.recordings.add(owner, small_recording, "Day 1").id
    services.recordings.set_link(owner, recording_id, True)
    services.mappings.save(owner, "rig", {"merge": 2})
    finished = services.runs.start(owner, recording_id, {"chains": 2, "draws": 20}).id
    work(services)
    services.runs.name_cluster(owner, finished, 1, "Reach", "a note")
    services.runs.start(owner, recording_id, {"chains": 2, "draws": 20})
    services.recordings.delete(owner, services.recordings.add(owner, small_recording, "Trashed").id)
    back_up(services.store, archive := io.BytesIO())
    return services, owner, archive.getvalue()


def contents(services, owner):
    root = services.config.data_dir
    files = {p.relative_to(root): p.read_bytes() for kind in KEPT for p in (root / kind).rglob("*") if p.is_file()}
    runs = [run.model_dump(exclude={"seconds"}) for run in services.runs.list(owner)]
    return (
        files,
        runs,
        [part.list(owner) for part in (services.recordings, services.trash, services.mappings, services.people)],
    )


def test_a_laptops_backup_gives_back_everything_on_postgresql(original, tmp_path, postgres_server, work):
    before, owner, archive = original
    config = Config(data_dir=tmp_path, **postgres_server.new_database())
    Services(config).accounts.cookie_secret()  # as when the new server has already been started
    restore(Store(config), io.BytesIO(archive))
    after = Services(config)
    assert contents(after, owner) == contents(before, owner)
    assert after.accounts.identify(after.accounts.sign_in("zoë", PASSWORD, ""), "session") == owner

    work(after)  # the run that was waiting goes on
    assert not differences(*(after.runs.result(owner, run.id) for run in after.runs.list(owner)))
    with pytest.raises(InputError, match="already holds"):
        restore(after.store, io.BytesIO(archive))


def test_a_damaged_backup_is_refused_and_can_be_followed_by_a_sound_one(original, services):
    _, owner, archive = original
    with tarfile.open(fileobj=io.BytesIO(archive)) as members:
        place = members.getmembers()[2].offset_data + 100
        without_checksums = archive[: members.getmembers()[-1].offset]
    flipped = archive[:place] + bytes([archive[place] ^ 1]) + archive[place + 1 :]
    assert not services.accounts.exist()
    before = set(services.config.data_dir.rglob("*"))
    for damaged in (archive[: len(archive) // 2], without_checksums, flipped, b"", b"some text"):
        with pytest.raises(InputError, match="not a whole cofire backup"):
            restore(services.store, io.BytesIO(damaged))
        assert not services.accounts.exist() and set(services.config.data_dir.rglob("*")) == before
    restore(services.store, io.BytesIO(archive))
    assert len(services.runs.list(owner)) == 2


@pytest.mark.parametrize(("old", "new"), [(b'"format": 1', b'"format": 9'), (b'_num": "00', b'_num": "99')])
def test_a_newer_backup_is_refused_before_anything_is_written(original, services, old, new):
    secret = services.accounts.cookie_secret()
    with pytest.raises(InputError, match="newer cofire"):
        restore(services.store, io.BytesIO(original[2].replace(old, new, 1)))
    assert not [kind for kind in KEPT if (services.config.data_dir / kind).exists()]
    assert Services(services.config).accounts.cookie_secret() == secret


def test_a_refusal_makes_no_data_folder(original, tmp_path):
    archive, folder = original[2], tmp_path / "new" / "data"
    for refused in (archive[:-20_000], archive.replace(b'"format": 1', b'"format": 9', 1), b"some text"):
        with pytest.raises(InputError):
            restore(Store(Config(data_dir=folder)), io.BytesIO(refused))
    with pytest.raises(InputError, match="nothing to back up"):
        back_up(Store(Config(data_dir=folder)), io.BytesIO())
    assert not list(tmp_path.iterdir())

    subprocess.run([*COFIRE, "restore", "-", "--data-dir", folder], input=archive, check=True)
    assert contents(Services(Config(data_dir=folder)), original[1]) == contents(*original[:2])
    assert list(tmp_path.iterdir()) == [folder.parent] and folder.stat().st_mode & 0o777 == 0o700
