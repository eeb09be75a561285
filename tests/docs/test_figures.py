"""The manual's figures are those of eval/results. After a benchmark, run eval/publish.py."""

import json
import os
from importlib import import_module
from pathlib import Path
from unittest.mock import patch
from xml.etree import ElementTree

import pytest

EVAL = Path(__file__).parents[2] / "eval"


@pytest.fixture(autouse=True)
def scripts(monkeypatch):
    monkeypatch.syspath_prepend(EVAL)
    # A script may change OpenBLAS's variables, which would change the rounding in later tests' commands.
    with patch.dict(os.environ):
        yield


def test_the_pages_are_current():
    for path, content in import_module("publish").pages().items():
        assert path.read_text(encoding="utf-8") == content, "run eval/publish.py"


def test_the_picture_is_current():
    publish = import_module("publish")
    assert ElementTree.parse(publish.PICTURE).findtext(".//{*}description") == publish.headlines.picture_figures()


# The others run in the peers' own environments.
@pytest.mark.parametrize("script", sorted(p.stem for p in EVAL.glob("*.py") if "argument" in p.read_text("utf-8")))
def test_a_benchmark_imports_only_what_exists(script):
    assert import_module(script).__doc__


def test_only_measures_the_named_cells_again_and_keeps_the_others(monkeypatch, tmp_path):
    harness = import_module("harness")
    monkeypatch.setattr(harness, "RESULTS", tmp_path)

    def measure(value, resume=False, only=()):
        harness.Results("test", resume, only).measure(dict.fromkeys(["a 1", "a 2", "b"], lambda: value))
        return list(json.loads((tmp_path / "test.json").read_text()).values())[2:]

    assert measure(1, only=["b"]) == [1]
    assert measure(2, resume=True) == [1, 2, 2]
    assert measure(3, only=["a"]) == [1, 3, 3]
    assert measure(5) == [5, 5, 5]


def test_a_cell_from_another_machine_is_published_as_such(monkeypatch, tmp_path):
    harness, markup = import_module("harness"), import_module("page.markup")
    monkeypatch.setattr(harness, "RESULTS", tmp_path)

    def measure(machine, only=()):
        monkeypatch.setattr(harness, "machine", lambda: machine)
        harness.Results("test", False, only).measure(dict.fromkeys(["a 1", "a 2", "b"], lambda: 0))
        return markup.source(json.loads((tmp_path / "test.json").read_text()))

    first = measure("one")
    assert f'# On another, with morphemb {harness.__version__}: "a 1", "a 2".' in measure("another", ["a"])
    assert measure("one", ["a"]) == first
