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
