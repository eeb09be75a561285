"""Sentence vectors in two parts: an IDF-weighted sum of word vectors, and hashed TF-IDF of the words themselves.

Word vectors match synonyms, but blur two names or two numbers, and a long text's sum keeps little but its topic. The
hashed part matches exactly, even on words that the model has never seen. The cosine of two sentences is a weighted mean
of the two parts' cosines.
"""

import unicodedata
from collections import Counter
from math import sqrt
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from morphemb.runtime.ragged import Ragged
from morphemb.vectors.data import VectorData
from morphemb.vectors.ngrams import MAX_BUCKETS, ngram_buckets
from morphemb.vectors.rows import sum_rows
from morphemb.vectors.search import inverse_norms, unit_rows
from morphemb.vectors.whitening import partial_whitening

# A token's weight is log(1 + this / its lemma's share of the training text).
_IDF_SCALE = 0.3
# Beside the document frequencies of the user's texts, the training text counts as so many words.
_PRIOR_WORDS = 5000
# The word vectors' share of a text's squared length: at most this, and half as much at so many words. A long text's
# sum tells only its topic, and would drown the few words that a query has in common with it.
_DENSE_SHARE, _HALVING_LENGTH = 0.36, 30
# The length of a sentence, in words, for which `static_rows` balances the two parts.
_USUAL_LENGTH = 10
_WHITENED_WORDS = 20_000


class TokenColumns(NamedTuple):
    """Each has an item for each token. A token with no vector has zeros in `matrix`, and an unseen one the row -1."""

    words: list[str]
    lemmas: list[str]
    rows: np.ndarray
    matrix: np.ndarray
    found: np.ndarray


def word_probabilities(counts: np.ndarray) -> np.ndarray:
    # Most imported files give no counts but list words by frequency, so Zipf's law stands in.
    frequencies = counts.astype(np.float64) if counts.any() else 1 / np.arange(1, len(counts) + 1)
    return np.asarray(frequencies / frequencies.sum())


def document_frequencies(tokens: TokenColumns, sentences: Ragged) -> Counter[str]:
    """How many of the lists of token numbers hold each lemma."""
    words = sentences.where(_are_words(tokens.words)[sentences.values])
    lemmas, numbers = np.unique(np.array(tokens.lemmas, object), return_inverse=True)
    pairs = np.unique(words.owners * len(lemmas) + numbers[words.values])
    found, counts = np.unique(pairs % (len(lemmas) or 1), return_counts=True)
    return Counter(dict(zip(lemmas[found], counts.tolist(), strict=True)))


