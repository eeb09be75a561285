"""Nearest words, for queries in any of the forms that gensim takes."""

from collections.abc import Iterable, Mapping
from math import isfinite, sqrt
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from morphemb.runtime.arguments import check_string, each_item, string_list
from morphemb.runtime.errors import MorphembError
from morphemb.vectors.cosine_index import CosineIndex, TopRows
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


def nearest_to_sum(
    vectors: VectorLookup,
    index: CosineIndex,
    positive: Terms,
    negative: Terms,
    topn: int,
    limit: int | None,
    written: bool,
) -> Neighbors:
    _check_sizes(topn, limit)
    if isinstance(positive, str) and type(negative) is tuple and not negative:
        query, own = vectors[positive], own_rows(vectors, positive)
    else:
        terms = [(key, weight, "positive") for key, weight in _weighted(positive, "positive")]
        # gensim's users write the weights in `negative` with their sign, and others without.
        terms += [(key, -abs(weight), "negative") for key, weight in _weighted(negative, "negative")]
        if not terms:
            raise MorphembError("Give at least one word or vector in positive or negative.")
        query, own = np.zeros(vectors.dim, np.float32), set()
        for key, weight, name in terms:
            vector = as_vector(vectors, key, f"An item of {name}")
            # As in gensim, a word counts as a unit vector, and a vector keeps its length.
            if isinstance(key, str):
                weight /= _length(vector)
                own |= own_rows(vectors, key)
            query += vector * weight
    ranking = index.rank(query / _length(query), topn + len(own), limit)
    return _without(vectors, ranking, own, topn, written)


def nearest_to_each(
    vectors: VectorLookup,
    index: CosineIndex,
    keys: Iterable[str] | ArrayLike,
    topn: int,
    limit: int | None,
    written: bool,
) -> list[Neighbors]:
    _check_sizes(topn, limit)
    if isinstance(keys, str):
        raise MorphembError("neighbors takes a list of words. For one word, use most_similar.")
    queries = _numbers(keys)
    if queries is None:
        queries = _numbers(keys := list(each_item(keys, "words")))
    if queries is None or queries.ndim != 2:
        if queries is not None and queries.shape == (vectors.dim,):
            raise MorphembError("neighbors takes a matrix with a query in each row. For one vector, use most_similar.")
        words = string_list(keys, "words")
        queries, rows = vectors[words], vectors.vocabulary.row
        owns = [{row for row in map(rows, tokens) if row is not None} for tokens in vectors.tokens_of(words)]
    elif queries.shape[1] != vectors.dim:
        raise MorphembError(f"The rows must have {vectors.dim} values each, not {queries.shape[1]}.")
    elif not np.isfinite(queries).all():
        raise MorphembError(f"Row {np.isfinite(queries).all(axis=1).argmin():,} holds NaN or infinite values.")
    else:
        owns = [set()] * len(queries)
    rankings = index.rank_each(unit_rows(queries), topn + max(map(len, owns), default=0), limit)
    return [_without(vectors, ranking, own, topn, written) for ranking, own in zip(rankings, owns, strict=True)]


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


def _without(vectors: VectorLookup, ranking: TopRows, own: set[int], topn: int, written: bool) -> Neighbors:
    """The ranking as words, less those of the query."""
    rows, cosines = ranking
    for row in own.intersection(rows):
        del cosines[rows.index(row)]
        rows.remove(row)
    return list(zip(vectors.vocabulary.words_at(rows[:topn], written), cosines, strict=False))
