import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import nmt
from morphemb.io.parallel import ParallelLines
from morphemb.metrics.bleu import Bleu
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.locks import locked
from morphemb.runtime.ragged import Ragged
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.ngrams import ngram_buckets
from morphemb.vectors.tables import NgramTable
from morphemb.vectors.vectors import Vectors
from nmt.data.batches import NumberedPairs, bounded_batches, epoch_batches
from nmt.training import trainer
from nmt.training.learner import Learner
from nmt.training.text import hold_out
from nmt.weights import read_tensors, write_tensors


def metrics(folder):
    return [json.loads(line) for line in (folder / "metrics.jsonl").read_text().splitlines()]


def assert_same_run(first, second):
    for name in ("weights.safetensors", "checkpoint.safetensors"):
        torch.testing.assert_close(load_file(first / name), load_file(second / name), atol=0, rtol=0)
    for key in ("train_loss", "dev_loss", "lr", "improved"):
        assert [epoch[key] for epoch in metrics(first)] == [epoch[key] for epoch in metrics(second)]


@pytest.fixture
def at_step(monkeypatch):
    """Call a function once, as a step begins."""

    def install(number, action):
        original, pending = trainer.TranslatorTrainer.step, [action]

        def step(self, *batch):
            if self.state.step + 1 == number and pending:
                pending.pop()()
            return original(self, *batch)

        monkeypatch.setattr(trainer.TranslatorTrainer, "step", step)

    return install


@pytest.fixture
def dev_scores(monkeypatch):
    """Script the (loss, accuracy, BLEU) of each epoch."""

    def install(*epochs):
        scores = iter(dict(zip(("dev_loss", "dev_accuracy", "dev_bleu"), row, strict=True)) for row in epochs)
        monkeypatch.setattr(trainer.TranslatorTrainer, "_score", lambda self, dev: next(scores))

    return install


def test_a_small_model_learns_the_sample(sample, tmp_path):
    text, dev = ((sample / f"{part}.ar", sample / f"{part}.en") for part in ("train", "dev"))
    settings = {"hidden": 64, "layers": 1, "source_dim": 32, "target_dim": 32, "batch_size": 48, "lr": 0.02}
    translator = nmt.train(
        text, dev, tmp_path / "model", epochs=4, lemmas=False, threads=1, dropout=0, embedding_dropout=0, **settings
    )
    sources, references = ((sample / f"test.{lang}").read_text().splitlines() for lang in ("ar", "en"))
    translations, scorer = translator.translate(sources), Bleu().scorer([references])
    # Fluent English that ignores its source scores what the translations of other sentences do.
    assert scorer.corpus_score(translations) > 5 + scorer.corpus_score(translations[50:] + translations[:50])
    for size in (2, 4, 8):
        lines = [" ".join(sources[start : start + size]) for start in range(0, len(sources), size)]
        assert " ".join(translator.translate(lines)) == " ".join(translations)
    # With no punctuation, nothing shows where a sentence ends.
    transcript = re.sub(r"[.؟!،]", "", " ".join(sources[:40]))
    found = translator.translate(transcript)
    assert len(found.split()) > 0.9 * len(" ".join(translations[:40]).split())
    source, target, weights = translator.align(transcript)
    assert len(source) == len(transcript.split()) and "".join(target) == found.replace(" ", "")
    assert weights.sum(1) == pytest.approx(np.ones(len(target)), abs=1e-5)


@pytest.mark.parametrize(
    "options",
    [
        {"precision": "mixed", "preset": "default", "target_dim": 0, "lemmas": False, "layers": 1},
        {"preset": "paper", "lr": 1.0, "decay_from": 1},
        {"architecture": "transformer", "layers": 1, "target_units": "bpe", "bpe_dropout": 0.2},
    ],
)
def test_resuming_after_a_signal_gives_the_same_weights(train_toy, tmp_path, at_step, options):
    number = signal.SIGINT if "lr" in options else signal.SIGTERM
    train_toy(tmp_path / "whole", epochs=3, batch_size=2, **options)
    at_step(45, lambda: os.kill(os.getpid(), number))
    with pytest.raises(KeyboardInterrupt):
        train_toy(tmp_path / "broken", epochs=3, batch_size=2, **options)
    assert not nmt.describe_translator(tmp_path / "broken")["finished"]
    with pytest.raises(MorphembError, match="--resume"):
        train_toy(tmp_path / "broken")
    at_step(45, lambda: pytest.fail("a finished step was repeated"))
    train_toy(tmp_path / "broken", epochs=3, batch_size=2, resume=True, **options)
    assert_same_run(tmp_path / "whole", tmp_path / "broken")


