"""Sentence vectors in two parts: an IDF-weighted sum of word vectors, and hashed TF-IDF of the words themselves.

Word vectors match synonyms, but blur two names or two numbers, and a long text's sum keeps little but its topic. The
hashed part matches exactly, even on words that the model has never seen. The cosine of two sentences is a weighted mean
of the two parts' cosines.
"""

import unicodedata
from math import sqrt
from typing import NamedTuple
from zlib import crc32

import numpy as np

from morphemb.runtime.ragged import Ragged
from morphemb.vectors.data import VectorData
from morphemb.vectors.ngrams import MAX_BUCKETS, ngram_buckets
from morphemb.vectors.rows import sum_rows
from morphemb.vectors.search import inverse_norms, unit_rows
from morphemb.vectors.whitening import partial_whitening

# A token's weight is log(1 + this / its lemma's share of the training text).
_IDF_SCALE = 0.2
_HASHED_SHARE = 0.7
# Beside a weight of 1 for the lemma, and a joint length of 1 for its character trigrams.
_FORM_WEIGHT = 0.6
# A hashed column is raised to this power, so that a repeated word counts for less each time.
_SATURATION = 0.7
_WHITENED_WORDS = 20_000
_LEMMA_SEED, _FORM_SEED = 1, 2


class TokenColumns(NamedTuple):
    """Each has an item for each token. A token with no vector has zeros in `matrix`, and an unseen one the row -1."""

    words: list[str]
    lemmas: list[str]
    rows: np.ndarray
    matrix: np.ndarray
    found: np.ndarray


class _Terms(NamedTuple):
    """Token i adds values[k] to hashed column columns[k], for each k in row i of `of_tokens`."""

    of_tokens: Ragged
    columns: np.ndarray
    values: np.ndarray


def word_probabilities(counts: np.ndarray) -> np.ndarray:
    # Most imported files give no counts but list words by frequency, so Zipf's law stands in.
    frequencies = counts.astype(np.float64) if counts.any() else 1 / np.arange(1, len(counts) + 1)
    return np.asarray(frequencies / frequencies.sum())


class TfidfPooling:
    """Every statistic comes from the model's training text, so a sentence's vector does not depend on the others."""

    def __init__(self, vectors: VectorData) -> None:
        self._table = table = vectors.lemmas
        probabilities = word_probabilities(vectors.counts)
        rarest = probabilities[probabilities > 0].min()
        self._unseen_weight = float(np.log1p(_IDF_SCALE / rarest))
        self._word_weights = np.log1p(_IDF_SCALE / np.maximum(probabilities, rarest)).astype(np.float32)
        if table is not None:
            lemma_probabilities = np.maximum(word_probabilities(table.counts), rarest)
            self._lemma_weights = np.log1p(_IDF_SCALE / lemma_probabilities).astype(np.float32)
            self._usual_lemmas = table.usual_lemmas(len(vectors))
        frequent = vectors.stored_rows[:_WHITENED_WORDS]
        shares = (probabilities * self._word_weights)[:_WHITENED_WORDS]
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

    def pool(self, tokens: TokenColumns, sentences: Ragged, hashed_dim: int) -> np.ndarray:
        """A unit vector for each list of token numbers, or zeros if it has nothing but punctuation."""
        weights, dim = self._weights(tokens), len(self._mean)
        sums = sum_rows(self._centred(tokens, weights), sentences.offsets, sentences.values) @ self._whitening
        if not hashed_dim:
            return unit_rows(sums)
        terms = _terms(tokens, weights, hashed_dim)
        used = sentences.through(terms.of_tokens)
        cells, places = np.unique(used.owners * hashed_dim + terms.columns[used.values], return_inverse=True)
        totals = np.bincount(places, terms.values[used.values], len(cells)).astype(np.float32)
        values = np.sign(totals) * np.abs(totals) ** _SATURATION
        owners, columns = np.divmod(cells, hashed_dim)
        squares = np.bincount(owners, values * values, len(sentences))

        # A part that is empty leaves the whole length to the other.
        inverses = inverse_norms(sums)
        shares = np.where(inverses > 0, _HASHED_SHARE * (squares > 0), 1)
        result = np.zeros((len(sentences), dim + hashed_dim), np.float32)
        result[:, :dim] = sums * (inverses * np.sqrt(1 - shares))[:, None]
        result[owners, dim + columns] = values * np.sqrt(shares / np.where(squares > 0, squares, 1))[owners]
        return result

    def static_rows(self, tokens: TokenColumns, hashed_dim: int) -> np.ndarray:
        """A row for each token, such that the sum of a sentence's rows points nearly as `pool`'s vector does."""
        weights, dim = self._weights(tokens), len(self._mean)
        rows = np.zeros((len(weights), dim + hashed_dim), np.float32)
        rows[:, :dim] = self._centred(tokens, weights) @ self._whitening / (self._typical_length or 1)
        if hashed_dim:
            terms = _terms(tokens, weights, hashed_dim)
            scale = sqrt(_HASHED_SHARE / (1 - _HASHED_SHARE) / (2 + _FORM_WEIGHT**2))
            used = terms.of_tokens
            np.add.at(rows, (used.owners, dim + terms.columns[used.values]), scale * terms.values[used.values])
        return rows

    def _centred(self, tokens: TokenColumns, weights: np.ndarray) -> np.ndarray:
        return np.asarray((tokens.matrix - self._mean) * (weights * tokens.found)[:, None])

    def _weights(self, tokens: TokenColumns) -> np.ndarray:
        weights = np.where(tokens.rows >= 0, self._word_weights[tokens.rows], self._unseen_weight)
        if self._table is not None and len(self._lemma_weights):
            lemma_rows = self._table.vocabulary.rows(tokens.lemmas)
            weights = np.where(lemma_rows >= 0, self._lemma_weights[lemma_rows], weights)
        is_word = [word.isalpha() or not _is_punctuation(word) for word in tokens.words]
        return np.asarray(weights * np.array(is_word, bool), np.float32)


def _is_punctuation(word: str) -> bool:
    return all(unicodedata.category(character)[0] == "P" for character in word)


def _terms(tokens: TokenColumns, weights: np.ndarray, hashed_dim: int) -> _Terms:
    """Each token's lemma, its form and its lemma's trigrams. A hash gives each a column and a sign."""
    size = len(weights)
    offsets, trigrams = ngram_buckets(tokens.lemmas, 3, 3, MAX_BUCKETS)
    lengths = np.diff(offsets)
    hashes = np.concatenate([_hashes(tokens.lemmas, _LEMMA_SEED), _hashes(tokens.words, _FORM_SEED), trigrams])
    values = np.concatenate([weights, _FORM_WEIGHT * weights, np.repeat(weights / np.sqrt(lengths.clip(1)), lengths)])
    owners = np.concatenate([np.arange(size), np.arange(size), np.repeat(np.arange(size), lengths)])
    # CRC-32 and FNV give related strings related bits, which a multiplication by 2^64 / the golden ratio mixes.
    mixed = hashes.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)
    columns, is_negative = np.divmod(mixed.astype(np.int64) * 2 * hashed_dim >> 32, 2)
    of_tokens = Ragged.from_lengths(lengths + 2, np.argsort(owners, kind="stable"))
    return _Terms(of_tokens, columns, np.where(is_negative, -values, values))


def _hashes(strings: list[str], seed: int) -> np.ndarray:
    return np.array([crc32(string.encode(errors="surrogatepass"), seed) for string in strings], np.int64)
