"""What release 0.1.0 stored and showed, from the archive that make_archive.py describes."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

from cofire.app.server import create_app
from cofire.app.services import Services
from cofire.worker.config import Config


class Lab:
    """Today's server on the release's data, with the owner's token from then."""

    def __init__(self, released, config):
        vars(self).update(json.loads((released / "lab.json").read_text()))
        self.services = Services(config)
        self.app, self.owner = create_app(self.services), self.services.accounts.identify(self.token, "token")

    def call(self, method, path, expected=200, **options):
        headers = {"Authorization": f"Bearer {self.token}"}
        answer = self.app.test_client().open(f"/api/v1/{path}", method=method, headers=headers, **options)
        assert answer.status_code == expected, (path, answer.text)
        return answer


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """The unpacked archive, which no test changes."""
    with tarfile.open(Path(__file__).with_name("0.1.0.tar.xz")) as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("released"), filter="data")
    return folder


@pytest.fixture
def open_lab(released):
    labs = []

    def open_lab(config):
        labs.append(Lab(released, config))
        return labs[-1]

    yield open_lab
    for lab in labs:
        lab.services.store.close()


@pytest.fixture
def old_lab(released, open_lab, tmp_path):
    return open_lab(Config(data_dir=shutil.copytree(released / "data", tmp_path / "data")))
