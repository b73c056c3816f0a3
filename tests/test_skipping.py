"""The rule of conftest.py that nothing is skipped in CI."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(("ci", "outcome"), [("true", "1 failed, 1 error"), ("", "2 skipped")])
def test_a_skipped_test_or_module_fails_only_in_ci(tmp_path, ci, outcome):
    shutil.copy(ROOT / "tests/conftest.py", tmp_path)
    (tmp_path / "test_module.py").write_text("import pytest\npytest.importorskip('no_such_library')")
    (tmp_path / "test_function.py").write_text("import pytest\ndef test(): pytest.skip('absent')")
    environment = os.environ | {"CI": ci, "PYTHONPATH": str(ROOT / "benchmarks")}
    command = [sys.executable, "-m", "pytest", "--continue-on-collection-errors"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert f" {outcome} in " in done.stdout and bool(done.returncode) == bool(ci)
