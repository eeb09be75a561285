import numpy as np
import pytest

import morphemb
from morphemb import Sentences
from morphemb.vectors.search import unit_rows

MODELS = ["fasttext", "hybrid", "morph", "word2vec"]
NEW_WORD = "كمبيوتر"


def agreement(first, second, words):
    """The correlation of all the words' cosines, which no rotation or scale changes."""
    units = [unit_rows(each[words] - each[words].mean(axis=0)) for each in (first, second)]
    return np.corrcoef(*((rows @ rows.T).ravel() for rows in units))[0, 1]


@pytest.fixture(scope="module")
def circle(topical_text, tmp_path_factory):
    """Unit vectors from another tool, with no counts, that put the words on their circle."""
    words, path = topical_text[1], tmp_path_factory.mktemp("seed") / "circle.vec"
    angles = 2 * np.pi * np.arange(len(words))[:, None] / len(words) * np.arange(1, 11)
    rows = unit_rows(np.hstack([np.cos(angles), np.sin(angles)]) * np.tile(0.9 ** np.arange(10), 2))
    path.write_text("".join(f"{w} {' '.join(map(str, row))}\n" for w, row in zip(words, rows, strict=True)), "utf-8")
    return morphemb.import_vectors(path)


@pytest.mark.parametrize("model", MODELS)
def test_a_short_text_of_another_kind_does_not_erase_a_model(model, topical_text):
    path, words = topical_text
    first = morphemb.train(model, path, dim=24, sample=0, epochs=2, threads=1)
    shuffled = np.random.default_rng(0).choice(words, (250, 12)).tolist()
    kept, forgotten = (
        agreement(first, morphemb.train(model, shuffled, continue_from=first, epochs=2, threads=1, **options), words)
        for options in ({}, {"retain": 0})
    )
    assert kept > 0.9
    assert 1 - forgotten > 3 * (1 - kept)


@pytest.mark.parametrize("model", MODELS)
def test_any_model_starts_from_imported_vectors_and_learns_a_new_word(model, circle, topical_text):
    path, words = topical_text
    lines = [line.replace(words[100], NEW_WORD) for line in path.read_text("utf-8").splitlines() if words[100] in line]
    vectors = morphemb.train(model, Sentences(lines), continue_from=circle, sample=0, threads=1)
    assert (vectors.model, vectors.dim, len(vectors)) == (model, 20, len(words) + 1)
    assert agreement(circle, vectors, words) > 0.8
    near = [words.index(word) for word, _ in vectors.most_similar(NEW_WORD, topn=5)]
    assert np.median(np.abs(np.array(near) - 100)) < 12


@pytest.mark.parametrize(("model", "dim"), [("word2vec", 20), ("fasttext", 20), ("fasttext", 33), ("morph", 12)])
def test_a_seed_fits_any_width(model, dim, circle):
    vectors = morphemb.train(model, [circle.words[:9]] * 9, continue_from=circle, dim=dim, lr=1e-6, sample=0, epochs=1)
    assert vectors.dim == dim
    assert agreement(circle, vectors, circle.words) > (0.999 if dim >= 20 else 0.9)
    if dim == 20:
        np.testing.assert_allclose(vectors[circle.words], 2 * circle.matrix, atol=0.01)


def test_a_seeds_words_go_through_the_new_models_preprocessing(tmp_path, cli):
    written = ["أحمد", "احمد", "المفاتيح", "مفتاح", "في_البيت", "بحر،", "شمس"]
    rows = np.eye(7, dtype=int).tolist()
    (tmp_path / "s.vec").write_text(
        "".join(f"{w} {' '.join(map(str, r))}\n" for w, r in zip(written, rows, strict=True)), "utf-8"
    )
    (tmp_path / "new.txt").write_text("رأى أحمد القمر.\n" * 9, encoding="utf-8")
    cli("import", tmp_path / "s.vec", "-o", tmp_path / "seed")
    options = ["--continue-from", tmp_path / "seed", "--lr", 1e-6, "--no-centre", "--no-damp", "--sample", 0]
    result = cli("train", "hybrid", tmp_path / "new.txt", "-o", tmp_path / "m", *options)
    assert "Starting from 7 vectors" in result.stderr
    vectors = morphemb.load(tmp_path / "m")
    assert {"أحمد", "شمس", "القمر"} <= set(vectors.spellings) - {"احمد", "بحر،"}
    assert vectors["أحمد"].argmax() == 0, "of two spellings, the file's first counts"
    assert vectors["وبمفاتيحهم"].argmax() in (2, 3), "an unseen form gets its lemma's row"
    assert morphemb.train("hybrid", tmp_path / "new.txt", continue_from=vectors, epochs=1).dim == 7


def test_a_model_of_one_kind_seeds_another_with_its_preprocessing(sample, caplog):
    first = morphemb.train("word2vec", sample / "dev.en", lang="en", lowercase=True, dim=8, epochs=1)
    second = morphemb.train("morph", sample / "test.en", continue_from=first, word_dim=3, lemma_dim=3, epochs=1)
    assert (second.dim, second.pipeline.lang, second.pipeline.lowercase) == (6, "en", True)
    assert set(first.words) < set(second.words)
    assert "hardly any word" not in caplog.text
    morphemb.train("fasttext", Sentences(["qux zork blip"] * 9), continue_from=first, epochs=1, sample=0)
    assert "hardly any word" in caplog.text
