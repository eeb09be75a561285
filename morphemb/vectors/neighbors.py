"""Nearest words, for queries in any of the forms that gensim takes."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from math import isfinite, sqrt
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from morphemb.runtime.arguments import check_string, each_item, string_list
from morphemb.runtime.errors import MorphembError
from morphemb.vectors.cosine_index import CosineIndex, TopRows
from morphemb.vectors.lemma_search import LemmaSearch, Query
from morphemb.vectors.lookup import VectorLookup
from morphemb.vectors.search import unit_rows
from morphemb.vectors.settings import NeighborSettings

WordOrVector = str | ArrayLike
Terms = WordOrVector | Iterable[WordOrVector | tuple[WordOrVector, float]] | Mapping[str, float] | None
Neighbors = list[tuple[str, float]]


def as_vector(vectors: VectorLookup, key: WordOrVector, name: str) -> np.ndarray:
    """The vector of a raw word or phrase, or the given vector once it is checked."""
    if isinstance(key, str | bytes) or not isinstance(key, Iterable):
        return vectors[check_string(key, name)]
    vector = _numbers(key)
    if vector is None or vector.shape != (vectors.dim,):
        given = f"shape {vector.shape}" if vector is not None else f"this {type(key).__name__}"
        raise MorphembError(f"{name} must be a word or a vector of {vectors.dim} values, not {given}.")
    if not isfinite(np.vdot(vector, vector)):
        raise MorphembError(f"{name} holds NaN, infinite or huge values.")
    return vector


class NeighborSearch:
    """Its indexes are made on first use."""

    def __init__(self, vectors: VectorLookup) -> None:
        self._vectors = vectors

    @cached_property
    def cosine_index(self) -> CosineIndex:
        return CosineIndex(self._vectors.matrix)

    @cached_property
    def _by_lemma(self) -> LemmaSearch | None:
        table = self._vectors.lemmas
        return LemmaSearch(self._vectors, table) if table is not None and len(table.pair_words) else None

    def nearest_to_sum(
        self, positive: Terms, negative: Terms, topn: int, limit: int | None, written: bool, forms: bool
    ) -> Neighbors:
        _check_sizes(topn, limit)
        vectors = self._vectors
        if isinstance(positive, str) and type(negative) is tuple and not negative:
            vector, words, subtracts = vectors[positive], [(positive, 1.0)], False
        else:
            vector, words, subtracts = _sum_of_terms(vectors, positive, negative)
        vector = vector / _length(vector)
        own = {row for word, _ in words for row in own_rows(vectors, word)}
        if forms or self._by_lemma is None:
            ranking = _without(self.cosine_index.rank(vector, topn + len(own), limit), own)
        elif subtracts:
            ranking = self._by_lemma.rank_analogy(Query(vector, words, own), self.cosine_index, topn, limit)
        else:
            [ranking] = self._by_lemma.rank_each([Query(vector, words, own)], topn, limit)
        return self._named(ranking, topn, written)

    def nearest_to_each(
        self, keys: Iterable[str] | ArrayLike, topn: int, limit: int | None, written: bool, forms: bool
    ) -> list[Neighbors]:
        _check_sizes(topn, limit)
        queries = _queries(self._vectors, keys)
        if not queries:
            return []
        if forms or self._by_lemma is None:
            depth = topn + max(len(query.own) for query in queries)
            found = self.cosine_index.rank_each(np.array([query.vector for query in queries]), depth, limit)
            rankings = [_without(ranking, query.own) for ranking, query in zip(found, queries, strict=True)]
        else:
            rankings = self._by_lemma.rank_each(queries, topn, limit)
        return [self._named(ranking, topn, written) for ranking in rankings]

    def _named(self, ranking: TopRows, topn: int, written: bool) -> Neighbors:
        return list(zip(self._vectors.vocabulary.words_at(ranking[0][:topn], written), ranking[1], strict=False))


def _sum_of_terms(
    vectors: VectorLookup, positive: Terms, negative: Terms
) -> tuple[np.ndarray, list[tuple[str, float]], bool]:
    """The sum, the words in it with their weights, and whether anything is subtracted."""
    terms = [(key, weight, "positive") for key, weight in _weighted(positive, "positive")]
    # gensim's users write the weights in `negative` with their sign, and others without.
    terms += [(key, -abs(weight), "negative") for key, weight in _weighted(negative, "negative")]
    if not terms:
        raise MorphembError("Give at least one word or vector in positive or negative.")
    total = np.zeros(vectors.dim, np.float32)
    for key, weight, name in terms:
        vector = as_vector(vectors, key, f"An item of {name}")
        # As in gensim, a word counts as a unit vector, and a vector keeps its length.
        total += vector * (weight / _length(vector) if isinstance(key, str) else weight)
    words = [(key, weight) for key, weight, _ in terms if isinstance(key, str)]
    return total, words, any(weight < 0 for _, weight, _ in terms)


def _queries(vectors: VectorLookup, keys: Iterable[str] | ArrayLike) -> list[Query]:
    if isinstance(keys, str):
        raise MorphembError("neighbors takes a list of words. For one word, use most_similar.")
    matrix = _numbers(keys)
    if matrix is None:
        matrix = _numbers(keys := list(each_item(keys, "words")))
    if matrix is None or matrix.ndim != 2:
        if matrix is not None and matrix.shape == (vectors.dim,):
            raise MorphembError("neighbors takes a matrix with a query in each row. For one vector, use most_similar.")
        words = string_list(keys, "words")
        return [
            Query(vector, [(word, 1.0)], {row for row in map(vectors.vocabulary.row, tokens) if row is not None})
            for vector, word, tokens in zip(unit_rows(vectors[words]), words, vectors.tokens_of(words), strict=True)
        ]
    if matrix.shape[1] != vectors.dim:
        raise MorphembError(f"The rows must have {vectors.dim} values each, not {matrix.shape[1]}.")
    if not np.isfinite(matrix).all():
        raise MorphembError(f"Row {np.isfinite(matrix).all(axis=1).argmin():,} holds NaN or infinite values.")
    return [Query(vector, [], set()) for vector in unit_rows(matrix)]


def own_rows(vectors: VectorLookup, text: str) -> set[int]:
    """The vocabulary rows that a word or phrase is made of."""
    if (row := vectors.vocabulary.row(text)) is not None:
        return {row}
    return {row for row in map(vectors.vocabulary.row, vectors.tokens(text)) if row is not None}


def _check_sizes(topn: int, limit: int | None) -> None:
    # The declared check takes as long as a whole query of a small model, so the usual values skip it.
    if type(topn) is not int or topn < 0 or not (limit is None or (type(limit) is int and limit > 0)):
        NeighborSettings(topn, limit)


def _numbers(items: Any) -> np.ndarray | None:
    """The items as a float32 array, or None if they are not all numbers."""
    if isinstance(items, list | tuple) and (not items or isinstance(items[0], str)):
        return None
    try:
        array = np.asarray(items)
    except ValueError:
        return None
    return array.astype(np.float32, copy=False) if array.dtype.kind in "fiu" and array.ndim else None


def _weighted(terms: Any, name: str) -> list[tuple[WordOrVector, float]]:
    """Each word or vector with its weight."""
    if terms is None or (type(terms) is tuple and not terms):
        return []
    if isinstance(terms, str) or not isinstance(terms, Iterable) or _is_weighted(terms):
        terms = [terms]
    elif isinstance(terms, Mapping) and all(isinstance(weight, Real) for weight in terms.values()):
        terms = terms.items()
    elif (numbers := _numbers(terms)) is not None:
        terms = np.atleast_2d(numbers) if numbers.size else []
    pairs = [(term[0], float(term[1])) if _is_weighted(term) else (term, 1.0) for term in each_item(terms, name)]
    if not all(isfinite(weight) for _, weight in pairs):
        raise MorphembError(f"A weight in {name} is NaN or infinite.")
    return pairs


def _is_weighted(term: Any) -> bool:
    """Whether it is a (word, weight) or (vector, weight) pair, as opposed to two words or two values."""
    is_pair = isinstance(term, tuple | list) and len(term) == 2 and isinstance(term[0], Iterable)
    return is_pair and isinstance(term[1], Real) and (isinstance(term, tuple) or term[1] == term[1])


def _length(vector: np.ndarray) -> float:
    return sqrt(vector.dot(vector)) or 1.0


def _without(ranking: TopRows, own: set[int]) -> TopRows:
    rows, cosines = ranking
    for row in own.intersection(rows):
        del cosines[rows.index(row)]
        rows.remove(row)
    return ranking
