PYTHON ?= python3
SCENARIO ?= paper
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet -c constraints.txt
EDITABLE := --no-build-isolation --config-settings editable_mode=strict -e
# A strict editable install links file by file, so it is redone when a folder gains or loses one.
FOLDERS := $(shell find agents analysis api learning network problems readers scenarios -type d ! -name __pycache__)

.PHONY: install run test test-quick test-cluster test-torch lint bench docs

install: .venv/installed

.venv/dependencies: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) setuptools
	$(PIP) $(EDITABLE) '.[dev]'
	@touch $@

.venv/installed: .venv/dependencies $(FOLDERS)
	$(PIP) --no-deps $(EDITABLE) .
	@# Without compiled files, each actor would take three times as long to start.
	@$(BIN)/python -m compileall -q build/__editable__*
	@touch $@

run: install
	$(BIN)/graphlms run $(SCENARIO)

# The tests on Ray share warm actors and watch deadlines, so they get the machine to themselves.
test: test-quick
	$(BIN)/pytest -m ray

test-quick: install
	OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/pytest -m "not ray" -n auto --maxprocesses 4 --dist worksteal

test-cluster: install
	$(BIN)/pytest tests/cluster

# On Linux, PyPI's build brings several GB for CUDA. PIP_EXTRA_INDEX_URL can point to a CPU build.
test-torch: install
	$(PIP) torch
	$(BIN)/pytest tests/pytorch

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p graphlms
	$(BIN)/lint-imports --no-cache

bench: install
	$(BIN)/python benchmarks/processes.py

docs: install
	$(BIN)/python docs/reference.py > docs/scenarios.md
