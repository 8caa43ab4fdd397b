PYTHON ?= python3
BIN := .venv/bin

# The tests start hundreds of processes, which should not each compile what they import.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-full lint docs bench

demo: .venv/.has-core
	$(BIN)/eignet run examples/quickstart.toml

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 -m "not full"

test-full: lint
	$(BIN)/pytest

lint: .venv/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.has-docs
	$(BIN)/mkdocs build --strict

bench: .venv/.has-bench
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.has-core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable ".[$*]"
	@touch $@
