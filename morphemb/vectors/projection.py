"""Exact search for many queries, pruned by the matrix's principal components.

Many queries against many rows wait for arithmetic. Split a unit row u and a query q into their heads, which lie in the
leading principal directions, and their tails. By Cauchy and Schwarz,

    q·u <= head(q)·head(u) + |tail(q)| |tail(u)|

which is a product of much shorter vectors. Only rows whose bound reaches the k-th best of some exact scores are scored
in full. In vectors that are not whitened, such as bilingual ones, that is about one row in a thousand.
"""

import numpy as np

from morphemb.vectors.rows import row_blocks
from morphemb.vectors.search import best_of_each, float32_error, top_k

MAX_K = 32
# A bias that keeps a row out of the results. Infinity would turn into NaN in a matrix product.
EXCLUDED = np.float32(-1e30)

_SAMPLED_ROWS = 2000
_HEAD_VARIANCE = 0.92
# The best bound of each of this many groups of rows is a cheap guess at the best rows.
_GROUPS = 4 * MAX_K
_BOUNDS_PER_BLOCK = 1 << 22
_FEWEST_QUERIES_PER_BLOCK = 64
# Scoring a gathered row costs about as much as this many rows of a matrix product.
_GATHER_COST = 150


def principal_directions(matrix: np.ndarray, inverse_norms: np.ndarray) -> np.ndarray | None:
    """The directions of the heads, as columns. None if the variance is spread too evenly for them to save work."""
    sample = slice(None, None, len(matrix) // _SAMPLED_ROWS + 1)
    units = matrix[sample] * inverse_norms[sample, None]
    variances, directions = np.linalg.eigh((units.T @ units).astype(np.float64))
    size = 1 + int(np.cumsum(variances[::-1]).searchsorted(_HEAD_VARIANCE * variances.sum()))
    return directions[:, -size:].astype(np.float32) if 2 * size <= len(variances) else None


def pruned_top_k(
    queries: np.ndarray, matrix: np.ndarray, k: int, bias: np.ndarray | None, scale: np.ndarray, directions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`top_k`, where `scale` gives the rows unit length and `k` is from 1 to MAX_K."""
    bias = np.zeros(len(matrix), np.float32) if bias is None else bias
    # Rows are dealt to the groups in turn, since the best ones tend to be of like frequency, and so to lie together.
    order = np.arange(len(matrix) + -len(matrix) % _GROUPS).reshape(-1, _GROUPS).T.ravel()
    short_rows = np.zeros((len(order), directions.shape[1] + 2), np.float32)
    short_rows[: len(matrix), :-1] = _shorten(matrix, directions) * scale[:, None]
    short_rows[:, -1] = np.pad(bias, (0, len(order) - len(bias)), constant_values=2 * EXCLUDED)
    short_rows = short_rows[order]
    short_queries = np.column_stack([_shorten(queries, directions), np.ones(len(queries), np.float32)])
    errors = 2 * float32_error(matrix.shape[1]) * np.linalg.norm(queries, axis=1)

    def score(owners: np.ndarray, rows: np.ndarray) -> np.ndarray:
        parts = row_blocks(np.broadcast_to(matrix[0], (len(rows), matrix.shape[1])))
        products = np.concatenate([np.vecdot(queries[owners[part]], matrix[rows[part]]) for part in parts])
        return np.asarray(products * scale[rows] + bias[rows])

    indices, scores = np.empty((len(queries), k), np.int64), np.empty((len(queries), k), np.float32)
    height = max(_FEWEST_QUERIES_PER_BLOCK, _BOUNDS_PER_BLOCK // len(matrix))
    for top in range(0, len(queries), height):
        block = slice(top, top + height)
        bounds = short_queries[block] @ short_rows.T
        guesses = bounds.reshape(len(bounds), _GROUPS, -1).argmax(axis=2) + np.arange(_GROUPS) * (len(order) // _GROUPS)
        guesses = np.take_along_axis(guesses, np.take_along_axis(bounds, guesses, 1).argsort()[:, -2 * k :], 1)
        exact = score(top + np.arange(guesses.size) // (2 * k), order[guesses.ravel()]).reshape(guesses.shape)
        passing = bounds >= (np.sort(exact)[:, -k] - errors[block])[:, None]
        if np.count_nonzero(passing) * _GATHER_COST > passing.size:
            indices[top:], scores[top:] = top_k(queries[top:], matrix, k, bias, scale)
            break
        owners, places = np.divmod(passing.ravel().nonzero()[0], len(order))
        rows = order[places]
        indices[block], scores[block] = best_of_each(owners, rows, score(top + owners, rows), len(bounds), k)
    return indices, scores


def _shorten(vectors: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Each vector's head, and then the length of its tail, rounded up."""
    heads = vectors @ directions
    squares = np.vecdot(vectors, vectors) * (1 + float32_error(vectors.shape[1])) - np.vecdot(heads, heads)
    return np.column_stack([heads, np.sqrt(np.maximum(squares, 0))])
