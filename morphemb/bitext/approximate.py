"""Approximate search by inner product, with faiss, for where exact search would take quadratic time."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from math import isqrt
from typing import Any

import numpy as np

_LISTS_PER_ROOT, _TRAINING_PER_LIST, _LEAST_TRAINING, _ITERATIONS = 3, 40, 10_000, 6


def spread(size: int, most: int) -> np.ndarray:
    """At most so many of the numbers below `size`, evenly spaced."""
    return np.arange(min(size, most)) * size // min(size, most)


def training_rows(size: int) -> np.ndarray:
    """Which of so many rows an index of them is trained on."""
    return spread(size, max(_LEAST_TRAINING, _TRAINING_PER_LIST * _LISTS_PER_ROOT * isqrt(size)))


class ApproximateIndex:
    """An inverted file of product-quantised rows, at two bits a dimension. A query reads `probes` of its lists."""

    def __init__(self, sample: np.ndarray, blocks: Iterable[np.ndarray], size: int, probes: int, threads: int) -> None:
        import faiss

        self._faiss, self._threads = faiss, threads
        lists, width = max(1, min(_LISTS_PER_ROOT * isqrt(size), len(sample) // _TRAINING_PER_LIST)), sample.shape[1]
        index: Any = faiss.index_factory(width, f"IVF{lists},PQ{width // 2}x4fs", faiss.METRIC_INNER_PRODUCT)
        index.nprobe, index.cp.niter = probes, _ITERATIONS
        self._index = index
        with self._own_threads():
            self._index.train(sample)
            for block in blocks:
                self._index.add(block)

    def search(self, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Each query's best `k` rows, which are -1 where too few were read, and their approximate products."""
        with self._own_threads():
            products, rows = self._index.search(queries, k)
        return rows, products

    @contextmanager
    def _own_threads(self) -> Iterator[None]:
        earlier = self._faiss.omp_get_max_threads()
        self._faiss.omp_set_num_threads(self._threads)
        try:
            yield
        finally:
            self._faiss.omp_set_num_threads(earlier)
