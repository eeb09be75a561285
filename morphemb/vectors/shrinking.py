"""Fitting a model into a given size, by choosing for each row of its tables how many bits it gets, if any.

The aim is the least relative squared error of word vectors, summed over words with weights that grow with frequency.
Given a price for a byte, each row makes its own choice: the least weighted error plus the price of its bytes. Bisection
then finds the price at which the model just fits. This is the Lagrangian bit allocation of source coding.
"""

from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeVar

import numpy as np

from morphemb.runtime.errors import MorphembError
from morphemb.runtime.ragged import Ragged
from morphemb.runtime.storage import folder_size
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.coding import QUANTIZERS, CodedRows, code_lengths, column_statistics, encode
from morphemb.vectors.folder import with_own_earlier_words, write_folder
from morphemb.vectors.lookup import VectorLookup
from morphemb.vectors.ngrams import ngram_buckets
from morphemb.vectors.rows import Rows, row_blocks, take_rows
from morphemb.vectors.search import unit_rows
from morphemb.vectors.tables import LemmaTable, NgramTable
from morphemb.vectors.word_index import WordIndex

_Model = TypeVar("_Model", bound=VectorLookup)

_PACKINGS = np.array(list(QUANTIZERS), np.uint8)
_ERRORS = np.array([quantizer.error for quantizer in QUANTIZERS.values()], np.float32)
# A row's packing and scale, and then its count or its bucket.
_ROW_BYTES = 1 + 2 + 4
_PAIR_BYTES, _ALIAS_BYTES = 3 * 4, 4
# The manifest's list of files, its longer numbers, and a file of spellings or aliases that one word does not need.
_MANIFEST_GROWTH = 2000
_ANALYZER_SHARE = 0.05
_BISECTIONS = 20
_SAMPLED_WORDS = 1000
# A composed word also loses its spelling and its place among neighbours, which counts as this much error.
_COMPOSING_LOSS = 0.1
# The errors of a word's dropped n-grams all point one way, so they add up to more than rounding errors do.
_NGRAM_DROPPING_FACTOR = 8
# How many words' use is assumed of a lemma or an n-gram that the vocabulary shows no use for.
_LEAST_USE = 0.25
# Each vocabulary word stands in for unseen words that matter as much as this many of the rarest.
_UNSEEN_IMPORTANCE = 8


class _Choice(NamedTuple):
    """The packing of each row of each table; 0 drops the row."""

    words: np.ndarray
    lemmas: np.ndarray
    ngrams: np.ndarray
    size: int


class _Table:
    """`overheads` are the bytes that each row needs outside the matrix."""

    def __init__(self, matrix: Rows, overheads: np.ndarray | int) -> None:
        self._matrix, self._overheads = matrix, overheads + _ROW_BYTES
        self._code_lengths = code_lengths(matrix.shape[1], _PACKINGS)
        # Squared lengths, of the rows and of what is quantised of them.
        self.squares, self._centred_squares = np.empty((2, len(matrix)), np.float32)
        with np.errstate(over="ignore", invalid="ignore"):
            self._columns = column_statistics(matrix)
            for block in row_blocks(matrix):
                rows = np.array(matrix[block], np.float32)
                self.squares[block] = np.vecdot(rows, rows)
                rows -= self._columns[0]
                self._centred_squares[block] = np.vecdot(rows, rows)
        if not np.isfinite(self.squares).all():
            raise MorphembError("The vectors hold NaN, infinite or huge values, so they are damaged.")

    def choose(self, weights: np.ndarray, losses: np.ndarray, price: float) -> tuple[np.ndarray, int]:
        """Each row's packing, and the bytes in all. Rounding costs `weights` times its error, and dropping `losses`."""
        stakes = weights * self._centred_squares / price
        # The costs are lines in the stake, so the best one changes only where neighbouring lines cross.
        crossings = np.maximum.accumulate(-np.diff(self._code_lengths[::-1]) / np.diff(_ERRORS[::-1]))
        best = len(crossings) - crossings.searchsorted(stakes, "right")
        sizes = self._code_lengths[best] + self._overheads
        is_kept = stakes * _ERRORS[best] + sizes < losses / price
        return _PACKINGS[best] * is_kept, int(sizes[is_kept].sum())

    def encode(self, packings: np.ndarray) -> CodedRows:
        rows = np.flatnonzero(packings)
        return encode(self._matrix, self._columns, rows, packings[rows])


