"""The same contract on SQLite and on PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from cofire.app.services import LOCAL, Services
from cofire.core.errors import InputError
from cofire.worker.config import Config
from cofire.worker.jobs.context import Context
from cofire.worker.jobs.perform import perform
from cofire.worker.queue import leases
from cofire.worker.runtime.slots import OWN_KINDS
from cofire.worker.store.tables import Base, JobRow, WorkerRow, new_id


@pytest.fixture(params=["SQLite", "PostgreSQL"])
def services(request, tmp_path):
    database = request.getfixturevalue("postgres_server").new_database() if request.param == "PostgreSQL" else {}
    services = Services(Config(data_dir=tmp_path, **database))
    yield services
    services.store.close()


@pytest.fixture
def start(services, small_recording):
    """Starts a run and plans it, so that its units are queued."""
    recording_id = services.recordings.add(LOCAL, small_recording, "A").id

    def start(chains):
        run_id = services.runs.start(LOCAL, recording_id, {"chains": chains, "draws": 20}).id
        do(services, claim(services))
        return run_id

    return start


def claim(services, worker="a worker", **options):
    claimed = leases.claim(services.store, worker, new_id(), **options)
    return claimed and claimed.job


def do(services, job):
    perform(Context(services.store, job), OWN_KINDS[job.name].path)


def test_the_migrations_make_the_tables(services):
    services.store.migrate()
    with services.store.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"compare_type": False})
        assert not compare_metadata(context, Base.metadata)


def test_a_database_from_a_later_release_is_left_alone(services):
    with services.store.write() as session:
        session.connection().exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match="newer cofire"):
        services.store.migrate()


def test_no_job_is_claimed_twice(services, start):
    start(chains=24)

    def claim_all(_):
        return [job.id for job in iter(lambda: claim(services), None)]

    with ThreadPoolExecutor(4) as pool:
        claimed = [job for jobs in pool.map(claim_all, range(4)) for job in jobs]
    assert len(claimed) == len(set(claimed)) == 24


def test_a_small_run_overtakes_a_large_one(services, start):
    large = start(chains=24)
    assert claim(services).run_id == large and claim(services, only_idle=True) is None
    small = start(chains=2)
    assert [claim(services).run_id for _ in range(3)] == [small, large, small]


def test_a_worker_that_wakes_after_its_lease_changes_nothing(services, start):
    run_id, store = start(chains=1), services.store
    with store.write() as session:
        session.add(WorkerRow(id="frozen", name="", slots=1, until=store.now + 1000))
    stale = claim(services, "frozen")
    assert leases.recover(store, "other", set) == 0
    assert leases.recover(store, "frozen", lambda: {stale.token}) == 0
    with store.write() as session:
        session.get(WorkerRow, "frozen").until = store.now - 1
    assert leases.recover(store, "other", set) == 1

    do(services, claim(services, "other"))
    before = services.runs.get(LOCAL, run_id).progress
    do(services, stale)
    assert services.runs.get(LOCAL, run_id).progress == before > 0
    with pytest.raises(leases.Lost):
        leases.fail(store, stale, "too late")


def test_a_run_begun_by_other_code_starts_again_instead_of_mixing_draws(services, start, work):
    run_id = start(chains=2)
    with services.store.write() as session:
        run = leases.locked(session, leases.RunRow, run_id)
        run.layout, run.slices = run.layout | {"engine": "an earlier release"}, 2
        session.query(JobRow).filter_by(name="sample").update({"done": 1})
    work(services)
    assert services.runs.get(LOCAL, run_id).state == "done"


def test_text_that_a_database_refuses_is_still_stored(services, start):
    run_id = start(chains=1)
    leases.fail(services.store, claim(services), "Row 1 is \0\udcff")
    assert services.runs.get(LOCAL, run_id).message == "Row 1 is \ufffd?"
