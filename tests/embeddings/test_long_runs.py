"""Checkpoints, and training a saved model further."""

import signal

import numpy as np
import pytest

import morphemb
from morphemb.embeddings.objectives.skipgram import Skipgram

MODELS = ["word2vec", "morph", "fasttext", "hybrid"]
SMALL = {"dim": 24, "min_count": 2, "sample": 1e-3, "threads": 1}
OPTIONS = ["--dim", 24, "--min-count", 2, "--epochs", 4, "--threads", 1]


@pytest.fixture
def stop_midway(monkeypatch):
    """Presses Ctrl-C during the third round of the next run."""
    run, rounds = Skipgram.run, []

    def run_and_interrupt(*args):
        rounds.append(None)
        if len(rounds) == 3:
            signal.raise_signal(signal.SIGINT)
        return run(*args)

    monkeypatch.setattr(Skipgram, "run", run_and_interrupt)
    return rounds


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("model", ["morph", "hybrid", "bilbowa"])
def test_a_resumed_run_gives_the_bytes_of_an_unbroken_one(model, sample, stop_midway, cli, cli_error, tmp_path):
    text = ["--parallel", sample / "train.ar", sample / "train.en"] if model == "bilbowa" else [sample / "train.ar"]
    command = ["train", model, *text, *OPTIONS]
    with pytest.raises(AssertionError, match="--resume"):
        cli(*command, "-o", tmp_path / "resumed")
    assert [path.name for path in tmp_path.iterdir()] == ["resumed.checkpoint"]
    assert "unfinished run" in cli_error(*command, "-o", tmp_path / "resumed")
    assert "window=5, not 2" in cli_error(*command, "--window", 2, "--resume", "-o", tmp_path / "resumed")
    cli(*command, "--resume", "-o", tmp_path / "resumed")
    in_two_sittings = len(stop_midway)
    cli(*command, "-o", tmp_path / "unbroken")
    assert len(stop_midway) == 2 * in_two_sittings
    assert contents(tmp_path / "resumed") == contents(tmp_path / "unbroken")
    assert not (tmp_path / "resumed.checkpoint").exists()


def test_a_checkpoint_of_other_text_is_refused(sample, tmp_path):
    checkpoints = morphemb.Checkpoints(tmp_path / "checkpoint", minutes=0)
    morphemb.train("word2vec", sample / "dev.ar", checkpoint=checkpoints, **SMALL)
    with pytest.raises(morphemb.MorphembError, match="other text"):
        morphemb.train("word2vec", sample / "test.ar", checkpoint=checkpoints, **SMALL)


@pytest.mark.parametrize("model", MODELS)
def test_continuing_starts_from_the_saved_rows(model, sample, tmp_path):
    morphemb.train(model, sample / "train.ar", epochs=20, **SMALL).save(tmp_path / "first")
    first = morphemb.load(tmp_path / "first")
    # A frequent word leaves the vocabulary as it is, and this rate leaves the rows.
    text = [["في"] * 50]
    second = morphemb.train(model, text, continue_from=tmp_path / "first", lr=1e-6, epochs=1, sample=0, threads=1)
    assert sorted(second.words) == sorted(first.words)
    np.testing.assert_allclose(second.token_vectors(first.words)[0], first.matrix, atol=2e-3)
    np.testing.assert_allclose(
        second.token_vectors(["وبمفاتيحهم"])[0], first.token_vectors(["وبمفاتيحهم"])[0], atol=2e-3
    )


@pytest.mark.parametrize("model", MODELS)
def test_continuing_learns_new_words_beside_the_old(model, topical_text):
    path, words = topical_text
    lines = path.read_text(encoding="utf-8").splitlines()
    first = morphemb.train(model, path, dim=24, sample=0, epochs=3, threads=1)
    new_text = [line.replace(words[100], "كمبيوتر") for line in lines if words[100] in line]
    second = morphemb.train(model, morphemb.Sentences(new_text), continue_from=first, threads=1)
    assert set(second.words) == {*first.words, "كمبيوتر"}
    assert second.counts.sum() == first.counts.sum() + 12 * len(new_text)
    for word, place in (("كمبيوتر", 100), (words[200], 200)):
        near = [words.index(other) for other, _ in second.most_similar(word, topn=5)]
        assert np.median(np.abs(np.array(near) - place)) < 10


def test_what_cannot_be_continued_is_refused(sample, cli, cli_error, tmp_path):
    cli("train", "morph", sample / "dev.ar", *OPTIONS, "-o", tmp_path / "first")
    more = [sample / "test.ar", "--continue-from", tmp_path / "first", "-o", tmp_path / "second"]
    assert "--continue-from" in cli_error("train", "morph", *more[:1], *more[3:], "--retain", 2)
    assert "leave out --dim" in cli_error("train", "morph", *more, "--dim", 50)
    assert "other preprocessing" in cli_error("train", "morph", *more, "--scheme", "D3")
    cli("train", "morph", *more)
    assert len(morphemb.load(tmp_path / "second")) > len(morphemb.load(tmp_path / "first"))


def test_continuing_an_imported_model_tokenises_raw_text(sample, cli, tmp_path):
    first = morphemb.train("fasttext", sample / "dev.ar", normalize="none", buckets=5000, epochs=2, **SMALL)
    first.export(tmp_path / "model.bin", "fasttext-bin")
    cli("import", tmp_path / "model.bin", "-o", tmp_path / "imported")
    (tmp_path / "new.txt").write_text("أكل أحمد في المطعم.\n" * 5, encoding="utf-8")
    command = ["train", "fasttext", tmp_path / "new.txt", "--continue-from", tmp_path / "imported", "--force"]
    for options, expected in [
        ([], {"المطعم", "."}),
        (["--lang", "ar"], {"المطعم", "."}),
        (["--pretokenized"], {"المطعم."}),
    ]:
        cli(*command, *options, "-o", tmp_path / "second")
        assert set(morphemb.load(tmp_path / "second").words) == {*first.words, "أكل", "أحمد", "في", *expected}


def test_continuing_keeps_how_old_and_new_words_are_written():
    options = {"dim": 8, "epochs": 1, "sample": 0}
    first = morphemb.train("word2vec", morphemb.Sentences(["ذهب إلى المستشفى"] * 5), **options)
    second = morphemb.train("word2vec", morphemb.Sentences(["ذهب موسى الي البيت"] * 2), continue_from=first)
    assert set(second.spellings) == {"ذهب", "إلى", "المستشفى", "موسى", "البيت"}
