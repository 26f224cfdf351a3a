# Python 3.11 or later is all that these need; everything is installed inside the checkout.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: install run test test-full lint format docs bench

install: .venv/installed

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet --disable-pip-version-check uv

.venv/installed: pyproject.toml uv.lock | .tools/bin/uv
	.tools/bin/uv sync --quiet --frozen --all-extras --compile-bytecode --python .tools/bin/python
	touch $@

run: install
	$(BIN)/headrace run flow examples/revenue.yaml
	$(BIN)/headrace show examples/out/revenue.csv

test: lint
	$(BIN)/pytest -q -n auto

test-full: install
	$(BIN)/pytest -q -n auto -m full

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: install
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

docs: install
	$(BIN)/python -m docs.generate

bench: install
	$(BIN)/python -m benchmarks
