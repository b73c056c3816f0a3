"""docker-compose.yml without an engine: Compose validates it, and its commands run as processes behind nginx."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
import requests
import yaml
from playwright.sync_api import expect
from servers import Postgres, Process, Redis, free_port, postgres_program

from cofire.app.services import LOCAL, Services
from cofire.core.readers import native
from cofire.worker.config import Config

ROOT = Path(__file__).parents[1]
MANUAL = (ROOT / "docs/administration.md").read_text()
PASSWORD = "a long enough password"


def compose_config(folder, **variables):
    plugin = (
        shutil.which("docker") and not subprocess.run(["docker", "compose", "version"], capture_output=True).returncode
    )
    if not plugin and not shutil.which("docker-compose"):
        pytest.skip("Docker Compose is not installed")
    command = [*(["docker", "compose"] if plugin else ["docker-compose"]), "config"]
    shutil.copy(ROOT / "docker-compose.yml", folder)
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return yaml.safe_load(done.stdout)["services"] if not done.returncode else done.stderr


def test_the_file_is_valid_and_closed_by_default(tmp_path):
    assert "put it in .env" in compose_config(tmp_path)
    services = compose_config(tmp_path, COFIRE_DATABASE_PASSWORD="chosen")
    assert [name for name, service in services.items() if "ports" in service] == ["web"]
    assert [name for name, service in services.items() if not {"healthcheck", "restart"} <= service.keys()] == [
        "carry-over"
    ]
    for name in ("web", "worker"):
        assert services[name]["depends_on"]["carry-over"]["condition"] == "service_completed_successfully"
    assert re.findall(r"^USER (.*)", (ROOT / "Dockerfile").read_text(), re.M) == ["cofire"]
    variables = {f"COFIRE_{name.upper()}" for name in Config.model_fields}
    assert variables == set(services["worker"]["environment"]) and all(f"`{name}`" in MANUAL for name in variables)


@pytest.mark.usefixtures("postgres_server")  # only to be skipped where it is absent
def test_the_database_of_an_older_volume_is_carried_over_once(tmp_path, small_recording):
    service = compose_config(tmp_path, COFIRE_DATABASE_PASSWORD=PASSWORD)["carry-over"]

    def carry_over(volume, target):
        command = [part.replace("@postgres:5432", f"@127.0.0.1:{target.port}") for part in service["command"]]
        path = f"{Path(postgres_program('pg_ctl')).parent}{os.pathsep}{os.environ['PATH']}"
        environment = service["environment"] | {"PATH": path, "PGPORT": str(free_port())}
        return subprocess.run(command, cwd=volume, env=environment, user=target.options.get("user")).returncode

    def recordings(server, *added):
        url = f"postgresql://cofire@127.0.0.1:{server.port}/cofire"
        services = Services(Config(data_dir=tmp_path, database_url=url, database_password=PASSWORD))
        with closing(services.store):
            for name in added:
                services.recordings.add(LOCAL, small_recording, name)
            return {recording.name for recording in services.recordings.list(LOCAL)}

    with Postgres(password=PASSWORD) as old, Postgres(password=PASSWORD) as new:
        old.execute("CREATE DATABASE cofire")
        recordings(old, "Zoë's")
        old.stop(signal.SIGINT)
        assert carry_over(new.folder, new) == 0  # a new lab, whose older volume holds no database
        assert carry_over(old.folder / "data", new) != 0  # the copy fails, for there is nowhere to put it
        new.execute("CREATE DATABASE cofire")
        assert carry_over(old.folder / "data", new) == 0
        assert recordings(new, "later") == {"Zoë's", "later"}
        assert carry_over(old.folder / "data", new) == 0
        assert recordings(new) == {"Zoë's", "later"}
        assert recordings(old.start()) == {"Zoë's"}


class Stack(ExitStack):
    """The services, with what differs outside containers replaced: host names, ports and the volume's path."""

    def __init__(self, folder, **variables):
        super().__init__()
        self.folder, self.port, self.services = folder, free_port(), compose_config(folder, **variables)

    def up(self):
        account, redis = self.services["postgres"]["environment"], self.services["redis"]["command"]
        postgres = self.enter_context(Postgres(account["POSTGRES_USER"], account["POSTGRES_PASSWORD"]))
        postgres.execute(f"CREATE DATABASE {account['POSTGRES_USER']}")  # as the image does
        redis = self.enter_context(Redis(self.folder, *redis[1:]))
        self.local = {"@postgres:": "@127.0.0.1:", "//redis:": "//127.0.0.1:", "/data": str(self.folder / "data")}
        self.local |= {"5432": str(postgres.port), "6379": str(redis.port), "8050": str(self.port)}
        self.local["0.0.0.0"] = "127.0.0.1"
        self.logs = {name: self.folder / f"{name}.log" for name in ("web", "worker")}
        assert not self.healthy("web") and not self.healthy("worker")
        for name, log in self.logs.items():
            self.enter_context(Process(self.services[name]["command"], log, env=self.environment(name)))

    def here(self, text):
        return re.sub("|".join(self.local), lambda found: self.local[found[0]], text)

    def environment(self, name):
        given = self.services[name].get("environment", {})
        given = {key: value if key == "COFIRE_PUBLIC_URL" else self.here(value) for key, value in given.items()}
        return os.environ | given | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def execute(self, name, *command, **options):
        return subprocess.run(command, env=self.environment(name), capture_output=True, **options)

    def healthy(self, name):
        return not self.execute(name, *map(self.here, self.services[name]["healthcheck"]["test"][1:])).returncode