def test_resuming_after_a_kill_gives_the_same_weights(toy_text, tmp_path, cli):
    for lang, lines in zip(("ar", "en"), toy_text(200), strict=True):
        (tmp_path / lang).write_text("\n".join(lines))
    options = ["nmt", "train", "--train", tmp_path / "ar", tmp_path / "en", "--hidden", "16", "--threads", "1"]
    options += ["--epochs", "12", "--batch-size", "40", "--source-dim", "8", "--target-dim", "8", "--no-lemmas"]
    cli(*options, "-o", tmp_path / "whole")
    with subprocess.Popen([sys.executable, "-m", "morphemb", *options, "-o", tmp_path / "killed"]) as process:
        while process.poll() is None and not (tmp_path / "killed" / "metrics.jsonl").exists():
            time.sleep(0.002)
        process.kill()
    assert not nmt.describe_translator(tmp_path / "killed")["finished"]
    cli(*options, "-o", tmp_path / "killed", "--resume")
    assert_same_run(tmp_path / "whole", tmp_path / "killed")


def test_a_finished_run_goes_on_with_its_own_settings(train_toy, toy_text, tmp_path):
    train_toy(tmp_path / "whole", epochs=3)
    train_toy(tmp_path / "extended", epochs=1)
    nmt.train(toy_text(64), toy_text(8, seed=1), tmp_path / "extended", resume=True, epochs=3, threads=1)
    assert_same_run(tmp_path / "whole", tmp_path / "extended")
    assert nmt.describe_translator(tmp_path / "extended")["settings"]["epochs"] == 3


def test_resuming_refuses_other_inputs(train_toy, toy_text, toy_vectors, tmp_path):
    train_toy(tmp_path / "model", epochs=1)
    changes = {
        "hidden=16, not 32": {"hidden": 32},
        "training text": {"text": toy_text(64, seed=2)},
        "source vectors": {"embeddings": toy_vectors},
        "lowercase=False": {"target_pipeline": Pipeline("en", lowercase=True)},
    }
    for message, change in changes.items():
        with pytest.raises(MorphembError, match=message):
            train_toy(tmp_path / "model", resume=True, **change)
    with locked(tmp_path / "model" / ".lock"):
        for how in ("resume", "force"):
            with pytest.raises(MorphembError, match="Another run"):
                train_toy(tmp_path / "model", **{how: True})


