"""The short form of benchmarks/faults.py, on real Redis and PostgreSQL."""

import pytest
from faults import RECORDING, Lab, differences, results, storm, wipe_and_restore

from cofire.core import fit


@pytest.mark.usefixtures("redis_server", "postgres_server")  # only to be skipped where they are absent
def test_nothing_is_lost_to_kills_or_to_a_wipe(tmp_path, wait_until):
    with Lab(tmp_path, lease_seconds=2) as lab:
        faults = storm(lab, runs=2, kills=5, seed=1)
        assert set(faults) == {"worker", "frozen worker", "web", "Redis", "PostgreSQL"}

        wait_until(lambda: len(lab.web.services.status.get(lab.actor).workers) == 2)
        lab.redis.kill()
        accepted = lab.start_run(chains=2, draws=20)
        assert not lab.web.services.status.get(lab.actor).broker_answers
        lab.redis.start()
        lab.web.wait(accepted)

        found = results(lab.web)
        assert len(found) == 3
        for result in found.values():
            assert not differences(result, fit(RECORDING, result.settings))
        listed = lab.runs.list(lab.actor)

        restored = wipe_and_restore(lab)
        assert restored.services.runs.list(lab.actor) == listed
        for run_id, result in results(restored).items():
            assert not differences(result, found[run_id])
