import numpy as np
import pytest
from numpy.testing import assert_allclose

from morphemb.runtime.errors import MorphembError
from morphemb.vectors.importing import import_vectors


def test_the_mean_leaves_out_unknown_tokens(word2vec):
    result = word2vec.sentence_vectors(iter(["أحمد في بيت، في شمس", "", "شمس"]))
    assert_allclose(result[0], word2vec[["احمد", "في", "بيت", "،", "في"]].mean(axis=0), atol=1e-6)
    assert not result[1:].any()


def test_sif_is_close_to_the_papers_algorithm_on_a_large_batch(make_vectors):
    generator = np.random.default_rng(0)
    words = [f"w{i}" for i in range(400)]
    vectors = make_vectors(words, generator.normal(size=(400, 30)) + 1)
    probabilities = vectors.counts / vectors.counts.sum()
    drawn = generator.choice(400, (4200, 12), p=probabilities)
    means = (vectors.matrix * (1e-3 / (1e-3 + probabilities))[:, None])[drawn].mean(axis=1)
    first = np.linalg.svd(means, full_matrices=False).Vh[0]
    expected = means - np.outer(means @ first, first)

    sentences = [" ".join(words[i] for i in sentence) for sentence in drawn]
    result = vectors.sentence_vectors(sentences, "sif")
    assert np.linalg.norm(result - expected) < 0.05 * np.linalg.norm(expected)
    assert_allclose(vectors.sentence_vectors(sentences[-1:], "sif")[0], result[-1], atol=1e-6)


def test_a_bare_string_is_refused(word2vec):
    with pytest.raises(MorphembError, match="list of sentences"):
        word2vec.sentence_vectors("في بيت")


def test_imported_vectors_keep_the_words_that_have_punctuation_attached(word2vec, tmp_path):
    word2vec.export(tmp_path / "file.vec")
    result = import_vectors(tmp_path / "file.vec").sentence_vectors(["(في بيت، </s>"])
    assert_allclose(result[0], word2vec[["في", "بيت", "،", "</s>"]].mean(axis=0), atol=1e-6)


@pytest.mark.parametrize("name", ["morph", "trained_hybrid", "word2vec"])
def test_tfidf_gives_unit_rows_that_do_not_depend_on_the_batch(name, request):
    vectors, sentences = request.getfixturevalue(name), ["أحمد في بيت، في الكتاب", "", "؟!", "Xylo 2031", "في"]
    result = vectors.sentence_vectors(sentences, "tfidf", hashed_dim=64)
    assert result.shape == (5, vectors.dim + 64)
    assert_allclose(np.linalg.norm(result, axis=1), [1, 0, 0, 1, 1], atol=1e-5)
    alone = [vectors.sentence_vectors([sentence], "tfidf", hashed_dim=64)[0] for sentence in sentences]
    assert_allclose(result, alone, atol=1e-5)
    dense = vectors.sentence_vectors(sentences[:1], "tfidf", hashed_dim=0)
    assert_allclose(result[0, : vectors.dim], np.sqrt(0.36 / (1 + 5 / 30)) * dense[0], atol=1e-5)
    assert vectors.sentence_vectors([], "tfidf").shape == (0, vectors.dim + 4096)


@pytest.mark.parametrize("name", ["trained_hybrid", "word2vec"])
def test_an_unseen_name_or_number_matches_itself(name, request):
    vectors, names = request.getfixturevalue(name), ["كوبرنيكوس", "غوتنبرغ", "Zaragoza", "1492", "1493"]
    queries = vectors.sentence_vectors([f"من {name}؟" for name in names], "tfidf")
    texts = vectors.sentence_vectors([f"أحمد في بيت {name} في المدرسة" for name in names], "tfidf")
    assert (queries @ texts.T).argmax(axis=1).tolist() == [0, 1, 2, 3, 4]


def test_hashed_columns_match_the_forms_of_a_lemma_and_nothing_else(trained_hybrid):
    hashed = trained_hybrid.sentence_vectors(["مفتاح", "وبمفاتيحهم", "طبيب"], "tfidf")[:, trained_hybrid.dim :]
    assert hashed[0] @ hashed[1] > 0.15
    assert abs(hashed[0] @ hashed[2]) < 0.01


def test_hashing_is_unbiased_and_the_same_in_every_process(word2vec):
    rows = word2vec.sentence_vectors([f"{n} {n + 7}x" for n in range(10**5, 10**5 + 300_000, 997)], "tfidf")
    assert np.count_nonzero(rows.any(axis=0)) > 1000
    assert 0.4 < (rows > 0).sum() / np.count_nonzero(rows) < 0.6
    # Stored indexes and fitted classifiers depend on these columns.
    assert np.flatnonzero(word2vec.sentence_vectors(["ab"], "tfidf")[0, word2vec.dim :]).tolist() == [1274, 1483, 3045]


def test_static_rows_add_up_to_nearly_the_same_vectors(trained_hybrid, sample):
    lines = (sample / "dev.ar").read_text(encoding="utf-8").splitlines()
    encoder = trained_hybrid.sentence_encoder
    sums = np.array([encoder.static_rows(t, 256).sum(axis=0) for t in trained_hybrid.pipeline.tokenize_lines(lines)])
    pooled = trained_hybrid.sentence_vectors(lines, "tfidf", hashed_dim=256)
    assert np.mean(np.vecdot(sums, pooled) / np.linalg.norm(sums, axis=1)) > 0.95


@pytest.mark.parametrize(("options", "message"), [({"method": "max"}, "one of"), ({"hashed_dim": -1}, "between")])
def test_bad_pooling_settings_are_named(word2vec, options, message):
    with pytest.raises(MorphembError, match=message):
        word2vec.sentence_vectors(["في"], **options)