def test_a_model_is_replaced_only_by_a_finished_one(train_toy, tmp_path, at_step):
    folder = tmp_path / "model"
    train_toy(folder)
    before = (folder / "weights.safetensors").read_bytes()
    with pytest.raises(MorphembError, match="--force"):
        train_toy(folder)
    at_step(6, lambda: os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        train_toy(folder, force=True, seed=2)
    assert (folder / "weights.safetensors").read_bytes() == before
    assert train_toy(folder, resume=True, seed=2).spec.settings.seed == 2
    assert (folder / "weights.safetensors").read_bytes() != before
    assert list(tmp_path.iterdir()) == [folder]


def test_a_run_goes_on_beside_the_users_files(train_toy, tmp_path):
    train_toy(tmp_path / "model", epochs=1)
    (tmp_path / "model" / "notes.txt").write_text("mine")
    train_toy(tmp_path / "model", resume=True)
    assert (len(metrics(tmp_path / "model")), (tmp_path / "model" / "notes.txt").read_text()) == (2, "mine")


@pytest.mark.parametrize("force", [False, True])
def test_a_signal_after_the_last_step_loses_nothing(train_toy, tmp_path, monkeypatch, force):
    if force:
        train_toy(tmp_path / "model", epochs=2)
    score = trainer.TranslatorTrainer._score
    monkeypatch.setattr(
        trainer.TranslatorTrainer, "_score", lambda *args: os.kill(os.getpid(), signal.SIGTERM) or score(*args)
    )
    train_toy(tmp_path / "model", epochs=1, force=force)
    described = nmt.describe_translator(tmp_path / "model")
    assert (described["finished"], described["epochs"]) == (True, 1)


@pytest.mark.parametrize("name", ["weights.safetensors", "checkpoint.safetensors"])
def test_a_failed_save_loses_nothing(train_toy, tmp_path, monkeypatch, at_step, name):
    train_toy(tmp_path / "whole", epochs=1)
    write = trainer.write_tensors

    def full_disk(path, *args):
        if path == tmp_path / "model" / name:
            raise MorphembError("No space left on device.")
        write(path, *args)

    with monkeypatch.context() as patch, suppress(MorphembError):
        patch.setattr(trainer, "write_tensors", full_disk)
        train_toy(tmp_path / "model", epochs=1)
    if name == "weights.safetensors":
        at_step(1, lambda: pytest.fail("a finished step was repeated"))
        train_toy(tmp_path / "model", epochs=1, resume=True)
    assert nmt.describe_translator(tmp_path / "model")["finished"]
    torch.testing.assert_close(*(load_file(tmp_path / run / "weights.safetensors") for run in ("whole", "model")))


def test_a_run_that_froze_its_composed_rows_goes_on(train_toy, toy_vectors, tmp_path):
    """Format 1 did so, and kept no optimiser's state for them."""
    options = {"preset": "default", "embeddings": toy_vectors, "freeze": True, "lemmas": False}
    train_toy(tmp_path / "model", epochs=1, **options)
    tensors, metadata = read_tensors(path := tmp_path / "model" / "checkpoint.safetensors")
    write_tensors(path, {name: value for name, value in tensors.items() if "optimizer.source" not in name}, metadata)
    train_toy(tmp_path / "model", resume=True, **options)
    assert len(metrics(tmp_path / "model")) == 2


@pytest.mark.parametrize("lang", ["ar", "arz"])
@pytest.mark.parametrize("with_vectors", [False, True])
def test_a_perfect_arabic_output_has_its_hamzas_and_scores_100(tmp_path, monkeypatch, lang, with_vectors):
    text, written = (["he went to the house ."], ["ذَهَبَ أَحْمَدُ إِلَى البَيْتِ ."]), "ذهب أحمد إلى البيت."
    matrix = np.arange(16, dtype=np.float32).reshape(2, 8)
    vectors = Vectors(["الي", "احمد"], np.ones(2), matrix, pipeline=Pipeline(lang), model="word2vec", settings={})
    target = (
        {"target_embeddings": vectors, "freeze_target": True} if with_vectors else {"target_pipeline": Pipeline(lang)}
    )
    monkeypatch.setattr(nmt.Translator, "translate", lambda self, lines: [written])
    options = {"preset": "small", "hidden": 8, "epochs": 1, "source_pipeline": Pipeline("en"), **target}
    translator = nmt.train(text, text, tmp_path / "model", **options)
    vocabulary = translator.spec.target.vocabulary
    assert vocabulary.units == ["ذهب", "أحمد", "إلى", "البيت", "."]
    assert metrics(tmp_path / "model")[0]["dev_bleu"] == pytest.approx(100)
    if with_vectors:
        assert np.array_equal(translator.model.target.weight[vocabulary.numbers(["إلى", "أحمد"])], matrix)
    nmt.train(text, text, tmp_path / "model", resume=True, **options)


def test_a_folder_of_the_users_is_never_replaced(train_toy, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(MorphembError, match="not made by morphemb"):
        train_toy(tmp_path, force=True, resume=True)


@pytest.mark.parametrize(
    ("losses", "rates"), [([5, 4, 3, 2, 1], [1, 1, 1, 0.5, 0.25]), ([5, 6, 3, 2, 1], [1, 1, 0.5, 0.25, 0.125])]
)
def test_the_rate_halves_from_an_epoch_or_a_rise(train_toy, tmp_path, dev_scores, losses, rates):
    dev_scores(*((loss, 0, 0) for loss in losses))
    train_toy(tmp_path / "model", preset="paper", lr=1.0, decay_from=3, epochs=5)
    assert [epoch["lr"] for epoch in metrics(tmp_path / "model")] == rates


@pytest.mark.parametrize(("select_by", "best", "last"), [("accuracy", 1, 3), ("bleu", 2, 4)])
def test_the_best_epoch_is_kept_and_patience_stops(train_toy, tmp_path, dev_scores, select_by, best, last):
    train_toy(tmp_path / "short", epochs=best)
    dev_scores((5, 30, 1), (4, 20, 9), (3, 25, 8), (2, 26, 7), (1, 99, 99))
    train_toy(tmp_path / "model", epochs=5, patience=2, select_by=select_by)
    described = nmt.describe_translator(tmp_path / "model")
    assert (described["best"]["epoch"], described["epochs"]) == (best, last)
    kept = load_file(tmp_path / "model" / "weights.safetensors")["output.weight"]
    assert torch.equal(kept, load_file(tmp_path / "short" / "checkpoint.safetensors")["output.weight"])


def test_a_time_limit_stops_with_an_epoch(train_toy, tmp_path):
    train_toy(tmp_path / "model", epochs=50, minutes=1e-9)
    assert len(metrics(tmp_path / "model")) == 1


@pytest.mark.parametrize("freeze", [False, True])
def test_pretrained_embeddings(embedded, train_toy, toy_vectors, tmp_path, freeze):
    toy_vectors.save(tmp_path / "vectors")
    train_toy(tmp_path / "model", embeddings=tmp_path / "vectors", freeze=freeze)
    shutil.rmtree(tmp_path / "vectors")
    translator = nmt.Translator.load((tmp_path / "model").rename(tmp_path / "moved"))
    seen, unseen, nowhere = embedded(translator, ["كتاب", "مجلد", "غريب"])
    assert np.array_equal(seen, toy_vectors["كتاب"]) == freeze
    assert np.allclose(seen, toy_vectors["كتاب"], atol=0.2)
    assert np.array_equal(unseen, toy_vectors["مجلد"])
    assert np.array_equal(nowhere, translator.model.source.table.weight[0].detach())
    coverage = translator.spec.inputs["coverage"]["source"]
    assert {kind: counts["words"] for kind, counts in coverage.items()} == {"pretrained": 7, "composed": 0, "random": 1}


def test_a_word_absent_from_the_parallel_text_is_translated_by_its_vector(
    train_toy, toy_text, toy_vectors, eager, tmp_path
):
    settings = {**eager, "source_dim": 8, "epochs": 4}
    translator = train_toy(tmp_path / "model", toy_text(400), embeddings=toy_vectors, freeze=True, **settings)
    assert translator.translate(["مُجَلَّد", "قلم"]) == ["book", "pen"]


@pytest.mark.parametrize("compose", [False, True])
def test_composing_unseen_words_is_a_setting(embedded, train_toy, toy_vectors, tmp_path, compose):
    buckets = np.unique(ngram_buckets(["جبل", "كتابها"], 3, 4, 1000)[1])
    ngrams = NgramTable(3, 4, 1000, buckets, np.random.default_rng(0).normal(size=(len(buckets), 8)).astype("f4"))
    arrays = toy_vectors.words, toy_vectors.counts, toy_vectors.matrix
    vectors = Vectors(*arrays, pipeline=Pipeline(), model="fasttext", settings={}, ngrams=ngrams)
    translator = train_toy(tmp_path / "model", embeddings=vectors, freeze=True, compose_unseen=compose)
    in_training, unseen, unknown = embedded(translator, ["جبل", "كتابها", "xyz"])
    assert np.array_equal(in_training, vectors["جبل"])
    assert np.array_equal(unseen, vectors["كتابها"] if compose else unknown)
    assert vectors.ngrams is ngrams


def test_target_embeddings_bring_their_pipeline_but_keep_stop_words_and_case(train_toy, toy_text, tmp_path):
    matrix = np.random.default_rng(0).normal(size=(2, 8)).astype(np.float32)
    pipeline = Pipeline("en", lowercase=True, stop_words=["sun"])
    vectors = Vectors(["book", "pen"], np.ones(2), matrix, pipeline=pipeline, model="word2vec", settings={})
    source, english = toy_text(64)
    text = source, [line.capitalize() for line in english]
    translator = train_toy(tmp_path / "model", text, target_embeddings=vectors, freeze_target=True)
    target = translator.spec.target
    assert target.pipeline == replace(pipeline, stop_words=None, lowercase=False)
    assert "sun" in target.vocabulary.units
    assert np.array_equal(translator.model.target.weight[target.vocabulary.numbers(["book", "Pen"])], matrix)


@pytest.mark.parametrize(
    "options",
    [
        {"source_units": "bpe", "target_units": "bpe", "bpe_merges": 16, "batch_size": 8},
        {"source_units": "characters", "char_kernels": 32},
        {"architecture": "transformer", "warmup": 10, "word_dropout": 0, "epochs": 4},
        {"preset": "paper", "lr": 1.0, "decay": 1.0, "batch_size": 8, "hidden": 64, "source_dim": 128},
    ],
)
def test_each_system_learns_the_toy_words(toy_text, eager, tmp_path, options):
    text, settings = toy_text(200, longest=1), {**eager, "lr": 0.02, "batch_size": 16, "epochs": 10, **options}
    translator = nmt.train(text, text, tmp_path / "model", threads=1, **settings)
    assert np.mean(np.array(translator.translate(text[0])) == text[1]) > 0.7


def test_bpe_learns_the_merges_asked_for(train_toy, tmp_path):
    target = train_toy(tmp_path / "model", target_units="bpe", bpe_merges=5, epochs=1).spec.target
    processor = target.bpe._processor
    assert sum(len(processor.id_to_piece(index)) > 1 for index in range(1, len(processor))) == 5
    assert target.tokens(target.units([["mountain", "é", "<unk>"]])[0]) == ["mountain", "é", "<unk>"]


def test_an_epoch_has_every_pair_once_in_batches_of_like_lengths():
    sources, targets = np.random.default_rng(0).integers(1, 40, (2, 1003))
    pairs = NumberedPairs([], *(Ragged.from_lengths(side, np.zeros(side.sum())) for side in (sources, targets)))
    first, again, second = (epoch_batches(pairs, 8, 0, 1, epoch) for epoch in (0, 0, 1))
    assert sorted(map(len, first)) == [3] + [8] * 125
    by_tokens = epoch_batches(pairs, 8, 300, 1, 0)
    assert sorted(np.concatenate(by_tokens)) == list(range(1003))
    sizes = sorted(np.maximum(sources, targets + 1)[batch].sum() for batch in by_tokens)
    assert 260 < sizes[1] <= sizes[-1] < 340
    assert sorted(np.concatenate(first)) == list(range(1003))
    assert np.array_equal(np.concatenate(first), np.concatenate(again))
    assert not np.array_equal(np.concatenate(first), np.concatenate(second))
    assert np.mean([np.ptp(sources[batch]) for batch in first]) < 2
    bounded = list(bounded_batches(sources, 20, 100))
    assert sorted(np.concatenate(bounded)) == list(range(1003))
    assert all(len(batch) <= 20 and len(batch) * sources[batch].max() <= 100 for batch in bounded)


def test_the_rate_warms_up_and_cools_down(train_toy, tmp_path, monkeypatch):
    rates, step = [], Learner.step
    monkeypatch.setattr(Learner, "step", lambda *args: rates.append(args[-1]) or step(*args))
    train_toy(tmp_path / "model", lr=0.04, warmup=2, cooldown=0.5)
    assert rates == pytest.approx([0.02, 0.04, 0.04, 0.04, 0.04, 0.03, 0.02, 0.01])


def test_pairs_that_are_too_long_are_reported_with_the_limit_that_keeps_them(train_toy, toy_text, tmp_path, caplog):
    text = [[*side, " ".join([side[0].split()[0]] * 30), ""] for side in toy_text(40, longest=1)]
    inputs = train_toy(tmp_path / "model", tuple(text), max_length=10, epochs=1).spec.inputs
    assert (inputs["left_out"], inputs["too_long"]) == (2, {"pairs": 1, "share": round(30 / 70, 4), "enough": 30})
    assert "43% of the text" in caplog.text and "--max-length 30" in caplog.text


def test_a_held_out_dev_set_shares_no_source(toy_text):
    lines = ParallelLines(*toy_text(500))
    train, dev = hold_out(lines)
    assert dev.source
    assert not set(train.source) & set(dev.source)
    assert sorted([*zip(*train, strict=True), *zip(*dev, strict=True)]) == sorted(zip(*lines, strict=True))
