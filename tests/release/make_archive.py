"""Makes 0.1.0.tar.xz: what release 0.1.0 stores, and what it shows of it. All data in it are simulated.

The archive is the record of that release, so it is never made with later code. To make it again:

    git worktree add ../release d18722f && cd ../release
    python3.11 -m venv .venv && .venv/bin/pip install --constraint constraints.txt --editable .
    .venv/bin/python ../cofire/tests/release/make_archive.py

    data/         a data folder: accounts, a link, notes, names, trash, a finished run of every model, unfinished runs
    backup.tar    of that folder
    bundle.zip    of its default run
    results/      what `cofire fit` wrote for counts.csv
    rig.json      a mapping for counts.csv, and rig.npz, what it read
    answers/      what the REST API answered, by path
    lab.json      the IDs of the runs and jobs, and the made-up secrets
    manual/       the README and docs/
"""

import io
import json
import shutil
import subprocess
import sys
import tarfile
from contextlib import chdir
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from cofire.app.figures import FIGURES
from cofire.app.server import create_app
from cofire.app.services import LOCAL, Actor, Services
from cofire.app.services.kinds import KINDS
from cofire.core.models import MODELS
from cofire.core.recording import Recording
from cofire.core.simulate import Experiment, simulate
from cofire.core.simulate_profiles import simulate_profiles
from cofire.worker.config import Config
from cofire.worker.slots import Slots

PASSWORD = "only for these tests"
SHORT = {"chains": 2, "draws": 20}
# Beside every model with its defaults: each other way in which settings were resolved or parameters laid out.
VARIANTS: dict[str, dict[str, Any]] = {
    "factor-by-cell": {"by": "cell"},
    "factor-paper": {"preset": "paper", "clusters": 3},
    "factor-cluster-noise": {"noise": "cluster", "population": "off", "covariates": ["speed"], "seed": 7},
    "equal-by-bin": {"model": "equal", "by": "bin"},
    "vector-paper": {"model": "vector", "preset": "paper", "clusters": 3},
    "functional-by-condition": {"model": "functional", "by": "condition", "knots": 0},
    "block-by-condition": {"model": "block", "by": "condition", "population": "off"},
    "multifactor-by-condition": {"model": "multifactor", "by": "condition", "factors": 2},
    "profile-paper": {"model": "profile", "preset": "paper", "basis": "polynomial", "degree": 3},
}
FILES = ("membership.csv", "clusters.csv", "groups.csv", "together.csv", "summary.json", "result.npz")
SELECTION = "?cluster=1&neuron=2&neuron=3&condition=2&bin=1"


def reaching() -> Recording:
    """Twelve neurons in two clusters, and a silent one that no fit can use."""
    made = simulate(Experiment(neurons=13, directions=2, repeats=20, bins=5, sizes=(5, 4), coupling=0.6, gain=0.2), 1)
    counts = made.recording.counts.copy()
    counts[np.flatnonzero(made.home == 0)[-1]] = 0
    return replace(made.recording, counts=counts, covariates={"speed": np.random.default_rng(0).random(40)})


def cofire(command: str) -> None:
    subprocess.run([sys.executable, "-m", "cofire.app.cli", *command.split()], check=True)


def write_files(recording: Recording) -> None:
    rows = (
        f"{recording.neuron[n]},{t + 1},{recording.condition[t]},{b + 1},{count:.0f}"
        for (n, t, b), count in np.ndenumerate(recording.counts)
    )
    Path("counts.csv").write_text("\n".join(["neuron,trial,direction,bin,count", *rows, ""]))
    cofire("fit counts.csv --out results --chains 2 --draws 20")
    cofire("inspect counts.csv --keep-bins 1-4 --merge 2 --drop-neurons 1 --save-mapping rig.json --out rig.npz")


