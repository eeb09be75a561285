"""Exact top-k search by dot product, in blocks, so that memory does not grow with the job."""

import numpy as np

from morphemb.runtime.errors import MorphembError

_QUERIES_PER_BLOCK = 512
_SCORES_PER_BLOCK = 1 << 21


def top_k(
    queries: np.ndarray,
    candidates: np.ndarray,
    k: int,
    bias: np.ndarray | None = None,
    scale: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices and scores of each query's best `min(k, len(candidates))` candidates.

    Candidate j scores `query @ candidates[j] * scale[j] + bias[j]`. The best comes first, and of
    equal scores the lower index. With `inverse_norms(candidates)` as the scale, unit queries get
    cosines without a normalised copy of the candidates.
    """
    k = max(0, min(k, len(candidates)))
    queries = np.asarray(queries, candidates.dtype)
    indices = np.zeros((len(queries), k), np.int64)
    scores = np.zeros((len(queries), k), candidates.dtype)
    if k == 0:
        return indices, scores
    height = max(1, min(_QUERIES_PER_BLOCK, len(queries), _SCORES_PER_BLOCK // k))
    width = max(k, _SCORES_PER_BLOCK // height)
    for top in range(0, len(queries), height):
        rows = slice(top, top + height)
        for left in range(0, len(candidates), width):
            columns = slice(left, left + width)
            block = queries[rows] @ candidates[columns].T
            if scale is not None:
                block *= scale[columns]
            if bias is not None:
                block += bias[columns]
            _keep_best(block, left, indices[rows], scores[rows])
    return indices, scores


def inverse_norms(matrix: np.ndarray) -> np.ndarray:
    """One over each row's length, and 0 for a zero row, whose cosines are then 0."""
    norms = np.sqrt(np.vecdot(matrix, matrix))
    if not np.isfinite(norms).all():
        raise MorphembError("The vectors hold NaN, infinite or huge values, so they are damaged.")
    inverses: np.ndarray = np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0)
    return inverses


def unit_rows(matrix: np.ndarray) -> np.ndarray:
    """A copy whose rows have length 1; zero rows stay zero."""
    units: np.ndarray = matrix * inverse_norms(matrix)[:, None]
    return units


def float32_error(dim: int) -> float:
    """The most that rounding can part two computations of a cosine, with a bias of at most a few units."""
    return (dim + 16) * 2.0**-23


def _keep_best(block: np.ndarray, left: int, indices: np.ndarray, scores: np.ndarray) -> None:
    """Merge a block of scores, whose first column is candidate `left`, into the best so far."""
    height, k = indices.shape
    # Few scores beat the k-th best, so one comparison replaces a selection in all later blocks.
    passing = block > scores[:, -1:] if left else block >= np.partition(block, -k, axis=1)[:, -k, None]
    columns = passing.ravel().nonzero()[0]
    values = block.take(columns)
    rows, columns = np.divmod(columns, block.shape[1])
    if left > 0:
        rows = np.concatenate([np.repeat(np.arange(height), k), rows])
        columns = np.concatenate([indices.ravel(), columns + left])
        values = np.concatenate([scores.ravel(), values])
    indices[:], scores[:] = best_of_each(rows, columns, values, height, k)


def best_of_each(
    owners: np.ndarray, candidates: np.ndarray, scores: np.ndarray, queries: int, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """`top_k`'s result from some of the scores: query `owners[i]` gave `scores[i]` to `candidates[i]`."""
    counts = np.bincount(owners, minlength=queries)
    if counts.min() < k:
        raise MorphembError("The vectors hold NaN values, so they cannot be ranked.")
    best = np.lexsort((candidates, -scores, owners))[(np.cumsum(counts) - counts)[:, None] + np.arange(k)]
    return candidates[best], scores[best]
