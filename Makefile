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
	@# Two processes share the cores, so idle threads must sleep and not spin.
	OMP_WAIT_POLICY=passive $(BIN)/pytest -q -n 2 --dist loadfile
	$(MAKE) docs

docs: install
	$(BIN)/sphinx-build -q -W -E docs site

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
