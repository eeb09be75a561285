"""morph (Shapiro and Duh 2018): a token's input vector is its word's row, then its lemma's row."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from morphemb.corpus.corpus import Corpus
from morphemb.embeddings.models.model import Layout, Learnt, Model, start_words, vocabulary
from morphemb.embeddings.models.settings import MorphSettings
from morphemb.embeddings.models.tables import Part, RowLists, Tables, copy_rows
from morphemb.embeddings.settings import Settings
from morphemb.runtime.errors import MorphembError
from morphemb.vectors.tables import LemmaTable, TrainingRows, sum_rows
from morphemb.vectors.vectors import Vectors
from morphemb.vectors.vocabulary import Vocabulary


@dataclass(frozen=True)
class Morph(MorphSettings, Model):
    """A width that is not given is what the other leaves of `dim`, or half of it. `word_dim=0` is lemmas alone."""

    name = "morph"
    needs_lemmas = True

    def settings(self, given: Mapping[str, Any]) -> Settings:
        if self.word_dim is not None and self.lemma_dim is not None:
            given = {"dim": self.word_dim + self.lemma_dim, **given}
        settings = super().settings(given)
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

    def lay_out(self, corpus: Corpus, settings: Settings) -> Layout:
        size, words = vocabulary(corpus, settings.min_count)
        word_dim, lemma_dim = self._widths(settings.dim)
        # A rare word is dropped with its lemma, so a lemma seen only on rare words would keep its random row.
        used = np.unique(corpus.entry_lemmas[words >= 0])
        lemmas = np.where(words >= 0, np.searchsorted(used, corpus.entry_lemmas), -1)
        parts = [
            Part(word_dim, size, RowLists.single(words), spread=0.5),
            Part(lemma_dim, len(used), RowLists.single(lemmas), spread=0.5),
        ]

        def finish(tables: Tables) -> Learnt:
            table = lemma_table(corpus, words, lemmas, used, tables.parts[-1])
            matrix = np.empty((size, settings.dim), np.float32)
            matrix[:, word_dim:] = average_lemmas(table, corpus.word_counts[:size])
            if word_dim:
                matrix[:, :word_dim] = tables.parts[0]
            return Learnt(matrix, TrainingRows(matrix[:, :word_dim], tables.output_rows()), lemmas=table)

        def start_from(tables: Tables, earlier: Vectors, rows: TrainingRows) -> None:
            start_words(tables, corpus.words[:size], earlier, rows)
            if earlier.lemmas is not None:
                copy_rows(tables.parts[-1], lemma_places(corpus, used, earlier.lemmas), earlier.lemmas.matrix)

        return Layout([part for part in parts if part.width], words, finish, start_from)


def lemma_places(corpus: Corpus, used: np.ndarray, earlier: LemmaTable) -> np.ndarray:
    return Vocabulary.of([corpus.lemmas[lemma] for lemma in used.tolist()]).rows(earlier.lemmas)


def lemma_table(
    corpus: Corpus, words: np.ndarray, lemmas: np.ndarray, used: np.ndarray, rows: np.ndarray
) -> LemmaTable:
    """The lemmas `used` of the corpus, given each entry's word row and lemma row. Pairs are sorted by word."""
    pairs = np.flatnonzero((words >= 0) & (lemmas >= 0))
    pairs = pairs[np.argsort(words[pairs], kind="stable")]
    names = [corpus.lemmas[lemma] for lemma in used.tolist()]
    return LemmaTable(names, corpus.lemma_counts[used], rows, words[pairs], lemmas[pairs], corpus.entry_counts[pairs])


def average_lemmas(table: LemmaTable, word_counts: np.ndarray) -> np.ndarray:
    """For each word, the mean of its lemmas' rows, weighted by how often it had each."""
    weighted = table.matrix[table.pair_lemmas]
    weighted *= (table.pair_counts / word_counts[table.pair_words])[:, None]
    offsets = np.searchsorted(table.pair_words, np.arange(len(word_counts) + 1))
    return sum_rows(weighted, offsets, np.arange(len(weighted)))
