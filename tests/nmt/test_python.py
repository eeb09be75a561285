"""A Translator as Python users handle one."""

import copy
import io
import multiprocessing
import os
import pickle
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
import torch

import nmt
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.workers import Workers
from nmt import cpu, translator
from nmt.devices import computing, worker_device
from nmt.settings import SearchKeywords, SettingsKeywords

WORDS, TRANSLATIONS = ["كتاب", "قلم", "شمس"], ["book", "pen", "sun"]


@pytest.fixture(scope="module")
def model(toy_model):
    return nmt.Translator.load(toy_model)


@pytest.mark.parametrize(("kind", "keywords"), [(nmt.Settings, SettingsKeywords), (nmt.Search, SearchKeywords)])
def test_the_keywords_are_the_settings(kind, keywords):
    assert keywords.__annotations__ == {field.name: field.type for field in fields(kind)}


@pytest.mark.parametrize(
    "hold",
    [
        tuple,
        iter,
        np.array,
        lambda lines: pd.Series(lines, index=[2, 0, 1]),
        lambda lines: pd.DataFrame({"text": lines}),
        lambda lines: io.StringIO("\n".join(lines)),
    ],
)
def test_any_collection_of_lines(model, hold):
    assert model.translate(hold(WORDS)) == TRANSLATIONS
    for lists in (model.n_best(hold(WORDS), 2), model.stream(hold(WORDS))):
        assert [best[0].text for best in lists] == TRANSLATIONS


def test_a_lone_string_is_not_its_letters(model):
    assert model.n_best("كتاب", 2) == model.n_best(["كتاب"], 2)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["كتاب", None], "Item 1 .* missing"),
        (pd.Series(["كتاب", np.nan]), "Item 1 .* missing"),
        ({"كتاب": 1}, "dict"),
        (pd.DataFrame({"a": WORDS, "b": WORDS}), "'a', 'b'"),
        (None, "list"),
        ("كتاب".encode(), "bytes"),
    ],
)
def test_what_is_not_text_is_named(model, lines, cause):
    with pytest.raises(MorphembError, match=cause):
        model.translate(lines)


def test_training_takes_any_collection(train_toy, toy_text, tmp_path):
    source, target = toy_text(20)
    table = pd.DataFrame({"en": target, "ar": source}, index=range(20, 0, -1))
    for name, text in enumerate([(source, target), table, (table.ar, np.array(target)), (iter(source), iter(target))]):
        train_toy(tmp_path / str(name), text, epochs=1)
    assert len({path.read_bytes() for path in tmp_path.glob("*/weights.safetensors")}) == 1
    with pytest.raises(MorphembError, match="missing"):
        train_toy(tmp_path / "missing", ([*source, None], [*target, "book"]))


def test_a_generator_is_answered_line_by_line_unless_it_may_be_read_ahead(model):
    lines = iter(WORDS)
    assert (next(model.stream(lines))[0].text, list(lines)) == ("book", WORDS[1:])
    endless = iter(lambda: "كتاب" + " " * 1000, None)
    assert next(model.stream(endless, read_ahead=True))[0].text == "book"


@pytest.mark.parametrize("exact", [False, True])
def test_threads_get_what_one_thread_gets(toy_model, toy_text, exact):
    lines, shared = toy_text(60, seed=3)[0], nmt.Translator.load(toy_model, threads=1)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda line: shared.n_best([line], 2, exact=exact), lines))
    assert found == [shared.n_best([line], 2, exact=exact) for line in lines]


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_copies_after_first_use(train_toy, toy_vectors, tmp_path, duplicate):
    model = train_toy(tmp_path / "model", preset="default", embeddings=toy_vectors, epochs=1)
    expected = model.n_best([*WORDS, "وأقلامهم"], 2)
    assert duplicate(model).n_best([*WORDS, "وأقلامهم"], 2) == expected


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_training_and_translating_after_a_fork(toy_model, train_toy, tmp_path):
    model = nmt.Translator.load(toy_model, threads=2)
    with computing(2):
        torch.ones(1 << 20).sum()

    def work():
        assert model.translate(WORDS * 100) == TRANSLATIONS * 100
        train_toy(tmp_path / "model", epochs=1, threads=2, hidden=128)

    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join(120)
    child.kill()
    assert child.exitcode == 0


def test_calls_leave_the_process_as_they_found_it(train_toy, tmp_path, capfd):
    def state():
        with ThreadPoolExecutor(1) as pool:
            threads = torch.get_num_threads(), pool.submit(torch.get_num_threads).result()
        handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
        return threads, handlers, dict(os.environ), torch.get_rng_state().tolist(), torch.is_grad_enabled()

    before = state()
    model = train_toy(tmp_path / "model", preset="default", lemmas=False, epochs=1, threads=2)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(model.align, WORDS))
    assert state() == before
    assert capfd.readouterr() == ("", "")


def test_the_callers_torch_modes_change_nothing(train_toy, tmp_path):
    expected = train_toy(tmp_path / "plain", epochs=1).n_best(WORDS, 2)
    torch.set_default_dtype(torch.float64)
    try:
        with torch.inference_mode(), torch.autocast("cpu"):
            assert train_toy(tmp_path / "modes", epochs=1).n_best(WORDS, 2) == expected
    finally:
        torch.set_default_dtype(torch.float32)


def test_loading_while_the_folder_is_replaced(train_toy, tmp_path, monkeypatch):
    train_toy(tmp_path / "model", epochs=1)
    load = translator.load_model

    def replace_then_load(*args):
        monkeypatch.undo()
        train_toy(tmp_path / "model", epochs=1, hidden=8, force=True)
        return load(*args)

    monkeypatch.setattr(translator, "load_model", replace_then_load)
    assert nmt.Translator.load(tmp_path / "model").spec.settings.hidden == 8


def test_a_worker_keeps_the_gpu_that_it_was_given(monkeypatch):
    for name, value in {"is_available": True, "device_count": 4, "set_device": None}.items():
        monkeypatch.setattr(torch.cuda, name, lambda *args, value=value: value)
    assert worker_device(torch.device("cuda:3"), Workers(1, 2, 0, 1)).index == 3
    assert worker_device(torch.device("cuda"), Workers(1, 2, 1, 2)).index == 1
    with pytest.raises(MorphembError, match="CUDA_VISIBLE_DEVICES"):
        worker_device(torch.device("cuda:3"), Workers(1, 2, 1, 2))


def test_without_torchs_private_operations(train_toy, tmp_path, monkeypatch):
    probes = [value for value in vars(cpu).values() if hasattr(value, "cache_clear")]
    usual = train_toy(tmp_path / "usual", epochs=1)
    expected = usual.n_best(WORDS, 1, exact=True)
    monkeypatch.delattr(torch, "_fused_adamw_")
    monkeypatch.delattr(torch, "_weight_norm")
    monkeypatch.delattr(torch.cpu, "_is_avx512_bf16_supported")
    monkeypatch.setattr(torch.ops, "mkldnn", None)
    try:
        for probe in probes:
            probe.cache_clear()
        plain = train_toy(tmp_path / "plain", epochs=1, precision="mixed")
        assert [probe() for probe in probes] == [False] * 4
        assert [best[0].text for best in plain.n_best(WORDS, 1)] == [best[0].text for best in expected]
    finally:
        for probe in probes:
            probe.cache_clear()
    torch.testing.assert_close(plain.model.state_dict(), usual.model.state_dict(), atol=1e-3, rtol=0)
