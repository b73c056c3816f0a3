import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]
FOLDERS = ("app", "assets", "core", "worker")
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
SOURCES = [path for folder in FOLDERS for path in (ROOT / folder).rglob("*.py")]


def test_every_other_file_is_package_data():
    declared = {
        path
        for package, patterns in PROJECT["tool"]["setuptools"]["package-data"].items()
        for pattern in patterns
        for path in ROOT.joinpath(*package.split(".")[1:]).glob(pattern)
    }
    files = {path for folder in FOLDERS for path in (ROOT / folder).rglob("[!.]*") if path.is_file()}
    assert not {path for path in files if path.suffix not in (".py", ".pyc")} - declared


def test_every_imported_library_is_a_dependency():
    def plain(name):
        return re.match(r"[\w.-]+", name)[0].lower().replace("_", "-")

    imported = set()
    for node in (node for path in SOURCES for node in ast.walk(ast.parse(path.read_text()))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
            imported |= {name.partition(".")[0] for name in names}
    parts_of_others = {"jinja2", "kombu", "llvmlite", "markupsafe", "pydantic_core", "werkzeug"}
    required = PROJECT["project"]["dependencies"] + PROJECT["project"]["optional-dependencies"]["matlab"]
    declared, providers = set(map(plain, required)), {"matio": ["mat-io"]} | packages_distributions()
    libraries = imported - sys.stdlib_module_names - parts_of_others - {"cofire"}
    assert not {name for name in libraries if not declared & set(map(plain, providers[name]))}
