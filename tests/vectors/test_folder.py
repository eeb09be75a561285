import copy
import json
import random
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from morphemb.runtime.errors import MorphembError
from morphemb.runtime.storage import load_array
from morphemb.vectors.bilingual import BilingualVectors, load
from morphemb.vectors.tables import TrainingRows
from morphemb.vectors.vectors import Vectors


@pytest.fixture(params=["word2vec", "fasttext", "morph", "shrunk morph"])
def saved(request, tmp_path):
    vectors = request.getfixturevalue(request.param.removeprefix("shrunk "))
    vectors = vectors.shrink() if "shrunk" in request.param else vectors
    vectors.save(tmp_path / "model")
    return vectors, tmp_path / "model"


def use(folder):
    vectors = Vectors.load(folder)
    vectors.token_vectors(["كتابها", "شمس", "في"])
    vectors.most_similar(vectors.words[0])
    if vectors.lemmas is not None:
        vectors.lemmas_of(vectors.words[1])
    vectors.export(folder.parent / "exported", "fasttext-bin", force=True)


def test_a_loaded_model_is_the_saved_one(saved):
    vectors, folder = saved
    loaded = Vectors.load(folder)
    for name in ("words", "pipeline", "model", "settings", "losses"):
        assert getattr(loaded, name) == getattr(vectors, name)
    assert_array_equal(loaded.matrix, vectors.matrix)
    assert_array_equal(np.load(folder / "counts.npy"), vectors.counts)
    assert_array_equal(loaded.token_vectors(["كتابها", "شمس"])[0], vectors.token_vectors(["كتابها", "شمس"])[0])
    loaded.save(folder.parent / "copy")
    assert all(file.read_bytes() == (folder.parent / "copy" / file.name).read_bytes() for file in folder.iterdir())


def test_a_model_can_be_saved_over_itself_only_with_force(saved):
    vectors, folder = saved
    loaded = Vectors.load(folder)
    with pytest.raises(MorphembError, match="exists"):
        loaded.save(folder)
    loaded.save(folder, force=True)
    assert_array_equal(Vectors.load(folder).matrix, vectors.matrix)


def test_every_missing_or_cut_file_is_reported(saved):
    _, folder = saved
    for file in list(folder.iterdir()):
        whole = file.read_bytes()
        for size in (len(whole) - 2, len(whole) // 2, 0, None):
            file.unlink() if size is None else file.write_bytes(whole[:size])
            with pytest.raises(MorphembError, match="damaged"):
                Vectors.load(folder)
        file.write_bytes(whole)


def test_a_newer_format_says_so(word2vec, tmp_path):
    word2vec.save(tmp_path / "model")
    path = tmp_path / "model" / "manifest.json"
    path.write_text(json.dumps({**json.loads(path.read_bytes()), "format_version": 3}))
    with pytest.raises(MorphembError, match="Upgrade"):
        Vectors.load(path.parent)


def test_converted_line_ends_change_nothing_and_an_edit_is_reported(word2vec, tmp_path):
    word2vec.save(tmp_path / "model")
    path = tmp_path / "model" / "words.txt"
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert Vectors.load(path.parent).index == word2vec.index
    path.write_bytes(path.read_bytes().replace(b"Paris", b"Tunis"))
    with pytest.raises(MorphembError, match="damaged"):
        Vectors.load(path.parent)


def test_an_index_out_of_range_is_reported(morph, tmp_path):
    morph.save(tmp_path / "model")
    np.save(tmp_path / "model" / "word_lemmas.npy", np.array([[0], [3], [1]]))
    with pytest.raises(MorphembError, match="points outside"):
        Vectors.load(tmp_path / "model")


def test_any_edit_of_the_manifest_works_or_gives_our_error(saved):
    _, folder = saved
    path = folder / "manifest.json"
    manifest = json.loads(path.read_bytes())
    refused = 0
    for record in (manifest, manifest["settings"], manifest["tables"], *manifest["tables"].values()):
        for key, original in list(record.items()):
            for record[key] in (None, -1, 10**30, "x", [], {"a": 1}, 0.5):
                path.write_text(json.dumps(manifest))
                try:
                    use(folder)
                except MorphembError:
                    refused += 1
            record[key] = original
    assert refused > 40


def test_flipped_bytes_work_or_give_our_error(saved):
    _, folder = saved
    generator = random.Random(0)
    refused = 0
    for file in sorted(folder.iterdir()) * 12:
        whole = file.read_bytes()
        at = generator.randrange(min(len(whole), 200))
        file.write_bytes(whole[:at] + generator.randbytes(1) + whole[at + 1 :])
        try:
            use(folder)
        except MorphembError:
            refused += 1
        file.write_bytes(whole)
    assert refused > 10


@pytest.mark.parametrize("is_bilingual", [False, True])
def test_a_load_that_a_save_interrupts_gives_one_model(fasttext, tmp_path, monkeypatch, is_bilingual):
    newer = copy.copy(fasttext)
    newer.ngrams = copy.copy(fasttext.ngrams)
    newer.matrix, newer.ngrams.matrix = -fasttext.matrix, -fasttext.ngrams.matrix
    first, second = (BilingualVectors(side, side) if is_bilingual else side for side in (fasttext, newer))
    first.save(tmp_path / "model")
    pending = [second]

    def load_array_after_a_save(path, *expected):
        if path.name == "ngram_vectors.npy" and path.parent.name != "source" and pending:
            pending.pop().save(tmp_path / "model", force=True)
        return load_array(path, *expected)

    monkeypatch.setattr("morphemb.vectors.folder.load_array", load_array_after_a_save)
    loaded = load(tmp_path / "model")
    for side in loaded.direction(False) if is_bilingual else [loaded]:
        assert_array_equal(side[["كتاب", "كتابها"]], newer[["كتاب", "كتابها"]])


@pytest.mark.parametrize("has_links", [True, False])
def test_word_rows_that_are_the_vectors_are_stored_once(word2vec, tmp_path, monkeypatch, has_links):
    def refuse(*_):
        raise PermissionError

    if not has_links:
        monkeypatch.setattr(Path, "hardlink_to", refuse)
    vectors = copy.copy(word2vec)
    vectors.training = TrainingRows(vectors.matrix, vectors.matrix * 2)
    vectors.save(tmp_path / "model")
    assert (tmp_path / "model" / "word_rows.npy").samefile(tmp_path / "model" / "vectors.npy") == has_links
    assert_array_equal(Vectors.load(tmp_path / "model").training.word_rows, vectors.matrix)
