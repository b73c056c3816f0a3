import json
from dataclasses import fields, make_dataclass, replace

import numpy as np
import pytest
from faults import differences

from cofire.app.exports.methods import methods
from cofire.app.figures.study import Study
from cofire.core import InputError, Result, Settings, fit, result_migrations
from cofire.core.outputs import summary
from cofire.core.settings import FIRST_DEFAULTS
from cofire.core.stored_settings import from_stored, to_stored


@pytest.fixture(scope="module")
def result(small_recording):
    return fit(small_recording, by="cell", chains=2, draws=10)


def test_every_setting_has_a_meaning_for_runs_that_do_not_name_it():
    assert FIRST_DEFAULTS.keys() == Settings.model_fields.keys()


def test_only_the_settings_that_apply_are_stored_and_they_are_resolved():
    common = {"clusters": "auto", "chains": 4, "draws": None, "seed": 0}
    ward = Settings(model="ward", population="off")
    assert to_stored(ward) == common | {"model": "ward", "by": "overall", "preset": "default", "averages": None}
    assert to_stored(Settings(preset="paper")).items() >= {"by": "cell", "noise": "cluster"}.items()


def test_stored_settings_outlast_a_change_of_defaults(monkeypatch):
    class Later(Settings):
        factors: int = 5
        population: str = "off"

    stored = [to_stored(Settings(model=model)) for model in ("factor", "multifactor", "ward")] + [FIRST_DEFAULTS]
    before = [from_stored(values).model_dump() for values in stored]
    monkeypatch.setattr("cofire.core.settings.Settings", Later)
    assert isinstance(from_stored(stored[0]), Later)
    assert [from_stored(values).model_dump() for values in stored] == before


def test_a_result_comes_back_whole_with_the_versions_that_made_it(result, small_recording, tmp_path):
    assert result.versions["numpy"] == np.__version__
    made = replace(result, versions=result.versions | {"cofire": "0.0.7"})
    made.save(tmp_path / "a.npz")
    loaded = Result.load(tmp_path / "a.npz")
    assert not differences(loaded, made)
    assert summary(loaded)["version"] == "0.0.7" and "cofire 0.0.7" in methods(Study(loaded, small_recording))


def test_a_new_field_takes_one_step(result, tmp_path, monkeypatch):
    result.save(tmp_path / "a.npz")
    later = make_dataclass("Later", [("lone", np.ndarray)], bases=(Result,), frozen=True)
    steps = [*result_migrations.MIGRATIONS, lambda stored: stored | {"lone": stored["cluster"] == 0}]
    monkeypatch.setattr(result_migrations, "MIGRATIONS", steps)
    assert later.load(tmp_path / "a.npz").lone.tolist() == (result.cluster == 0).tolist()


def test_the_fields_change_only_with_the_format():
    """Else results of the present format would lack one. Add a step to `MIGRATIONS`, then correct this line."""
    assert (result_migrations.FORMAT, len(fields(Result))) == (3, 34)


def test_a_newer_or_damaged_result_is_refused_with_the_reason(result, tmp_path):
    result.save(path := tmp_path / "a.npz")
    whole = path.read_bytes()
    np.savez(path, header=json.dumps({"format": result_migrations.FORMAT + 1}))
    with pytest.raises(InputError, match="newer cofire"):
        Result.load(path)
    for content in (b"", whole[: len(whole) // 2], whole[:2000] + bytes(2000) + whole[4000:]):
        path.write_bytes(content)
        with pytest.raises(InputError, match="damaged"):
            Result.load(path)
