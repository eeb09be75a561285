"""Nearest words by cosine."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from morphemb.runtime.errors import MorphembError
from morphemb.vectors.search import top_k, unit_rows

if TYPE_CHECKING:
    from morphemb.vectors.vectors import Vectors

Key = str | np.ndarray
Keys = Key | Iterable[Key | tuple[Key, float]] | None
Neighbors = list[tuple[str, float]]


def nearest_to_sum(
    vectors: Vectors, positive: Keys, negative: Keys, topn: int, limit: int | None, written: bool
) -> Neighbors:
    # gensim's users write the weights in `negative` with their sign, and others without.
    terms = _weighted(positive) + [(key, -abs(weight)) for key, weight in _weighted(negative)]
    if not terms:
        raise MorphembError("Give at least one word or vector in positive or negative.")
    query = np.zeros(vectors.dim, np.float32)
    given: set[int] = set()
    for key, weight in terms:
        vector = vectors.vector(key)
        # As in gensim, a word counts as a unit vector, and a vector keeps its length.
        query += vector * (weight / _length(vector) if isinstance(key, str) else weight)
        given |= own_rows(vectors, key)
    return _search(vectors, query[None] / _length(query), [given], topn, limit, written)[0]


def nearest_to_each(
    vectors: Vectors, keys: Sequence[str] | np.ndarray, topn: int, limit: int | None, written: bool
) -> list[Neighbors]:
    if isinstance(keys, str):
        raise MorphembError("neighbors takes a list of words. For one word, use most_similar.")
    if isinstance(keys, np.ndarray) and keys.dtype.kind == "f":
        queries = np.array([vectors.vector(key) for key in keys], np.float32).reshape(-1, vectors.dim)
        return _search(vectors, unit_rows(queries), [set()] * len(keys), topn, limit, written)
    words = list(keys)
    return _search(
        vectors, unit_rows(vectors[words]), [own_rows(vectors, word) for word in words], topn, limit, written
    )


def own_rows(vectors: Vectors, key: Key) -> set[int]:
    """The vocabulary rows that a query is made of."""
    rows = map(vectors.vocabulary.row, vectors.tokens(key) if isinstance(key, str) else [])
    return {row for row in rows if row is not None}


def _weighted(keys: Keys) -> list[tuple[Key, float]]:
    if isinstance(keys, str) or (isinstance(keys, np.ndarray) and keys.ndim == 1):
        return [(keys, 1.0)]
    return [key if isinstance(key, tuple) else (key, 1.0) for key in (() if keys is None else keys)]


def _length(vector: np.ndarray) -> float:
    return float(float(vector.dot(vector)) ** 0.5) or 1.0


def _search(
    vectors: Vectors, units: np.ndarray, given: list[set[int]], topn: int, limit: int | None, written: bool
) -> list[Neighbors]:
    if topn < 0 or (limit is not None and limit < 1):
        raise MorphembError("topn cannot be negative, and restrict_vocab must be at least 1.")
    k = topn + max(map(len, given), default=0)
    scale = vectors.inverse_norms[:limit]
    indices, scores = top_k(units, vectors.matrix[:limit], k, scale=scale)
    results = []
    for rows, cosines, own in zip(indices.tolist(), scores.tolist(), given, strict=True):
        found = zip(rows, vectors.vocabulary.words_at(rows, written), cosines, strict=True)
        results.append([(word, cosine) for row, word, cosine in found if row not in own][:topn])
    return results
