import io
import json
import socket
import subprocess
import sys

import pytest

from cofire.app.cli import COMMANDS, main
from cofire.app.services import Services
from cofire.core.readers import native
from cofire.core.settings import Settings
from cofire.worker.config import Config


@pytest.fixture(autouse=True)
def keep_pytests_logs(monkeypatch):
    monkeypatch.setattr("cofire.worker.logs.set_up_logs", lambda config: None)


@pytest.fixture
def file(tmp_path, small_recording):
    native.write(small_recording, tmp_path / "day.npz")
    return str(tmp_path / "day.npz")


def test_help_loads_no_heavy_library():
    program = f"""
import contextlib, sys
from cofire.app.cli import main
for command in {["--version", *COMMANDS]}:
    with contextlib.suppress(SystemExit):
        main([command, "--help"])
sys.exit(" ".join({{"numpy", "numba", "sqlalchemy", "dash", "celery"}} & set(sys.modules)) or 0)"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert all(f"--{name.replace('_', '-')} " in done.stdout for name in Settings.model_fields)


def test_fit_passes_its_options_on_and_exits_0_without_convergence(file, tmp_path, capsys):
    options = ["--by", "overall", "--clusters", "3", "--population", "off", "--chains", "1", "--draws", "30"]
    assert main(["fit", file, "--out", str(tmp_path / "new/out"), *options]) == 0
    summary = json.loads((tmp_path / "new/out/summary.json").read_text())
    assert summary["settings"].items() >= {"by": "overall", "clusters": 3, "population": "off", "draws": 30}.items()
    told = capsys.readouterr().out
    assert not summary["converged"] and summary["message"] in told
    assert "distinct group" in told.splitlines()[0] and "the background was turned off" in told.splitlines()[1]


@pytest.mark.parametrize(
    ("options", "told"),
    [
        (["--chains", "many"], "chains = 'many'"),
        (["--by", "trial"], "'linked', 'overall'"),
        (["--covariates", "speed, pupil"], "speed"),
        (["--cell", "45:1"], "conditions 0, 180"),
        (["--threads", "0"], "at least 1"),
    ],
)
def test_fit_tells_a_mistake_and_writes_nothing(file, tmp_path, capsys, options, told):
    assert main(["fit", file, "--out", str(tmp_path / "out"), *options]) == 2
    assert told in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_serve_tells_why_it_will_not_start(tmp_path, capsys, monkeypatch):
    serve = ["serve", "--data-dir", str(tmp_path)]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = ["--port", str(taken.getsockname()[1])]
        assert main([*serve, *port]) == 2 and "Choose another with --port" in capsys.readouterr().err
        assert main([*serve, *port, "--host", "0.0.0.0"]) == 2 and "cofire admin create" in capsys.readouterr().err
        monkeypatch.setenv("COFIRE_PUBLIC_URL", "https://lab.example")
        assert main([*serve, *port]) == 2 and "cofire admin create" in capsys.readouterr().err
    monkeypatch.setenv("COFIRE_PUBLIC_URL", "lab.example")
    assert main(serve) == 2 and "COFIRE_PUBLIC_URL = 'lab.example'" in capsys.readouterr().err


def test_admin_makes_accounts_and_links(tmp_path, capsys, monkeypatch):
    def admin(*words):
        return main(["admin", *words, "--data-dir", str(tmp_path)]), capsys.readouterr().out.strip()

    assert admin("invite")[0] == 2
    monkeypatch.setattr("sys.stdin", io.StringIO("a long enough password\n"))
    assert admin("create", "first")[0] == 0
    accounts = Services(Config(data_dir=tmp_path)).accounts
    assert accounts.identify(accounts.sign_in("first", "a long enough password", ""), "session").admin
    assert accounts.invited_name(admin("invite")[1].rpartition("/join/")[2]) is None
    assert accounts.invited_name(admin("reset", "First")[1].rpartition("/join/")[2]) == "first"
    assert admin("disable", "first")[0] == 0 and admin("list")[1].startswith("first\tdisabled")
    assert admin("reset", "nobody")[0] == 2
