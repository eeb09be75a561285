"""A second pass over a scanned text, which chooses each token's analysis by its neighbours."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from morphemb.context.lattice import LINE_END
from morphemb.context.model import ContextModel
from morphemb.corpus.scanning import Scan
from morphemb.runtime.ragged import Ragged
from morphemb.text.pipeline import Expansion, Pipeline
from morphemb.text.strings import gather
from morphemb.text.word_lattice import WordLattice

_REPLAYED_BYTES = 1 << 20


class ChosenScan:
    """Like a Scan, but in place of the distinct strings it has the lattice's rows that were chosen."""

    def __init__(self, paths: Iterator[np.ndarray], size: int, scratch: IO[bytes]) -> None:
        counts, in_order = np.zeros(size, np.int64), []
        for rows in paths:
            new, places = np.unique(rows[counts[rows] == 0], return_index=True)
            in_order.append(new[np.argsort(places)])
            np.add.at(counts, rows, 1)
            scratch.write(rows.data)
        # In order of first appearance.
        self.rows = np.concatenate(in_order)
        self.rows = self.rows[self.rows != LINE_END]
        self.counts, self.lines = counts[self.rows], int(counts[LINE_END])
        self._size, self._scratch = size, scratch

    def replay(self, offsets: np.ndarray, values: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        runs = np.zeros((self._size, 2), np.int64)
        runs[self.rows] = np.stack([offsets[:-1], offsets[1:]], axis=1)
        self._scratch.seek(0)
        while block := bytearray(self._scratch.read(_REPLAYED_BYTES)):
            yield gather(np.frombuffer(block, np.int32), runs, values)


@contextmanager
def choose_in_context(
    scan: Scan, strings: Sequence[str], pipeline: Pipeline, model: ContextModel, threads: int, learn: bool, folder: Path
) -> Iterator[tuple[ChosenScan, Expansion]]:
    """`strings` are the Scan's, in the language's own script."""
    words = WordLattice(pipeline.processor)
    firsts, evidence = words.add_strings(strings, threads, scan.counts if learn else None)
    blocks = (np.insert(ids, line_ends, LINE_END) for ids, line_ends in scan.replay(firsts.offsets, firsts.values))
    with tempfile.TemporaryFile(dir=folder) as scratch:
        chosen = ChosenScan(words.lattice.best_paths(blocks, model.table, threads), len(words.lattice), scratch)
        typed, analyses = words.analyses(chosen.rows.tolist())
        del words
        each = Ragged(np.arange(len(typed) + 1), np.arange(len(typed), dtype=np.int32))
        entries = pipeline.processor.entries(each, typed, analyses, chosen.counts, spellings=True)
        yield chosen, Expansion(**vars(entries), pipeline=pipeline.with_evidence(evidence))
