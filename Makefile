PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint

run: .venv/installed
	$(BIN)/cofire serve

test: .venv/installed
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# mypy and import-linter need the folders under their installed name, which .links gives them.
lint: .venv/installed
	mkdir -p .links/cofire
	for folder in app assets core worker; do ln -sfn ../../$$folder .links/cofire/$$folder; done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=.links $(BIN)/lint-imports

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