class TfidfPooling:
    """No statistic comes from the sentences at hand, so a sentence's vector does not depend on the others."""

    def __init__(self, vectors: VectorData) -> None:
        self._table = table = vectors.lemmas
        probabilities = word_probabilities(vectors.counts)
        self._rarest = probabilities[probabilities > 0].min()
        self._word_probabilities = np.maximum(probabilities, self._rarest)
        if table is not None:
            self._lemma_probabilities = np.maximum(word_probabilities(table.counts), self._rarest)
            self._usual_lemmas = table.usual_lemmas(len(vectors))
        frequent = vectors.stored_rows[:_WHITENED_WORDS]
        shares = probabilities[:_WHITENED_WORDS] * _idf(self._word_probabilities[:_WHITENED_WORDS])
        self._mean = (shares / (shares.sum() or 1)).astype(np.float32) @ frequent
        self._whitening = partial_whitening(frequent - self._mean)
        self._typical_length = float(np.linalg.norm((frequent[:1000] - self._mean) @ self._whitening, axis=1).mean())

    def known_lemmas(self, words: list[str], rows: np.ndarray) -> list[str]:
        """The lemma that each word usually had in training, or else the word itself."""
        lemmas = words.copy()
        if self._table is not None:
            known = np.flatnonzero((rows >= 0) & (self._usual_lemmas[rows] >= 0))
            names = self._table.vocabulary.words_at(self._usual_lemmas[rows[known]].tolist())
            for position, name in zip(known.tolist(), names, strict=True):
                lemmas[position] = name
        return lemmas

    def pool(
        self, tokens: TokenColumns, sentences: Ragged, hashed_dim: int, frequencies: Counter[str] | None = None
    ) -> np.ndarray:
        """A unit vector for each list of token numbers, or zeros if it has nothing but punctuation."""
        weights, dim = self._weights(tokens, frequencies), len(self._mean)
        sums = sum_rows(self._centred(tokens, weights), sentences.offsets, sentences.values) @ self._whitening
        if not hashed_dim:
            return unit_rows(sums)
        counts = _sparse(
            np.ones(len(sentences.values)), sentences.owners, sentences.values, len(sentences), len(weights)
        )
        totals = (counts @ _hashed_terms(tokens, weights, hashed_dim)).tocoo()
        # The square root makes a repeated word count for less each time.
        values = np.sign(totals.data) * np.sqrt(np.abs(totals.data))
        squares = np.bincount(totals.row, np.abs(totals.data), len(sentences))

        # A part that is empty leaves the whole length to the other.
        inverses = inverse_norms(sums)
        shares = np.where(squares > 0, _dense_share(counts @ (weights > 0)) * (inverses > 0), 1)
        result = np.zeros((len(sentences), dim + hashed_dim), np.float32)
        result[:, :dim] = sums * (inverses * np.sqrt(shares))[:, None]
        scales = np.sqrt((1 - shares) / np.where(squares > 0, squares, 1))
        result[totals.row, dim + totals.col] = values * scales[totals.row]
        return result

    def static_rows(self, tokens: TokenColumns, hashed_dim: int) -> np.ndarray:
        """A row for each token, such that the sum of a sentence's rows points nearly as `pool`'s vector does."""
        weights, dim = self._weights(tokens), len(self._mean)
        rows = np.zeros((len(weights), dim + hashed_dim), np.float32)
        rows[:, :dim] = self._centred(tokens, weights) @ self._whitening / (self._typical_length or 1)
        if hashed_dim:
            # A token's terms have twice the squared length of a typical word vector.
            scale = sqrt((1 / _dense_share(_USUAL_LENGTH) - 1) / 2)
            terms = _hashed_terms(tokens, scale * weights, hashed_dim).tocoo()
            rows[terms.row, dim + terms.col] = terms.data
        return rows

    def _centred(self, tokens: TokenColumns, weights: np.ndarray) -> np.ndarray:
        return np.asarray((tokens.matrix - self._mean) * (weights * tokens.found)[:, None])

    def _weights(self, tokens: TokenColumns, frequencies: Counter[str] | None = None) -> np.ndarray:
        shares = np.where(tokens.rows >= 0, self._word_probabilities[tokens.rows], self._rarest)
        if self._table is not None and len(self._lemma_probabilities):
            lemma_rows = self._table.vocabulary.rows(tokens.lemmas)
            shares = np.where(lemma_rows >= 0, self._lemma_probabilities[lemma_rows], shares)
        if frequencies:
            counts = np.array([frequencies.get(lemma, 0) for lemma in tokens.lemmas])
            shares = (counts + _PRIOR_WORDS * shares) / (frequencies.total() + _PRIOR_WORDS)
        return np.asarray(_idf(shares) * _are_words(tokens.words), np.float32)


def _idf(shares: np.ndarray) -> np.ndarray:
    return np.asarray(np.log1p(_IDF_SCALE / shares))


def _are_words(tokens: list[str]) -> np.ndarray:
    """Whether each is anything but punctuation."""
    return np.array([t.isalpha() or any(unicodedata.category(c)[0] != "P" for c in t) for t in tokens], bool)


def _dense_share(words: Any) -> Any:
    return _DENSE_SHARE / (1 + words / _HALVING_LENGTH)


def _hashed_terms(tokens: TokenColumns, weights: np.ndarray, hashed_dim: int) -> Any:
    """A sparse row for each token: its lemma, and its trigrams at the same joint length, in signed hashed columns."""
    size = len(weights)
    offsets, ngrams = ngram_buckets(tokens.words, 3, 3, MAX_BUCKETS)
    lengths = np.diff(offsets)
    lemmas = np.array([crc32(lemma.encode(errors="surrogatepass")) for lemma in tokens.lemmas], np.int64)
    values = np.concatenate([weights, np.repeat(weights / np.sqrt(lengths.clip(1)), lengths)])
    owners = np.concatenate([np.arange(size), np.repeat(np.arange(size), lengths)])
    # CRC-32 and FNV give related strings related bits, which a multiplication by 2^64 / the golden ratio mixes.
    mixed = np.concatenate([lemmas, ngrams]).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)
    columns, is_negative = np.divmod(mixed.astype(np.int64) * 2 * hashed_dim >> 32, 2)
    return _sparse(np.where(is_negative, -values, values), owners, columns, size, hashed_dim)


def _sparse(values: np.ndarray, rows: np.ndarray, columns: np.ndarray, *shape: int) -> Any:
    """Values in one cell add up. SciPy is imported here, since that takes longer than most queries of a model do."""
    from scipy.sparse import csr_array

    return csr_array((values.astype(np.float32), (rows, columns)), shape)
