"""Ranking the words of one language as translations of another's: by cosine, or by CSLS (Conneau et al. 2018).

CSLS scores 2 cos(x, y) - r(x) - r(y). A word's closeness r is its mean cosine with its nearest words in the other
language, so hubs, which are near everything, lose their lead. The `aligned` retrieval adds a bonus for the words that
were linked in the training pairs, and reranks the best by their spelling and by how their other uses were linked.
"""

from typing import NamedTuple

import numpy as np

from morphemb.runtime.errors import MorphembError
from morphemb.vectors.cosine_index import TopRows
from morphemb.vectors.link_counts import Lemmas, LinkCounts
from morphemb.vectors.link_evidence import LinkEvidence
from morphemb.vectors.projection import EXCLUDED
from morphemb.vectors.rows import row_blocks, take_rows
from morphemb.vectors.search import best_of_each, inverse_norms, unit_rows
from morphemb.vectors.settings import ALIGNED, LexiconSettings
from morphemb.vectors.vectors import Vectors
from morphemb.vectors.word_forms import FormAgreement

_CSLS_NEIGHBORS = 10
# Closeness is measured to the other side's most frequent words, which keeps it linear in the vocabulary.
_CSLS_REFERENCE_WORDS = 10_000
# The weights of the cosine, of closeness and of log count. A rare word often lies nearer than the plain one ("facial"
# for "face"), so a count is worth something, up to that of a common word.
_WEIGHTS = {"cosine": (1, 0.0, 0.0), "csls": (2, 1.0, 0.0), "csls-frequency": (2, 0.5, 0.05), ALIGNED: (2, 1.25, 0.05)}
_COMMON_COUNT = 100
# In a whole dictionary, words that are rarer than so many are candidates only if they are linked. That bounds the time
# for each word.
_UNLINKED_WORDS = 40_000
_RERANKED = 10


class Queries(NamedTuple):
    """Vectors, with each one's token, or "", and the row of its word and lemma in its own vocabulary, or -1."""

    vectors: np.ndarray
    tokens: list[str]
    rows: np.ndarray
    lemma_rows: np.ndarray


class Retriever:
    """Side 0 is the source and side 1 the target. Threads that race to fill a cache store equal values."""

    def __init__(self, source: Vectors, target: Vectors, links: LinkCounts | None) -> None:
        self.sides, self.links, self.lemmas = (source, target), links, (Lemmas(source), Lemmas(target))
        self._forms = None if links is None else FormAgreement(self.sides, self.lemmas, links)
        self.stored_closeness: dict[int, np.ndarray] = {}
        self._biases: dict[tuple[int, str], np.ndarray] = {}

    def closeness(self, side: int) -> np.ndarray:
        """The closeness of each of a side's words."""
        if side not in self.stored_closeness:
            self.stored_closeness[side] = self._measure(self.sides[side].matrix, side)
        return self.stored_closeness[side]

    def rank(self, queries: Queries, settings: LexiconSettings, allowed: np.ndarray | None = None) -> list[TopRows]:
        """`allowed` marks the rows that may be returned, in a whole dictionary."""
        side, retrieval = int(settings.reverse), str(settings.retrieval)
        k = max(settings.k, _RERANKED) if retrieval == ALIGNED else settings.k
        cosine_weight, closeness_weight, _ = _WEIGHTS[retrieval]
        if retrieval == ALIGNED and self.links is None:
            raise MorphembError(
                "This model has no counts of links, which --retrieval aligned needs. Leave that out, or train again."
            )
        limit = max(_UNLINKED_WORDS, 4 * k) if retrieval == ALIGNED and allowed is not None else None
        bias = self._bias(1 - side, retrieval) if closeness_weight else None
        if allowed is not None:
            k = min(k, int(allowed[:limit].sum()))
            bias = np.where(allowed, np.float32(0) if bias is None else bias, EXCLUDED)
        scaled = cosine_weight * unit_rows(queries.vectors)
        rankings = self.sides[1 - side].cosine_index.rank_each(scaled, k, limit, None if bias is None else bias[:limit])
        if not closeness_weight or not rankings:
            return rankings
        rows, scores = (np.array(column) for column in zip(*rankings, strict=True))
        if retrieval == ALIGNED and bias is not None and rows.size:
            assert self.links is not None and self._forms is not None
            evidence = LinkEvidence(self.sides, self.lemmas, self.links, side, queries.rows, queries.lemma_rows)
            rows, scores = self._with_links(side, evidence, scaled, bias, rows, scores)
            scores += self._forms.bonuses(side, queries.tokens, queries.lemma_rows, rows) + evidence.corrections(rows)
            best = np.argsort(-scores, kind="stable")[:, : settings.k]
            rows, scores = np.take_along_axis(rows, best, 1), np.take_along_axis(scores, best, 1)
        stored = self.stored_closeness.get(side)
        if stored is None:
            closeness = self._measure(queries.vectors, side)
        else:
            closeness = stored[queries.rows]
            if (unseen := queries.rows < 0).any():
                closeness[unseen] = self._measure(queries.vectors[unseen], side)
        return list(zip(rows.tolist(), (scores - closeness_weight * closeness[:, None]).tolist(), strict=True))

    def _with_links(
        self,
        side: int,
        evidence: LinkEvidence,
        scaled: np.ndarray,
        bias: np.ndarray,
        rows: np.ndarray,
        scores: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The best of the nearest `rows` and the linked ones."""
        owners, linked = evidence.candidates()
        near = np.repeat(np.arange(len(rows)), rows.shape[1])
        is_new = ~np.isin(owners << 32 | linked, near << 32 | rows.ravel())
        owners, linked = owners[is_new], linked[is_new]
        totals = np.append(scores, _scores(self.sides[1 - side], bias, scaled, owners, linked))
        owners, candidates = np.append(near, owners), np.append(rows, linked)
        return best_of_each(owners, candidates, totals + evidence.bonuses(owners, candidates), *rows.shape)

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


def _scores(into: Vectors, bias: np.ndarray, queries: np.ndarray, owners: np.ndarray, rows: np.ndarray) -> np.ndarray:
    scores: np.ndarray = bias[rows]
    for block in row_blocks(np.broadcast_to(queries[0], (len(rows), into.dim)), 1 << 16):
        vectors = take_rows(into.stored_rows, rows[block])
        scores[block] += np.vecdot(queries[owners[block]], vectors) * inverse_norms(vectors)
    return scores