def fill(services: Services, owner: Actor, recording: Recording) -> dict[str, Any]:
    slots, runs, recordings = Slots(services.store, KINDS, send=lambda count: None), services.runs, services.recordings
    table, mapping = Path("counts.csv").read_bytes(), json.loads(Path("rig.json").read_text())
    upload = services.uploads.begin(owner, "counts.csv", len(table)).id
    services.uploads.write(owner, upload, 0, io.BytesIO(table), len(table))
    uploaded = recordings.create(owner, upload, mapping).id
    services.mappings.save(owner, "rig", mapping)
    trials = recordings.add(owner, recording, "Reaching").id
    profiles = recordings.add(owner, simulate_profiles((6, 5), 3, np.arange(10.0), 1).recording, "Profiles").id
    recordings.share(owner, trials, "lab")

    def finished(name: str, settings: dict[str, Any]) -> str:
        of = profiles if MODELS[settings.get("model", "factor")].profiles else trials
        run = runs.start(owner, of, SHORT | settings, name).id
        slots.work()
        assert runs.get(owner, run).state == "done", runs.get(owner, run).message
        return run

    done = {name: finished(name, settings) for name, settings in ({m: {"model": m} for m in MODELS} | VARIANTS).items()}
    runs.set_notes(owner, done["factor"], "First look.\nBoth groups hold, à peu près.")
    runs.name_cluster(owner, done["factor"], 1, "Reach", "Strongest early")
    asked = [("factor", "evidence"), ("factor", "bundle"), ("factor", "predictive"), ("poisson", "predictive")]
    jobs = {f"{run} {kind}": services.jobs.request(owner, kind, run=done[run]).id for run, kind in asked}
    slots.work()
    shutil.copy(services.jobs.file(owner, jobs["factor bundle"], "bundle.zip"), "bundle.zip")

    trash = {"run": finished("Discarded", {"by": "overall"}), "recording": recordings.add(owner, recording, "Copy").id}
    runs.delete(owner, trash["run"])
    recordings.delete(owner, trash["recording"])

    # No worker does these to their end: each gets a few jobs' worth.
    long, unfinished = {"by": "overall", "chains": 2, "draws": 600}, {"extending": finished("extending", {"seed": 3})}
    for name in ("cancelled", "running"):
        unfinished[name] = runs.start(owner, trials, long, name).id
        for _ in range(5):
            slots._do_one()
        if name == "cancelled":
            runs.cancel(owner, unfinished[name])
    runs.extend(owner, unfinished["extending"], 400)
    slots._do_one()
    assert [runs.get(owner, run).state for run in unfinished.values()] == ["running", "cancelled", "running"]
    return {
        "recordings": {"trials": trials, "profiles": profiles, "uploaded": uploaded},
        "finished": done,
        "unfinished": unfinished,
        "jobs": jobs,
        "trash": trash,
        "link": recordings.set_link(owner, trials, True),
        "token": services.accounts.create_token(owner, "scripts"),
        "password": PASSWORD,
    }


def record_answers(services: Services, lab: dict[str, Any]) -> None:
    client, headers = create_app(services).test_client(), {"Authorization": f"Bearer {lab['token']}"}
    paths = ["recordings", "runs", "trash", *(f"jobs/{job}" for job in lab["jobs"].values())]
    paths += [f"recordings/{lab['recordings']['uploaded']}/report", f"runs/{lab['unfinished']['cancelled']}/traces"]
    paths += [f"runs/{lab['unfinished']['extending']}/files/result.npz"]
    for run in lab["finished"].values():
        paths += [f"runs/{run}/files/{name}" for name in FILES] + [f"runs/{run}/figures/{name}.csv" for name in FIGURES]
    for path in paths:
        answer = client.get(f"/api/v1/{path}{SELECTION * ('/figures/' in path)}", headers=headers)
        assert answer.status_code in (200, 404), (path, answer.text)  # not every run has every figure
        if answer.status_code == 200:
            file = Path("answers", path if "." in path else f"{path}.json")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(answer.data)


def record_methods(services: Services, owner: Actor, lab: dict[str, Any]) -> None:
    from cofire.app.exports.methods import command, methods
    from cofire.app.figures.study import Study

    for name, run in lab["finished"].items():
        study = Study(services.runs.result(owner, run), services.runs.recording(owner, run))
        lab.setdefault("methods", {})[name] = methods(study)
        lab.setdefault("commands", {})[name] = command(study.result)


def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return None if member.name.startswith("data/") and "/export-" in member.name else member


def main() -> None:
    release, archive = Path.cwd(), Path(__file__).resolve().with_name(f"{version('cofire')}.tar.xz")
    with TemporaryDirectory() as folder, chdir(folder):
        write_files(recording := reaching())
        services = Services(Config(data_dir=Path("data")))
        services.people.create(LOCAL, "admin", PASSWORD, admin=True)
        services.people.create(LOCAL, "member", PASSWORD)
        owner = services.people.create(LOCAL, "owner", PASSWORD)
        lab = fill(services, owner, recording) | {"selection": SELECTION}
        cofire("backup backup.tar --data-dir data")
        record_answers(services, lab)
        record_methods(services, owner, lab)
        services.store.close()
        Path("lab.json").write_text(json.dumps(lab, indent=2))
        Path("manual").mkdir()
        for page in (release / "README.md", *release.glob("docs/*.md")):
            shutil.copy(page, "manual")
        with tarfile.open(archive, "w:xz", preset=9) as tar:
            for path in sorted(Path().iterdir()):
                tar.add(path, filter=anonymous)


if __name__ == "__main__":
    main()
