PYTHON ?= python3
SCENARIO ?= paper
BIN := .venv/bin
# A strict editable install links file by file, so it is redone when a folder gains or loses one.
FOLDERS := $(shell find agents analysis api learning network scenarios -type d ! -name __pycache__)

.PHONY: install run test test-cluster lint bench docs

install: .venv/installed

.venv/dependencies: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt setuptools
	$(BIN)/pip install --quiet -c constraints.txt --no-build-isolation -e '.[dev]' --config-settings editable_mode=strict
	touch $@ .venv/installed

.venv/installed: .venv/dependencies $(FOLDERS)
	@[ ! $< -nt $@ ] && [ -z "$$(find $(FOLDERS) -maxdepth 0 -newer $@)" ] || \
	$(BIN)/pip install --quiet --no-deps --no-build-isolation -e . --config-settings editable_mode=strict
	@$(BIN)/python -m compileall -q build/__editable__*
	@touch $@

run: install
	$(BIN)/graphlms run $(SCENARIO)

test: install
	$(BIN)/pytest

test-cluster: install
	$(BIN)/pytest tests/cluster

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p graphlms
	$(BIN)/lint-imports --no-cache

bench: install
	$(BIN)/python benchmarks/processes.py

docs: install
	$(BIN)/python docs/reference.py > docs/scenarios.md
