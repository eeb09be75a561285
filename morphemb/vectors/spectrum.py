"""Evening out the directions of a vector space.

A few directions, which mostly tell frequency and topic, hold much of the variance and so dominate every cosine.
"""

import numpy as np

from morphemb.vectors.tables import row_blocks


def damping(matrix: np.ndarray) -> np.ndarray:
    """The symmetric map after which no direction of the rows has more variance than the mean direction had."""
    moments = np.zeros((matrix.shape[1],) * 2)
    for block in row_blocks(matrix):
        moments += matrix[block].T @ matrix[block]
    variances, directions = np.linalg.eigh(moments)
    ceiling = max(variances.mean(), np.finfo(float).tiny)
    scaled: np.ndarray = directions * np.sqrt(ceiling / np.maximum(variances, ceiling)) @ directions.T
    return scaled.astype(np.float32)


def transform(rows: np.ndarray, square: np.ndarray) -> None:
    for block in row_blocks(rows):
        rows[block] = rows[block] @ square
