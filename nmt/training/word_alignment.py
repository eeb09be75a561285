"""IBM Model 1 from source lemmas to target units, which gives the Lexicon its counts.

With U counting each pair's source units, T its target units, and t = P(target unit | source unit), the expected number
of links between a source unit and a target unit is t * (U' @ (T / (U @ t + null))).
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from morphemb.runtime.ragged import Ragged
from nmt.data.batches import NumberedPairs
from nmt.data.lexicon import KEPT, Lexicon, keys_of, likeliest_translations
from nmt.data.vocabulary import UnitVocabulary

FOLDS = 8
_ITERATIONS = 5
# Only a lemma's best units by the Dice coefficient are considered, which keeps U @ t sparse.
_CANDIDATES = 32
# Added to a lemma's total, so that a rare one does not take every unit that is left over.
_SMOOTHING = 3
_PAIRS_AT_ONCE = 8192
# A stored count that exceeds the text's by less than this is EM's own drift, not another text's.
_DRIFT = 0.4


def _matrix(rows: Ragged, columns: int, weights: np.ndarray | None = None) -> csr_array:
    values = np.ones(len(rows.values), np.float32) if weights is None else weights
    return csr_array((values, (rows.owners, rows.values)), shape=(len(rows), columns))


def _largest(matrix: csr_array, count: int) -> np.ndarray:
    """[rows, 2, count]: each row's largest values, and before them their columns. Zeros fill a short row."""
    rows = Ragged(matrix.indptr, matrix.data).owners
    order, ranks = np.lexsort((matrix.indices, -matrix.data, rows)), np.arange(len(rows)) - matrix.indptr[rows]
    kept, table = ranks < count, np.zeros((matrix.shape[0], 2, count), np.float32)
    table[rows[kept], :, ranks[kept]] = np.column_stack([matrix.indices[order[kept]], matrix.data[order[kept]]])
    return table


def _from_table(table: np.ndarray, shape: tuple[int, int]) -> csr_array:
    rows, places = np.nonzero(table[:, 1])
    return csr_array((table[rows, 1, places], (rows, table[rows, 0, places].astype(np.int64))), shape=shape)


class _Text:
    """Counts are matrices of [keys, target units]."""

    def __init__(self, pairs: NumberedPairs, keys: UnitVocabulary, target_units: int) -> None:
        self.shape = len(keys), target_units
        self.words, self.lemmas = map(keys.numbers, keys_of(pairs.source_units))
        self.sources = _matrix(pairs.sources, len(pairs.source_units))
        self.targets = _matrix(pairs.targets, target_units)
        # As `Model.lexical_prior` finds it. Pairs with the same source share a fold.
        self.folds = np.bincount(pairs.sources.owners, pairs.sources.values).astype(np.int64) % FOLDS
        self._null = self.targets.sum(0) / len(pairs.targets.values)

    def _to_keys(self, *rows: np.ndarray) -> csr_array:
        """[source units, keys], with a one at each of a unit's `rows`."""
        each = Ragged.from_lengths(np.full(len(self.words), len(rows)), np.column_stack(rows).ravel())
        return _matrix(each, self.shape[0])

    def dice(self) -> csr_array:
        lemmas, targets = (self.sources @ self._to_keys(self.lemmas)).sign(), self.targets.sign()
        both = (lemmas.T @ targets).tocsr()
        totals = lemmas.sum(0)[Ragged(both.indptr, both.data).owners] + targets.sum(0)[both.indices]
        both.data *= 2 * both.data / totals
        return _from_table(_largest(both, _CANDIDATES), self.shape)

    def fold_counts(self, counts: csr_array) -> Iterator[csr_array]:
        """Each fold's expected links, with the probabilities that the lemmas' `counts` give."""
        shared = counts[self.lemmas]
        chances = csr_array(shared.multiply(1 / (shared.sum(1)[:, None] + _SMOOTHING)))
        to_keys = self._to_keys(self.words, self.lemmas).T.tocsr()
        for fold in range(FOLDS):
            rows, links = np.flatnonzero(self.folds == fold), csr_array(chances.shape, dtype=np.float32)
            for start in range(0, len(rows), _PAIRS_AT_ONCE):
                sources, targets = (side[rows[start : start + _PAIRS_AT_ONCE]] for side in (self.sources, self.targets))
                present = targets.sign()
                totals = present.multiply(sources @ chances) + present.multiply(self._null)
                links += chances.multiply(sources.T @ targets.multiply(totals.power(-1)))
            yield to_keys @ links


def learn_lexicon(pairs: NumberedPairs, target_units: int, earlier: Lexicon | None = None) -> Lexicon:
    """The counts of an `earlier` one are kept, and guide the alignment."""
    words, lemmas = keys_of(pairs.source_units)
    keys = UnitVocabulary(list(dict.fromkeys([*(earlier.keys.units if earlier else ()), *words, *lemmas])))
    text = _Text(pairs, keys, target_units)
    known = _from_table(earlier.table if earlier else np.zeros((0, 2, KEPT), np.float32), text.shape)
    counts = known + text.dice()
    for _ in range(_ITERATIONS):
        counts = sum(text.fold_counts(counts), known)
    return Lexicon(keys, _largest(counts, KEPT))


def held_out_translations(lexicon: Lexicon, pairs: NumberedPairs, target_units: int) -> np.ndarray:
    """As `Lexicon.translations` for the pairs' source units, but for each fold, and without that fold's counts."""
    text = _Text(pairs, lexicon.keys, target_units)
    stored = _from_table(lexicon.table, text.shape)
    folds = list(text.fold_counts(stored))
    elsewhere = stored - sum(folds[1:], folds[0])
    elsewhere = elsewhere.multiply(elsewhere > _DRIFT)
    tables = (_largest(sum(folds[:fold] + folds[fold + 1 :], elsewhere), KEPT) for fold in range(FOLDS))
    return np.stack([likeliest_translations(table, text.words, text.lemmas) for table in tables], 1)
