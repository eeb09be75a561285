"""Exact search for the rows of a matrix that are nearest to a query, by cosine."""

from collections.abc import Callable
from functools import cached_property
from itertools import count
from math import sqrt

import numpy as np

from morphemb.runtime.errors import MorphembError
from morphemb.vectors.projection import MAX_K, principal_directions, pruned_top_k
from morphemb.vectors.rows import row_blocks, take_rows
from morphemb.vectors.search import float32_error, inverse_norms, top_k

TopRows = tuple[list[int], list[float]]

# In a smaller matrix, a second pass costs more than a quicker first one saves.
_MIN_QUANTIZED_VALUES = 750_000
# Making the 8-bit copy takes about as long as it saves on this many queries.
_QUERIES_BEFORE_QUANTIZING = 16
# Scoring this many rows in full costs about as much as narrowing a shortlist does.
_FEW_CONTENDERS = 64
# From this many scores, the highest are quicker to find among the maxima of groups.
_MIN_GROUPED_SCORES, _GROUPS = 8192, 1024
# In a narrower matrix, handling a row's score costs more than computing it, so pruning does not help.
_MIN_PRUNED_DIM = 128
# A smaller job does not repay finding the principal directions, which takes time cubic in the dimension.
_MIN_PRUNED_QUERIES, _MIN_PRUNED_ROWS, _MAX_PRUNED_DIM = 768, 4096, 512


class CosineIndex:
    """Row j scores `query · matrix[j] / |matrix[j]| + bias[j]`. The best comes first, and of equals the lower row.

    `limit` searches only that many of the first rows.
    """

    def __init__(self, matrix: np.ndarray) -> None:
        self._matrix = matrix
        self._inverse_norms = inverse_norms(matrix)
        self._single_queries = count(1)
        self._approximate: Callable[[np.ndarray, int], tuple[np.ndarray, float]] | None = None

    def rank_each(
        self, queries: np.ndarray, k: int, limit: int | None = None, bias: np.ndarray | None = None
    ) -> list[TopRows]:
        if len(queries) == 1:
            return [self.rank(queries[0], k, limit, bias)]
        matrix, scale = self._matrix[:limit], self._inverse_norms[:limit]
        is_large = len(queries) >= _MIN_PRUNED_QUERIES and len(matrix) >= _MIN_PRUNED_ROWS
        if is_large and 0 < k <= MAX_K and self._directions is not None:
            rows, scores = pruned_top_k(queries, matrix, k, bias, scale, self._directions)
        else:
            rows, scores = top_k(queries, matrix, k, bias, scale)
        return list(zip(rows.tolist(), scores.tolist(), strict=True))

    def rank(self, query: np.ndarray, k: int, limit: int | None = None, bias: np.ndarray | None = None) -> TopRows:
        """The best `k` rows for one query, and their scores."""
        matrix, scale = self._matrix, self._inverse_norms
        if limit is not None:
            matrix, scale = matrix[:limit], scale[:limit]
        k = min(k, len(matrix))
        if k == 0:
            return [], []
        if matrix.size < _MIN_QUANTIZED_VALUES:
            scores = matrix @ query
            scores *= scale
            if bias is not None:
                scores += bias[:limit]
            rows = _leaders(scores, k)
            scores = scores.take(rows)
        else:
            rows = self._shortlist(query, k, len(matrix), bias)
            scores = self._score(query, rows, bias)
        best = (-scores).argsort(kind="stable")[:k]
        return rows.take(best).tolist(), scores.take(best).tolist()

    @cached_property
    def _directions(self) -> np.ndarray | None:
        is_suitable = _MIN_PRUNED_DIM <= self._matrix.shape[1] <= _MAX_PRUNED_DIM
        return principal_directions(self._matrix, self._inverse_norms) if is_suitable else None

    def _score(self, query: np.ndarray, rows: np.ndarray, bias: np.ndarray | None) -> np.ndarray:
        """Each row is scored on its own, so that its score is the same whichever pass listed it."""
        scores = np.empty(len(rows), np.float32)
        for block in row_blocks(self._matrix[: len(rows)]):
            np.vecdot(take_rows(self._matrix, rows[block]), query, out=scores[block])
        scores *= self._inverse_norms[rows]
        if bias is not None:
            scores += bias[rows]
        return scores

    def _shortlist(self, query: np.ndarray, k: int, size: int, bias: np.ndarray | None) -> np.ndarray:
        """Rows that are certain to include the best `k`."""
        # Only one thread draws this number, and the others go on without the copy until it is ready.
        if next(self._single_queries) == _QUERIES_BEFORE_QUANTIZING:
            from morphemb.vectors.quantization import QuantizedRows

            self._approximate = QuantizedRows(self._matrix, self._inverse_norms).products

        def contenders(scores: np.ndarray, error: float) -> np.ndarray:
            if bias is not None:
                scores += bias[:size]
            error += float32_error(len(query)) * sqrt(query.dot(query))
            rows = _leaders(scores, k, 2 * error)
            if len(rows) <= k + _FEW_CONTENDERS:
                return rows
            # The worst exact score of any k rows is at most the k-th best, which halves the margin.
            scores = scores[rows]
            floor = self._score(query, rows[_leaders(scores, k)], bias).min()
            return np.asarray(rows[scores >= floor - error])

        # Where many rows are nearly alike, reading all of them in order is quicker than gathering those.
        if self._approximate is not None and len(rows := contenders(*self._approximate(query, size))) < size // 8:
            return rows
        return contenders(self._matrix[:size] @ query * self._inverse_norms[:size], 0)


def _leaders(scores: np.ndarray, k: int, margin: float = 0) -> np.ndarray:
    """Rows that include all whose score is within `margin` of the k-th highest, or above it."""
    if len(scores) >= _MIN_GROUPED_SCORES and k <= _GROUPS // 4:
        highest = scores[: len(scores) - len(scores) % _GROUPS].reshape(-1, _GROUPS).max(axis=0)
    else:
        highest = scores.copy()
    highest.partition(-k)
    rows: np.ndarray = (scores >= highest.item(-k) - margin).nonzero()[0]
    if len(rows) < k:
        raise MorphembError("The query holds NaN, infinite or huge values, so nothing can be ranked.")
    return rows
