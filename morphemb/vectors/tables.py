"""The tables that a model keeps beside its final vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from morphemb.runtime.ragged import Ragged
from morphemb.vectors.ngrams import ngram_buckets, word_buckets
from morphemb.vectors.rows import Rows, RowStore, sum_rows, take_rows
from morphemb.vectors.word_index import WordIndex

# Below this many words, hashing them one at a time beats NumPy's cost per call.
_FEW_WORDS = 8
# Up to this many buckets, a table of all their rows (8 bytes each) replaces a binary search.
_MAX_DIRECT_BUCKETS = 1 << 23


class NgramTable(RowStore):
    """Rows of hashed character n-grams. A bucket that is not in `bucket_ids` is a zero row."""

    def __init__(self, min_n: int, max_n: int, buckets: int, bucket_ids: np.ndarray, matrix: Rows) -> None:
        self.min_n, self.max_n, self.buckets = min_n, max_n, buckets
        self.bucket_ids = bucket_ids  # sorted; row i of the matrix belongs to bucket_ids[i]
        self.stored_rows = matrix

    def sums(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Return the sum of each word's n-gram rows, and how many n-grams each word has."""
        offsets, ids = ngram_buckets(words, self.min_n, self.max_n, self.buckets)
        rows = self._rows_from_end(ids)
        stored = Ragged(offsets, rows).where(rows < 0)
        return sum_rows(self.stored_rows, stored.offsets, stored.values), np.diff(offsets)

    def means(self, words: Sequence[str]) -> np.ndarray:
        if 0 < len(words) < _FEW_WORDS:
            return np.array([self.mean(word) for word in words])
        sums, counts = self.sums(words)
        sums /= np.maximum(counts, 1).astype(np.float32)[:, None]
        return sums

    def mean(self, word: str) -> np.ndarray:
        """The mean of one word's n-gram rows; zeros if it has none."""
        ids = word_buckets(word, self.min_n, self.max_n, self.buckets)
        rows = self._rows_from_end(ids)
        rows = rows[rows.nonzero()]
        mean: np.ndarray = _shares(len(ids), len(rows)).dot(take_rows(self.stored_rows, rows))
        return mean

    def rows_of(self, ids: np.ndarray) -> np.ndarray:
        """The row of each bucket, or -1."""
        rows = self._rows_from_end(ids)
        return np.where(rows, rows + len(self.bucket_ids), -1).astype(np.int32)

    def _rows_from_end(self, ids: np.ndarray) -> np.ndarray:
        """Each bucket's row as a negative index. That leaves 0 for none, which is the quickest value to filter."""
        if self.buckets <= _MAX_DIRECT_BUCKETS:
            return self._bucket_rows[ids]  # type: ignore[no-any-return]
        ids = ids.astype(self.bucket_ids.dtype)
        rows = self.bucket_ids.searchsorted(ids)
        return np.where(self.bucket_ids.searchsorted(ids, "right") > rows, rows - len(self.bucket_ids), 0)

    @cached_property
    def _bucket_rows(self) -> np.ndarray:
        rows = np.zeros(self.buckets, np.intp)
        rows[self.bucket_ids] = np.arange(-len(self.bucket_ids), 0)
        return rows


@lru_cache(maxsize=1024)
def _shares(ngrams: int, stored: int) -> np.ndarray:
    """The weights of a mean. A product with them is several times as fast as a sum and a division."""
    return np.full(stored, 1 / max(ngrams, 1), np.float32)


class LemmaTable(RowStore):
    """Lemma rows, and which lemmas each vocabulary word had in the corpus.

    Word `pair_words[i]` had lemma `pair_lemmas[i]` on `pair_counts[i]` tokens.
    """

    def __init__(
        self,
        lemmas: list[str] | WordIndex,
        counts: np.ndarray,
        matrix: Rows,
        pair_words: np.ndarray,
        pair_lemmas: np.ndarray,
        pair_counts: np.ndarray,
    ) -> None:
        self.vocabulary = WordIndex.of(lemmas)
        self.counts = counts
        self.stored_rows = matrix
        self.pair_words = pair_words
        self.pair_lemmas = pair_lemmas
        self.pair_counts = pair_counts

    @property
    def lemmas(self) -> list[str]:
        return self.vocabulary.words

    def usual_lemmas(self, words: int) -> np.ndarray:
        """For each of so many vocabulary rows, the lemma that it most often had, or -1."""
        usual, lemmas = _largest_of_each(self.pair_words, self.pair_counts), np.full(words, -1)
        lemmas[self.pair_words[usual]] = self.pair_lemmas[usual]
        return lemmas

    def commonest_forms(self) -> np.ndarray:
        """The vocabulary row of each lemma's most frequent word, among those that mostly have that lemma."""
        usual = _largest_of_each(self.pair_words, self.pair_counts)
        return np.asarray(self.pair_words[usual[_largest_of_each(self.pair_lemmas[usual], self.pair_counts[usual])]])

    def of_word(self, row: int) -> dict[str, int]:
        """The lemmas of the vocabulary word in `row`, with their counts, most frequent first."""
        pairs = np.flatnonzero(self.pair_words == row)
        pairs = pairs[np.argsort(-self.pair_counts[pairs], kind="stable")]
        lemmas = self.vocabulary.words_at(self.pair_lemmas[pairs].tolist())
        return dict(zip(lemmas, self.pair_counts[pairs].tolist(), strict=True))


def _largest_of_each(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The position of each group's largest value, and of equals the first."""
    size = len(groups)
    keys = np.full(int(groups.max(initial=0)) + 1, -1)
    np.maximum.at(keys, groups, np.minimum(values.astype(np.int64), 2**62 // (size + 1)) * size + np.arange(size)[::-1])
    return np.asarray(size - 1 - keys[keys >= 0] % size)


@dataclass(eq=False)
class TrainingRows:
    """What training needs to go on: each word's own input row, and the output rows.

    A hybrid's rows are centred and whitened after training. `undo` holds the three means and the inverse whitening.
    What its lemmas take from their roots cannot be undone, so `lemma_rows` then holds their rows as they were trained.
    """

    word_rows: np.ndarray
    output_rows: np.ndarray
    undo: np.ndarray | None = None
    lemma_rows: np.ndarray | None = None
