# Each target sets up what it needs in a local virtual environment.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint proofs bench derivations

demo: $(VENV)/.base
	@$(BIN)/svmsym demo

# One BLAS thread a worker, so that the workers do not fight over the cores.
test: lint
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

# Needs lean on the PATH.
proofs: $(VENV)/.dev
	CI=true SVMSYM_PROOFS=all $(BIN)/pytest -q -n auto --maxprocesses 4 tests/lean

bench: $(VENV)/.bench
	$(BIN)/python -m benchmarks $(CASES)

derivations: $(VENV)/.dev
	$(BIN)/python -m derivations.generate

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "svmsym needs Python 3.11 to 3.14: try make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e .
	@touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e '.[dev]'
	@touch $@ $(VENV)/.base

$(VENV)/.bench: $(VENV)/.dev
	$(BIN)/python -m pip install --quiet --disable-pip-version-check scikit-learn-intelex \
		|| echo "scikit-learn-intelex does not install here, so the table leaves it out"
	@touch $@
