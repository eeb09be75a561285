"""The tables that a model keeps beside its final vectors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from morphemb.vectors.ngrams import ngram_buckets, word_buckets
from morphemb.vectors.word_index import WordIndex

# Gathered rows are summed while they are still in the L2 cache.
_GATHERED_VALUES = 1 << 17
_BLOCK_VALUES = 1 << 19
# Up to this many buckets, a table of all their rows (4 bytes each) replaces a binary search.
_MAX_DIRECT_BUCKETS = 1 << 24


@dataclass(eq=False)
class NgramTable:
    """Rows of hashed character n-grams. A bucket that is not in `bucket_ids` is a zero row."""

    min_n: int
    max_n: int
    buckets: int
    bucket_ids: np.ndarray  # sorted; row i of the matrix belongs to bucket_ids[i]
    matrix: np.ndarray

    def sums(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Return the sum of each word's n-gram rows, and how many n-grams each word has."""
        offsets, ids = ngram_buckets(words, self.min_n, self.max_n, self.buckets)
        rows = self._rows(ids)
        stored = rows >= 0
        stored_before = np.concatenate([[0], np.cumsum(stored)])
        return sum_rows(self.matrix, stored_before[offsets], rows[stored]), np.diff(offsets)

    def mean(self, word: str) -> np.ndarray:
        """The mean of one word's n-gram rows; zeros if it has none."""
        ids = word_buckets(word, self.min_n, self.max_n, self.buckets)
        rows = self._rows(np.array(ids, np.intp))
        if -1 in rows.tolist():
            rows = rows[rows >= 0]
        # take() is quicker than indexing, but copies the whole of a matrix that is not contiguous.
        gathered = self.matrix.take(rows, axis=0) if self.matrix.flags.c_contiguous else self.matrix[rows]
        total: np.ndarray = np.add.reduce(gathered)
        total /= len(ids) or 1
        return total

    def _rows(self, ids: np.ndarray) -> np.ndarray:
        """The row of each bucket, or -1."""
        if self.buckets <= _MAX_DIRECT_BUCKETS:
            return self._bucket_rows.take(ids)
        ids = ids.astype(self.bucket_ids.dtype)
        rows = self.bucket_ids.searchsorted(ids)
        return np.where(self.bucket_ids.searchsorted(ids, "right") > rows, rows, -1)

    @cached_property
    def _bucket_rows(self) -> np.ndarray:
        rows = np.full(self.buckets, -1, np.int32)
        rows[self.bucket_ids] = np.arange(len(self.bucket_ids), dtype=np.int32)
        return rows


class LemmaTable:
    """Lemma rows, and which lemmas each vocabulary word had in the corpus.

    Word `pair_words[i]` had lemma `pair_lemmas[i]` on `pair_counts[i]` tokens.
    """

    def __init__(
        self,
        lemmas: list[str] | WordIndex,
        counts: np.ndarray,
        matrix: np.ndarray,
        pair_words: np.ndarray,
        pair_lemmas: np.ndarray,
        pair_counts: np.ndarray,
    ) -> None:
        self.vocabulary = WordIndex.of(lemmas)
        self.counts = counts
        self.matrix = matrix
        self.pair_words = pair_words
        self.pair_lemmas = pair_lemmas
        self.pair_counts = pair_counts

    @property
    def lemmas(self) -> list[str]:
        return self.vocabulary.words

    def of_word(self, row: int) -> dict[str, int]:
        """The lemmas of the vocabulary word in `row`, with their counts, most frequent first."""
        pairs = np.flatnonzero(self.pair_words == row)
        pairs = pairs[np.argsort(-self.pair_counts[pairs], kind="stable")]
        return {self.lemmas[self.pair_lemmas[pair]]: int(self.pair_counts[pair]) for pair in pairs}


@dataclass(eq=False)
class TrainingRows:
    """What training needs to go on: each word's own input row, and the output rows.

    A hybrid's rows were changed after training. `undo` has three means and then a square matrix, which reverse that.
    """

    word_rows: np.ndarray
    output_rows: np.ndarray
    undo: np.ndarray | None = None


def sum_rows(matrix: np.ndarray, offsets: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Sum `matrix[rows[offsets[i]:offsets[i + 1]]]` for each i."""
    lengths = np.diff(offsets)
    sums = np.zeros((len(lengths), matrix.shape[1]), np.float32)
    budget = max(1, _GATHERED_VALUES // max(1, matrix.shape[1]))
    # Lists of equal length are gathered together, which is several times as fast as reduceat.
    for length in np.unique(lengths[lengths > 0]):
        lists = np.flatnonzero(lengths == length)
        step = max(1, budget // length)
        for start in range(0, len(lists), step):
            chosen = lists[start : start + step]
            for first in range(0, length, budget):
                positions = offsets[chosen] + np.arange(first, min(first + budget, length))[:, None]
                sums[chosen] += matrix[rows[positions]].sum(axis=0)
    return sums


def segment_counts(flags: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """How many of `flags[offsets[i]:offsets[i + 1]]` are set, for each i."""
    counts: np.ndarray = np.diff(np.concatenate([[0], np.cumsum(flags)])[offsets])
    return counts


def row_blocks(array: np.ndarray) -> Iterator[slice]:
    """Slices of a few megabytes each, for work that would otherwise copy a whole table."""
    step = max(1, _BLOCK_VALUES // max(1, array[:1].size))
    return (slice(start, min(start + step, len(array))) for start in range(0, len(array), step))
