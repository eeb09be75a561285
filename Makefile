PYTHON ?= python3
BIN := .venv/bin
# Modules are compiled when they are first imported, as most of what pip installs never is.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint pytest docs install

demo: install
	$(BIN)/morphemb demo -o demo-output --force

test: install
	$(MAKE) -j2 lint docs
	$(MAKE) pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pytest: install
	@# Two processes share the cores, so idle threads must sleep and not spin.
	@# Reordering would leave the files with a few slow tests to the end, when one process has nothing to do.
	OMP_WAIT_POLICY=passive $(BIN)/pytest -q -n 2 --dist loadfile --no-loadscope-reorder

docs: install
	$(BIN)/sphinx-build -q -W -E docs site

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable ".[dev]"
	touch $@
