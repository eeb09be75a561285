"""morph (Shapiro and Duh 2018): a token's input vector is its word's row, then its lemma's row."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from morphemb.corpus.corpus import Corpus
from morphemb.embeddings.models.model import Layout, Model, TrainedArrays, number_chosen, start_words, vocabulary
from morphemb.embeddings.models.settings import MorphSettings
from morphemb.embeddings.models.weights import InputTable, Weights, copy_rows, one_row_each
from morphemb.embeddings.settings import SkipgramSettings
from morphemb.kernels.halves import widen
from morphemb.runtime.errors import MorphembError
from morphemb.vectors.rows import row_blocks
from morphemb.vectors.tables import LemmaTable, TrainingRows
from morphemb.vectors.vectors import Vectors
from morphemb.vectors.word_index import WordIndex


@dataclass(frozen=True)
class Morph(MorphSettings, Model):
    """A width that is not given is what the other leaves of `dim`, or half of it. `word_dim=0` is lemmas alone."""

    name = "morph"
    needs_lemmas = True

    def settings(self, given: Mapping[str, Any], fallback: Mapping[str, Any] | None = None) -> SkipgramSettings:
        if self.word_dim is not None and self.lemma_dim is not None:
            given = {"dim": self.word_dim + self.lemma_dim, **given}
        settings = super().settings(given, fallback)
        word_dim, lemma_dim = self._widths(settings.dim)
        if word_dim < 0 or lemma_dim < 1 or word_dim + lemma_dim != settings.dim:
            raise MorphembError(
                f"A word part of {word_dim} and a lemma part of {lemma_dim} do not make {settings.dim} dimensions. "
                "Give --word-dim and --lemma-dim, without --dim."
            )
        return settings

    def _widths(self, dim: int) -> tuple[int, int]:
        word_dim = self.word_dim
        if word_dim is None:
            word_dim = dim // 2 if self.lemma_dim is None else dim - self.lemma_dim
        return word_dim, self.lemma_dim or dim - word_dim

    def lay_out(self, corpus: Corpus, settings: SkipgramSettings) -> Layout:
        size, words = vocabulary(corpus, settings.min_count)
        word_dim, lemma_dim = self._widths(settings.dim)
        # A rare word is dropped with its lemma, so a lemma seen only on rare words would keep its random row.
        is_used = np.bincount(corpus.entry_lemmas[words >= 0], minlength=len(corpus.lemma_counts)) > 0
        used = np.flatnonzero(is_used)
        lemmas = np.where(words >= 0, number_chosen(is_used)[corpus.entry_lemmas], -1)
        tables = [
            InputTable(size, word_dim, one_row_each(words[words >= 0]), spread=0.5),
            InputTable(len(used), lemma_dim, one_row_each(lemmas[words >= 0]), column=word_dim, spread=0.5),
        ]

        def finish(weights: Weights) -> TrainedArrays:
            table = lemma_table(corpus, words, lemmas, used, widen(weights.padded_tables[-1])[:, :lemma_dim])
            matrix = np.zeros((size, settings.dim), np.float32)
            add_lemma_means(matrix[:, word_dim:], table)
            for block in row_blocks(matrix) if word_dim else ():
                matrix[block, :word_dim] = widen(weights.padded_tables[0][block])[:, :word_dim]
            return TrainedArrays(matrix, TrainingRows(matrix[:, :word_dim], weights.output_rows()), lemmas=table)

        def start_from(weights: Weights, earlier: Vectors, rows: TrainingRows) -> None:
            start_words(weights, corpus.first_words(size), earlier, rows)
            if earlier.lemmas is not None:
                copy_rows(weights.tables[-1], lemma_places(corpus, used, earlier.lemmas), earlier.lemmas.matrix)

        return Layout([table for table in tables if table.width], number_chosen(words >= 0), words, finish, start_from)


def lemma_places(corpus: Corpus, used: np.ndarray, earlier: LemmaTable) -> np.ndarray:
    return WordIndex.of(list(map(corpus.lemmas.__getitem__, used.tolist()))).rows(earlier.lemmas)


def lemma_table(
    corpus: Corpus, words: np.ndarray, lemmas: np.ndarray, used: np.ndarray, rows: np.ndarray
) -> LemmaTable:
    """The lemmas `used` of the corpus, given each entry's word row and lemma row. Pairs are sorted by word."""
    pairs = np.flatnonzero((words >= 0) & (lemmas >= 0))
    pairs = pairs[np.argsort(words[pairs], kind="stable")]
    names = list(map(corpus.lemmas.__getitem__, used.tolist()))
    return LemmaTable(names, corpus.lemma_counts[used], rows, words[pairs], lemmas[pairs], corpus.entry_counts[pairs])


def add_lemma_means(matrix: np.ndarray, table: LemmaTable) -> None:
    """Add to each word's row the mean of its lemmas' rows, weighted by how often it had each."""
    words = table.pair_words
    shares = (table.pair_counts / np.bincount(words, table.pair_counts)[words]).astype(np.float32)
    # Each pass takes at most one lemma of a word, so that no row is added to twice at once.
    turns = np.arange(len(words)) - np.searchsorted(words, words)
    for pairs in np.split(np.argsort(turns, kind="stable"), np.cumsum(np.bincount(turns))[:-1]):
        for block in row_blocks(matrix[: len(pairs)]):
            chosen = pairs[block]
            matrix[words[chosen]] += shares[chosen, None] * table.matrix[table.pair_lemmas[chosen]]
