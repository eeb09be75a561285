import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.models.fasttext import ft_ngram_hashes

import morphemb
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.tables import LemmaTable, NgramTable, TrainingRows
from morphemb.vectors.vectors import Vectors

WORDS = [
    "في",
    "كتاب",
    "الكتاب",
    "مفتاح",
    "احمد",
    "بيت",
    "قلم",
    "ملك",
    "رجل",
    "امراة",
    "الي",
    "،",
    "Paris",
    "😀",
    "1",
    "</s>",
]
DIM = 7


def random_rows(count, dim=DIM, seed=0):
    return np.random.default_rng(seed).normal(size=(count, dim)).astype(np.float32)


@pytest.fixture(scope="session")
def make_vectors():
    def make(words=WORDS, matrix=None, pipeline=None, model="word2vec", **tables):
        matrix = random_rows(len(words)) if matrix is None else np.asarray(matrix)
        counts = 1000 // np.arange(1, len(words) + 1) + 1
        pipeline = pipeline or Pipeline()
        return Vectors(list(words), counts, matrix, pipeline=pipeline, model=model, settings={"window": 3}, **tables)

    return make


@pytest.fixture(scope="session")
def word2vec(make_vectors):
    return make_vectors(losses=[2.5, 2.0])


@pytest.fixture(scope="session")
def fasttext(make_vectors):
    """Composed with gensim's hashes, with only the buckets in use stored."""
    words, buckets = WORDS[:-1], 5003
    hashes = [ft_ngram_hashes(word, 3, 6, buckets) for word in words]
    ids = np.unique(np.concatenate(hashes)).astype(np.int32)
    ngrams = NgramTable(3, 6, buckets, ids, random_rows(len(ids), seed=1))
    own = random_rows(len(words), seed=2)
    matrix = [np.vstack([row, ngrams.matrix[ids.searchsorted(h)]]).mean(0) for row, h in zip(own, hashes, strict=True)]
    training = TrainingRows(own, random_rows(len(words), seed=3))
    return make_vectors(words, matrix, model="fasttext", ngrams=ngrams, training=training)


@pytest.fixture(scope="session")
def morph(make_vectors):
    """Its Pipeline has no analyser, so an unseen word is its own lemma. Its matrix is a slice of a padded table."""
    pairs = np.array([[1, 0, 30], [1, 1, 70], [2, 0, 9]])
    lemmas = LemmaTable(["كِتاب", "كاتِب", "شمس"], np.array([39, 70, 2]), random_rows(3, 4, seed=4), *pairs.T)
    return make_vectors(matrix=random_rows(len(WORDS), 16)[:, :DIM], model="morph", lemmas=lemmas)


@pytest.fixture(scope="session")
def keyed_like():
    def convert(vectors):
        keyed = KeyedVectors(vectors.dim)
        keyed.add_vectors(vectors.words, np.array(vectors.matrix))
        return keyed

    return convert


@pytest.fixture(scope="session")
def trained_hybrid(sample):
    return morphemb.train("hybrid", sample / "train.ar", dim=32, epochs=10, threads=1)
