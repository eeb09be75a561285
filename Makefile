PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test docs install

demo: install
	$(BIN)/morphemb demo -o demo-output --force

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q
	$(MAKE) docs

docs: install
	$(BIN)/sphinx-build -q -W -E docs site

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
