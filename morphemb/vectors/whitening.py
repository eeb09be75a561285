"""Partial whitening: evening out the directions of a vector space.

A few directions, which mostly tell frequency and topic, hold much of the variance and so dominate every cosine.
"""

import numpy as np

from morphemb.vectors.rows import row_blocks


def partial_whitening(matrix: np.ndarray, largest_share: float = 0) -> np.ndarray:
    """The symmetric map that caps each direction's variance at the mean, or at `largest_share` of all if more."""
    moments = np.zeros((matrix.shape[1],) * 2)
    for block in row_blocks(matrix):
        moments += matrix[block].T @ matrix[block]
    variances, directions = np.linalg.eigh(moments)
    ceiling = max(variances.mean(), largest_share * variances.sum(), np.finfo(float).tiny)
    scaled: np.ndarray = directions * np.sqrt(ceiling / np.maximum(variances, ceiling)) @ directions.T
    return scaled.astype(np.float32)
