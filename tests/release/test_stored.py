"""What release 0.1.0 stored opens whole. Every expected value is one that the release itself gave.

Today's answers may hold more than the release's did: further keys, columns, arrays and sentences. They also
tell apart the neurons that the release called alone: some are unsure.
"""

import csv
import hashlib
import io
import json
import re
import shlex
import shutil
from zipfile import ZipFile

import numpy as np
import pytest
from servers import Server

from cofire.app.cli import main
from cofire.app.exports.methods import command, methods
from cofire.app.figures.study import Study
from cofire.app.services import LOCAL
from cofire.core import read
from cofire.core.settings import FIRST_DEFAULTS, Settings
from cofire.worker.config import Config
from cofire.worker.runtime.tidying import tidy
from cofire.worker.store import Store
from cofire.worker.store.backup import restore

MODELS = ["factor", "equal", "vector", "functional", "block", "profile", "multifactor", "poisson", "binary"]
MODELS += ["liechty", "hierarchical", "ward", "mixture"]
VARIANTS = ["factor-by-cell", "factor-paper", "factor-cluster-noise", "equal-by-bin", "vector-paper", "profile-paper"]
VARIANTS += ["functional-by-condition", "block-by-condition", "multifactor-by-condition"]


def assert_holds(now, then, place=""):
    """A setting that was null may be spelled out now."""
    if isinstance(then, dict):
        for key in then.keys() - {name for name in ("by", "noise") if then.get(name) is None}:
            assert key in now, f"{place}/{key}"
            assert_holds(now[key], then[key], f"{place}/{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), place
        for one, other in zip(now, then, strict=True):
            assert_holds(one, other, place)
    elif isinstance(then, np.ndarray) and then.dtype.kind == "f":
        np.testing.assert_allclose(now, then, rtol=1e-4, atol=1e-5, err_msg=place, strict=True)
    elif isinstance(then, np.ndarray):
        np.testing.assert_array_equal(now, then, err_msg=place, strict=True)
    elif re.search("/diagnostics/.*/r_hat$", place):  # now the larger of the release's bulk R-hat and the folded one
        assert now >= then - 1e-4, place
    else:  # another processor may round a table's last digit the other way
        assert now == (pytest.approx(then, rel=1e-4, abs=1.1e-3, nan_ok=True) if type(then) is float else then), place


def decoded(name, content):
    def number(text):
        return float(text) if re.fullmatch(r"-?\d+\.?\d*(e-?\d+)?", text) else text

    if name.endswith(".npz"):
        return dict(np.load(io.BytesIO(content)))
    if name.endswith(".csv"):
        columns = zip(*csv.reader(io.StringIO(content.decode("utf-8-sig"))), strict=True)
        return {column[0]: list(map(number, column[1:])) for column in columns}
    return json.loads(content)


def assert_answers_as_then(lab, released, under):
    files = [path for path in (released / "answers" / under).rglob("*") if path.is_file()]
    assert files
    for file in files:
        path = file.relative_to(released / "answers").as_posix()
        asked = path + lab.selection if "/figures/" in path else path if "/files/" in path else path[: -len(".json")]
        now = decoded(path, lab.call("GET", asked).data)
        if file.name == "summary.json":
            now["alone"] += now["unsure"]
        assert_holds(now, decoded(path, file.read_bytes()), path)


def assert_lists_as_then(lab, released):
    for name in ("recordings", "runs", "trash"):
        then = json.loads((released / "answers" / f"{name}.json").read_text())
        for run in (item for item in then if item.get("active")):
            del run["seconds"], run["message"]  # these tell of the clock and the workers
        assert_holds(lab.call("GET", name).json, then, name)


@pytest.mark.parametrize("name", MODELS + VARIANTS)
def test_a_finished_run_has_the_tables_figures_and_methods_that_it_had(old_lab, released, name):
    runs, run_id = old_lab.services.runs, old_lab.finished[name]
    assert_answers_as_then(old_lab, released, f"runs/{run_id}")
    result = runs.result(old_lab.owner, run_id)
    text = methods(Study(result, runs.recording(old_lab.owner, run_id)))
    assert not [sentence for sentence in re.split(r"(?<=\.) ", old_lab.methods[name]) if sentence not in text]
    assert ("fitted without a learned background" in text) == (name.split("-")[0] not in ("profile", "ward", "mixture"))
    assert not re.search("distinct group|stretch|unsure|90%", text)
    assert {one["verdict"] for one in old_lab.call("GET", f"runs/{run_id}/overview").json["clusters"]} <= {None}

    def options(line):
        return set(re.findall(r"--\S+ \S+", line))

    assert options(command(result)) >= options(old_lab.commands[name])
    assert old_lab.call("GET", f"runs/{run_id}").json["settings"] == result.settings.model_dump(mode="json")


def test_the_first_defaults_are_those_that_the_release_stored(released):
    (run,) = (run for run in json.loads((released / "answers/runs.json").read_text()) if run["name"] == "factor")
    assert json.loads(json.dumps(FIRST_DEFAULTS)).items() >= (run["settings"] | {"chains": 4, "draws": None}).items()


def test_scope_and_noise_that_were_left_unset_mean_what_they_meant(old_lab):
    def meant(name):
        settings = old_lab.services.runs.result(old_lab.owner, old_lab.finished[name]).settings
        return settings.by, settings.noise, settings.population

    assert meant("factor") == ("linked", "neuron", "on")
    assert meant("factor-paper") == ("cell", "cluster", "on")
    assert meant("factor-cluster-noise") == ("overall", "cluster", "off")


def test_lists_notes_names_jobs_and_traces_are_as_they_were_also_after_tidying(old_lab, released):
    assert_lists_as_then(old_lab, released)
    old_lab.services.store.config = old_lab.services.config.model_copy(update={"trash_days": 10**6})
    tidy(old_lab.services.store, grace=0)
    for under in ("jobs", "recordings", *(f"runs/{old_lab.unfinished[name]}" for name in ("cancelled", "extending"))):
        assert_answers_as_then(old_lab, released, under)
    bundle = old_lab.call("GET", f"jobs/{old_lab.jobs['factor bundle']}/files/bundle.zip")
    assert bundle.data == (released / "bundle.zip").read_bytes()


def test_accounts_the_link_and_the_trash_still_work(old_lab):
    services, trials = old_lab.services, old_lab.recordings["trials"]
    assert {user.name: user.admin for user in services.people.list(LOCAL)} == {"admin": 1, "member": 0, "owner": 0}
    member = services.accounts.identify(services.accounts.sign_in("member", old_lab.password, ""), "session")
    assert [recording.id for recording in services.recordings.list(member)] == [trials]
    guest = old_lab.app.test_client()
    assert guest.get(f"/api/v1/recordings/{trials}").status_code == 401
    guest.get(f"/link/{old_lab.link}")
    assert guest.get(f"/api/v1/recordings/{trials}").json["name"] == "Reaching"
    for item in old_lab.trash.values():
        services.trash.restore(old_lab.owner, item)
    assert services.runs.result(old_lab.owner, old_lab.trash["run"]).verdict.draws == 20
    assert services.recordings.load(old_lab.owner, old_lab.trash["recording"]).counts.shape == (13, 40, 5)


def test_unfinished_runs_finish_and_an_extension_leaves_the_old_result(old_lab, released, work):
    runs, owner, unfinished = old_lab.services.runs, old_lab.owner, old_lab.unfinished
    runs.resume(owner, unfinished["cancelled"])
    asked = old_lab.call("POST", f"runs/{old_lab.finished['factor']}/extend", json={}).json
    work(old_lab.services)
    for name in ("cancelled", "running"):
        result = runs.result(owner, unfinished[name])
        assert (result.verdict.draws, result.settings.population, result.cluster.max() > 0) == (600, "on", True)

    (handed_over,) = runs.list(owner, search="extending (extended)")
    assert runs.result(owner, handed_over.id).verdict.draws == 400
    assert runs.result(owner, asked["id"]).verdict.draws == 40
    for run_id in (unfinished["extending"], old_lab.finished["factor"]):
        assert (runs.get(owner, run_id).state, runs.get(owner, run_id).settings["draws"]) == ("done", 20)
        assert_answers_as_then(old_lab, released, f"runs/{run_id}")


def test_checks_of_old_results_are_made_anew_and_find_the_same(old_lab, released, work):
    for name in ("factor", "poisson"):
        job = old_lab.call("POST", f"runs/{old_lab.finished[name]}/jobs/predictive", json={}).json
        then = json.loads((released / f"answers/jobs/{old_lab.jobs[f'{name} predictive']}.json").read_text())
        assert job["id"] != then["id"]
        work(old_lab.services)
        now, then = (one["output"]["tables"]["fano"] for one in (old_lab.call("GET", f"jobs/{job['id']}").json, then))
        np.testing.assert_allclose(now["observed"], then["observed"], rtol=1e-3)
        np.testing.assert_allclose(now["predicted"], then["predicted"], rtol=0.25)  # simulated


def test_a_new_bundle_of_an_old_run_reports_the_versions_that_made_the_run(old_lab, work):
    job = old_lab.call("POST", f"runs/{old_lab.finished['factor']}/jobs/bundle", json={}).json
    work(old_lab.services)
    with ZipFile(io.BytesIO(old_lab.call("GET", f"jobs/{job['id']}/files/bundle.zip").data)) as bundle:
        assert json.loads(bundle.read("provenance.json"))["versions"] == {"cofire": "0.1.0", "sampler": "0"}
        assert "Strongest early" in bundle.read("report.html").decode()


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_the_backup_restores(released, open_lab, tmp_path, request, database):
    where = request.getfixturevalue("postgres_server").new_database() if database == "postgresql" else {}
    store = Store(config := Config(data_dir=tmp_path, **where))
    with (released / "backup.tar").open("rb") as backup:
        assert restore(store, backup) == "accounts: 3, recordings: 4, runs: 26"
    store.close()
    lab = open_lab(config)
    assert_lists_as_then(lab, released)
    assert_answers_as_then(lab, released, f"runs/{lab.finished['factor-by-cell']}")


def test_the_bundles_command_still_fits_its_recording(released, tmp_path, monkeypatch, capsys):
    shutil.unpack_archive(released / "bundle.zip", tmp_path)
    monkeypatch.chdir(tmp_path)
    provenance = json.loads((tmp_path / "provenance.json").read_text())
    assert hashlib.sha256((tmp_path / "recording.npz").read_bytes()).hexdigest() == provenance["data_sha256"]
    assert main(shlex.split(provenance["command"])[1:]) == 0
    then, now = (json.loads((tmp_path / folder / "summary.json").read_text()) for folder in ("result", "reproduced"))
    assert Settings(**now["settings"]) == Settings(**then["settings"] | {"noise": "neuron"})
    for folder in ("result", str(released / "results")):
        capsys.readouterr()
        assert main(["compare", "reproduced", folder, "--json"]) == 0
        assert json.loads(capsys.readouterr().out)["adjusted_rand"] > 0.7


def test_a_mapping_reads_what_it_read(old_lab, released, work):
    saved = old_lab.services.mappings.list(old_lab.owner)["rig"]
    assert saved == json.loads((released / "rig.json").read_text())
    out, uploaded = old_lab.services.config.data_dir / "rig.npz", old_lab.recordings["uploaded"]
    command = ["inspect", f"{released}/counts.csv", "--mapping", f"{released}/rig.json", "--out", str(out)]
    assert main(command) == 0
    assert read(out).counts.shape[::2] == (13, 2)  # neuron 1 was left out of one recording, not of all
    with pytest.warns(UserWarning, match="Not applied.*Leave out neurons 1"):
        assert len(read(released / "counts.csv", saved).neuron) == 13
    assert main([*command, "--drop-neurons", "1"]) == 0
    old_lab.services.recordings.reimport(old_lab.owner, uploaded, saved)
    work(old_lab.services)
    assert not old_lab.services.recordings.get(old_lab.owner, uploaded).error
    with np.load(released / "rig.npz") as then:
        for now in (read(out), read(released / "rig.npz"), old_lab.services.recordings.load(old_lab.owner, uploaded)):
            for name in ("counts", "neuron", "condition"):
                np.testing.assert_array_equal(getattr(now, name), then[name])


def test_in_a_browser_an_old_run_opens_and_extending_it_leads_to_a_new_one(old_lab, tmp_path, page):
    with Server(tmp_path, trash_days=10**6) as server:
        page.goto(server.url)
        page.locator("[name=name]").fill("owner")
        page.locator("[name=password]").fill(old_lab.password)
        page.locator("[name=password]").press("Enter")
        page.get_by_role("link", name="factor", exact=True).click()
        page.get_by_text("Both groups hold, à peu près.").first.wait_for()
        page.get_by_role("button", name="Extend").click()
        page.get_by_role("heading", name="factor (extended)").wait_for()
        assert old_lab.finished["factor"] not in page.url
