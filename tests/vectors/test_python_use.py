"""Vectors with the containers, threads and copies that Python users bring."""

import copy
import io
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from morphemb.runtime.errors import MorphembError
from morphemb.vectors.bilingual import BilingualVectors, load
from morphemb.vectors.vectors import Vectors

WORDS = ["أحمد", "كتابها", "في"]
CONTAINERS = {
    "series": lambda words: pd.Series(words, index=[2, 0, 1]),
    "categories": lambda words: pd.Series(words, dtype="category"),
    "index": pd.Index,
    "one column": lambda words: pd.DataFrame({"word": words}),
    "array": np.array,
    "generator": iter,
    "tuple": tuple,
    "keys": lambda words: dict.fromkeys(words).keys(),
    "file": lambda words: io.StringIO("\n".join(words)),
}
CALLS = {
    "getitem": lambda vectors, words: vectors[words],
    "entry_vectors": lambda vectors, words: vectors.entry_vectors(words),
    "token_vectors": lambda vectors, words: vectors.token_vectors(words),
    "tokens_of": lambda vectors, words: vectors.tokens_of(words),
    "sentence_vectors": lambda vectors, words: vectors.sentence_vectors(words),
    "neighbors": lambda vectors, words: vectors.neighbors(words),
    "positive": lambda vectors, words: vectors.most_similar(words),
    "negative": lambda vectors, words: vectors.most_similar("ملك", words),
    "translate_words": lambda vectors, words: list(BilingualVectors(vectors, vectors).translate_words(words)),
}


@pytest.mark.parametrize("call", CALLS)
def test_any_container_of_words_is_the_list(fasttext, call):
    for container in CONTAINERS.values():
        np.testing.assert_equal(CALLS[call](fasttext, container(WORDS)), CALLS[call](fasttext, WORDS))
    np.testing.assert_equal(CALLS[call](fasttext, {"في"}), CALLS[call](fasttext, ["في"]))


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["في", None], "missing"),
        (["في", float("nan")], "missing"),
        (pd.Series(["في", None]), "missing"),
        (pd.Series(["في", pd.NA], dtype="string"), "missing"),
        (pd.DataFrame({"word": WORDS, "gloss": WORDS}), "'word', 'gloss'"),
        ({"في": "in"}, "dict"),
        (["في", b"a"], "not text"),
        (3, "int|not text"),
    ],
)
def test_what_has_no_obvious_meaning_names_the_cause(fasttext, call, words, cause):
    with pytest.raises(MorphembError, match=cause):
        CALLS[call](fasttext, words)


@pytest.mark.parametrize("missing", [None, float("nan"), pd.NA])
def test_a_missing_word_is_named_as_missing(morph, missing):
    assert missing not in morph
    translate = BilingualVectors(morph, morph).translate
    for call in (morph.__getitem__, morph.tokens, morph.lemmas_of, translate, lambda x: morph.similarity("في", x)):
        with pytest.raises(MorphembError, match="missing"):
            call(missing)


def test_a_lone_string_is_never_its_letters(fasttext):
    for call in (fasttext.entry_vectors, fasttext.token_vectors):
        assert_array_equal(call("كتاب")[0], [fasttext["كتاب"]])
    for call in ("sentence_vectors", "neighbors", "translate_words"):
        with pytest.raises(MorphembError, match="takes a list"):
            CALLS[call](fasttext, "كتاب")


def test_vectors_and_weights_come_in_any_container(word2vec):
    vector, rows = word2vec["ملك"], word2vec[["ملك", "رجل"]]
    for same in (vector.tolist(), pd.Series(vector, index=range(7, 0, -1)), [vector], vector[None], (vector, 1)):
        assert word2vec.most_similar(same) == word2vec.most_similar(vector)
    for same in (rows.tolist(), pd.DataFrame(rows), list(rows), iter(rows), pd.Series(list(rows))):
        assert word2vec.neighbors(same) == word2vec.neighbors(rows)
    weighted = word2vec.most_similar([("ملك", 2), ("رجل", -0.5)])
    for same in ({"ملك": 2, "رجل": -0.5}, [["ملك", 2], ["رجل", -0.5]]):
        assert word2vec.most_similar(same, topn=np.int64(10)) == weighted
    for wrong in ([np.nan] * 7, [1, 2], [("ملك", np.nan)]):
        with pytest.raises(MorphembError, match=r"NaN|7 values"):
            word2vec.most_similar(wrong)
    with pytest.raises(MorphembError, match="whole number"):
        word2vec.most_similar("ملك", topn=None)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
@pytest.mark.parametrize("uses", [0, 50])
def test_copies_answer_alike_before_and_after_use(fasttext, make_vectors, tmp_path, duplicate, uses):
    BilingualVectors(fasttext, make_vectors(["a", "b"], spellings=["A", "b"])).save(tmp_path / "model")
    model = load(tmp_path / "model")
    for _ in range(uses):
        model.translate("كتابها"), model.translate("A", reverse=True), model.target.index
    twin = duplicate(model)
    assert twin.translate("كتابها") == model.translate("كتابها")
    assert duplicate(model.source).most_similar("أحمد") == fasttext.most_similar("أحمد")
    assert duplicate(model.target.index)["A"] == 0
    with pytest.raises(ValueError, match="read-only"):
        twin.source["في"][0] = 1


def test_threads_that_share_a_fresh_model_get_one_threads_answers(make_vectors, tmp_path):
    words = [f"w{number}" for number in range(300)]
    vectors = make_vectors(words, spellings=list(map(str.upper, words)))
    BilingualVectors(vectors, vectors, "cosine").save(tmp_path / "model")

    def answers(spread):
        model = load(tmp_path / "model")
        return list(spread(lambda w: (model.source.most_similar(w), model.translate(w, 2, True, "csls")), words[:80]))

    expected, interval = answers(map), sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(8) as pool:
            assert all(answers(pool.map) == expected for _ in range(5))
    finally:
        sys.setswitchinterval(interval)


def test_half_precision_tables_answer_as_their_saved_copy(fasttext, tmp_path):
    trained = copy.copy(fasttext)
    trained.ngrams = copy.copy(fasttext.ngrams)
    trained.ngrams.matrix = np.tile(fasttext.ngrams.matrix, 2).astype(np.float16)[:, :7]
    trained.training = replace(fasttext.training, word_rows=fasttext.training.word_rows.astype(np.float16))
    trained.save(tmp_path / "model")
    saved = Vectors.load(tmp_path / "model")
    for number, vectors in enumerate((trained, saved)):
        vectors.export(tmp_path / str(number), "fasttext-bin")
    assert (tmp_path / "0").read_bytes() == (tmp_path / "1").read_bytes()
    for query in ("كتابها", ["كتابها"] * 20):
        assert_array_equal(trained[query], saved[query], strict=True)
    assert_array_equal(trained.to_gensim().vectors_vocab, saved.to_gensim().vectors_vocab, strict=True)
