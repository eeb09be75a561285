"""The candidate analyses of a text's typed tokens, written out only when one is chosen."""

import threading
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import numpy as np

from morphemb.context.lattice import Lattice
from morphemb.languages.analyzer import Analyses, Evidence
from morphemb.languages.candidates import Candidates
from morphemb.runtime.ragged import Ragged
from morphemb.text.expansion import chunks, number_tokens
from morphemb.text.processor import Processor


class WordLattice:
    """Safe to share among threads."""

    def __init__(self, processor: Processor) -> None:
        self.processor, self.lattice = processor, Lattice()
        self._lock = threading.Lock()
        # For each call of the analyser: its first row, and its typed tokens with their candidates.
        self._firsts: list[int] = []
        self._batches: list[tuple[list[str], Candidates]] = []

    def add_tokens(self, typed: list[str], threads: int | None = None) -> np.ndarray:
        """Each typed token's first row."""
        return self._add(typed, self.processor.candidates(typed, threads))

    def _add(self, typed: list[str], found: Candidates) -> np.ndarray:
        with self._lock:
            first = self.lattice.add(typed, found)
            self._batches.append((typed, found))
            self._firsts.append(first)
        firsts: np.ndarray = (found.offsets[:-1] + first).astype(np.int32)
        return firsts

    def add_strings(
        self, strings: Sequence[str], threads: int, counts: np.ndarray | None = None
    ) -> tuple[Ragged, Evidence | None]:
        """The first rows of each string's typed tokens. With the strings' `counts`, the analyser first learns."""
        processor, evidence = self.processor, None
        rows, typed = number_tokens(map(processor.split, chunks(strings)), threads)
        if counts is None:
            found = processor.candidates(typed, threads)
        else:
            counts = np.bincount(rows.values, np.repeat(counts, rows.lengths), len(typed))
            found, evidence = processor.analyzer.learn_candidates(processor.recognizable(typed), counts, threads)
        return Ragged(rows.offsets, self._add(typed, found)[rows.values]), evidence

    def analyses(self, rows: list[int]) -> tuple[list[str], Analyses]:
        """The typed token and the analysis of each row. The rows must rise, unless all were added in one call."""
        words: list[str] = []
        joined, done = Analyses.blank(0), 0
        while done < len(rows):
            number = bisect_right(self._firsts, rows[done]) - 1
            first, (typed, found) = self._firsts[number], self._batches[number]
            stop = bisect_left(rows, first + len(found.lemmas), done)
            own = [row - first for row in rows[done:stop]]
            words += map(typed.__getitem__, found.offsets[1:].searchsorted(own, "right").tolist())
            part = found.analyses(own)
            joined = joined + part if done else part
            done = stop
        return words, joined
