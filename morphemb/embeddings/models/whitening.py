"""Partial whitening: evening out the directions of a vector space.

A few directions, which mostly tell frequency and topic, hold much of the variance and so dominate every cosine.
"""

import numpy as np

from morphemb.kernels.halves import narrow, widen
from morphemb.vectors.rows import row_blocks


def partial_whitening(matrix: np.ndarray) -> np.ndarray:
    """The symmetric map after which no direction of the rows has more variance than the mean direction had."""
    moments = np.zeros((matrix.shape[1],) * 2)
    for block in row_blocks(matrix):
        moments += matrix[block].T @ matrix[block]
    variances, directions = np.linalg.eigh(moments)
    ceiling = max(variances.mean(), np.finfo(float).tiny)
    scaled: np.ndarray = directions * np.sqrt(ceiling / np.maximum(variances, ceiling)) @ directions.T
    return scaled.astype(np.float32)


def transform(rows: np.ndarray, scale: float, mean: np.ndarray, whitening: np.ndarray | None) -> None:
    """rows = (scale * rows - mean) @ whitening, in place. Rows of float16 come with their padding."""
    padding, is_half = (0, rows.shape[1] - len(mean)), rows.dtype == np.float16
    square = None if whitening is None else np.pad(scale * whitening, padding)
    shift = np.pad(mean if whitening is None else mean @ whitening, padding)
    for block in row_blocks(rows):
        values = widen(rows[block]) if is_half else rows[block]
        values = scale * values if square is None else values @ square
        values -= shift
        if is_half:
            narrow(values, rows[block])
        else:
            rows[block] = values
