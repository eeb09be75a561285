"""Exports that other libraries can use on raw text."""

import json
import subprocess
import sys

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import load_file
from scipy.sparse import random_array
from sklearn.linear_model import Ridge
from tokenizers import Tokenizer

import morphemb
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.formats import word_pieces
from morphemb.vectors.search import unit_rows

WORDS = ["الي", "ان", "احمد", "ايضا", "في", "كتاب"]
SPELLINGS = ["إلى", "أن", "أحمد", "أيضا", "في", "كتاب"]
RAW = ["إلى", "الى", "إلي", "إن", "أن", "أحمد", "احمد", "أيضاً", "أيضًا", "ايضاً", "فى"]


@pytest.fixture(scope="module")
def spelt(make_vectors):
    return make_vectors(WORDS, spellings=SPELLINGS)


@pytest.mark.parametrize("format", ["fasttext-bin", "glove", "vec", "word2vec-bin"])
def test_gensim_finds_raw_spellings_after_the_words(spelt, format, tmp_path):
    path = str(tmp_path / "out")
    size = spelt.export(path, format, spellings=True)
    if format == "fasttext-bin":
        keyed = load_facebook_vectors(path)
    else:
        keyed = KeyedVectors.load_word2vec_format(path, binary="bin" in format, no_header=format == "glove")
    assert keyed.index_to_key[: len(WORDS)] == WORDS and len(keyed.key_to_index) == size
    assert_array_equal(keyed[RAW], spelt[RAW])
    assert_array_equal(keyed.vectors, spelt[keyed.index_to_key])


def test_fasttext_still_composes_with_spellings(fasttext, tmp_path):
    (tmp_path / "text").write_text("أحمدُ", encoding="utf-8")
    fasttext.export(tmp_path / "out", "fasttext-bin", spellings_from=tmp_path / "text")
    words = ["أحمدُ", "احمد", "كتابها"]
    assert_allclose(load_facebook_vectors(str(tmp_path / "out"))[words], fasttext[words], atol=1e-5)


def test_a_text_gives_spellings_to_a_model_that_records_none(make_vectors, cli, cli_error, tmp_path):
    model, text, out = tmp_path / "model", tmp_path / "text.csv", tmp_path / "out.vec"
    make_vectors(WORDS).save(model)
    assert "--spellings-from" in cli("export", model, "-o", out, "--spellings").stderr
    text.write_bytes("id,text\n1,ذهب أحمدُ إلى «كتـاب».\n".encode("cp1256"))
    options = ["--spellings-from", text, "--column", "text", "--encoding", "cp1256", "--force"]
    record = json.loads(cli("export", model, "-o", out, *options, "--json").stdout)
    words = KeyedVectors.load_word2vec_format(str(out)).index_to_key
    assert {"أحمدُ", "إلى", "كتـاب"} <= set(words) and "ذهب" not in words and record["words"] == len(words)
    assert "never replaced" in cli_error("export", model, "-o", text, *options)


def test_a_lower_case_model_gets_capitals(make_vectors, tmp_path):
    make_vectors(["the", "nato"], pipeline=Pipeline(lang="en", lowercase=True), spellings=["the", "NATO"]).export(
        tmp_path / "out", spellings=True
    )
    assert set(morphemb.import_vectors(tmp_path / "out")) == {"the", "The", "nato", "NATO", "Nato"}


def test_spacy_finds_raw_spellings(spelt, tmp_path):
    spacy = pytest.importorskip("spacy", reason="spaCy is not among the test dependencies, as it is large")
    spelt.export(tmp_path / "out.vec", spellings=True)
    command = [sys.executable, "-m", "spacy", "init", "vectors", "ar", tmp_path / "out.vec", tmp_path / "spacy"]
    subprocess.run(command, check=True)
    assert_array_equal([token.vector for token in spacy.load(tmp_path / "spacy")(" ".join(RAW))], spelt[RAW])


def encode(folder, sentences):
    """What sentence-transformers does with the files."""
    rows = load_file(folder / "model.safetensors")["embedding.weight"]
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    assert tokenizer.get_vocab_size() == len(rows)
    return np.array([rows[each.ids].mean(axis=0) for each in tokenizer.encode_batch(sentences)])


