import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from morphemb.runtime.errors import MorphembError
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.bilingual import BilingualVectors
from morphemb.vectors.tables import LemmaTable
from morphemb.vectors.word_index import StoredLines, WordIndex


def row(vectors, word):
    return vectors.matrix[vectors.words.index(word)]


@pytest.mark.parametrize("typed", ["احمد", "أحمد", "أَحْمَد", " أحمد ", "«أحمد»،"])
def test_raw_words_go_through_the_pipeline(word2vec, typed):
    assert typed in word2vec
    assert_array_equal(word2vec[typed], row(word2vec, "احمد"))
    assert_array_equal(word2vec[[typed, "في"]], [row(word2vec, "احمد"), row(word2vec, "في")])


def test_every_vocabulary_word_gives_its_own_row(word2vec):
    assert_array_equal([word2vec[word] for word in word2vec], word2vec.matrix)


def test_a_phrase_is_the_mean_of_its_words(word2vec):
    expected = (row(word2vec, "الي") + row(word2vec, "بيت")) / 2
    assert_allclose(word2vec["إلى بيت"], expected)
    assert_allclose(word2vec[["في", "إلى بيت"]][1], expected)


def test_a_phrase_with_a_row_of_its_own_uses_it(make_vectors):
    vectors = make_vectors(["New", "York", "New_York", "café"], pipeline=Pipeline(pretokenized=True))
    assert_array_equal(vectors["cafe\u0301"], vectors.matrix[3])
    assert_array_equal(vectors["New York"], vectors.matrix[2])


def test_clitics_are_left_out_unless_alone(make_vectors):
    words = ["و+", "ال+", "كتاب", "+ها", "C++"]
    vectors = make_vectors(words, pipeline=Pipeline(scheme="D3"))
    assert vectors.tokens("و+ كتاب +ها") == ["كتاب"]
    assert vectors.tokens("و+ +ها") == ["و+", "+ها"]
    assert make_vectors(words).tokens("C++ كتاب") == ["C++", "كتاب"]


@pytest.mark.parametrize("typed", ["شمس", "كتاب شمس", "", "  "])
def test_unknown_words_raise_a_key_error_that_names_them(word2vec, typed):
    assert typed not in word2vec
    for key in (typed, ["في", typed]):
        with pytest.raises(KeyError, match=repr(typed)) as caught:
            word2vec[key]
        assert isinstance(caught.value, MorphembError)


def test_a_stored_vocabulary_answers_alike_before_and_after_it_is_indexed():
    words = ["ab", "a", "", "كتاب", "b\r"]
    queries = [*words, "b", "ab\na", "alias", "\ud800"]
    expected = [0, 1, 2, 3, 4, None, None, 3, None]
    stored = WordIndex(StoredLines("".join(f"{word}\n" for word in words).encode()), aliases={"alias": 3, "a": 0})
    assert (len(stored), stored.words_at([4, 2, 3, 0])) == (5, ["b\r", "", "كتاب", "ab"])
    for _ in range(5):
        assert [stored.row(query) for query in queries] == expected
        assert stored.rows(queries).tolist() == [-1 if row is None else row for row in expected]
    assert stored.words == words


def test_a_lookup_cannot_change_the_model(word2vec):
    with pytest.raises(ValueError, match="read-only"):
        word2vec["في"][0] = 1


def test_token_vectors_mark_what_was_found(fasttext):
    tokens = ["كتاب", "كتابها", "zzzzzz"]
    matrix, found = fasttext.token_vectors(tokens * 5)
    assert found.tolist() == [True, True, False] * 5
    assert_allclose(matrix[:3], [fasttext["كتاب"], fasttext["كتابها"], np.zeros(fasttext.dim)], atol=1e-6)
    matrix, found = fasttext.token_vectors(tokens, compose=False)
    assert found.tolist() == [True, False, False]
    assert not matrix[1:].any()


def test_morph_gives_an_unseen_word_zeros_and_its_lemma(morph):
    assert_array_equal(morph["شَمْس"], [0, 0, 0, *morph.lemmas.matrix[2]])
    assert "قمر" not in morph


def test_the_parts_of_morph(morph, word2vec):
    assert_array_equal(morph.part("word")["كتاب"], morph["كتاب"][:3])
    assert_array_equal(morph.part("lemma")["كتاب"], morph["كتاب"][3:])
    assert_array_equal(morph.part("lemma")["شمس"], morph.lemmas.matrix[2])
    assert "شمس" not in morph.part("word")
    with pytest.raises(MorphembError, match="no word part"):
        morph.part("lemma").part("word")
    with pytest.raises(MorphembError, match="Only morph"):
        word2vec.part("lemma")


def test_lemmas_are_reachable(morph):
    assert_array_equal(morph.lemma_vectors()["كاتِب"], morph.lemmas.matrix[1])
    assert_array_equal(morph.lemma_vectors()["كِتَاب"], morph.lemmas.matrix[1])
    assert list(morph.lemmas_of("كِتَاب").items()) == [("كاتِب", 70), ("كِتاب", 30)]


