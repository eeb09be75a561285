"""Training from Python, from the command line and from a TOML file."""

import os
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import morphemb
from morphemb import MorphembError
from morphemb.embeddings.models.catalog import MODELS
from morphemb.embeddings.settings import CrossLingualSettings, FurtherSettings, SkipgramSettings
from morphemb.embeddings.training.keywords import BilingualKeywords, RunKeywords, TrainKeywords
from morphemb.io.options import InputOptions, ParallelOptions
from morphemb.runtime.settings import declared

SMALL = {"dim": 8, "epochs": 2, "threads": 1}


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def pairs(sample):
    return morphemb.read_parallel(sample / "dev.ar", sample / "dev.en")


@pytest.mark.parametrize(
    ("keywords", "owners"),
    [
        (TrainKeywords, [FurtherSettings, SkipgramSettings, *MODELS.values(), InputOptions, morphemb.Pipeline]),
        (BilingualKeywords, [SkipgramSettings, CrossLingualSettings, ParallelOptions]),
    ],
)
def test_the_typed_keywords_are_the_declared_settings(keywords, owners):
    names = {item.name for owner in owners for item in declared(owner)}
    assert keywords.__optional_keys__ - RunKeywords.__optional_keys__ == names


@pytest.mark.parametrize("model", [*MODELS, "bilbowa"])
def test_command_keywords_and_config_give_the_same_bytes(model, sample, tmp_path, cli):
    is_bilingual = model == "bilbowa"
    text = [sample / "dev.ar", sample / "dev.en"][: 1 + is_bilingual]
    command = ["train", model, *["--parallel"] * is_bilingual, *text, "--dim", 8, "--threads", 1]
    (tmp_path / "settings.toml").write_text("dim = 99\nnoise-exponent = 1\nwindow = 2\n")
    cli(*command, "--window", 2, "--noise-exponent", 1, "-o", tmp_path / "options")
    cli(*command, "--config", tmp_path / "settings.toml", "-o", tmp_path / "config")
    function, first = (morphemb.train_bilbowa, []) if is_bilingual else (morphemb.train, [model])
    function(*first, *text, dim=np.int64(8), window=2, noise_exponent=1, threads=1).save(tmp_path / "keywords")
    assert contents(tmp_path / "options") == contents(tmp_path / "config") == contents(tmp_path / "keywords")


@pytest.mark.parametrize(
    ("line", "message"),
    [("epoch = 3", "Did you mean epochs"), ("preset = 3", "no preset 3"), ("dim = '8'", "whole number")],
)
def test_a_mistake_in_a_config_is_named(line, message, tmp_path):
    (tmp_path / "settings.toml").write_text(line)
    with pytest.raises(MorphembError, match=message):
        morphemb.train("word2vec", "no such file", config=tmp_path / "settings.toml")


def collections_of(lines):
    series = pd.Series(lines, index=range(len(lines), 0, -1))
    return [series, np.array(lines), (line for line in lines), series.to_frame("text")]


def test_text_in_memory_trains_as_its_file_does(sample, pairs, tmp_path):
    expected = morphemb.train("word2vec", sample / "dev.ar", **SMALL).digest
    for text in collections_of(pairs[0]):
        assert morphemb.train("word2vec", text, **SMALL).digest == expected
    table = pd.DataFrame({"title": pairs[0][::-1], "text": pairs[0]})
    table.to_csv(tmp_path / "table.csv")
    for text in (table, tmp_path / "table.csv"):
        assert morphemb.train("word2vec", text, column="text", **SMALL).digest == expected


def test_pairs_in_memory_train_as_their_files_do(sample, pairs):
    options = {**SMALL, "source_model": "word2vec", "target_model": "word2vec"}
    files = sample / "dev.ar", sample / "dev.en"
    expected = morphemb.train_bilbowa(*files, mono_source=files[0], **options).source.digest
    for source, target, mono in zip(*map(collections_of, (*pairs, pairs[0])), strict=True):
        assert morphemb.train_bilbowa(source, target, mono_source=mono, **options).source.digest == expected
    for both in (pd.DataFrame({"english": pairs[1], "arabic": pairs[0]}), zip(*pairs, strict=True)):
        assert morphemb.train_bilbowa(both, mono_source=files[0], **options).source.digest == expected


def test_a_library_call_logs_and_leaves_the_process_as_it_was(sample, tmp_path, capfd, caplog):
    caplog.set_level("INFO", "morphemb")
    before = dict(os.environ), [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    morphemb.train("hybrid", sample / "dev.ar", output=tmp_path / "a", **SMALL)
    morphemb.train_bilbowa(sample / "dev.ar", sample / "dev.en", output=tmp_path / "b", **SMALL)
    assert capfd.readouterr() == ("", "") and caplog.text.count("Epoch 2/2") == 2
    assert before == (dict(os.environ), [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)])


THREADS_AND_FORKS = """
import multiprocessing, sys
from concurrent.futures import ThreadPoolExecutor
import morphemb

def train(threads):
    options = {"dim": 8, "epochs": 20, "threads": threads}
    mono, both = morphemb.train("fasttext", sys.argv[1], **options), morphemb.train_bilbowa(*sys.argv[1:], **options)
    assert mono.losses[-1] < mono.losses[0]
    return (mono.digest, both.source.digest) if threads == 1 else None

expected = [train(1), train(2)] * 2
with ThreadPoolExecutor(4) as pool:
    assert list(pool.map(train, [1, 2, 1, 2])) == expected
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map_async(train, [1, 2, 1, 2]).get(200) == expected
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot fork")
@pytest.mark.parametrize("layer", ["default", "workqueue"])
def test_training_works_from_several_threads_and_after_a_fork(layer, sample):
    line = [sys.executable, "-c", THREADS_AND_FORKS, sample / "dev.ar", sample / "dev.en"]
    result = subprocess.run(line, env={**os.environ, "NUMBA_THREADING_LAYER": layer}, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
