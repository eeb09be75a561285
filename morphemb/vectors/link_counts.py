"""How often the words of two languages were aligned with each other in the pairs that a model was trained on."""

from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from morphemb.runtime.errors import MorphembError
from morphemb.runtime.ragged import Ragged
from morphemb.runtime.storage import damaged, load_array
from morphemb.vectors.vectors import Vectors

# A side's word is in column 2 * side, and its lemma in the next.
WORD, LEMMA, COUNT = 0, 1, 4


class Lemmas:
    """One lemma for each word of a side: its commonest. In a model without lemmas, a word is its own."""

    def __init__(self, vectors: Vectors) -> None:
        self._vectors, self._table = vectors, vectors.lemmas

    @cached_property
    def of_words(self) -> np.ndarray:
        """Each word's lemma row, and then -1, for a word that has no row."""
        rows = np.append(np.arange(len(self._vectors)), -1)
        if self._table is not None:
            rising = np.argsort(self._table.pair_counts, kind="stable")
            rows[:] = -1
            rows[self._table.pair_words[rising]] = self._table.pair_lemmas[rising]
        return rows

    @property
    def counts(self) -> np.ndarray:
        return self._vectors.counts if self._table is None else self._table.counts

    def headwords(self) -> np.ndarray:
        """The row of one word for each lemma, the commonest lemma first: the lemma itself, or its commonest form."""
        if self._table is None:
            raise MorphembError(f"These {self._vectors.model} vectors have no lemmas. Give --parallel to group words.")
        lemmas, rows = np.unique(self.of_words[:-1], return_index=True)
        tokens = self._vectors.tokens_of(self._table.vocabulary.words_at(lemmas.tolist()))
        own = self._vectors.vocabulary.rows([" ".join(each) for each in tokens])
        return np.where(self.of_words[own] == lemmas, own, rows)[lemmas >= 0]

    def analyze(self, unseen: list[str]) -> list[str]:
        """The lemmas of tokens that are not in the vocabulary."""
        pipeline = self._vectors.pipeline.without_context
        return (
            pipeline.lemmatize_words(unseen) if unseen and self._table is not None and pipeline.has_lemmas else unseen
        )

    def rows(self, word_rows: np.ndarray, unseen_lemmas: list[str]) -> np.ndarray:
        """The lemma rows of tokens, given the lemma of each one whose word row is -1."""
        rows: np.ndarray = self.of_words[word_rows]
        if self._table is not None:
            rows[word_rows < 0] = self._table.vocabulary.rows(unseen_lemmas)
        return rows


class PairCounts(NamedTuple):
    """A count for each pair of rows that has one. A key is one row above the other, and they are in order."""

    keys: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, firsts: np.ndarray, seconds: np.ndarray, counts: np.ndarray) -> "PairCounts":
        """Repeated pairs are added up, and those with a row of -1 left out."""
        known = (firsts >= 0) & (seconds >= 0)
        keys, places = np.unique(firsts[known].astype(np.int64) << 32 | seconds[known], return_inverse=True)
        return cls(keys, np.bincount(places, counts[known], len(keys)))

    def get(self, firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        keys = firsts.astype(np.int64) << 32 | seconds
        if not len(self.keys):
            return np.zeros(keys.shape)
        places = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        return np.asarray(self.counts[places] * (self.keys[places] == keys))


class LinkCounts:
    """A row of `table` has the source's word and lemma rows, the target's, and the number of pairs that link them.

    A word that was too rare for a row of its own is -1.
    """

    def __init__(self, table: np.ndarray) -> None:
        self.table = table
        self._by_lemma: dict[int, Ragged] = {}
        self._totals: dict[int, np.ndarray] = {}

    @classmethod
    def load(cls, path: Path, source: Vectors, target: Vectors) -> "LinkCounts":
        table = load_array(path, "<i4", (None, 5))
        sizes = [size for side in (source, target) for size in (len(side), len(Lemmas(side).counts))]
        if len(table) and (
            table.min() < -1
            or table[:, 1:4:2].min() < 0
            or any(table[:, c].max() >= size for c, size in enumerate(sizes))
        ):
            raise damaged(path, "it names rows that the model lacks")
        return cls(table)

    def between_lemmas(self) -> PairCounts:
        return PairCounts.of(*self.table.T[[LEMMA, 2 + LEMMA, COUNT]])

    def totals(self, side: int, lemmas: int) -> np.ndarray:
        """The number of links of each of a side's lemmas, of which there are so many."""
        if side not in self._totals:
            self._totals[side] = np.bincount(self.table[:, 2 * side + LEMMA], self.table[:, COUNT], lemmas)
        return self._totals[side]

    def of_lemmas(self, side: int, lemmas: np.ndarray) -> Ragged:
        """The rows of `table` that have each of these lemmas of a side."""
        if side not in self._by_lemma:
            column = self.table[:, 2 * side + LEMMA]
            self._by_lemma[side] = Ragged.from_lengths(np.bincount(column), np.argsort(column, kind="stable"))
        index = self._by_lemma[side]
        places = index.take(np.where(lemmas < len(index), lemmas, -1))
        return Ragged(places.offsets, self.table[places.values])
