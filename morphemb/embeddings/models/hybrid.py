"""hybrid: a token's input vector is a weighted mean of word, lemma and n-gram rows, and it predicts lemmas.

A form under min-count has no row of its own, but still trains its lemma and n-grams.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any, ClassVar

import numpy as np

from morphemb.corpus.corpus import Corpus
from morphemb.embeddings.models.fasttext import index_ngrams
from morphemb.embeddings.models.inflection import Inflection
from morphemb.embeddings.models.model import Layout, Model, TrainedArrays, number_chosen, vocabulary
from morphemb.embeddings.models.morph import add_lemma_means, lemma_places, lemma_table
from morphemb.embeddings.models.roots import RootFamilies
from morphemb.embeddings.models.settings import HYBRID_PREFERRED, NGRAM_DEFAULTS, HybridSettings
from morphemb.embeddings.models.weights import InputTable, Weights, copy_rows, one_row_each
from morphemb.embeddings.settings import SkipgramSettings
from morphemb.kernels.halves import narrow, widen
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.progress import warn
from morphemb.vectors.rows import row_blocks
from morphemb.vectors.tables import LemmaTable, TrainingRows
from morphemb.vectors.vectors import Vectors
from morphemb.vectors.whitening import partial_whitening
from morphemb.vectors.word_index import WordIndex

_WORDS, _LEMMAS, _NGRAMS = range(3)
# Full whitening suits lists of similarity, and none suits lists of relatedness. Half keeps most of both.
_WHITENING_STRENGTH = 0.5


@dataclass(frozen=True)
class Hybrid(HybridSettings, Model):
    """After training, each lemma's row takes in some of its output row, and of the rows that share its root.

    A word row mostly soaks up the accidents of a form's few contexts. That keeps the shared rows clean, so it pays to
    train it, and then to keep little of it. Last come centring, whitening and the rows of inflection.
    """

    name = "hybrid"
    needs_lemmas = True
    defaults = NGRAM_DEFAULTS
    preferred = HYBRID_PREFERRED
    # The seed's words must stay as they were, and the output rows would come from the new text alone.
    when_seeded: ClassVar[Mapping[str, Any]] = {"word_retention": 1, "output_weight": 0, "root_weight": 0}

    @property
    def _shares(self) -> np.ndarray:
        weights = np.array([self.word_weight, self.lemma_weight, self.ngram_weight], np.float32)
        return np.asarray(weights / weights.sum())

    def lay_out(self, corpus: Corpus, settings: SkipgramSettings) -> Layout:
        size, words = vocabulary(corpus, settings.min_count)
        is_frequent = corpus.lemma_counts >= settings.min_count
        is_frequent[corpus.entry_lemmas[words >= 0]] = True
        used_lemmas = np.flatnonzero(is_frequent)
        lemmas = number_chosen(is_frequent)[corpus.entry_lemmas]
        trained = lemmas >= 0
        input_words = corpus.entry_words[trained]
        has_input = np.bincount(input_words) > 0
        index, ngrams, counts = index_ngrams(
            self, list(compress(corpus.first_words(len(has_input)), has_input.tolist())), size
        )
        spellings = number_chosen(has_input)[input_words]
        dim, shares, nothing = settings.dim, self._shares, np.full(len(input_words), -1)
        ngram_rows = ngrams.take(spellings if self.ngram_weight else nothing)
        tables = [
            InputTable(size, dim, one_row_each(words[trained] if self.word_weight else nothing), shares[_WORDS]),
            InputTable(len(used_lemmas), dim, one_row_each(lemmas[trained]), shares[_LEMMAS]),
            InputTable(len(index.bucket_ids), dim, ngram_rows, shares[_NGRAMS] / np.maximum(counts[spellings], 1)),
        ]
        lemma_part = lemma_table(corpus, words, lemmas, used_lemmas, np.empty((0, 0)))
        families, inflection = self._morphology(corpus, size, lemma_part)

        def finish(weights: Weights) -> TrainedArrays:
            # The stored rows carry their weights, so an unseen word's vector is its lemma's row plus its n-grams' mean.
            lemma_rows = widen(weights.padded_tables[_LEMMAS])[:, :dim]
            lemma_rows *= shares[_LEMMAS]
            for block in row_blocks(lemma_rows):
                lemma_rows[block] += self.output_weight * weights.output_rows()[block]
            if families is not None:
                families.add_to(lemma_rows, self.root_weight)
            lemma_part.matrix = lemma_rows
            an_input_of_each_word = np.unique(input_words, return_index=True)[1][:size]
            matrix = weights.compose(an_input_of_each_word, without=_LEMMAS)[:, :dim]
            dropped = (1 - self.word_retention) * shares[_WORDS]
            for block in row_blocks(matrix):
                matrix[block] -= dropped * widen(weights.padded_tables[_WORDS][block])[:, :dim]
            undo = self._adjust(matrix, lemma_part, weights)
            if inflection is not None:
                inflection.add_to(matrix, self.feature_weight)
            index.matrix = weights.tables[_NGRAMS]
            trained_lemmas = None if families is None else weights.tables[_LEMMAS]
            training = TrainingRows(weights.tables[_WORDS], weights.output_rows(), undo, trained_lemmas)
            return TrainedArrays(matrix, training, lemma_part, index)

        def start_from(weights: Weights, earlier: Vectors, rows: TrainingRows) -> None:
            if rows.undo is None or earlier.lemmas is None or earlier.ngrams is None:
                raise MorphembError("The model to continue is damaged: it lacks one of a hybrid's tables.")
            places = (
                WordIndex.of(corpus.first_words(size)).rows(earlier.words),
                lemma_places(corpus, used_lemmas, earlier.lemmas),
                index.rows_of(earlier.ngrams.bucket_ids),
            )
            copy_rows(weights.output_rows(), places[_LEMMAS], rows.output_rows)
            stored = rows.word_rows, earlier.lemmas.matrix, earlier.ngrams.matrix
            for kind, table in enumerate(weights.tables):
                if kind == _LEMMAS and rows.lemma_rows is not None:
                    copy_rows(table, places[kind], rows.lemma_rows)
                    continue
                for block in row_blocks(stored[kind]) if shares[kind] else ():
                    trained = stored[kind][block].astype(np.float32) @ rows.undo[3:] + rows.undo[kind]
                    if kind == _LEMMAS:
                        trained -= self.output_weight * rows.output_rows[block]
                    copy_rows(table, places[kind][block], trained / shares[kind])

        return Layout(tables, number_chosen(trained), lemmas, finish, start_from)

    def _morphology(
        self, corpus: Corpus, size: int, lemmas: LemmaTable
    ) -> tuple[RootFamilies | None, Inflection | None]:
        has_roots = self.root_weight and corpus.pipeline.can_segment
        try:
            return (
                RootFamilies(corpus, size, lemmas) if has_roots else None,
                Inflection(corpus, size, lemmas) if self.feature_weight else None,
            )
        except MorphembError as error:
            # A corpus holds its lemmas, and may be trained where its analyser's data is missing.
            warn(f"The model gets no roots, and no rows for inflection. {error}")
            return None, None

    def _adjust(self, matrix: np.ndarray, lemmas: LemmaTable, weights: Weights) -> np.ndarray:
        """Add the lemmas to the vectors. Centre and whiten these, and the tables so that they still sum to them.

        Returns `TrainingRows.undo`.
        """
        dim, word_rows, shares = matrix.shape[1], weights.padded_tables[_WORDS], self._shares
        word_sum = sum(widen(word_rows[block]).sum(axis=0, dtype=float) for block in row_blocks(word_rows))
        word_mean = shares[_WORDS] / len(matrix) * np.asarray(word_sum)[:dim]
        before = matrix.mean(axis=0, dtype=float)
        add_lemma_means(matrix, lemmas)
        mean = matrix.mean(axis=0, dtype=float)
        means = np.array([word_mean, mean - before, before - self.word_retention * word_mean], np.float32) * self.centre
        matrix -= mean.astype(np.float32) * self.centre
        whitening = partial_whitening(matrix, _WHITENING_STRENGTH) if self.damp else None
        _transform(matrix, 1, 0 * means[0], whitening)
        _transform(lemmas.matrix, 1, means[_LEMMAS], whitening)
        for kind in (_WORDS, _NGRAMS):
            _transform(weights.padded_tables[kind], shares[kind], means[kind], whitening)
        return np.vstack([means, np.eye(dim, dtype=np.float32) if whitening is None else np.linalg.inv(whitening)])


def _transform(rows: np.ndarray, scale: float, mean: np.ndarray, whitening: np.ndarray | None) -> None:
    """rows = (scale * rows - mean) @ whitening, in place. Rows of float16 come with their padding."""
    padding, is_half = (0, rows.shape[1] - len(mean)), rows.dtype == np.float16
    square = None if whitening is None else np.pad(scale * whitening, padding)
    shift = np.pad(mean if whitening is None else mean @ whitening, padding)
    for block in row_blocks(rows):
        values = widen(rows[block]) if is_half else rows[block]
        values = scale * values if square is None else values @ square
        values -= shift
        if is_half:
            narrow(values, rows[block])
        else:
            rows[block] = values