class _Parts:
    """A table whose rows compose unseen words. Row `rows[i]` makes up `shares[i]` of the word `words[i]`."""

    def __init__(self, table: _Table, words: np.ndarray, rows: np.ndarray, shares: np.ndarray) -> None:
        self.table, self._words, self._rows, self._squared_shares = table, words, rows, shares**2
        # Vocabulary words stand in for unseen ones, each as if it had not been seen itself.
        uses = np.bincount(rows, minlength=len(table.squares))
        mean_share = self._squared_shares.mean() if len(rows) else 1
        self.unseen_use = (np.maximum(uses - 1, 0) + _LEAST_USE) * mean_share

    def use(self, word_weights: np.ndarray) -> np.ndarray:
        return np.bincount(self._rows, word_weights[self._words] * self._squared_shares, len(self.unseen_use))


class _Allocation:
    def __init__(self, vectors: VectorLookup) -> None:
        self._vectors, vocabulary, size = vectors, vectors.vocabulary, len(vectors)
        overheads = _line_bytes(vectors.words)
        if vocabulary.differing_spellings is not None:
            overheads += _line_bytes(vocabulary.differing_spellings)
        np.add.at(overheads, list(vocabulary.aliases.values()), _line_bytes(vocabulary.aliases) + _ALIAS_BYTES)
        self._lemmas = self._ngrams = None
        if (lemmas := vectors.lemmas) is not None:
            np.add.at(overheads, lemmas.pair_words, _PAIR_BYTES)
            shares = lemmas.pair_counts / np.bincount(lemmas.pair_words, lemmas.pair_counts)[lemmas.pair_words]
            table = _Table(lemmas.stored_rows, _line_bytes(lemmas.lemmas))
            self._lemmas = _Parts(table, lemmas.pair_words, lemmas.pair_lemmas, shares)
        if (ngrams := vectors.ngrams) is not None:
            offsets, ids = ngram_buckets(vectors.words, ngrams.min_n, ngrams.max_n, ngrams.buckets)
            rows = ngrams.rows_of(ids)
            words = Ragged(offsets, rows).owners[rows >= 0]
            self._ngrams = _Parts(_Table(ngrams.stored_rows, 0), words, rows[rows >= 0], 1 / np.diff(offsets)[words])
        self._words = _Table(vectors.stored_rows, overheads)

        # Without counts, words are taken to be in order of frequency. The order also parts words of equal count.
        ranks = np.arange(1, size + 1)
        importance = np.sqrt(np.maximum(vectors.counts, 1) if vectors.counts.any() else size / ranks) * ranks**-0.02
        typical_square = float(np.median(self._words.squares)) or 1
        self._weights = importance / np.maximum(self._words.squares, typical_square / 100)
        self._unseen_weight = _UNSEEN_IMPORTANCE * importance.min() / typical_square
        self._losses = importance * min(1, _composing_error(vectors) + _COMPOSING_LOSS)
        if lemmas is not None:
            # With its commonest form, a whole lemma would leave the lists of neighbours.
            commonest = lemmas.commonest_forms()
            self._losses[commonest] = importance[commonest]
        self._losses[importance.argmax()] = np.inf

    def at_price(self, price: float) -> _Choice:
        words, size = self._words.choose(self._weights, self._losses, price)
        chosen, dropped = [], self._weights * (words == 0)
        for parts in (self._lemmas, self._ngrams):
            if parts is None:
                chosen.append(words[:0])
                continue
            weights = parts.use(dropped) + self._unseen_weight * parts.unseen_use
            losses = weights * parts.table.squares
            if parts is self._lemmas:
                losses[parts.use(words) > 0] = np.inf
            else:
                losses *= _NGRAM_DROPPING_FACTOR
            packings, table_size = parts.table.choose(weights, losses, price)
            chosen.append(packings)
            size += table_size
        return _Choice(words, chosen[0], chosen[1], size)

    def apply(self, choice: _Choice, shrunk: VectorLookup) -> None:
        """Give `shrunk` the chosen rows of each table."""
        vectors, is_kept = self._vectors, choice.words > 0
        shrunk.vocabulary, shrunk.counts = vectors.vocabulary.where(is_kept), vectors.counts[is_kept]
        shrunk.stored_rows = self._words.encode(choice.words)
        if (lemmas := vectors.lemmas) is not None and self._lemmas is not None:
            has_row, pairs = choice.lemmas > 0, is_kept[lemmas.pair_words]
            shrunk.lemmas = LemmaTable(
                lemmas.vocabulary.where(has_row),
                lemmas.counts[has_row],
                self._lemmas.table.encode(choice.lemmas),
                np.cumsum(is_kept)[lemmas.pair_words[pairs]] - 1,
                np.cumsum(has_row)[lemmas.pair_lemmas[pairs]] - 1,
                lemmas.pair_counts[pairs],
            )
        if (ngrams := vectors.ngrams) is not None and self._ngrams is not None:
            ids, rows = ngrams.bucket_ids[choice.ngrams > 0], self._ngrams.table.encode(choice.ngrams)
            shrunk.ngrams = NgramTable(ngrams.min_n, ngrams.max_n, ngrams.buckets, ids, rows)


