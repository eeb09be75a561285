"""Running the alignment kernel on encoded text, on several threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from morphemb.bitext.tokens import EncodedLines, TokenTable
from morphemb.kernels.alignment import (
    MAX_TOKENS,
    Chances,
    Workspace,
    link_pairs,
    make_workspace,
    pool_sentences,
    score_pairs,
)
from morphemb.kernels.simd import LINE, aligned_zeros
from morphemb.runtime.ragged import Ragged, cut_spans
from morphemb.vectors.search import unit_rows
from morphemb.vectors.shared_space import projections
from morphemb.vectors.vectors import Vectors

T = TypeVar("T")
Sides = tuple[Ragged, Ragged]

_LINKING, _SCORING = Chances(unexplained=0.1, floor=0.1), Chances(unexplained=0.15, floor=0.0)
_LINK_THRESHOLD = 0.3
_PAIRS_PER_JOB = 1024
_MOST_STRINGS = 1_000_000


def line_spans(tokens: Sides, sources: np.ndarray | None = None, targets: np.ndarray | None = None) -> np.ndarray:
    """[pair, side, (start, stop)] for these lines of each side, or for all lines in order."""
    lines = [np.arange(len(side)) if own is None else own for side, own in zip(tokens, (sources, targets), strict=True)]
    return np.stack([side.offsets[own[:, None] + (0, 1)] for side, own in zip(tokens, lines, strict=True)], axis=1)


class Aligner:
    """Links and scores pairs of stretches of text that it has encoded."""

    def __init__(self, source: Vectors, target: Vectors, threads: int) -> None:
        self._sides, self._projections, self.threads = (source, target), projections(source, target, LINE), threads
        self.tables = list(map(TokenTable, self._sides, self._projections))

    def bounded(self) -> "Aligner":
        """For a job that streams: this aligner or, if it has grown large, one that has encoded nothing."""
        is_large = sum(len(table.tokens_of_strings) for table in self.tables) > _MOST_STRINGS
        return Aligner(*self._sides, self.threads) if is_large else self

    def encode(self, lines: Sequence[Sequence[str]]) -> list[EncodedLines]:
        with ThreadPoolExecutor(self.threads) as pool:
            return list(pool.map(TokenTable.encode, self.tables, lines))

    def tokens(self, lines: Sequence[Sequence[str]]) -> Sides:
        source, target = self.encode(lines)
        return source.tokens, target.tokens

    def link(self, tokens: Sides, spans: np.ndarray) -> np.ndarray:
        """[link, side]: the positions in `tokens` of the links' ends, in order."""

        def link_some(some: np.ndarray, work: Workspace) -> np.ndarray:
            links = np.empty((int(np.diff(some).sum() / (2 * _LINK_THRESHOLD)) + len(some), 2), np.int64)
            return links[: link_pairs(*self._arguments(tokens), some, _LINKING, _LINK_THRESHOLD, work, links)]

        return np.concatenate(self._run(link_some, cut_spans(spans, MAX_TOKENS)[0]))

    def score(self, tokens: Sides, spans: np.ndarray) -> np.ndarray:
        """[pair, side]: the log-likelihood ratio of the side given the other."""

        def score_some(some: np.ndarray, work: Workspace) -> np.ndarray:
            scores = np.zeros((len(some), 2), np.float32)
            score_pairs(*self._arguments(tokens), some, _SCORING, work, scores)
            return scores

        pieces, pairs = cut_spans(spans, MAX_TOKENS)
        scores = np.concatenate(self._run(score_some, pieces))
        return scores if len(pieces) == len(spans) else np.add.reduceat(scores, pairs.searchsorted(range(len(spans))))

    def sentence_vectors(self, side: int, tokens: Ragged) -> np.ndarray:
        """The weighted sum of each line's tokens, with unit length."""
        table = self.tables[side]
        sums = aligned_zeros(len(tokens), table.types.units.shape[1])
        pool_sentences(table.types.units, table.weights, tokens.values, tokens.offsets, sums)
        return unit_rows(sums)

    def _arguments(self, tokens: Sides) -> tuple[object, ...]:
        return self.tables[0].types, self.tables[1].types, (tokens[0].values, tokens[1].values)

    def _run(self, work_on: Callable[[np.ndarray, Workspace], T], spans: np.ndarray) -> list[T]:
        def run_job(start: int) -> T:
            return work_on(spans[start : start + _PAIRS_PER_JOB], make_workspace(self._projections[0].width))

        with ThreadPoolExecutor(self.threads) as pool:
            return list(pool.map(run_job, range(0, max(1, len(spans)), _PAIRS_PER_JOB)))
