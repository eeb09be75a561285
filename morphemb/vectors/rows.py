"""Work on the rows of large matrices, in pieces that stay in the cache."""

from collections.abc import Iterator
from math import prod
from typing import Any, Protocol

import numpy as np

# Gathered rows are summed while they are still in the L2 cache.
_GATHERED_VALUES = 1 << 17
_BLOCK_VALUES = 1 << 19


class Rows(Protocol):
    """A matrix, or the coded rows of a shrunk model."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __len__(self) -> int: ...

    def __getitem__(self, rows: Any, /) -> np.ndarray: ...


class RowStore:
    """Has rows that may be coded. Reading some through `stored_rows` decodes only those."""

    stored_rows: Rows

    @property
    def matrix(self) -> np.ndarray:
        """All the rows. A shrunk model decodes them on first use."""
        return np.asarray(self.stored_rows)

    @matrix.setter
    def matrix(self, rows: np.ndarray) -> None:
        self.stored_rows = rows


def row_blocks(array: Rows, values: int = _BLOCK_VALUES) -> Iterator[slice]:
    """Slices of a few megabytes each, for work that would otherwise copy a whole table."""
    step = max(1, values // max(1, prod(array.shape[1:])))
    return (slice(start, min(start + step, len(array))) for start in range(0, len(array), step))


def take_rows(matrix: Rows, rows: np.ndarray) -> np.ndarray:
    # take() is quicker than indexing, but copies the whole of a matrix that is not contiguous.
    return matrix.take(rows, 0) if isinstance(matrix, np.ndarray) and matrix.flags.c_contiguous else matrix[rows]


def sum_rows(matrix: Rows, offsets: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Sum `matrix[rows[offsets[i]:offsets[i + 1]]]` for each i.

    This is a product with a sparse matrix, but importing scipy.sparse takes longer than most queries do.
    """
    lengths = np.diff(offsets)
    sums = np.zeros((len(lengths), matrix.shape[1]), np.float32)
    budget = max(1, _GATHERED_VALUES // max(1, matrix.shape[1]))
    # Lists of equal length are gathered together, which is several times as fast as reduceat.
    for length in set(lengths.tolist()) - {0}:
        lists = np.flatnonzero(lengths == length)
        step = max(1, budget // length)
        for start in range(0, len(lists), step):
            chosen = lists[start : start + step]
            for first in range(0, length, budget):
                positions = offsets[chosen] + np.arange(first, min(first + budget, length))[:, None]
                sums[chosen] += take_rows(matrix, rows[positions]).sum(axis=0, dtype=np.float32)
    return sums


def mean_rows(matrix: Rows, offsets: np.ndarray, rows: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """`sum_rows` divided by `counts`, with zeros where the count is 0."""
    sums = sum_rows(matrix, offsets, rows)
    sums /= np.maximum(counts, 1).astype(np.float32)[:, None]
    return sums
