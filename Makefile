BIN := .venv/bin
UV := .uv/bin/uv
INSTALL := $(UV) pip install --quiet --python .venv --constraints constraints.txt

.PHONY: run install test lint

run: .venv/installed
	$(BIN)/cofire serve

install: .venv/installed .venv/installed-dev

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# mypy and import-linter need the folders under their installed name, which .links gives them.
lint: install
	mkdir -p .links/cofire
	for folder in app assets core worker; do ln -sfn ../../$$folder .links/cofire/$$folder; done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=.links $(BIN)/lint-imports

# Any Python will do to get uv. Inside this folder pyenv would run only the one that .python-version names.
$(UV): constraints.txt
	cd / && python3 -m venv --clear "$(CURDIR)/.uv"
	.uv/bin/pip install --quiet --disable-pip-version-check --only-binary :all: --constraint constraints.txt uv
	@touch $@

.venv/pyvenv.cfg: .python-version | $(UV)
	@UV_HTTP_RETRIES=0 $(UV) venv --quiet --clear .venv 2>.uv/venv.log || { \
		echo "Install Python $$(cat .python-version) and try again: uv could not find or fetch it (see .uv/venv.log)." >&2; \
		exit 1; }

.venv/installed: .venv/pyvenv.cfg pyproject.toml constraints.txt | $(UV)
	$(INSTALL) --editable .
	@$(INSTALL) --editable ".[matlab]" 2>.uv/matlab.log || \
		echo "Going on without MATLAB's strings and tables: mat-io needs a C compiler (see .uv/matlab.log)." >&2
	@touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) --editable ".[dev]"
	@touch $@