def shrink_vectors(vectors: _Model, max_mb: float) -> _Model:
    shrunk, allocation = copy(vectors), _Allocation(vectors)
    shrunk.training, shrunk.settings = None, {**vectors.settings, "max_mb": max_mb}
    shrunk.pipeline = _with_less_evidence(vectors.pipeline, int(_ANALYZER_SHARE * max_mb * 1e6))
    cheap, dear = -30.0, 30.0
    best = allocation.at_price(np.exp(dear))
    allocation.apply(best, shrunk)
    smallest = _written_size(shrunk) + _MANIFEST_GROWTH
    if smallest > max_mb * 1e6:
        raise MorphembError(
            f"This model does not fit in {max_mb:g} MB: with a single word it takes {smallest / 1e6:.3f} MB. "
            "Give a larger --max-mb."
        )
    room = max_mb * 1e6 - smallest + best.size
    for _ in range(_BISECTIONS):
        middle = (cheap + dear) / 2
        if (choice := allocation.at_price(np.exp(middle))).size <= room:
            best, dear = choice, middle
        else:
            cheap = middle
    allocation.apply(best, shrunk)
    if (earlier := vectors.pipeline.earlier_words) is not None:
        shrunk.pipeline = with_own_earlier_words(shrunk, earlier.folder)
    return copy(shrunk)


def _composing_error(vectors: VectorLookup) -> float:
    """How far rare words would move if they were composed: the mean squared distance between unit vectors."""
    rows = np.unique(np.linspace(len(vectors) // 2, len(vectors) - 1, _SAMPLED_WORDS).astype(int))
    words = vectors.vocabulary.words_at(rows.tolist())
    without_words = copy(vectors)
    without_words.vocabulary = WordIndex([])
    composed, stored = without_words.token_vectors(words)[0], take_rows(vectors.stored_rows, rows)
    return float(2 - 2 * np.vecdot(unit_rows(composed), unit_rows(stored)).mean())


def _with_less_evidence(pipeline: Pipeline, size: int) -> Pipeline:
    state = pipeline.analyzer_state
    if state is None or state.evidence is None:
        return pipeline
    return replace(pipeline, analyzer_state=state._replace(evidence=state.evidence.pruned(size)))


def _line_bytes(lines: Iterable[str]) -> np.ndarray:
    return np.fromiter(map(len, map(str.encode, lines)), np.int64) + 1


def _written_size(vectors: VectorLookup) -> int:
    with TemporaryDirectory() as folder:
        write_folder(vectors, Path(folder))
        return folder_size(Path(folder))