def nginx(folder, port, upstream):
    """A TLS proxy with the manual's own settings."""
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin") or pytest.skip("nginx is not installed")
    certificate = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj"
    names = ["/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    subprocess.run(["openssl", *certificate.split(), *names], cwd=folder, check=True, capture_output=True)
    location = re.search(r"```nginx\n(.*?)```", MANUAL, re.S)[1].replace("8050", str(upstream))
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; error_log stderr; events {} "
        f"http {{ access_log off; {scratch} server {{ listen 127.0.0.1:{port} ssl; "
        f"ssl_certificate cert.pem; ssl_certificate_key key.pem; {location} }} }}"
    )

    def ready():
        return requests.get(f"https://localhost:{port}/cofire/healthz", verify=folder / "cert.pem").ok

    return Process([program, "-p", str(folder), "-c", "nginx.conf", "-e", "stderr"], folder / "nginx.log", ready)


@pytest.mark.usefixtures("redis_server", "postgres_server")  # only to be skipped where they are absent
def test_a_lab_works_behind_a_tls_proxy_under_a_prefix(tmp_path, new_page, small_recording, wait_until):
    url = f"https://localhost:{(port := free_port())}/cofire"
    variables = {"COFIRE_DATABASE_PASSWORD": "odd p@ss/word", "COFIRE_PUBLIC_URL": url, "COFIRE_TRUSTED_PROXY": "*"}
    with Stack(tmp_path, **variables) as stack:
        stack.up()
        stack.enter_context(nginx(tmp_path, port, stack.port))
        assert requests.get(f"{url}/api/v1/recordings", verify=tmp_path / "cert.pem").status_code == 401
        stack.execute("web", "cofire", "admin", "create", "admin", input=PASSWORD.encode(), check=True)
        for name in stack.services.keys() - {"carry-over"}:
            wait_until(lambda name=name: stack.healthy(name))

        page = new_page(ignore_https_errors=True)
        page.goto(f"{url}/")
        page.get_by_label("Name").fill("admin")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        native.write(small_recording, tmp_path / "day.npz")
        page.locator("#upload input").set_input_files(tmp_path / "day.npz")
        page.locator("#fit").click()
        expect(page.locator("#run-verdict")).to_contain_text("Converged", timeout=180_000)
        run = page.url.partition("?")[0]
        assert [cookie["secure"] for cookie in page.context.cookies()] == [True]

        page.get_by_role("link", name="Share").click()
        page.get_by_role("button", name="Make a link").click()
        link, guest = page.get_by_label("Read-only link").input_value(), new_page(ignore_https_errors=True)
        guest.goto(link)
        expect(guest.locator(".js-plotly-plot").first).to_be_visible()
        guest.goto(run)
        expect(guest.locator("#run-verdict")).to_contain_text("Converged")
        expect(guest.get_by_role("button", name="Extend")).to_have_count(0)
        for one in (page, guest):
            one.close()

    logs = {name: log.read_text() for name, log in stack.logs.items()}
    events = {json.loads(line)["event"] for log in logs.values() for line in log.splitlines()}
    assert {"request", "run finished"} <= events
    assert not any(secret in "".join(logs.values()) for secret in (PASSWORD, "p@ss", link.partition("/link/")[2][:20]))