def assert_same_directions(first, second):
    assert_allclose(unit_rows(first), unit_rows(second), atol=1e-4)


@pytest.fixture(scope="module")
def static(trained_hybrid, cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("static")
    trained_hybrid.save(folder / "model")
    cli("export", folder / "model", "-o", folder / "static", "--format", "sentence-transformers")
    return folder / "static"


def test_the_static_model_normalises_and_splits_as_the_pipeline_does(trained_hybrid, static):
    clean = ["ذهب الطبيب الي المستشفي .", "اين المفتاح ؟"]
    raw = ["ذَهَبَ الطبيـــب\u200f إلى ﺍﻟﻤﺴﺘﺸﻔﻰ. https://example.com/a", "أین المفتاح؟"]
    assert_same_directions(encode(static, raw), static_sum(trained_hybrid, clean))


def static_sum(vectors, sentences):
    return np.array([vectors.sentence_encoder.static_rows(sentence.split(), 256).sum(axis=0) for sentence in sentences])


def test_the_static_model_agrees_with_our_sentence_vectors(trained_hybrid, static, sample):
    sentences = (sample / "test.ar").read_text(encoding="utf-8").splitlines()
    ours = trained_hybrid.sentence_vectors(sentences, "tfidf", hashed_dim=256)
    assert np.vecdot(unit_rows(encode(static, sentences)), ours).mean() > 0.9


def test_the_static_model_gives_unseen_words_a_vector_from_their_pieces(trained_hybrid, static):
    unseen = ["وبالمستشفيات", "فالمدرسة", "وكتابهم", "بسيارتهما"]
    assert not any(word in trained_hybrid.index for word in unseen)
    cosines = unit_rows(encode(static, unseen)) @ unit_rows(static_sum(trained_hybrid, unseen)).T
    assert cosines.argmax(axis=1).tolist() == [0, 1, 2, 3]


def test_the_static_model_follows_case_and_stop_words(make_vectors, tmp_path):
    pipeline = Pipeline(lang="tr", lowercase=True, stop_words=["ve"])
    vectors = make_vectors(["ışık", "iş", "3.5", "e-posta", "...", "v", "e"], pipeline=pipeline)
    vectors.export(tmp_path / "static", "sentence-transformers")
    raw = "İŞ ve Işık 3.5 e-posta..."
    expected = static_sum(vectors, [" ".join(pipeline.tokens(raw))])
    assert_same_directions(encode(tmp_path / "static", [raw]), expected)


def test_only_an_earlier_static_model_is_replaced(word2vec, make_vectors, tmp_path):
    word2vec.export(tmp_path / "static", "sentence-transformers")
    word2vec.export(tmp_path / "static", "sentence-transformers", force=True)
    word2vec.save(tmp_path / "model")
    with pytest.raises(morphemb.MorphembError, match="never replaces"):
        word2vec.export(tmp_path / "model", "sentence-transformers", force=True)
    with pytest.raises(morphemb.MorphembError, match="analyser"):
        make_vectors(pipeline=Pipeline(scheme="D3")).export(tmp_path / "split", "sentence-transformers")


def test_sentence_transformers_loads_the_static_model(static, sample):
    reason = "sentence-transformers is not among the test dependencies, as it is slow to import"
    library = pytest.importorskip("sentence_transformers", reason=reason)
    sentences = (sample / "test.ar").read_text(encoding="utf-8").splitlines()
    model = library.SentenceTransformer(str(static), device="cpu", local_files_only=True)
    assert_allclose(model.encode(sentences), encode(static, sentences), atol=1e-5)


def test_ridge_regression_is_scikit_learns():
    design = random_array((300, 40), density=0.08, format="csr", dtype=np.float32, random_state=0)
    targets = np.random.default_rng(0).normal(size=(300, 3)).astype(np.float32) * [1, 100, 0]
    expected = Ridge(word_pieces._RIDGE, fit_intercept=False).fit(design.toarray(), targets).coef_.T
    assert_allclose(word_pieces.ridge_regression(design, targets), expected, atol=1e-3)