@pytest.mark.parametrize(
    "query",
    [
        {"positive": "w7"},
        {"positive": ["w1", "w2"], "negative": ["w3"], "topn": 25},
        {"positive": [("w1", 0.2), "w900"], "negative": [("w3", -2.0)], "restrict_vocab": 100},
        {"positive": [np.arange(20, dtype=np.float32), "w5"]},
        {"negative": "w5", "topn": 5000},
    ],
)
def test_most_similar_is_gensims(make_vectors, keyed_like, query):
    vectors = make_vectors([f"w{i}" for i in range(1000)], np.random.default_rng(1).normal(size=(1000, 20)))
    ours, theirs = dict(vectors.most_similar(**query)), dict(keyed_like(vectors).most_similar(**query))
    assert list(ours)[:25] == list(theirs)[:25]
    assert ours == pytest.approx(theirs, abs=1e-6)


def test_batched_neighbours_are_the_single_ones(fasttext):
    words = ["أحمد", "كتابها", "في بيت"]
    for word, found in zip(words, fasttext.neighbors(words, 4), strict=True):
        assert dict(found) == pytest.approx(dict(fasttext.most_similar(word, topn=4)), abs=1e-6)
        assert not set(dict(found)) & set(fasttext.tokens(word))
    assert fasttext.neighbors(fasttext.matrix[:1], 1)[0][0][0] == "في"
    assert fasttext.neighbors([]) == []


def test_similarity_is_gensims(word2vec, keyed_like):
    assert word2vec.similarity("أحمد", "ملك") == pytest.approx(keyed_like(word2vec).similarity("احمد", "ملك"), abs=1e-6)
    assert word2vec.similarity("ملك", np.zeros(word2vec.dim)) == 0


def test_to_gensim_keeps_vectors_counts_and_unseen_words(fasttext, morph, tmp_path):
    keyed = fasttext.to_gensim()
    assert_allclose(keyed["كتابها"], fasttext["كتابها"], atol=1e-6)
    # gensim composes the vocabulary again when it loads.
    keyed.save(str(tmp_path / "keyed"))
    assert_allclose(type(keyed).load(str(tmp_path / "keyed")).vectors, fasttext.matrix, atol=1e-6)
    keyed = morph.to_gensim()
    assert keyed.get_vecattr("كتاب", "count") == morph.counts[1]
    assert keyed.most_similar("ملك")[0][0] == morph.most_similar("ملك", forms=True)[0][0]


def test_to_torch_is_a_copy(morph):
    layer = morph.to_torch(freeze=False)
    assert layer.weight.requires_grad
    assert_array_equal(layer.weight.detach().numpy(), morph.matrix)
    layer.weight.data.zero_()
    assert morph.matrix.all()


def test_a_raw_word_reaches_its_stem_or_lemma_through_the_analyser(shared_data, make_vectors):
    # The analyser's database is fetched on first use, which only a machine with the real data is expected to allow.
    split = make_vectors(["و+", "ب+", "ال+", "مستشفيات"], pipeline=Pipeline(scheme="D3"))
    assert_array_equal(split["وبالمستشفيات"], split.matrix[3])

    pipeline = Pipeline().with_lemmas()
    key = pipeline.analyze_word("مفتاح").lemma
    lemmas = LemmaTable([key], np.ones(1), np.array([[1, 2]], np.float32), *np.empty((3, 0), int))
    morph = make_vectors(pipeline=pipeline, model="morph", lemmas=lemmas)
    assert_array_equal(morph["والمفاتيح"], [0, 0, 0, 0, 0, 1, 2])


def test_an_unseen_word_gets_the_lemma_of_its_typed_form_by_every_route(shared_data, make_vectors):
    pipeline, typed = Pipeline().with_lemmas(), ["وأعلامهم", "وإعلامهم"]
    tokens = pipeline.analyze(" ".join(typed))
    names = [token.lemma for token in tokens]
    assert tokens[0].word == tokens[1].word and names[0] != names[1]
    lemmas = LemmaTable(names, np.ones(2), np.eye(2, dtype=np.float32), *np.empty((3, 0), int))
    morph = make_vectors(["في", "بيت"], [[1, 0, 0], [1, 0, 0]], pipeline, "morph", lemmas=lemmas)
    expected = np.eye(3)[1:]

    assert_array_equal([morph[word] for word in typed], expected)
    assert_array_equal(morph[["في", *typed]][1:], expected)
    assert_array_equal(morph[[f"«{word}»" for word in typed]], expected)
    assert_array_equal(morph.sentence_vectors(typed), expected)
    assert_array_equal(morph.token_vectors([token.word for token in tokens], lemmas=names)[0], expected)
    assert_array_equal(morph.part("lemma")[typed], np.eye(2))
    assert_array_equal(morph.lemma_vectors()[typed], np.eye(2))
    assert morph.similarity(*typed) == 0
    phrase = f"{typed[0]} في {typed[1]}"
    for vector in (morph[phrase], morph[[phrase]][0], morph.sentence_vectors([phrase])[0]):
        assert_allclose(vector, [1 / 3] * 3)
    model = BilingualVectors(morph, make_vectors(["flag", "media"], expected), "cosine")
    assert [model.translate(word)[0][0] for word in typed] == ["flag", "media"]
    assert [best[0][0] for best in model.translate_words(typed)] == ["flag", "media"]
