"""Partial whitening: evening out the directions of a vector space.

A few directions, which mostly tell frequency and topic, hold much of the variance and so dominate every cosine.
"""

import numpy as np

from morphemb.vectors.rows import row_blocks


def partial_whitening(matrix: np.ndarray, strength: float = 1) -> np.ndarray:
    """The symmetric map that divides each variance above the mean by (variance / mean) ** strength.

    Raising the weak directions too would only bring out their noise.
    """
    moments = np.zeros((matrix.shape[1],) * 2)
    for block in row_blocks(matrix):
        moments += matrix[block].T @ matrix[block]
    variances, directions = np.linalg.eigh(moments)
    mean = max(variances.mean(), np.finfo(float).tiny)
    scaled: np.ndarray = directions * (mean / np.maximum(variances, mean)) ** (strength / 2) @ directions.T
    return scaled.astype(np.float32)
