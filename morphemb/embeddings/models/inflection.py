"""A row for each grammatical feature and clitic, which tells the forms of one lemma apart.

Forms that predict the same lemmas get nearly the same vector, and what parts them is mostly noise. But the small
difference between a plural and its singular points the same way for thousands of lemmas. Least squares finds that
direction for each feature, and a word is then moved along the directions of the features in which it differs from its
lemma's dictionary form. Fitting the rows afterwards costs the kernel nothing, and scores better than training them.
"""

from collections import Counter

import numpy as np
from scipy import sparse

from morphemb.corpus.corpus import Corpus
from morphemb.languages.candidates import Candidates, Tag
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.rows import row_blocks
from morphemb.vectors.search import unit_rows
from morphemb.vectors.tables import LemmaTable
from morphemb.vectors.word_index import WordIndex

# How much less an analysis counts if its lemma is not the one that the word usually had in the text.
_OTHER_LEMMA = 0.1
# A feature that fewer words have gets no row, since its direction would be noise.
_FEWEST_WORDS = 10
_MOST_ENDINGS = 1000
_RIDGE = 10.0
NAME_TAG = "PROPN"


class Inflection:
    """The features of each word whose lemma has other forms. `add_to` moves these words' vectors."""

    def __init__(self, corpus: Corpus, size: int, lemmas: LemmaTable) -> None:
        words, pipeline = WordIndex(corpus.first_words(size)), corpus.pipeline.without_context
        usual = lemmas.usual_lemmas(size)
        self._rows = rows = np.flatnonzero(np.bincount(usual)[usual] > 1)
        self._weights = np.log1p(corpus.word_counts[rows]).astype(np.float32)
        used, commonest, self._groups = np.unique(usual[rows], return_index=True, return_inverse=True)
        lemma_names = lemmas.vocabulary.words_at(used.tolist())
        spellings = corpus.spellings_of(words.words_at(rows.tolist()))
        names, self._features = _features(spellings, [lemma_names[group] for group in self._groups.tolist()], pipeline)
        plain = _dictionary_forms(words, rows, self._groups, lemma_names, pipeline)
        # A name may hardly occur without its article, so its commonest form is the one that stays in place.
        is_name = self._features[commonest] @ np.array([name == NAME_TAG for name in names], np.float32) > 0.5
        self._plain = np.where((plain < 0) | is_name, commonest, plain)

    def add_to(self, matrix: np.ndarray, weight: float) -> None:
        """Each feature's row is `weight` times as long as the vector that it is added to."""
        if not self._features.nnz:
            return
        feature_rows = weight * unit_rows(_fit(matrix, self._rows, self._features, self._groups, self._weights))
        differences = self._features - self._features[self._plain[self._groups]]
        for block in row_blocks(matrix[: len(self._rows)]):
            vectors = matrix[self._rows[block]]
            vectors += np.linalg.norm(vectors, axis=1, keepdims=True) * (differences[block] @ feature_rows)
            matrix[self._rows[block]] = vectors


def _fit(
    matrix: np.ndarray, rows: np.ndarray, features: sparse.csr_array, groups: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Ridge regression of the vectors on the features, with a free intercept for each lemma."""
    members = sparse.csr_array((weights, (groups, np.arange(len(groups)))))
    means = (members @ features).multiply(1 / members.sum(axis=1)[:, None]).tocsr()
    weighted = (features - means[groups]).multiply(weights[:, None]).tocsr().astype(np.float32)
    moments = (weighted.T @ features).toarray() + _RIDGE * np.eye(features.shape[1])
    products = np.zeros((features.shape[1], matrix.shape[1]))
    for block in row_blocks(matrix[: len(rows)]):
        products += weighted[block].T @ matrix[rows[block]]
    return np.linalg.solve(moments, products).astype(np.float32)


def _features(words: list[str], lemmas: list[str], pipeline: Pipeline) -> tuple[list[str], sparse.csr_array]:
    """The features' names, and how likely each word is to have each. Without tags, a word's ending is its feature."""
    if words and pipeline.can_segment:
        candidates = pipeline.word_candidates(words)
        names, of_tags = _indicators(list(map(_tag_features, candidates.tags)))
        features = _tag_chances(candidates, np.array(lemmas, object), of_tags.shape[0]) @ of_tags
    else:
        endings = list(map(_ending, words, lemmas))
        common = dict(Counter(filter(None, endings)).most_common(_MOST_ENDINGS))
        names, features = _indicators([[ending] if ending in common else [] for ending in endings])
    columns = np.flatnonzero(features.sum(axis=0) >= _FEWEST_WORDS)
    return [names[column] for column in columns], features[:, columns]


def _tag_features(tag: Tag) -> list[str]:
    clitics = [f"{clitic.form}+" for clitic in tag.proclitics] + [f"+{clitic.form}" for clitic in tag.enclitics]
    return [name for name in (tag.pos, *tag.features.split("|"), *clitics) if name]


def _tag_chances(candidates: Candidates, lemmas: np.ndarray, tags: int) -> sparse.csr_array:
    """A matrix [words, tags] whose rows sum to 1."""
    owners = np.repeat(np.arange(len(lemmas)), np.diff(candidates.offsets))
    is_usual = np.array(candidates.lemmas, object) == lemmas[owners]
    chances = 10.0**-candidates.costs * np.where(is_usual, 1, _OTHER_LEMMA)
    chances /= np.bincount(owners, chances)[owners]
    return sparse.csr_array((chances.astype(np.float32), (owners, candidates.tag_ids)), (len(lemmas), tags))


def _ending(word: str, lemma: str) -> str:
    """What replaces the end of the lemma, as in y>ies. Empty for the lemma itself."""
    word, lemma = word.lower(), lemma.lower()
    stem = next((at for at, (a, b) in enumerate(zip(word, lemma + " ", strict=False)) if a != b), len(word))
    return "" if word == lemma else f"{lemma[stem:]}>{word[stem:]}"


def _indicators(items: list[list[str]]) -> tuple[list[str], sparse.csr_array]:
    """The distinct names in order, and a matrix [items, names] that says which each item has."""
    names = sorted({name for item in items for name in item})
    columns = WordIndex(names).rows([name for item in items for name in item])
    owners = np.repeat(np.arange(len(items)), list(map(len, items)))
    return names, sparse.csr_array((np.ones(len(owners), np.float32), (owners, columns)), (len(items), len(names)))


def _dictionary_forms(
    words: WordIndex, rows: np.ndarray, groups: np.ndarray, lemmas: list[str], pipeline: Pipeline
) -> np.ndarray:
    """For each lemma, the place among `rows` of the word that is spelt as it is, or -1."""
    found = words.rows(lemmas)
    missing = np.flatnonzero(found < 0)
    token_lists = pipeline.tokenize_lines([lemmas[index] for index in missing.tolist()])
    found[missing] = words.rows([" ".join(tokens) for tokens in token_lists])
    places = rows.searchsorted(found).clip(max=len(rows) - 1)
    return np.where((rows[places] == found) & (groups[places] == np.arange(len(lemmas))), places, -1)
