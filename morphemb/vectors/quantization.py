"""An 8-bit copy of a matrix, whose approximate cosines come with a bound on their error.

One query against a large matrix waits for memory, and this copy is a quarter of the size. Each unit row u is rounded to
û, a multiple of its own step, and the query q to q̂. Then

    q·u - q̂·û = q·(u - û) + (q - q̂)·û
    |q·u - q̂·û| <= |q|₁ step / 2 + |q - q̂|₂ (1 + √dim step / 2)

by the inequalities of Hölder and of Cauchy and Schwarz, as no value of u moves by more than half a step.
"""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from math import isqrt

import numkong
import numpy as np

from morphemb.runtime.threads import thread_count
from morphemb.vectors.rows import row_blocks

_LEVELS = 127
# Starting a thread takes about as long as multiplying this many values.
_THREAD_COST = 1 << 20


class QuantizedRows:
    def __init__(self, matrix: np.ndarray, inverse_norms: np.ndarray) -> None:
        self._codes = np.empty(matrix.shape, np.int8)
        self._steps = np.empty(len(matrix), np.float32)
        for block in row_blocks(matrix):
            self._codes[block], self._steps[block] = _quantize(matrix[block])
        self._steps *= inverse_norms
        self._half_step = float(self._steps.max()) / 2

    def products(self, query: np.ndarray, size: int) -> tuple[np.ndarray, float]:
        """The query's approximate product with each of the first `size` unit rows, and the most that any is wrong."""
        [codes], [step] = _quantize(query[None])
        products = np.empty(size, np.float32)

        def multiply(start: int, stop: int) -> None:
            # NumPy has no fast product of 8-bit integers.
            numkong.dot(self._codes[start:stop], codes, out=products[start:stop])
            products[start:stop] *= self._steps[start:stop] * step

        # Threads start one after another, so their best number grows with the square root of the work.
        threads = max(1, min(thread_count(None), isqrt(size * len(query) // _THREAD_COST)))
        first, *others = pairwise(size * thread // threads for thread in range(threads + 1))
        # A pool that outlived the call would not survive a fork.
        with ThreadPoolExecutor(threads) as pool:
            running = [pool.submit(multiply, *share) for share in others]
            multiply(*first)
        for future in running:
            future.result()
        rounding = float(np.linalg.norm(query - codes * step))
        error = float(np.abs(query).sum()) * self._half_step + rounding * (1 + len(query) ** 0.5 * self._half_step)
        return products, error


def _quantize(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row as whole numbers from -127 to 127, and its step."""
    steps = np.maximum(np.abs(rows).max(axis=1) / _LEVELS, np.finfo(np.float32).tiny)
    scaled = rows / steps[:, None]
    return np.rint(scaled, out=scaled).astype(np.int8), steps
