"""An 8-bit copy of a matrix, whose approximate cosines come with a bound on their error.

One query against a large matrix waits for memory, and this copy is a quarter of the size. Each unit row u is rounded to
û, a multiple of its step, and the query q to q̂. Then

    q·u - q̂·û = q·(u - û) + (q - q̂)·û
    |q·u - q̂·û| <= |q|₁ step / 2 + |q - q̂|₂ (1 + √dim step / 2)

by the inequalities of Hölder and of Cauchy and Schwarz, as no value of u moves by more than half a step.
"""

from concurrent.futures import ThreadPoolExecutor
from math import isqrt, sqrt

import numkong
import numpy as np

from morphemb.runtime.threads import thread_count
from morphemb.vectors.rows import row_blocks

_LEVELS = 127
_TINY = 1e-30
# NumKong's product is five times as slow unless both sides of the matrix are multiples of this.
_PADDING = 16
_SHARD_VALUES = 1 << 21
# Rows are rounded in blocks that stay in the L2 cache, and those of a block share a step.
_BLOCK_VALUES = 1 << 16
# Starting a thread takes about as long as multiplying this many values.
_THREAD_COST = 1 << 22


class QuantizedRows:
    """The rows are packed for NumKong, since NumPy has no fast product of 8-bit integers.

    A packed matrix cannot be sliced, so it is kept in shards, which threads share out and a limited search skips.
    """

    def __init__(self, matrix: np.ndarray, inverse_norms: np.ndarray) -> None:
        dim = matrix.shape[1]
        self._width, self._height = _padded(dim), _padded(_SHARD_VALUES // dim)
        self._steps = np.zeros(_padded(len(matrix)), np.float32)
        self._shards = []
        codes = np.zeros((min(self._height, len(self._steps)), self._width), np.int8)
        for top in range(0, len(matrix), self._height):
            rows, scale, steps = (array[top : top + self._height] for array in (matrix, inverse_norms, self._steps))
            for block in row_blocks(rows, _BLOCK_VALUES):
                units = rows[block] * scale[block, None]
                steps[block] = step = max(units.max().item(), -units.min().item(), _TINY) / _LEVELS
                units *= 1 / step
                codes[block, :dim] = np.rint(units, out=units)
            self._shards.append(numkong.dots_pack(codes[: len(steps)], dtype="int8"))
        self._half_step = self._steps.max().item() / 2

    def products(self, query: np.ndarray, size: int) -> tuple[np.ndarray, float]:
        """The query's approximate product with each of the first `size` unit rows, and the most that any is wrong."""
        magnitudes = np.abs(query)
        step = max(magnitudes.item(magnitudes.argmax()), _TINY) / _LEVELS
        scaled = query / step
        codes = np.zeros((1, self._width), np.int8)
        codes[0, : len(query)] = rounded = np.rint(scaled)
        products, height = np.empty(len(self._steps), np.float32), self._height

        def multiply(tops: range) -> None:
            for top in tops:
                part = products[top : top + height]
                part[:] = np.asarray(numkong.dots_packed(codes, self._shards[top // height]))
                part *= self._steps[top : top + height]
                part *= step

        # Threads start one after another, so their best number grows with the square root of the work.
        tops, threads = range(0, size, height), isqrt(size * len(query) // _THREAD_COST)
        if threads > 1 and (threads := min(threads, thread_count(None))) > 1:
            # A pool that outlived the call would not survive a fork.
            with ThreadPoolExecutor(threads - 1) as pool:
                running = pool.map(multiply, [tops[first::threads] for first in range(1, threads)])
                multiply(tops[::threads])
                list(running)
        else:
            multiply(tops)
        scaled -= rounded
        rounding = step * sqrt(scaled.dot(scaled))
        error = float(magnitudes.sum()) * self._half_step + rounding * (1 + sqrt(len(query)) * self._half_step)
        return products[:size], error


def _padded(length: int) -> int:
    return length + -length % _PADDING
