"""Ranking the words of one language as translations of another's: by cosine, or by CSLS (Conneau et al. 2018).

CSLS scores 2 cos(x, y) - r(x) - r(y). A word's closeness r is its mean cosine with its nearest words in the other
language, so hubs, which are near everything, lose their lead.
"""

import numpy as np

from morphemb.vectors.cosine_index import TopRows
from morphemb.vectors.projection import EXCLUDED
from morphemb.vectors.rows import row_blocks
from morphemb.vectors.search import unit_rows
from morphemb.vectors.settings import LexiconSettings
from morphemb.vectors.vectors import Vectors

_CSLS_NEIGHBORS = 10
# Closeness is measured to the other side's most frequent words, which keeps it linear in the vocabulary.
_CSLS_REFERENCE_WORDS = 10_000
# The weights of the cosine, of closeness and of log count. A rare word often lies nearer than the plain one ("facial"
# for "face"), so a count is worth something, up to that of a common word.
_WEIGHTS = {"cosine": (1, 0.0, 0.0), "csls": (2, 1.0, 0.0), "csls-frequency": (2, 0.5, 0.05)}
_COMMON_COUNT = 100


class Retriever:
    """Side 0 is the source and side 1 the target. Threads that race to fill a cache store equal values."""

    def __init__(self, source: Vectors, target: Vectors) -> None:
        self.sides = source, target
        self.stored_closeness: dict[int, np.ndarray] = {}
        self._biases: dict[tuple[int, str], np.ndarray] = {}

    def closeness(self, side: int) -> np.ndarray:
        """The closeness of each of a side's words."""
        if side not in self.stored_closeness:
            self.stored_closeness[side] = self._measure(self.sides[side].matrix, side)
        return self.stored_closeness[side]

    def rank(
        self, queries: np.ndarray, rows: np.ndarray, settings: LexiconSettings, allowed: np.ndarray | None
    ) -> list[TopRows]:
        """`rows` has each query's row in its own vocabulary, or -1. `allowed` marks the rows that may be returned."""
        side, retrieval, k = int(settings.reverse), str(settings.retrieval), settings.k
        cosine_weight, closeness_weight, _ = _WEIGHTS[retrieval]
        bias = self._bias(1 - side, retrieval) if closeness_weight else None
        if allowed is not None:
            k = min(k, int(allowed.sum()))
            bias = np.where(allowed, np.float32(0) if bias is None else bias, EXCLUDED)
        rankings = self.sides[1 - side].cosine_index.rank_each(cosine_weight * unit_rows(queries), k, bias=bias)
        if not closeness_weight:
            return rankings
        stored = self.stored_closeness.get(side)
        if stored is None:
            closeness = self._measure(queries, side)
        else:
            closeness = stored[rows]
            closeness[rows < 0] = self._measure(queries[rows < 0], side)
        return [
            (best, [score - own for score in scores])
            for (best, scores), own in zip(rankings, (closeness_weight * closeness).tolist(), strict=True)
        ]

    def _bias(self, side: int, retrieval: str) -> np.ndarray:
        if (side, retrieval) not in self._biases:
            _, closeness_weight, count_weight = _WEIGHTS[retrieval]
            log_counts = np.log(self.sides[side].counts.clip(1, _COMMON_COUNT), dtype=np.float32)
            self._biases[side, retrieval] = count_weight * log_counts - closeness_weight * self.closeness(side)
        return self._biases[side, retrieval]

    def _measure(self, matrix: np.ndarray, side: int) -> np.ndarray:
        """The closeness of any vectors of a side."""
        index, means = self.sides[1 - side].cosine_index, np.zeros(len(matrix), np.float32)
        for block in row_blocks(matrix):
            nearest = index.rank_each(unit_rows(matrix[block]), _CSLS_NEIGHBORS, _CSLS_REFERENCE_WORDS)
            means[block] = np.mean([cosines for _, cosines in nearest], axis=1)
        return means
